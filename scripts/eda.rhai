// Estimation of distribution (PBIL, Baluja 1994): evolves each gene's probabilities, not cells.
// With rate=1 it is UMDA (Mühlenbein and Paaß 1996).
let size = param("size", 30);        // cells drawn in each generation
let selected = param("selected", 6); // the best of them, which the model learns from
let rate = param("rate", 0.5);       // how far the model moves towards those
let floor = param("floor", 0.05);    // share of uniform noise, so that no choice dies out
check(selected >= 1 && selected <= size, "selected must be from 1 to size");
check(min(rate, floor) >= 0 && max(rate, floor) <= 1, "rate and floor must be from 0 to 1");

let model = marginals();
loop {
    let noisy = elementwise(model, marginals(), |p, uniform| p + floor * (uniform - p));
    let pop = evaluate(sample_from(noisy, size));
    generation(pop);
    model = elementwise(model, marginals(pop.best(selected)), |p, share| p + rate * (share - p));
}
