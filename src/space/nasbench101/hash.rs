//! The official hash, by which other tools name a cell. At 57 MD5s it is for talking to them only.

use md5::{Digest, Md5};

use super::graph::{Graph, OUTPUT, VERTICES, members};

type Hex = [u8; 32];

fn md5_hex(text: &[u8]) -> Hex {
    let mut digits = [0; 32];
    hex::encode_to_slice(Md5::digest(text), &mut digits).expect("16 bytes make 32 digits");
    digits
}

fn sorted(hashes: &[Hex; VERTICES], set: u8) -> Vec<Hex> {
    let mut chosen: Vec<Hex> = members(set).map(|vertex| hashes[vertex]).collect();
    chosen.sort_unstable();
    chosen
}

/// The hash of a connected graph.
pub fn official_hash(graph: Graph) -> String {
    let live = graph.live();
    let graph = graph.pruned(live);
    let targets: [u8; VERTICES] = std::array::from_fn(|from| {
        members(live).filter(|&to| graph.has_edge(from, to)).map(|to| 1 << to).sum()
    });
    let mut hashes = [[0; 32]; VERTICES];
    for vertex in members(live) {
        let label = match vertex {
            0 => -1,
            OUTPUT => -2,
            _ => graph.op(vertex) as i32,
        };
        let degrees = (targets[vertex].count_ones(), graph.sources(vertex).count_ones());
        hashes[vertex] = md5_hex(format!("({}, {}, {label})", degrees.0, degrees.1).as_bytes());
    }
    for _ in members(live) {
        let before = hashes;
        for vertex in members(live) {
            let [from, to] =
                [graph.sources(vertex), targets[vertex]].map(|set| sorted(&before, set));
            hashes[vertex] =
                md5_hex(&[from.as_flattened(), to.as_flattened(), &before[vertex]].join(&b'|'));
        }
    }
    let items = sorted(&hashes, live).join(&b"', '"[..]);
    String::from_utf8_lossy(&md5_hex(&[b"['", &items[..], b"']"].concat())).into_owned()
}
