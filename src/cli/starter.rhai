// My policy: a tournament's winner breeds, and the oldest dies.

// `nasrhai run FILE --help` shows the comment above and these parameters. Try `--set size=50`.
let size = param("size", 20);               // individuals in the population
let tournament = param("tournament", 5);    // individuals that compete to breed

// Fitness is validation accuracy. To prefer quick networks, you might write:
// fitness(|x| x.validation - 0.01 * ln(x.time));

// `sample` gives cells, which are architectures. `evaluate` pays for them and gives individuals,
// which have `.fitness`, `.validation`, `.time`, `.params` and `.cell`.
let pop = evaluate(sample(size));

// `evaluate` ends the script once the budget is spent: 1,000 evaluations, or `--evals N`.
loop {
    // `best`, `worst`, `oldest`, `newest` and `random` pick one individual, or with a count several.
    let parent = pop.random(min(tournament, pop.len())).best();

    // Or `crossover(a, b)`, or `neighbors(parent)`. `#{ unseen: true }` is an option: no repeats.
    let child = evaluate(mutate(parent, #{ unseen: true }));

    pop.add(child);
    pop.drop(pop.oldest());

    // Gives the report of `--out DIR` its curves of the population.
    if child.index % size == 0 { generation(pop); }
}

// `nasrhai docs` lists all that you can call, and `nasrhai repl` lets you try it.
