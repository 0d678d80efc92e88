// NSGA-II (Deb et al. 2002): evolves a Pareto front, of accuracy and time unless --objectives differ.
let keys = objectives(["validation", "-time"]);
let size = param("size", 40);           // individuals in a generation
let crossing = param("crossover", 0.9); // chance that a child has two parents
check(size >= 1, "size must be at least 1");

let candidates = evaluate(sample(size));
loop {
    // Survivors line up front by front, and within a front the least crowded go first.
    let pop = population();
    for front in candidates.distinct().fronts(keys) {
        pop.add(front.top(size - pop.len(), front.crowding(keys)));
    }
    generation(pop);

    // So of two drawn at random, the earlier wins the tournament.
    let winner = || pop[min(rand_int(pop.len()), rand_int(pop.len()))];
    let children = [];
    while children.len() < size {
        children.push(if chance(crossing) { crossover(winner.call(), winner.call()) } else { winner.call() });
    }
    candidates = pop + evaluate(mutate(children, #{ unseen: true }));
}
