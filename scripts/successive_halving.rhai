// Successive halving (Jamieson and Talwalkar 2016): train many briefly, and the best of them longer.
defaults(#{ on: "nasbench101-surrogate" });
let eta = param("eta", 3);             // one in eta goes on, to train eta times as long
let finalists = param("finalists", 1); // cells that reach full training in each round
check(finalists >= 1, "finalists must be at least 1");

let ladder = rungs(eta);
loop {
    let cells = unseen().random(ceiling(finalists * eta ** (ladder.len() - 1)));
    for rung in ladder {
        let pop = evaluate(cells, rung);
        generation(pop);
        cells = pop.best(max(floor(pop.len() / eta), 1));
    }
}
