// Lesson 6. Ageing
//
// Question: Why would you drop the oldest, and not the worst?
//
//   nasrhai compare examples/06_ageing.rhai --sweep dies=oldest,worst --sweep noise=0,3 --noise mean --trials 200 --out runs/06
//
// Look for: With exact scores the two nearly tie, at 91.57% and 91.55%. With 3 points of noise,
// ageing leads by 90.39% to 90.17%. If only the worst die, a lucky score stays on, and breeds again
// and again: that search tries 276 distinct cells, where ageing tries 729. Under ageing a lineage
// lasts only if its children score well too (Real et al. 2019).
//
// Exercise: Add a third rule, "random". Is it age that helps, or only that the lucky can die?

let dies = param("dies", "oldest", ["oldest", "worst"]); // who makes room for each child
let noise = param("noise", 0.0);                         // error added to each result, in points
fitness(|x| x.validation + rand_normal(0, noise / 100));

let pop = evaluate(sample(30));
loop {
    if history().len() % 30 == 0 { generation(pop); }
    pop.add(evaluate(mutate(pop.random(10).best())));
    pop.drop(if dies == "oldest" { pop.oldest() } else { pop.worst() });
}
