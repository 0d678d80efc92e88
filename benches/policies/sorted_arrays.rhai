// (μ+μ) with Rhai's own `sort`, on maps.
let size = param("size", 50);
let pop = evaluate(sample(size)).map(|x| #{ cell: x.cell, score: x.fitness });
loop {
    pop += pop.map(|parent| { let x = evaluate(mutate(parent.cell)); #{ cell: x.cell, score: x.fitness } });
    pop.sort(|a, b| b.score - a.score);
    pop.truncate(size);
}
