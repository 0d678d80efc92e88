// BOHB (Falkner, Klein and Hutter 2018): Hyperband that draws cells like the good and unlike the bad.
defaults(#{ on: "nasbench101-surrogate" });
let eta = param("eta", 3);            // one in eta goes on, to train eta times as long
let share = param("good", 0.15);      // share of the results that count as good
let draws = param("draws", 64);       // cells drawn from the model for each one trained
let explore = param("random", 0.33);  // share of the cells that are drawn without the model
check(draws >= 1 && share > 0 && share < 1, "draws must be at least 1, and good between 0 and 1");
let ladder = rungs(eta);
let count = ladder.len();
let results = ladder.map(|rung| population());
let propose = |least| { // a model needs at least so many cells
    let known = results.filter(|pop| pop.len() >= least + 2).pop(); // the highest rung with enough
    if known == () || chance(explore) { return unseen().random(); }
    let n = max(floor(share * known.len()), least);
    let good = fit_density(known.best(n));
    let bad = fit_density(known.worst(max(known.len() - n, least)));
    sample_from(good, draws, #{ unseen: true }).top(1, |x| good.log_density(x) - bad.log_density(x))[0]
};
loop {
    for start in 0..count { // Hyperband's brackets, which a small space may cut short
        let n = unseen().random(ceiling(1.0 * count * eta ** (count - start - 1) / (count - start))).len();
        for _i in 0..n { results[start].add(evaluate(propose.call(genes().len() + 1), ladder[start])); }
        for rung in start..count {
            let pop = results[rung].newest(n);
            generation(pop);
            n = max(floor(n / eta), 1);
            if rung + 1 < count { results[rung + 1].add(evaluate(pop.best(n), ladder[rung + 1])); }
        }
    }
}
