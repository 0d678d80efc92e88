// Lesson 8. Short training
//
// Question: With one day to spend, is it better to look briefly at many cells, or well at a few?
//
//   nasrhai compare examples/08_short_training.rhai --sweep epochs=4,12,36,108 --out runs/08
//
// Look for: Neither end wins. At 4 epochs it sees 970 cells but ranks them badly, and at 108 it
// sees 37: both reach 93.9%. At 12 or 36 epochs it reaches 94.1%. These figures are predicted.
//
// Exercise: Screen at 4 epochs, then the best of those at 12, and so on. You have written
// successive halving: compare yours with the shipped script, under the same --time.

defaults(#{ on: "nasbench101-surrogate", time: "1d" });
let epochs = param("epochs", 12); // length of the screening: 4, 12, 36 or 108

while progress() < 0.8 { evaluate(unseen().random(), #{ epochs: epochs }); }
record("screened", history().len());
evaluate(history().best(100)); // at full training, best first, until the time is up
