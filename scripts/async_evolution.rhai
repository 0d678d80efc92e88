// Regularized evolution that keeps every worker busy: each result breeds at once.
let size = param("size", 50);
let tournament = param("tournament", 10);
let pop = population();
loop {
    while pending() < workers() {
        let breeds = pop.len() >= tournament && pop.len() + pending() >= size;
        submit(if breeds { mutate(pop.random(tournament).best(), #{ unseen: true }) } else { unseen().random() });
    }
    pop.add(receive());
    if pop.len() > size { pop.drop(pop.oldest()); }
}
