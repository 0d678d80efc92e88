// Random search: the baseline that every policy has to beat.
loop {
    evaluate(unseen().random());
}
