//! A cell as a small graph of ops, which is what models read its structure from.

/// The most nodes in a [`Wiring`].
pub const MAX_NODES: usize = 8;

/// A canonical cell with an op on each inner node. Node 0 is the input, the last is the output,
/// and edges go from lower numbers to higher. A node that is not in use has no edges.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wiring {
    /// The number of nodes, which is the same for all cells of a space.
    pub nodes: usize,
    /// The most ops on one path, in any cell of the space.
    pub longest: usize,
    /// For each node, a bit for each node that feeds it.
    pub sources: [u8; MAX_NODES],
    /// The number of ops that compute something, which is the same for all cells of a space.
    pub kinds: usize,
    /// For each inner node, its op: below `kinds`, or `kinds` itself if it passes its input on.
    pub ops: [u8; MAX_NODES],
}

impl Wiring {
    /// The nodes that feed `node`.
    pub fn sources_of(&self, node: usize) -> impl Iterator<Item = usize> + use<> {
        super::members(self.sources[node])
    }

    /// Every edge, as `(from, to)`.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        (1..self.nodes).flat_map(|to| self.sources_of(to).map(move |from| (from, to)))
    }

    /// The inner nodes that are in use.
    pub fn inner(&self) -> impl Iterator<Item = usize> {
        (1..self.nodes - 1).filter(|&node| self.sources[node] != 0)
    }

    /// Visits each path from the input to the output with its length and a number for its
    /// sequence of ops. Nodes that pass their input on do not count.
    pub fn paths(&self, visit: &mut impl FnMut(usize, usize)) {
        self.follow(self.nodes - 1, 0, 0, visit);
    }

    fn follow(&self, to: usize, length: usize, ops: usize, visit: &mut impl FnMut(usize, usize)) {
        for from in self.sources_of(to) {
            match usize::from(self.ops[from]) {
                _ if from == 0 => visit(length, ops),
                op if op == self.kinds => self.follow(from, length, ops, visit),
                op => self.follow(from, length + 1, ops * self.kinds + op + 1, visit),
            }
        }
    }
}
