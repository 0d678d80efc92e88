// The three ways to choose `n` parents in Cuccinello (2021), section 4.3.

/// Any `n`, whatever their fitness.
fn random(pop, n) {
    pop.random(n)
}

/// The `n` best.
fn greedy(pop, n) {
    pop.best(n)
}

/// The `n` best of `k` drawn at random.
fn tournament(pop, k, n) {
    pop.random(k).best(n)
}
