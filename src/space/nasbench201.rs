//! NAS-Bench-201 (Dong and Yang 2020): four nodes, and one of five ops on each of six edges.

use super::{Diagram, Gene, Genome, Space, Value};
use crate::Result;

const OPS: [&str; 5] = ["none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"];
/// The edges, in the order of the official text form.
const EDGES: [(usize, usize); 6] = [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)];
const NODES: usize = 4;

/// The space. A genome has a byte for each edge; an identity has a base-5 digit for each.
pub struct NasBench201 {
    genes: Vec<Gene>,
}

impl NasBench201 {
    pub(crate) fn new() -> Self {
        Self { genes: EDGES.map(|(from, to)| Gene::choice(format!("edge{from}_{to}"), OPS)).into() }
    }
}

fn ops(genome: &Genome) -> [usize; 6] {
    std::array::from_fn(|edge| usize::from(genome.bits().to_le_bytes()[edge]))
}

/// The edges that lie on a path from the input to the output, as `(from, to, op)`.
fn live_edges(genome: &Genome) -> Vec<(usize, usize, usize)> {
    let edges = EDGES.into_iter().zip(ops(genome)).filter(|&(_, op)| op != 0);
    let mut edges: Vec<_> = edges.map(|((from, to), op)| (from, to, op)).collect();
    let (mut fed, mut used) = ([true, false, false, false], [false, false, false, true]);
    edges.iter().for_each(|&(from, to, _)| fed[to] |= fed[from]);
    edges.iter().rev().for_each(|&(from, to, _)| used[from] |= used[to]);
    edges.retain(|&(from, to, _)| fed[from] && used[to]);
    edges
}

impl Space for NasBench201 {
    fn name(&self) -> &str {
        "nasbench201"
    }

    fn size(&self) -> Option<u64> {
        Some(5u64.pow(6))
    }

    fn genes(&self) -> &[Gene] {
        &self.genes
    }

    fn get(&self, genome: &Genome, gene: usize) -> f64 {
        genome.bits().to_le_bytes()[gene].into()
    }

    fn set(&self, genome: &Genome, gene: usize, code: f64) -> Genome {
        Genome::Packed(genome.bits() & !(0xff << (8 * gene)) | u64::from(code as u8) << (8 * gene))
    }

    fn identify(&self, genome: &Genome) -> Option<u64> {
        Some(ops(genome).iter().rev().fold(0, |id, &op| id * 5 + op as u64))
    }

    fn genome(&self, id: u64) -> Genome {
        Genome::Packed((0..6).map(|edge| (id / 5u64.pow(edge) % 5) << (8 * edge)).sum())
    }

    fn text(&self, genome: &Genome) -> String {
        let [a, b, c, d, e, f] = ops(genome).map(|op| OPS[op]);
        format!("|{a}~0|+|{b}~0|{c}~1|+|{d}~0|{e}~1|{f}~2|")
    }

    fn parse(&self, text: &str) -> Result<Genome> {
        let malformed = || {
            error!("`{text}` is not a NAS-Bench-201 cell")
                .hint(format!("a cell looks like {}", self.text(&self.genome(8_358))))
        };
        let entries = text.split(['|', '+']).map(str::trim).filter(|entry| !entry.is_empty());
        let entries: Vec<&str> = entries.collect();
        if entries.len() != EDGES.len() {
            return Err(malformed());
        }
        let mut genome = Genome::Packed(0);
        for (edge, entry) in entries.into_iter().enumerate() {
            let (op, _) = (entry.split_once('~'))
                .filter(|(_, from)| from.parse() == Ok(EDGES[edge].0))
                .ok_or_else(malformed)?;
            genome = self.set(&genome, edge, self.genes[edge].code(&op.to_lowercase()[..].into())?);
        }
        Ok(genome)
    }

    fn facts(&self) -> &[&'static str] {
        &["edges", "depth", "ops"]
    }

    fn fact(&self, genome: &Genome, name: &str) -> Value {
        match name {
            "edges" => live_edges(genome).len().into(),
            "depth" => {
                let mut depth = [0; NODES];
                for (from, to, _) in live_edges(genome) {
                    depth[to] = depth[to].max(depth[from] + 1);
                }
                depth[NODES - 1].into()
            }
            _ => ops(genome).into_iter().map(|op| OPS[op]).collect(),
        }
    }

    fn diagram(&self, genome: &Genome) -> Diagram {
        let live = live_edges(genome);
        let mut diagram = Diagram { nodes: vec!["input".into()], edges: Vec::new() };
        // Where each node's value comes from: its one op, or the sum of several.
        let mut producer = [0; NODES];
        for node in 1..NODES {
            let first = diagram.nodes.len();
            for &(from, _, op) in live.iter().filter(|edge| edge.1 == node) {
                diagram.edges.push((producer[from], diagram.nodes.len()));
                diagram.nodes.push(OPS[op].into());
            }
            let (inputs, last) = (first..diagram.nodes.len(), node == NODES - 1);
            if last || inputs.len() > 1 {
                diagram.edges.extend(inputs.clone().map(|input| (input, inputs.end)));
                diagram.nodes.push(if last { "output" } else { "sum" }.into());
            }
            producer[node] = diagram.nodes.len() - 1;
        }
        diagram
    }

    fn op_gene(&self) -> Option<&Gene> {
        self.genes.first()
    }

    fn used_ops(&self, genome: &Genome) -> u64 {
        ops(genome).into_iter().fold(0, |used, op| used | 1 << op)
    }
}
