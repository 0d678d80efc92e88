//! NAS-Bench-201 (Dong and Yang 2020): four nodes, and one of five ops on each of six edges.

use super::{Diagram, Gene, Genome, Space, Value, Wiring};
use crate::Result;

const OPS: [&str; 5] = ["none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"];
/// The edges, in the order of the official text form.
pub(crate) const EDGES: [(usize, usize); 6] = [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)];
const NODES: usize = 4;
/// The parameters that each op adds, over the network's fifteen cells.
const OP_PARAMS: [usize; 5] = [0, 0, 28_000, 243_040, 0];
/// The parameters outside the cells and the classifier, and the classifier's for each class.
const FIXED_PARAMS: usize = 72_656;
const CLASS_PARAMS: usize = 65;
/// Each op's number in a [`Wiring`], where the skip connection comes last.
const WIRED_OPS: [u8; 5] = [0, 3, 0, 1, 2];

/// The space. A genome has a byte for each edge; an identity has a base-5 digit for each.
pub struct NasBench201 {
    genes: Vec<Gene>,
    classes: usize,
}

/// The classes in the data set of the table with this name. Any other table is taken to have ten.
pub fn classes(table: &str) -> usize {
    match table {
        "nasbench201/cifar100" => 100,
        "nasbench201/imagenet16" => 120,
        _ => 10,
    }
}

impl NasBench201 {
    pub(crate) fn new(table: &str) -> Self {
        let genes = EDGES.map(|(from, to)| Gene::choice(format!("edge{from}_{to}"), OPS));
        Self { genes: genes.into(), classes: classes(table) }
    }

    fn params(&self, ops: [usize; 6]) -> usize {
        FIXED_PARAMS
            + CLASS_PARAMS * self.classes
            + ops.map(|op| OP_PARAMS[op]).iter().sum::<usize>()
    }
}

fn ops(genome: &Genome) -> [usize; 6] {
    std::array::from_fn(|edge| usize::from(genome.bits().to_le_bytes()[edge]))
}

/// The ops, with `none` on each edge that lies on no path from the input to the output.
fn live_ops(genome: &Genome) -> [usize; 6] {
    let ops = ops(genome);
    let edges = || EDGES.into_iter().zip(ops).map(|(ends, op)| (ends, op != 0));
    let (mut fed, mut used) = ([true, false, false, false], [false, false, false, true]);
    edges().for_each(|((from, to), present)| fed[to] |= present & fed[from]);
    edges().rev().for_each(|((from, to), present)| used[from] |= present & used[to]);
    std::array::from_fn(|edge| ops[edge] * usize::from(fed[EDGES[edge].0] & used[EDGES[edge].1]))
}

/// The edges that lie on such a path, as `(from, to, op)`.
fn live_edges(genome: &Genome) -> Vec<(usize, usize, usize)> {
    let edges = EDGES.into_iter().zip(live_ops(genome)).filter(|&(_, op)| op != 0);
    edges.map(|((from, to), op)| (from, to, op)).collect()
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
        &["edges", "depth", "params", "ops"]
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
            "params" => self.params(ops(genome)).into(),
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

    /// Each edge becomes a node, fed by the edges that end where it starts.
    fn wiring(&self, genome: &Genome) -> Option<Wiring> {
        let mut wiring =
            Wiring { nodes: EDGES.len() + 2, longest: NODES - 1, kinds: 3, ..Wiring::default() };
        let mut arriving = [1, 0, 0, 0];
        for (node, ((from, to), op)) in (1..).zip(EDGES.into_iter().zip(live_ops(genome))) {
            wiring.sources[node] = arriving[from] * u8::from(op != 0);
            wiring.ops[node] = WIRED_OPS[op];
            arriving[to] |= u8::from(op != 0) << node;
        }
        wiring.sources[EDGES.len() + 1] = arriving[NODES - 1];
        Some(wiring)
    }

    fn express(&self, genome: &Genome, codes: &mut Vec<f64>) {
        codes.clear();
        codes.extend(live_ops(genome).map(|op| op as f64));
    }

    fn working_params(&self, genome: &Genome) -> f64 {
        self.params(live_ops(genome)) as f64
    }

    fn op_gene(&self) -> Option<&Gene> {
        self.genes.first()
    }

    fn used_ops(&self, genome: &Genome) -> u64 {
        ops(genome).into_iter().fold(0, |used, op| used | 1 << op)
    }
}
