// Lesson 7. Why test accuracy is hidden
//
// Question: What do you gain by searching on the test set?
//
//   nasrhai compare examples/07_hidden_test.rhai --sweep choose_by=validation,test --allow-test --out runs/07
//
// Look for: Searching on test accuracy lifts the test column, which is what a paper prints, from
// 93.78% to 93.88%. But the validation column, which that search never saw, falls from 94.53% to
// 94.34%. Whichever set does the choosing is flattered, so only an unseen one says how good a cell
// is. These figures are predicted, as the built-in measured tables have no test accuracy; with the
// real table, add --on nasbench101.
//
// Exercise: Run it without --allow-test, and read the error. Then say what else leaks: you try
// twenty policies, and publish the one with the best test column.

defaults(#{ on: "nasbench101-surrogate" });
fitness(param("choose_by", "validation", ["validation", "test"])); // the score that guides the search

let pop = evaluate(sample(50));
loop {
    pop.add(evaluate(mutate(pop.random(10).best())));
    pop.drop(pop.oldest());
}
