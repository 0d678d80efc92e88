// Lesson 5. Noise and the winner's curse
//
// Question: Is the winner as good as the score that it won with?
//
//   nasrhai compare examples/05_noise.rhai --sweep cells=1,30,1000 --measure record:luck --trials 200 --out runs/05
//
// Look for: Luck is the winning score less the mean of ten more trainings, in points. A cell that
// beat nobody has none, within its interval. The best of 30 has 0.12, and the best of 1,000 has
// 0.54: the more you choose, the more you choose noise. That is why summaries give the table's mean
// beside the fitness. (The table holds only two or three runs of a cell, so the lucky one is drawn
// again, and real luck is larger.)
//
// Exercise: Train the five best three more times each, and recommend the best mean. Does the regret
// fall? Compare with spending those evaluations on new cells.

let n = param("cells", 100); // cells among which the winner is picked
defaults(#{ on: "nasbench201/imagenet16", evals: n + 10 });

let winner = evaluate(sample(n)).best();
let again = population();
while again.len() < 10 { again.add(evaluate(winner)); }
record("luck", 100 * (winner.fitness - again.mean()));
recommend(winner);
