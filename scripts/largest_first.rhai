// A baseline that is hard to beat: the cells with the most parameters first, ties in random order.
let cells = shuffled(unseen());
try { cells[0].params; } catch { throw "largest_first needs a space whose cells have `params` before training"; }
evaluate(cells.top(cells.len(), "params"));
