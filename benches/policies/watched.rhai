// Steady state that marks a generation and records a number at every evaluation.
let pop = evaluate(sample(param("size", 50)));
loop {
    pop.add(evaluate(mutate(pop.random(10).best())));
    pop.drop(pop.random(10).worst());
    generation(pop);
    record("best", pop.best().fitness);
}
