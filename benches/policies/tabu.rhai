// A walk that asks its history at each step whether a cell is known, and which is the best.
evaluate(sample(param("size", 50)));
let current = history().best();
loop {
    let next = mutate(current);
    current = evaluate(if next in history() { mutate(history().best(5).random()) } else { next });
}
