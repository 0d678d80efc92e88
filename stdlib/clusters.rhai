// Steps for searching by clusters. The last three are for NAS-Bench-101's seven vertices.

/// For each value, the tenth of all the values that it is in: 1 for the lowest, 10 for the highest.
fn deciles(values) {
    map(values, |value| 1 + 10 * sum(values, |other| other < value).to_int() / values.len())
}

/// A point `[k, inertia]` for each of `ks`: where that curve bends, more clusters stop paying.
fn elbow(items, ks, encoding) {
    ks.map(|k| [k, inertia(cluster(items, #{ k: k, encoding: encoding }), #{ encoding: encoding })])
}

/// An adjacency matrix with the share of the group's members that have each edge.
fn edge_shares(group) {
    let genes = marginals(group);
    let matrix = [];
    for from in 0..7 {
        let row = [];
        for to in 0..7 { row.push(if to > from { genes.shift()[1] } else { 0.0 }); }
        matrix.push(row);
    }
    matrix
}

/// `count` placements of `edges` edges at random, each as `[row, column, row, column, …]`.
fn placements(count, edges) {
    let pairs = [];
    for from in 0..7 { for to in from + 1..7 { pairs.push([from, to]); } }
    let all = [];
    for i in 0..count {
        let places = [];
        for edge in 0..edges { places += pairs.random(); }
        all.push(places);
    }
    all
}

/// The cell with the edges of `matrix` and of a placement, and `op` on every inner vertex.
fn with_edges(matrix, places, op) {
    for at in range(0, places.len(), 2) { matrix[places[at]][places[at + 1]] = 1; }
    cell(matrix, ["input", op, op, op, op, op, "output"])
}
