// Ways to choose `n` parents. The first three are from Cuccinello (2021), section 4.3.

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

// The rest draw with replacement, as a generational genetic algorithm does (Goldberg and Deb 1991).

/// `n` spins of a wheel on which each has a slice as wide as its lead over the worst.
fn roulette(pop, n) {
    let floor = pop.min();
    pop.weighted(|x| x.fitness - floor, n)
}

/// `n` spins of a wheel on which the worst has a slice of 1, the next of 2, and so on.
fn rank(pop, n) {
    pop.weighted(ranks(pop), n)
}

/// The winners of `n` separate tournaments of `k`.
fn tournaments(pop, k, n) {
    let winners = population();
    for _i in 0..n {
        winners.add(pop.random(k).best());
    }
    winners
}
