// A baseline that is hard to beat: the cells with the most parameters first, ties in random order.
evaluate(shuffled(unseen()).top(unseen().len(), "params"));
