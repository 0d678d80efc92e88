// Lesson 1. Random search
//
// Question: How far does guessing get you?
//
//   nasrhai compare examples/01_random_search.rhai --sweep budget=10,100,1000 --out runs/01
//
// Look for: Ten guesses already reach 89.9%, because most cells are decent. After that, each
// tenfold budget only cuts the regret (the gap to the table's best cell) to about a third: 1.66,
// 0.62 and 0.22 points. The last step costs 21.1 days of training. Every later lesson has to beat
// this.
//
// Exercise: The best of n guesses lies, on average, in the top 1/(n+1) of the space. Replace
// unseen().random() with sample(), which may repeat a cell. At what budget does that start to
// matter, given 15,625 cells?

defaults(#{ evals: param("budget", 100) }); // cells to try

loop {
    evaluate(unseen().random()); // once the budget is spent, this call ends the script
}
