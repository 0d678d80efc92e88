//! The number of trainable parameters in the network that the benchmark builds around a cell.

use super::Genome;
use super::graph::{Graph, OUTPUT, VERTICES, members};

const STEM_CHANNELS: usize = 128;
const STACKS: usize = 3;
/// How often the cell is repeated at each width.
pub const CELLS_PER_STACK: usize = 3;
/// The classes of CIFAR-10.
pub const CLASSES: usize = 10;

/// A convolution without bias, followed by batch normalisation.
fn convolution(kernel: usize, inputs: usize, outputs: usize) -> usize {
    kernel * kernel * inputs * outputs + 2 * outputs
}

/// The parameter count of a valid cell, as the official table has it.
pub fn parameter_count(graph: Graph) -> usize {
    let mut graph = graph.pruned(graph.live());
    // Channels that do not divide evenly go to the first branches, so then the numbering matters.
    if matches!((graph.sources(OUTPUT) & !1).count_ones(), 3 | 5) {
        graph = graph.official();
    }
    let mut channels = STEM_CHANNELS;
    let mut total = convolution(3, 3, channels);
    for stack in 0..STACKS {
        let width = STEM_CHANNELS << stack;
        total += cell(graph, channels, width) + (CELLS_PER_STACK - 1) * cell(graph, width, width);
        channels = width;
    }
    total + channels * CLASSES + CLASSES
}

/// For each stack, the channels of each vertex of a valid cell in its official numbering. Those of
/// the input are the first cell's: the others take the output's.
pub fn vertex_channels(genome: &Genome) -> [Vec<usize>; STACKS] {
    let graph = Graph(genome.bits()).official();
    std::array::from_fn(|stack| {
        let mut widths = widths(graph, STEM_CHANNELS << stack);
        widths[0] = STEM_CHANNELS << stack.saturating_sub(1);
        members(graph.live()).map(|vertex| widths[vertex]).collect()
    })
}

fn widths(graph: Graph, outputs: usize) -> [usize; VERTICES] {
    // The output concatenates its inner sources; every other vertex is as wide as its widest target.
    let branches = graph.sources(OUTPUT) & !1;
    let count = branches.count_ones() as usize;
    let mut widths = [0; VERTICES];
    widths[OUTPUT] = outputs;
    for (place, vertex) in members(branches).enumerate() {
        widths[vertex] = outputs / count + usize::from(place < outputs % count);
    }
    for target in (1..OUTPUT).rev() {
        for source in members(graph.sources(target) & !branches) {
            widths[source] = widths[source].max(widths[target]);
        }
    }
    widths
}

fn cell(graph: Graph, inputs: usize, outputs: usize) -> usize {
    let widths = widths(graph, outputs);
    let projections = (1..VERTICES).filter(|&vertex| graph.has_edge(0, vertex));
    let ops = (1..OUTPUT).map(|vertex| match graph.op(vertex) {
        0 => convolution(3, widths[vertex], widths[vertex]),
        1 => convolution(1, widths[vertex], widths[vertex]),
        _ => 0,
    });
    projections.map(|vertex| convolution(1, inputs, widths[vertex])).chain(ops).sum()
}
