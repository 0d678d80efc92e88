// REINFORCE (Williams 1992; for architectures, Zoph and Le 2017): a policy gradient on each gene.
let size = param("size", 10);  // cells drawn for each step
let rate = param("rate", 0.1); // length of the step that each of them gives
check(size >= 2, "size must be at least 2, as the batch's mean is the baseline");

let logits = elementwise(marginals(), |p| ln(p));
loop {
    let policy = logits.map(|gene| softmax(gene));
    let batch = evaluate(sample_from(policy, size));
    generation(batch);
    for (advantage, i) in standardized(batch) {
        // The gradient of the log of the chance of drawing this cell.
        let gradient = elementwise(marginals(batch[i]), policy, |chosen, p| chosen - p);
        logits = elementwise(logits, gradient, |logit, slope| logit + rate * advantage * slope);
    }
}
