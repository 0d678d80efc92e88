//! Search spaces: what a cell is, and the operators that make one cell from others.

mod custom;
mod density;
mod domain;
mod gene;
mod id_list;
mod marginals;
pub mod nasbench101;
pub mod nasbench201;
pub mod pong;
mod value;
mod variation;
mod wiring;

use std::sync::Arc;

use rand::RngExt;

pub use custom::{Design, GeneSpace};
pub use density::Density;
pub use domain::{Domain, Sampler};
pub use gene::{Gene, Kind, Range};
pub use id_list::IdList;
pub use marginals::{Distribution, Marginals};
pub use value::Value;
pub use variation::Mutation;
pub use wiring::Wiring;

use crate::{Error, Result};

/// The generator behind every random choice. Its stream is fixed, so a seed means one run.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The built-in space with this name.
pub fn named(name: &str) -> Result<Arc<dyn Space>> {
    for_table(name, "")
}

/// The same, as the table with this name uses it: a network's size depends on its data set.
pub fn for_table(name: &str, table: &str) -> Result<Arc<dyn Space>> {
    let spaces: [Arc<dyn Space>; 2] =
        [Arc::new(nasbench101::NasBench101::new()), Arc::new(nasbench201::NasBench201::new(table))];
    let found = spaces.iter().find(|space| space.name() == name).cloned();
    found.ok_or_else(|| Error::unknown("space", name, spaces.iter().map(|space| space.name())))
}

/// Mixes numbers into one seed, the same on every machine (SplitMix64's finaliser).
pub(crate) fn mix<const N: usize>(numbers: [u64; N]) -> u64 {
    numbers.into_iter().fold(0, |state: u64, number| {
        let bits = (state ^ number).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    })
}

/// The members of a set of small numbers, ascending.
pub(crate) fn members(mut set: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        member
    })
}

/// The genes of a cell, in a form that only its space reads.
#[derive(Debug, Clone, PartialEq)]
pub enum Genome {
    /// All of them in one word.
    Packed(u64),
    /// A code for each. The pointer is thin, so that a genome stays two words long.
    Codes(Arc<Vec<f64>>),
}

impl Genome {
    fn bits(&self) -> u64 {
        match self {
            Self::Packed(bits) => *bits,
            Self::Codes(_) => 0,
        }
    }

    fn codes(&self) -> &[f64] {
        match self {
            Self::Packed(_) => &[],
            Self::Codes(codes) => codes,
        }
    }
}

/// An architecture: a genome and, if the space allows it, the identity of its canonical form.
#[derive(Debug, Clone)]
pub struct Cell {
    genome: Genome,
    id: u64,
}

impl Cell {
    const FLAWED: u64 = u64::MAX;

    /// The cell with this genome, valid or not.
    pub fn new(space: &dyn Space, genome: Genome) -> Self {
        let id = space.identify(&genome).unwrap_or(Self::FLAWED);
        Self { genome, id }
    }

    /// The canonical cell with this identity.
    pub fn with_id(space: &dyn Space, id: u64) -> Self {
        Self { genome: space.genome(id), id }
    }

    /// The genes as they were set, before any pruning or renumbering.
    pub fn genome(&self) -> &Genome {
        &self.genome
    }

    /// What isomorphic cells share. `None` if the genome breaks the rules of its space.
    pub fn id(&self) -> Option<u64> {
        (self.id != Self::FLAWED).then_some(self.id)
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && (self.id != Self::FLAWED || self.genome == other.genome)
    }
}

/// A cell as a graph to draw. Nodes are in topological order.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Diagram {
    /// The label of each node.
    pub nodes: Vec<String>,
    /// Pairs of indices into `nodes`, from the lower to the higher.
    pub edges: Vec<(usize, usize)>,
}

/// A set of architectures, each described by the same list of genes.
pub trait Space: Send + Sync {
    /// The name that table files use.
    fn name(&self) -> &str;

    /// The number of distinct valid cells, if it is finite.
    fn size(&self) -> Option<u64>;

    /// The genes, in order.
    fn genes(&self) -> &[Gene];

    /// One gene's setting, as a code that [`Gene::value`] reads.
    fn get(&self, genome: &Genome, gene: usize) -> f64;

    /// The values of all genes.
    fn values(&self, genome: &Genome) -> Vec<Value> {
        self.genes().iter().enumerate().map(|(at, gene)| gene.value(self.get(genome, at))).collect()
    }

    /// The genome with one gene set to another code.
    fn set(&self, genome: &Genome, gene: usize, code: f64) -> Genome;

    /// The genome with these codes, one for each gene.
    fn assemble(&self, codes: Vec<f64>) -> Genome {
        let codes = codes.into_iter().enumerate();
        codes.fold(Genome::Packed(0), |genome, (gene, code)| self.set(&genome, gene, code))
    }

    /// The identity of the canonical cell, or `None` if the genome is not valid.
    fn identify(&self, genome: &Genome) -> Option<u64>;

    /// Why [`Space::identify`] refuses the genome.
    fn flaw(&self, _genome: &Genome) -> String {
        "it breaks the rules of its space".into()
    }

    /// The canonical genome with this identity. Only a space with a [`Space::size`] need know it.
    fn genome(&self, id: u64) -> Genome;

    /// Text that [`Space::parse`] reads back to the same genome.
    fn text(&self, genome: &Genome) -> String;

    /// Reads a well-formed genome, valid or not.
    fn parse(&self, text: &str) -> Result<Genome>;

    /// The names of what can be known about a cell without training it.
    fn facts(&self) -> &[&'static str];

    /// One of [`Space::facts`], about the canonical form of a valid genome.
    fn fact(&self, genome: &Genome, name: &str) -> Value;

    /// The canonical form of a valid genome, to draw.
    fn diagram(&self, genome: &Genome) -> Diagram;

    /// The canonical form of a valid genome, if the space's cells are graphs of ops.
    fn wiring(&self, _genome: &Genome) -> Option<Wiring> {
        None
    }

    /// Replaces `codes` with those of a valid genome's canonical form, so that two genomes that make
    /// the same network get the same ones. A gene that has no effect is NaN.
    fn express(&self, genome: &Genome, codes: &mut Vec<f64>) {
        codes.clear();
        codes.extend((0..self.genes().len()).map(|gene| self.get(genome, gene)));
    }

    /// The parameters that can affect a valid genome's output, in a space with the fact `params`.
    fn working_params(&self, genome: &Genome) -> f64 {
        self.fact(genome, "params").number().unwrap_or_default()
    }

    /// A gene whose choices are the space's ops, if it has any.
    fn op_gene(&self) -> Option<&Gene> {
        None
    }

    /// The ops in use, as a bit for each choice of [`Space::op_gene`].
    fn used_ops(&self, _genome: &Genome) -> u64 {
        0
    }

    /// A genome with each gene drawn on its own. It may be invalid.
    fn draw(&self, random: &mut Random) -> Genome {
        self.assemble(self.genes().iter().map(|gene| gene.draw(random)).collect())
    }

    /// The genome after one random edit. It may be invalid.
    fn edit(&self, genome: &Genome, random: &mut Random) -> Genome {
        let index = random.random_range(0..self.genes().len());
        self.set(genome, index, self.genes()[index].change(self.get(genome, index), random))
    }

    /// Edits that move several genes at once and still count as one step.
    fn compound_edits(&self, _genome: &Genome) -> Vec<Genome> {
        Vec::new()
    }

    /// The chance that the reference mutation changes this gene.
    fn reference_rate(&self, _gene: usize) -> f64 {
        1.0 / self.genes().len() as f64
    }
}
