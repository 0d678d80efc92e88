// The primitives on an array, in place of a population.
let pop = evaluate(sample(param("size", 50))).to_array();
loop {
    let at = rand_int(pop.len());
    pop[at] = evaluate(mutate(pop.random(10).best()));
}
