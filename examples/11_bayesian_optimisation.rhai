// Lesson 11. Bayesian optimisation
//
// Question: With only 40 trainings, can a model of the results choose better than chance?
//
//   nasrhai compare examples/11_bayesian_optimisation.rhai random_search --sweep acquisition=ei,mean --evals 40 --trials 30 --out runs/11
//
// Look for: Expected improvement (ei) finds in 40 evaluations a better cell than random search
// found with 1,000 in lesson 1. Trusting the predicted mean alone does worse: it gives a cell no
// credit for being unknown, and so does not explore.
//
// Exercise: Use "ucb", with the option `kappa` from 0 to 10. Where is the balance of exploring and
// exploiting? Then offer it only unseen(neighbors(history().best(3))).

let acquisition = param("acquisition", "ei"); // how a prediction and its doubt make one score

evaluate(sample(10));
loop {
    let gp = fit_gp(history()); // a mean and a doubt for every cell, from all results so far
    evaluate(gp.suggest(unseen(), #{ acquisition: acquisition }));
}
