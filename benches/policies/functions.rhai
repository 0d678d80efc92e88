// Steady state in script functions and closures, where the worst dies.
fn pick(pop, key) { pop.random(10).top(1, key)[0] }
fn step(pop, key) {
    pop.add(evaluate(mutate(crossover(pick(pop, key), pick(pop, key)))));
    pop.drop(pop.worst());
}
let pop = evaluate(sample(param("size", 50)));
loop { step(pop, |x| x.fitness - 1e-7 * x.time); }
