// The figures of `cluster_bo`, with the numbers that they have in Lut (2020).
import "std/clusters" as clusters;

const DOTS = #{ kind: "scatter", x: "time", x_label: "training time (seconds)" };

/// The batch, and the `groups` that it fell into.
fn of_batch(batch, groups, metric) {
    for name in if metric == "test" { ["test", "validation"] } else { [metric] } {
        plot(`3.3 The batch's ${name} accuracy`, batch, #{ kind: "histogram", x: name, bins: 60 });
    }
    plot("3.4 The sizes of the clusters", || groups.map(|group| group.len()),
        #{ kind: "bars", x_label: "cluster", y_label: "cells" });
    plot("3.4 The elbow of k-means",
        || clusters::elbow(batch, [1, 2, 5, 10, 20, 30, 50, 75, 100], "adjacency"),
        #{ x_label: "k", y_label: "inertia" });
}

/// The `chosen` among the `groups`, and the edges of the first six.
fn of_choice(groups, chosen, metric) {
    plot("3.5 The clusters' means", #{ all: groups, chosen: chosen },
        global::DOTS + #{ x: |group| group.mean("time"), y: |group| group.mean(), y_label: metric });
    let shown = chosen.extract(0, 6);
    let vertices = ["in", 1, 2, 3, 4, 5, "out"];
    plot("3.6 The share of each chosen cluster that has an edge",
        || shown.map(|group| clusters::edge_shares(group)),
        #{ kind: "heatmap", names: numbered(shown), rows: vertices, columns: vertices, x_label: "to", y_label: "from" });
}

/// The first six `chosen` clusters with their `winners`, and the `results` of each one's calls.
fn of_winners(chosen, winners, results, metric) {
    let names = numbered(chosen.extract(0, 6));
    for (name, i) in names {
        plot(`4.3 The winner of ${name}`, #{ members: chosen[i], winner: winners[i] },
            global::DOTS + #{ y: metric });
    }
    plot("4.4 Convergence", || results.extract(0, 6).map(|ys| best_so_far(ys)),
        #{ names: names, x_label: "call", y_label: `best ${metric} so far` });
}

/// The `answer` against the batch.
fn of_answer(batch, answer, metric) {
    plot("4.5 The answer against the batch", || [batch, batch.pareto([metric, "-time"]), answer],
        global::DOTS + #{ y: metric, names: ["batch", "its Pareto front", "answer"] });
}

private fn numbered(groups) { groups.map(|group, i| `cluster ${i + 1}`) }

private fn best_so_far(values) {
    for i in 1..values.len() { values[i] = max(values[i], values[i - 1]); }
    values
}
