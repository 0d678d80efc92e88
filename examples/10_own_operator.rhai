// Lesson 10. Your own operator
//
// Question: Does it pay to build what you know into the mutation?
//
//   nasrhai compare examples/10_own_operator.rhai --sweep bias=0.1,1,10 --evals 20 --trials 400 --out runs/10
//
// Look for: The operator believes in 3x3 convolutions. After 20 evaluations, a bias of 10 for them
// reaches 90.79%, no bias 90.51%, and a bias against them 89.75%. A true belief gives a head start,
// and a false one costs more than that.
//
// Exercise: Try bias=1000 with --evals 200: what does certainty cost? Then write an operator that
// swaps the ops of two edges. Why can it not work alone?

let favourite = param("favourite", "nor_conv_3x3"); // the op that the operator believes in
let bias = param("bias", 1);                        // how much likelier it is than each other op

// Gives one edge a new op. A cell is a value, so changing `child` leaves the parent alone.
fn biased(parent, favourite, bias) {
    let edge = genes().random();
    let current = parent[edge.name];
    let others = edge.choices.filter(|op| op != current);
    let child = parent.cell;
    child[edge.name] = others.weighted(|op| if op == favourite { bias } else { 1 });
    child
}

let best = evaluate(sample());
loop {
    generation([best]);
    let child = evaluate(biased(best, favourite, bias));
    if child.fitness > best.fitness { best = child; }
}
