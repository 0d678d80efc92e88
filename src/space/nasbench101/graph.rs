//! A seven-vertex graph in one machine word: pruning, renumbering and the canonical form.

pub(super) use crate::space::members;

/// Vertices in a genome, the input and the output among them.
pub const VERTICES: usize = 7;
/// The index of the output vertex. The input is 0.
pub const OUTPUT: usize = VERTICES - 1;
/// The most edges that a cell may have after pruning.
pub const MAX_EDGES: usize = 9;
/// The number of pairs of vertices.
pub const PAIRS: usize = VERTICES * (VERTICES - 1) / 2;

const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;
const SOURCES: u8 = 0b0011_1111;
/// The set of the vertices that have an op.
pub const INNER: u8 = 0b0011_1110;

/// Byte `v` holds the set of vertices that feed `v` in its low six bits, and `v`'s op above them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Graph(pub u64);

impl Graph {
    fn byte(self, vertex: usize) -> u8 {
        (self.0 >> (8 * vertex)) as u8
    }

    pub fn sources(self, vertex: usize) -> u8 {
        self.byte(vertex) & SOURCES
    }

    pub fn op(self, vertex: usize) -> usize {
        usize::from(self.byte(vertex) >> 6)
    }

    pub fn has_edge(self, from: usize, to: usize) -> bool {
        self.sources(to) >> from & 1 == 1
    }

    pub fn with_edge(self, from: usize, to: usize, present: bool) -> Self {
        let bit = 8 * to + from;
        Self(self.0 & !(1 << bit) | u64::from(present) << bit)
    }

    pub fn with_op(self, vertex: usize, op: usize) -> Self {
        let shift = 8 * vertex + 6;
        Self(self.0 & !(3 << shift) | (op as u64) << shift)
    }

    pub fn edges(self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = (0..OUTPUT).flat_map(|from| (from + 1..VERTICES).map(move |to| (from, to)));
        pairs.filter(move |&(from, to)| self.has_edge(from, to))
    }

    pub fn edge_count(self) -> usize {
        (self.0 & (EVERY_BYTE * u64::from(SOURCES))).count_ones() as usize
    }

    /// The vertices on a path from the input to the output: none if there is no such path.
    pub fn live(self) -> u8 {
        let (mut fed, mut used) = (1, 1 << OUTPUT);
        for vertex in 1..VERTICES {
            fed |= u8::from(self.sources(vertex) & fed != 0) << vertex;
            let late = VERTICES - vertex;
            used |= self.sources(late) * (used >> late & 1);
        }
        fed & used
    }

    /// The graph without the edges and ops of the vertices outside `live`.
    pub fn pruned(self, live: u8) -> Self {
        let kept = u64::from(live | !SOURCES);
        let mask = (1..VERTICES).map(|v| (kept * u64::from(live >> v & 1)) << (8 * v)).sum::<u64>();
        Self(self.0 & mask)
    }

    /// The one numbering that all isomorphic cells share, with the live vertices first.
    /// `None` if the cell is not valid.
    pub fn canonical(self) -> Option<Self> {
        let live = self.live();
        let pruned = self.pruned(live);
        (live != 0 && pruned.edge_count() <= MAX_EDGES).then(|| {
            let ops_and_input = EVERY_BYTE * u64::from(!SOURCES | 1);
            Self(pruned.number(live & INNER, Self(pruned.0 & ops_and_input), 1, 0))
        })
    }

    /// Numbers the `waiting` vertices from `next` on. The next is always the ready one with the
    /// least op and sources in the new numbering, which `renamed` holds; ties are tried each way.
    fn number(self, waiting: u8, renamed: Self, next: usize, done: u64) -> u64 {
        if waiting == 0 {
            return done | u64::from(renamed.byte(OUTPUT)) << (8 * OUTPUT);
        }
        let keys: [u8; OUTPUT] = std::array::from_fn(|vertex| {
            let ready = waiting >> vertex & 1 == 1 && self.byte(vertex) & waiting == 0;
            if ready { renamed.byte(vertex) } else { u8::MAX }
        });
        let least = keys.into_iter().fold(u8::MAX, u8::min);
        let tied =
            (1..OUTPUT).fold(0, |tied, vertex| tied | u8::from(keys[vertex] == least) << vertex);
        let done = done | u64::from(least) << (8 * next);
        let completions = members(tied).map(|vertex| {
            let renamed = Self(renamed.0 | (self.0 >> vertex & EVERY_BYTE) << next);
            self.number(waiting & !(1 << vertex), renamed, next + 1, done)
        });
        completions.fold(u64::MAX, u64::min)
    }

    /// The graph with `order` as its inner vertices, numbered from 1, and no others.
    fn reordered(self, order: &[usize]) -> Self {
        let placed = || (1..).zip(order.iter().copied());
        let mut graph = Self::default();
        for (new, old) in placed().chain([(OUTPUT, OUTPUT)]) {
            graph = graph.with_op(new, self.op(old)).with_edge(0, new, self.has_edge(0, old));
            for (new_source, _) in placed().filter(|&(_, source)| self.has_edge(source, old)) {
                graph = graph.with_edge(new_source, new, true);
            }
        }
        graph
    }

    /// The numbering of a valid cell that the official table stores: the first that its generator
    /// met, which counts up through edge sets and then through ops.
    pub fn official(self) -> Self {
        fn visit(graph: Graph, waiting: u8, order: &mut Vec<usize>, found: &mut impl FnMut(Graph)) {
            if waiting == 0 {
                found(graph.reordered(order));
            }
            for vertex in members(waiting).filter(|&vertex| graph.sources(vertex) & waiting == 0) {
                order.push(vertex);
                visit(graph, waiting & !(1 << vertex), order, found);
                order.pop();
            }
        }
        let rank = |graph: &Self| {
            (
                graph.0 & (EVERY_BYTE * u64::from(SOURCES)),
                [1, 2, 3, 4, 5].map(|vertex| graph.op(vertex)),
            )
        };
        let mut first = Self(u64::MAX);
        visit(self, self.live() & INNER, &mut Vec::new(), &mut |graph| {
            first = std::cmp::min_by_key(first, graph, rank);
        });
        first
    }

    /// The graph with a spare vertex put to use between the live vertices `from` and `to`, beside
    /// any edge between them or, with `split`, in its place. `None` if no vertex is spare.
    pub fn with_vertex(self, from: usize, to: usize, op: usize, split: bool) -> Option<Self> {
        let spare = members(INNER & !self.live()).next()?;
        let cleared = Self(self.0 & !(0xff << (8 * spare)) & !(EVERY_BYTE << spare));
        let mut graph =
            cleared.with_op(spare, op).with_edge(from, spare, true).with_edge(spare, to, true);
        if split {
            graph = graph.with_edge(from, to, false);
        }
        // It moves, a place at a time, until it stands right after `from`.
        Some((spare..from).chain((from + 1..spare).rev()).fold(graph, Self::swapped_with_next))
    }

    /// The graph with the numbers of an inner vertex and of the one after it exchanged.
    fn swapped_with_next(self, vertex: usize) -> Self {
        let differing = (self.0 >> vertex ^ self.0 >> (vertex + 1)) & EVERY_BYTE;
        let mut bytes = (self.0 ^ (differing * 3) << vertex).to_le_bytes();
        bytes.swap(vertex, vertex + 1);
        Self(u64::from_le_bytes(bytes))
    }

    /// The graph in 31 bits: the edges, by target, and then the ops.
    pub fn packed(self) -> u32 {
        let edges = (1..VERTICES).map(|to| u32::from(self.sources(to)) << (to * (to - 1) / 2));
        let ops = (1..OUTPUT).map(|vertex| (self.op(vertex) as u32) << (PAIRS + 2 * (vertex - 1)));
        edges.sum::<u32>() + ops.sum::<u32>()
    }

    pub fn unpacked(bits: u32) -> Self {
        let bits = u64::from(bits);
        let edges =
            (1..VERTICES).map(|to| (bits >> (to * (to - 1) / 2) & ((1 << to) - 1)) << (8 * to));
        (1..OUTPUT).fold(Self(edges.sum()), |graph, vertex| {
            graph.with_op(vertex, (bits >> (PAIRS + 2 * (vertex - 1)) & 3).min(2) as usize)
        })
    }
}
