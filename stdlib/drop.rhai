// The four ways to remove `n` individuals in Cuccinello (2021), section 4.4.
// Each changes the population that it is given.

/// The `n` worst.
fn greedy(pop, n) {
    pop.drop(pop.worst(n));
}

/// The `n` worst of `k` drawn at random.
fn tournament(pop, k, n) {
    pop.drop(pop.random(k).worst(n));
}

/// Any `n`, whatever their fitness.
fn random(pop, n) {
    pop.drop(pop.random(n));
}

/// The `n` evaluated first.
fn oldest(pop, n) {
    pop.drop(pop.oldest(n));
}
