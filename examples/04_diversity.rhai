// Lesson 4. Loss of diversity
//
// Question: Without mutation, how long until one cell fills the population?
//
//   nasrhai compare examples/04_diversity.rhai --sweep tournament=1,2,10 --measure record:takeover --trials 30 --out runs/04
//
// Look for: Takeover needs 3.0 generations with tournaments of 10, and 7.8 with tournaments of 2.
// With no selection at all it still comes, after 74.4, since chance alone loses lineages: genetic
// drift. (A trial counts as 200 at most.) In the diversity figure, no curve ever rises.
//
// Exercise: Theory puts takeover near (ln n + ln ln n) / ln k generations, for n individuals and
// tournaments of k. Test that with n = 500. Then find the lowest `mutation` that keeps ten cells
// alive.

let k = param("tournament", 2);        // rivals for each place as a parent
let mutation = param("mutation", 0.0); // chance that a copy is mutated

let pop = evaluate(sample(50));
for age in 0..200 {
    generation(pop);
    if pop.distinct().len() > 1 { record("takeover", age + 1); }
    let next = population();
    while next.len() < pop.len() {
        let parent = pop.random(k).best();
        next.add(if chance(mutation) { evaluate(mutate(parent)) } else { parent });
    }
    pop = next;
}
