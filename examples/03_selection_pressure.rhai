// Lesson 3. Selection pressure
//
// Question: How strongly should the best be favoured as parents?
//
//   nasrhai compare examples/03_selection_pressure.rhai --sweep tournament=1,2,10,50 --trials 50 --out runs/03
//
// Look for: In the report's population figure, tournaments of 1 never improve the population, and
// tournaments of 50 improve it fastest, but are overtaken after about five generations. The answers
// show the same: 91.38%, 91.54%, 91.59% and 91.49% for tournaments of 1, 2, 10 and 50. Too little
// pressure wanders, and too much gets stuck.
//
// Exercise: Run it with --evals 150, and then with --evals 5000. How does the best tournament size
// depend on the budget?

let k = param("tournament", 5); // rivals for each place as a parent; 1 is no selection at all

let pop = evaluate(sample(50));
loop {
    generation(pop);
    let children = [];
    while children.len() < pop.len() { children.push(mutate(pop.random(k).best())); }
    pop = evaluate(children);
}
