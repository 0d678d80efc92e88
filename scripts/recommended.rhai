// Our best general policy: Bayesian optimisation on ranks and then, under noise, a race among the best.
defaults(#{ evals: 150 });
let bound = #{ acquisition: "ucb", kappa: param("kappa", 3.0) }; // how much doubt counts beside promise
let race = param("race", 0.2); // under noise, the share of the budget for evaluating the best again
check(race >= 0 && race < 1, "race must be from 0 up to 1");
let batch = min(workers(), 1000);
let found = population(); // the results that did not fail
let races = race > 0 && is_noisy();
let racing = || races && found.len() > 1 && (unseen().is_empty() || found.len() >= 25 && progress() >= 1 - race);
loop {
    while !racing.call() {
        let cells = if found.len() < 3 {
            unseen().random(batch)
        } else if history().len() < 300 {
            fit_gp(history()).suggest(unseen(), batch, bound)
        } else { // a fit grows costly, and evolution takes over
            mutate(found.best(20).weighted(|x| 1, batch), #{ unseen: true })
        };
        found.add(evaluate(cells).filter(|x| !x.failed));
    }
    // The best single result is partly luck, so the answer is the cell with the best mean.
    let rivals = found.best(min(max(found.len() / 12, 3), 30)).map(|x| population([x]));
    while racing.call() {
        recommend(rivals.top(1, |runs| runs.mean())[0][0]);
        let spread = rivals.sd(|runs| runs.mean());
        let next = rivals.top(batch, |runs| runs.mean() + 2 * spread / sqrt(runs.len()));
        for (x, i) in evaluate(next.map(|runs| runs[0])) { next[i].add(x); }
    }
}
