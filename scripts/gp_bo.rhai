// Bayesian optimisation (Jones et al. 1998): a Gaussian process picks each cell to evaluate.
defaults(#{ evals: 150 });
let acquisition = param("acquisition", "ei");   // ei, pi, ucb, lcb or thompson
let batch = param("batch", workers());          // the cells evaluated between two fits
check(batch >= 1, "batch must be at least 1");
evaluate(sample(param("start", 10)));           // the random cells before the first fit
loop {
    let gp = fit_gp(history());
    evaluate(gp.suggest(unseen(), batch, #{ acquisition: acquisition }));
}
