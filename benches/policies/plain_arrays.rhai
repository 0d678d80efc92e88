// Regularized evolution as a Python programmer writes it: an array, and a loop for the tournament.
let pop = [];
for i in 0..param("size", 50) { pop.push(evaluate(sample())); }
loop {
    let parent = pop[rand_int(pop.len())];
    for i in 1..10 {
        let rival = pop[rand_int(pop.len())];
        if rival.fitness > parent.fitness { parent = rival; }
    }
    pop.push(evaluate(mutate(parent)));
    pop.shift();
}
