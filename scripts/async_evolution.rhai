// Regularized evolution that keeps every worker busy: each result breeds at once.
let size = param("size", 50);              // individuals in the population
let tournament = param("tournament", 10);  // individuals that compete to breed
let pop = population();
loop {
    while pending() < workers() {
        let breeds = pop.len() >= tournament && pop.len() + pending() >= size;
        submit(if breeds { mutate(pop.random(tournament).best(), #{ unseen: true }) } else { unseen().random() });
    }
    pop.add(receive());
    if pop.len() > size { pop.drop(pop.oldest()); }
}
