// (μ,λ) evolution strategy (Schwefel 1981): only children survive, so even the best parent dies.
let mu = param("mu", 10);         // parents
let lambda = param("lambda", 40); // children in each generation; more than mu
check(mu >= 1 && lambda > mu, "mu must be at least 1, and lambda above mu, or nothing is selected");

let parents = evaluate(sample(mu));
loop {
    generation(parents);
    let children = [];
    while children.len() < lambda { children.push(mutate(parents.random())); }
    parents = evaluate(children).best(mu);
}
