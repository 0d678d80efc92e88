// Lesson 2. Mutation
//
// Question: Do good cells have good neighbours?
//
//   nasrhai compare examples/02_mutation.rhai --sweep edits=1,3,20 --evals 100 --out runs/02
//
// Look for: With 1 or 3 edits, the child is like its parent, and the climb reaches 91.36%. With 20
// it is nearly a random cell, and reaches 91.00%. So they do. But see unique/evals: with 1 edit
// only 56 of the 100 cells are new, as a cell has just 24 neighbours.
//
// Exercise: Add `unseen: true` to the options of mutate. Which number of edits gains most?

let edits = param("edits", 1); // changes that each mutation makes

let best = evaluate(sample());
loop {
    generation([best]);
    let child = evaluate(mutate(best, #{ edits: edits }));
    if child.fitness > best.fitness { best = child; }
}
