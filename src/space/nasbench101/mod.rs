//! NAS-Bench-101 (Ying et al. 2019): graphs of up to seven vertices and nine edges, with three ops.

mod graph;
mod hash;
mod notation;
mod params;

use rand::RngExt;

use self::graph::{Graph, INNER, MAX_EDGES, OUTPUT, PAIRS, VERTICES, members};
pub use self::notation::{from_matrix, from_official, to_official};
pub(crate) use self::params::{CELLS_PER_STACK, CLASSES, vertex_channels};
use super::{Diagram, Gene, Genome, IdList, Random, Space, Value, Wiring};
use crate::Result;

const OPS: [&str; 3] = ["conv3x3-bn-relu", "conv1x1-bn-relu", "maxpool3x3"];
const INNER_VERTICES: usize = VERTICES - 2;
/// The weight of inserting a vertex, where each edge flip and each op change weighs one.
const INSERTION_WEIGHT: usize = 5;

/// The space. Its genes are the 21 possible edges, row by row, and then the five inner ops.
pub struct NasBench101 {
    genes: Vec<Gene>,
    pairs: Vec<(usize, usize)>,
}

impl NasBench101 {
    pub(crate) fn new() -> Self {
        let pairs: Vec<_> = Graph::unpacked((1 << PAIRS) - 1).edges().collect();
        let edges = pairs.iter().map(|(from, to)| Gene::choice(format!("edge{from}_{to}"), [0, 1]));
        let ops = (1..OUTPUT).map(|vertex| Gene::choice(format!("op{vertex}"), OPS));
        Self { genes: edges.chain(ops).collect(), pairs }
    }
}

/// The identities of all valid cells.
pub fn enumerate() -> IdList {
    let mut ids = Vec::new();
    for edges in (0..1u32 << PAIRS).filter(|edges| edges.count_ones() as usize <= MAX_EDGES) {
        // Every cell has a numbering in which its edges alone are canonical.
        let shape = Graph::unpacked(edges);
        if shape.canonical() != Some(shape) {
            continue;
        }
        let inner = shape.live().count_ones() - 2;
        for labels in 0..OPS.len().pow(inner) {
            let graph = (0..inner).fold(shape, |graph, place| {
                graph.with_op(place as usize + 1, labels / OPS.len().pow(place) % OPS.len())
            });
            ids.extend(graph.canonical().map(Graph::packed));
        }
    }
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter().collect()
}

/// Where a vertex can go, as `(from, to, split)`: see [`Graph::with_vertex`].
fn insertion_sites(graph: Graph) -> impl Iterator<Item = (usize, usize, bool)> {
    let live = graph.live();
    let ends = if live.count_ones() as usize == VERTICES { 0 } else { live };
    let pairs = members(ends)
        .flat_map(move |from| members(ends).filter(move |&to| to > from).map(move |to| (from, to)));
    pairs
        .flat_map(|(from, to)| [(from, to, false), (from, to, true)])
        .filter(move |&(from, to, split)| !split || graph.has_edge(from, to))
}

impl Space for NasBench101 {
    fn name(&self) -> &str {
        "nasbench101"
    }

    fn size(&self) -> Option<u64> {
        Some(423_624)
    }

    fn genes(&self) -> &[Gene] {
        &self.genes
    }

    fn get(&self, genome: &Genome, gene: usize) -> f64 {
        match self.pairs.get(gene) {
            Some(&(from, to)) => Graph(genome.bits()).has_edge(from, to).into(),
            None => Graph(genome.bits()).op(gene - PAIRS + 1) as f64,
        }
    }

    fn set(&self, genome: &Genome, gene: usize, code: f64) -> Genome {
        let graph = match self.pairs.get(gene) {
            Some(&(from, to)) => Graph(genome.bits()).with_edge(from, to, code != 0.0),
            None => Graph(genome.bits()).with_op(gene - PAIRS + 1, code as usize),
        };
        Genome::Packed(graph.0)
    }

    fn identify(&self, genome: &Genome) -> Option<u64> {
        Graph(genome.bits()).canonical().map(|graph| graph.packed().into())
    }

    fn flaw(&self, genome: &Genome) -> String {
        let graph = Graph(genome.bits());
        match graph.pruned(graph.live()).edge_count() {
            0 => "it is disconnected, with no path from the input to the output".into(),
            edges => {
                format!("it has {edges} edges after pruning, and the most allowed is {MAX_EDGES}")
            }
        }
    }

    fn genome(&self, id: u64) -> Genome {
        Genome::Packed(Graph::unpacked(id as u32).0)
    }

    fn text(&self, genome: &Genome) -> String {
        notation::text(Graph(genome.bits()))
    }

    fn parse(&self, text: &str) -> Result<Genome> {
        notation::parse(text).map(|graph| Genome::Packed(graph.0))
    }

    fn facts(&self) -> &[&'static str] {
        &["vertices", "edges", "depth", "params", "hash", "matrix", "ops"]
    }

    fn fact(&self, genome: &Genome, name: &str) -> Value {
        let live = Graph(genome.bits()).live();
        let graph = Graph(genome.bits()).pruned(live);
        match name {
            "vertices" => (live.count_ones() as usize).into(),
            "edges" => graph.edge_count().into(),
            "depth" => {
                let mut depth = [0; VERTICES];
                graph.edges().for_each(|(from, to)| depth[to] = depth[to].max(depth[from] + 1));
                depth[OUTPUT].into()
            }
            "params" => params::parameter_count(graph).into(),
            "hash" => Value::Text(hash::official_hash(graph)),
            "matrix" => notation::matrix_and_ops(graph.official())
                .0
                .into_iter()
                .map(Value::from_iter)
                .collect(),
            _ => notation::matrix_and_ops(graph.official()).1.into_iter().collect(),
        }
    }

    fn diagram(&self, genome: &Genome) -> Diagram {
        let (matrix, ops) = notation::matrix_and_ops(Graph(genome.bits()).official());
        let pairs = (0..ops.len()).flat_map(|from| (0..ops.len()).map(move |to| (from, to)));
        Diagram {
            nodes: ops.iter().map(|op| op.trim_end_matches("-bn-relu").into()).collect(),
            edges: pairs.filter(|&(from, to)| matrix[from][to] == 1).collect(),
        }
    }

    fn wiring(&self, genome: &Genome) -> Option<Wiring> {
        let graph = Graph(genome.bits()).canonical()?;
        let sources = std::array::from_fn(|vertex| graph.sources(vertex));
        let ops = std::array::from_fn(|vertex| graph.op(vertex) as u8);
        Some(Wiring { nodes: VERTICES, longest: INNER_VERTICES, sources, kinds: OPS.len(), ops })
    }

    fn express(&self, genome: &Genome, codes: &mut Vec<f64>) {
        let graph = Graph(genome.bits()).canonical().unwrap_or_default();
        let op = |at| if graph.sources(at) == 0 { f64::NAN } else { graph.op(at) as f64 };
        codes.clear();
        codes.extend(self.pairs.iter().map(|&(from, to)| f64::from(graph.has_edge(from, to))));
        codes.extend((1..OUTPUT).map(op));
    }

    fn op_gene(&self) -> Option<&Gene> {
        self.genes.last()
    }

    fn used_ops(&self, genome: &Genome) -> u64 {
        let graph = Graph(genome.bits());
        members(graph.live() & INNER).fold(0, |used, vertex| used | 1 << graph.op(vertex))
    }

    fn edit(&self, genome: &Genome, random: &mut Random) -> Genome {
        let graph = Graph(genome.bits());
        let choice = random.random_range(0..PAIRS + 2 * INNER_VERTICES + INSERTION_WEIGHT);
        let edited = if let Some(&(from, to)) = self.pairs.get(choice) {
            graph.with_edge(from, to, !graph.has_edge(from, to))
        } else if choice < PAIRS + 2 * INNER_VERTICES {
            let (vertex, turn) = ((choice - PAIRS) / 2 + 1, (choice - PAIRS) % 2 + 1);
            graph.with_op(vertex, (graph.op(vertex) + turn) % OPS.len())
        } else {
            let site = random.random_range(0..insertion_sites(graph).count().max(1));
            let grown = insertion_sites(graph).nth(site).and_then(|(from, to, split)| {
                graph.with_vertex(from, to, random.random_range(0..OPS.len()), split)
            });
            grown.unwrap_or(graph)
        };
        Genome::Packed(edited.0)
    }

    fn compound_edits(&self, genome: &Genome) -> Vec<Genome> {
        let graph = Graph(genome.bits());
        let grown = insertion_sites(graph).flat_map(|(from, to, split)| {
            (0..OPS.len()).filter_map(move |op| graph.with_vertex(from, to, op, split))
        });
        grown.map(|graph| Genome::Packed(graph.0)).collect()
    }

    fn reference_rate(&self, gene: usize) -> f64 {
        1.0 / if gene < PAIRS { VERTICES } else { INNER_VERTICES } as f64
    }
}
