// The general loop of an evolutionary algorithm: Cuccinello (2021), Figure 1.

/// Evolves until the budget is spent. `select` and `drop` are closures `|pop, n|`.
/// `options` may change any of the settings below.
fn evolve(select, drop, options) {
    let s = #{ size: 100, replace: 5, mutation: 1.0, crossover: 0.0, fidelity: #{} };
    for key in options.keys() {
        check(key in s, `unknown option ${key}: evolve takes ${s.keys()}`);
    }
    s += options;

    let pop = evaluate(sample(s.size), s.fidelity);
    loop {
        generation(pop);
        drop.call(pop, s.replace);
        while pop.len() < s.size {
            let parents = select.call(pop, min(s.replace, s.size - pop.len()));
            // A cell seen before is redrawn at no cost.
            if s.crossover == 0.0 && s.mutation == 1.0 {
                pop.add(evaluate(mutate(parents, #{ unseen: true }), s.fidelity));
                continue;
            }
            for parent in parents {
                let child = parent.cell;
                if chance(s.crossover) { child = crossover(child, select.call(pop, s.replace).random()); }
                if chance(s.mutation) { child = mutate(child, #{ unseen: true }); }
                pop.add(evaluate(child, s.fidelity));
            }
        }
    }
}
