//! The ways to write a cell down: our text form, and the official matrix with its list of ops.

use super::graph::{Graph, OUTPUT, VERTICES, members};
use super::{Genome, OPS};
use crate::{Error, Result};

const EXAMPLE: &str =
    "a cell looks like conv3x3,maxpool3x3/0-1,0-2,1-3,2-3: the inner ops, then the edges";

pub(super) fn short_name(op: usize) -> &'static str {
    OPS[op].strip_suffix("-bn-relu").unwrap_or(OPS[op])
}

fn op_named(name: &str) -> Result<usize> {
    let is = |known: &str| known.eq_ignore_ascii_case(name.trim());
    let op = (0..OPS.len()).find(|&op| is(OPS[op]) || is(short_name(op)));
    op.ok_or_else(|| Error::unknown("op", name.trim(), OPS))
}

/// The graph with these inner ops and edges, whose output is numbered right after the last op.
fn assemble(ops: &[&str], edges: impl IntoIterator<Item = (usize, usize)>) -> Result<Graph> {
    let output = ops.len() + 1;
    if output > OUTPUT {
        bail!("the cell has {} vertices, and the most allowed is {VERTICES}", output + 1);
    }
    let mut graph = Graph::default();
    for (vertex, name) in (1..).zip(ops) {
        graph = graph.with_op(vertex, op_named(name)?);
    }
    for (from, to) in edges {
        if from >= to {
            return Err(error!("the edge from vertex {from} to vertex {to} does not lead forward")
                .hint("the matrix must be upper-triangular, with zeros on the diagonal"));
        }
        if to > output {
            bail!("an edge leads to vertex {to}, but the vertices are 0 to {output}");
        }
        graph = graph.with_edge(from, if to == output { OUTPUT } else { to }, true);
    }
    Ok(graph)
}

pub(super) fn text(graph: Graph) -> String {
    let ops: Vec<&str> = (1..OUTPUT).map(|vertex| short_name(graph.op(vertex))).collect();
    let edges: Vec<String> = graph.edges().map(|(from, to)| format!("{from}-{to}")).collect();
    format!("{}/{}", ops.join(","), edges.join(","))
}

pub(super) fn parse(text: &str) -> Result<Graph> {
    let malformed = || error!("`{text}` is not a NAS-Bench-101 cell").hint(EXAMPLE);
    let (ops, edges) = text.split_once('/').ok_or_else(malformed)?;
    let [ops, edges] = [ops, edges].map(|list| {
        list.split(',').map(str::trim).filter(|item| !item.is_empty()).collect::<Vec<_>>()
    });
    let edge = |edge: &&str| {
        let (from, to) = edge.split_once('-')?;
        from.parse().ok().zip(to.parse().ok())
    };
    assemble(&ops, edges.iter().map(edge).collect::<Option<Vec<_>>>().ok_or_else(malformed)?)
}

/// The genome for a row-major adjacency matrix and its ops, from `input` to `output`.
pub fn from_matrix(matrix: impl ExactSizeIterator<Item = bool>, ops: &[&str]) -> Result<Genome> {
    let is = |op: &str, name| op.trim().eq_ignore_ascii_case(name);
    let inner = match ops {
        [first, inner @ .., last] if is(first, "input") && is(last, "output") => inner,
        _ => {
            bail!("the ops must begin with `input` and end with `output`, not [{}]", ops.join(", "))
        }
    };
    let size = ops.len();
    if matrix.len() != size * size {
        bail!(
            "{size} ops need a square matrix of {size} by {size}, but it has {} entries",
            matrix.len()
        );
    }
    let edges = matrix.enumerate().filter(|entry| entry.1).map(|(at, _)| (at / size, at % size));
    Ok(Genome::Packed(assemble(inner, edges)?.0))
}

/// The genome for the official `adjacency` digits and comma-separated `ops`.
pub fn from_official(adjacency: &str, ops: &str) -> Result<Genome> {
    if !adjacency.bytes().all(|digit| matches!(digit, b'0' | b'1')) {
        return Err(error!("the adjacency `{adjacency}` is not a string of 0s and 1s")
            .hint("a spreadsheet turns it into a number unless the column is formatted as text"));
    }
    from_matrix(adjacency.bytes().map(|digit| digit == b'1'), &ops.split(',').collect::<Vec<_>>())
}

/// The matrix and the ops of a connected graph's live vertices.
pub(super) fn matrix_and_ops(graph: Graph) -> (Vec<Vec<usize>>, Vec<&'static str>) {
    let live = graph.live();
    let row = |from| members(live).map(|to| usize::from(graph.has_edge(from, to))).collect();
    let op = |vertex| match vertex {
        0 => "input",
        OUTPUT => "output",
        _ => OPS[graph.op(vertex)],
    };
    (members(live).map(row).collect(), members(live).map(op).collect())
}

/// The `adjacency` and `ops` of a valid genome, numbered as in the official table.
pub fn to_official(genome: &Genome) -> (String, String) {
    let (matrix, ops) = matrix_and_ops(Graph(genome.bits()).official());
    (matrix.concat().iter().map(|&entry| ['0', '1'][entry]).collect(), ops.join(","))
}
