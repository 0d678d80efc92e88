// MAP-Elites (Mouret and Clune 2015): keeps the best cell of every niche, and breeds from them all.
let across = param("across", features()[0]); // a property that sets niches apart: time, if there is one
let up = param("up", features()[min(1, features().len() - 1)]); // another: depth, or else a gene
let start = param("start", 100);             // random cells to begin with
let size = param("size", 20);                // evaluations that the report counts as a generation
check(size >= 1, "size must be at least 1");

let archive = #{};
while !done() {
    let breeds = history().len() >= start && !archive.is_empty();
    let x = evaluate(if breeds { mutate(archive.values().random()) } else { sample() });
    if !x.failed {
        let niche = `${band(x, across)} ${band(x, up)}`;
        if niche !in archive || x.fitness > archive[niche].fitness { archive[niche] = x; }
    }

    if history().len() % size == 0 || done() {
        let elites = population(archive.values());
        generation(elites);
        record("niches", elites.len());
        plot("The archive: each niche's best fitness", elites,
            #{ kind: "heatmap", x: |x| band(x, across), y: |x| band(x, up), x_label: across, y_label: up });
    }
}
