// Generational genetic algorithm (Holland 1975; Goldberg 1989), with crossover and elitism.
import "std/select" as select;
let size = param("size", 30);            // individuals in a generation
let elite = param("elite", 2);           // the best, who pass on unchanged
let rule = param("select", "tournament", ["roulette", "rank", "tournament"]); // how parents are picked
let k = param("tournament", 3);          // rivals in each tournament
let crossing = param("crossover", 0.9);  // chance that a child has two parents
let mutation = param("mutation", 0.5);   // chance that a child is mutated
check(elite >= 0 && elite < size, "elite must be from 0 to size - 1");
check(k >= 1, "tournament must be at least 1");

let pop = evaluate(sample(size));
loop {
    generation(pop);
    let n = 2 * (size - elite);
    let parents = switch rule {
        "roulette" => select::roulette(pop, n),
        "rank" => select::rank(pop, n),
        "tournament" => select::tournaments(pop, min(k, pop.len()), n),
    };
    let children = [];
    for pair in 0..size - elite {
        let child = parents[2 * pair].cell;
        if chance(crossing) { child = crossover(child, parents[2 * pair + 1]); }
        if chance(mutation) { child = mutate(child); }
        children.push(child);
    }
    pop = pop.best(elite) + evaluate(children);
}
