// A mutation of one's own, and a random victim from a population that is not in order of age.
let all = genes();
let size = param("size", 50);
let pop = evaluate(sample(size)).best(size);
loop {
    let gene = all.random();
    let child = pop.random(10).best().cell.with_gene(gene.name, gene.choices.random());
    if !is_valid(child) { continue; }
    pop.add(evaluate(child));
    pop.drop(pop.random());
}
