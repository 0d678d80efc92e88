// Cluster a batch, then optimise the free edges of the best quick clusters (Lut 2020).
// The thesis searches on test accuracy: --allow-test --set metric=test
import "std/clusters" as clusters;
import "std/cluster_plots" as plots;

let size = param("batch", 1000);         // cells to cluster
let keep = param("keep", 5);             // clusters to optimise
let calls = param("calls", 40);          // cells to try in each
let explore = param("random", 30);       // the first of those calls, which are random
let tolerance = param("tolerance", 0.9); // an edge is fixed if more than this share has it
let bound = #{ acquisition: "ucb", kappa: param("kappa", 2.0) }; // how much doubt counts
let k = param("k", 50);                  // clusters, for k-means
let eps = param("eps", 1.0);             // a neighbour's greatest distance, for DBSCAN
let methods = #{ kmeans: #{ k: k }, dbscan: #{ eps: eps }, optics: #{} };
let method = param("method", "kmeans", methods.keys());             // how to cluster
let metric = param("metric", "validation", ["validation", "test"]); // what is maximised
defaults(#{ on: "nasbench101-surrogate", evals: size + keep * calls });
check(keep >= 1 && tolerance >= 0 && tolerance <= 1, "keep must be at least 1, and tolerance from 0 to 1");
check(genes().len() == 26 && genes()[-1].name == "op5",
    "cluster_bo needs the adjacency matrices of NAS-Bench-101: try --on nasbench101-surrogate");
if metric == "test" { fitness("test"); }

// Cluster cells that differ only in their edges.
let batch = evaluate(sample(size, #{ vertices: 7, ops: ["conv3x3"] }));
let groups = cluster(batch, methods[method] + #{ method: method, encoding: "adjacency" });
check(!groups.is_empty(), `${method} found no cluster among ${batch.len()} cells`);
plots::of_batch(batch, groups, metric);

// Of the quickest three tenths, keep the most accurate, and of equals the quicker.
let accuracy = clusters::deciles(groups.map(|group| group.mean()));
let time = clusters::deciles(groups.map(|group| group.mean("time")));
let ranked = groups.map(|group, i| #{ group: group, accuracy: accuracy[i], time: time[i] });
let quick = ranked.filter(|rank| rank.time <= 3);
let chosen = quick.top(keep, |rank| 100 * rank.accuracy - rank.time).map(|rank| rank.group);
plots::of_choice(groups, chosen, metric);

// In each, fix the edges that nearly all members have, and let a GP place the rest of the nine.
let winners = population();
let results = [];
for group in chosen {
    let fixed = elementwise(clusters::edge_shares(group), |share| if share > tolerance { 1 } else { 0 });
    let pool = clusters::placements(500, max(1, 9 - fixed.sum(|row| row.sum())));
    let found = population();
    let xs = [];
    let ys = [];
    for step in 0..calls {
        let x = if step < max(explore, 1) { pool.random() } else { fit_gp(xs, ys).suggest(pool, bound) };
        let c = clusters::with_edges(fixed, x, "conv3x3");
        if is_valid(c) { found.add(evaluate(c)); }
        xs.push(x);
        ys.push(if is_valid(c) { found[-1].fitness } else { batch.min() }); // the penalty
    }
    winners.add(if found.is_empty() { group.best() } else { found.best() });
    results.push(ys);
}
plots::of_winners(chosen, winners, results, metric);

let answer = winners.top(1, |x| x.fitness / x.time)[0];
recommend(answer);
plots::of_answer(batch, answer, metric);
