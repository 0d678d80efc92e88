// Predictor-guided evolution, after BANANAS (White et al. 2021), with trees for its neural nets.
defaults(#{ evals: 150 });
let parents = param("parents", 4);              // the best cells, whose neighbours are the candidates
let batch = param("batch", max(2, workers()));  // the candidates evaluated between two fits
check(batch >= 1, "batch must be at least 1");
evaluate(sample(param("start", 10)));           // the random cells before the first fit
loop {
    let known = if history().len() <= 300 { history() } else { history().best(300) }; // bounds a fit's cost
    let predictor = fit_trees(known, #{ encoding: ["paths", "counts", "genes"] });
    let candidates = unseen(neighbors(history().best(parents)));
    if candidates.is_empty() { candidates = unseen(); }
    evaluate(predictor.suggest(candidates, batch, #{ acquisition: "thompson" }));
}
