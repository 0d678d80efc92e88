//! The encodings that read a graph.

use super::{Encoding, Features};
use crate::space::{Wiring, mix};

/// The number of columns into which labels are hashed.
pub const HASHED: usize = 1024;
/// The rounds of Weisfeiler-Lehman refinement.
const ROUNDS: usize = 2;

/// What adds a wiring's entries to a row, if the encoding reads wirings.
pub fn encoder(encoding: Encoding) -> Option<fn(&Wiring, &mut Features)> {
    Some(match encoding {
        Encoding::Adjacency => adjacency,
        Encoding::Paths => paths,
        Encoding::Counts => counts,
        Encoding::Wl => labels,
        _ => return None,
    })
}

fn adjacency(wiring: &Wiring, out: &mut Features) {
    out.set_width(wiring.nodes * wiring.nodes);
    wiring.edges().for_each(|(from, to)| out.add(from * wiring.nodes + to, 1.0));
}

fn paths(wiring: &Wiring, out: &mut Features) {
    out.set_width((0..=wiring.longest).fold(0, |count, _| count * wiring.kinds + 1));
    wiring.paths(&mut |_, ops| out.add(ops, 1.0));
}

/// The number of each op, then the number of paths of each length, then the output's sources.
fn counts(wiring: &Wiring, out: &mut Features) {
    let lengths = wiring.kinds + 1;
    let sources = lengths + wiring.longest + 1;
    let mut counts = [0u8; 16];
    wiring.inner().for_each(|node| counts[usize::from(wiring.ops[node])] += 1);
    wiring.paths(&mut |length, _| counts[lengths + length] += 1);
    counts[sources] = wiring.sources[wiring.nodes - 1].count_ones() as u8;
    out.set_width(sources + 1);
    (0..=sources).for_each(|column| out.add(column, counts[column].into()));
}

fn labels(wiring: &Wiring, out: &mut Features) {
    let nodes = Vec::from_iter([0].into_iter().chain(wiring.inner()).chain([wiring.nodes - 1]));
    let place = |node| nodes.partition_point(|&other| other < node);
    let label = |&node: &usize| match node {
        0 => 0,
        _ if node == wiring.nodes - 1 => 1,
        _ => 2 + u64::from(wiring.ops[node]),
    };
    let edges = Vec::from_iter(wiring.edges().map(|(from, to)| (place(from), place(to))));
    refine(nodes.iter().map(label).map(|label| mix([label])).collect(), &edges, out);
}

/// Counts the labels, as they are and after each round in which a node takes in its neighbours'.
pub fn refine(mut labels: Vec<u64>, edges: &[(usize, usize)], out: &mut Features) {
    for round in 0..=ROUNDS {
        if round > 0 {
            let mut around = vec![0u64; labels.len()];
            for &(from, to) in edges {
                around[to] = around[to].wrapping_add(mix([0, labels[from]]));
                around[from] = around[from].wrapping_add(mix([1, labels[to]]));
            }
            labels
                .iter_mut()
                .zip(around)
                .for_each(|(label, around)| *label = mix([*label, around]));
        }
        labels.iter().for_each(|&label| out.add(column(label), 1.0));
    }
}

/// Counts the labels of a chain, and each adjacent pair of them.
pub fn pairs(labels: &[u64], out: &mut Features) {
    let pairs = labels.array_windows().map(|&pair: &[u64; 2]| mix(pair));
    labels.iter().copied().chain(pairs).for_each(|label| out.add(column(label), 1.0));
}

fn column(label: u64) -> usize {
    (label % HASHED as u64) as usize
}
