// Lesson 9. Two objectives
//
// Question: What if a cell should be both accurate and quick to train?
//
//   nasrhai compare examples/09_two_objectives.rhai --sweep parents=best,front --evals 400 --trials 30 --out runs/09
//
// Look for: There is no single best cell, but a front of trade-offs. Breeding from the front covers
// 97.5% of the true front's hypervolume, and breeding from the most accurate 88.2%. The report's
// front figure shows what the second misses: the quick cells. It does have the lower regret, 0.05
// against 0.33, as that counts accuracy alone.
//
// Exercise: Breed from the best by a weighted sum, with pop.top(20, |x| x.validation - w * x.time).
// Which part of the front does each w find? Then compare with nsga2.

let keys = objectives(["validation", "-time"]);
let parents = param("parents", "front", ["best", "front"]); // who may breed

let pop = evaluate(sample(20));
loop {
    pop = if parents == "front" { pop.pareto(keys) } else { pop.best(20) };
    generation(pop);
    pop.add(evaluate(mutate(pop, #{ unseen: true })));
}
