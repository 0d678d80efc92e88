// Hyperband (Li et al. 2018): successive halving from each rung in turn, as short training may mislead.
defaults(#{ on: "nasbench101-surrogate" });
let eta = param("eta", 3); // one in eta goes on, to train eta times as long

let ladder = rungs(eta);
loop {
    for start in 0..ladder.len() {
        // Every bracket costs about the same: many cells from a low rung, or few from a high one.
        let steps = ladder.len() - start;
        let cells = unseen().random(ceiling(1.0 * ladder.len() * eta ** (steps - 1) / steps));
        for rung in ladder.extract(start) {
            let pop = evaluate(cells, rung);
            generation(pop);
            cells = pop.best(max(floor(pop.len() / eta), 1));
        }
    }
}
