// Local search: move to the first neighbour that is better, and start afresh when none is.
loop {
    let current = evaluate(unseen().random());
    let untried = shuffled(unseen(neighbors(current)));
    while !untried.is_empty() {
        let next = evaluate(untried.pop());
        if next.fitness > current.fitness {
            current = next;
            untried = shuffled(unseen(neighbors(current)));
        }
    }
}
