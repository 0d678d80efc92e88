// (μ+λ) evolution strategy (Schwefel 1981): parents and children compete for the same places.
let mu = param("mu", 10);         // parents
let lambda = param("lambda", 40); // children in each generation
check(mu >= 1 && lambda >= 1, "mu and lambda must be at least 1");

let parents = evaluate(sample(mu));
loop {
    generation(parents);
    let children = [];
    while children.len() < lambda { children.push(mutate(parents.random())); }
    parents = (parents + evaluate(children)).best(mu);
}
