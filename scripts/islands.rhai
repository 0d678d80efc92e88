// Island model (Cohoon et al. 1987): populations evolve apart, and their best migrate round a ring.
let count = param("islands", 4);     // populations
let size = param("size", 10);        // individuals on each
let interval = param("interval", 5); // generations between migrations
let migrants = param("migrants", 1); // copies of an island's best that replace the next one's worst
check(count >= 1 && size >= 1 && interval >= 1, "islands, size and interval must be at least 1");
check(migrants >= 0 && migrants <= size, "migrants must be from 0 to size");

let islands = [];
while islands.len() < count { islands.push(evaluate(sample(size))); }
loop {
    let age = generation(islands.reduce(|all, island| all + island, population()));
    for island in islands {
        let children = evaluate(mutate(island));
        island.add(children);
        island.drop(island.worst(children.len()));
    }
    if (age + 1) % interval == 0 {
        let boats = islands.map(|island| island.best(migrants));
        for (island, i) in islands {
            island.drop(island.worst(migrants));
            island.add(boats[i - 1]); // index -1 is the last, which closes the ring
        }
    }
}
