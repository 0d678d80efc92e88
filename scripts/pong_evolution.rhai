// Evolves feature extractors for Pong by really training them (Cuccinello 2021, Figure 4).
defaults(#{ on: "pong", evals: 40 });
let size = param("size", 15);                                     // individuals in the population
let replace = param("replace", 5);                                // replaced in each generation
let tournament = max(round(param("tournament", 0.2) * size), 1);  // the share that competes to breed

// 70% for the score, and 30% for learning it cheaply.
let cost = param("cost", "flops");  // what learning costs: flops, steps or time
let unit = param("unit", 1e12);     // the cost is counted in units of this size
fitness(|m| 0.7 * (m.score + 21) / 42 + 0.3 / (1 + ln(1 + m[cost] / unit)));

let pop = evaluate(sample(size));
loop {
    generation(pop);
    pop.drop(pop.worst(replace));
    let parents = [];
    while pop.len() + parents.len() < size {
        parents.push(pop.random(tournament).best());
    }
    // A net that was trained before keeps its result, at no cost.
    pop.add(evaluate(mutate(parents), #{ cached: true }));
}
