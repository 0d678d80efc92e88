// Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983): steps downhill, but ever less often.
let hot = param("hot", 0.01);     // first temperature: a loss of fitness that is taken 37% of the time
let cold = param("cold", 0.0005); // last temperature, reached as the budget ends
check(hot > 0 && cold > 0, "temperatures must be above 0");

let current = evaluate(sample());
loop {
    generation([current]);
    let temperature = hot * (cold / hot) ** progress();
    let next = evaluate(mutate(current));
    if next.fitness >= current.fitness || chance(exp((next.fitness - current.fitness) / temperature)) {
        current = next;
    }
}
