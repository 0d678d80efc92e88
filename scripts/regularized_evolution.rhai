// Regularized evolution (Real et al. 2019): a tournament's winner breeds, and the oldest dies.
let pop = evaluate(sample(param("size", 50)));             // individuals in the population
let tournament = min(param("tournament", 10), pop.len());  // individuals that compete to breed
loop {
    let parent = pop.random(tournament).best();
    pop.add(evaluate(mutate(parent)));
    pop.drop(pop.oldest());
}
