//! Mutation, crossover and neighbourhoods, for any space.

use foldhash::HashSet;
use rand::RngExt;

use super::{Cell, Domain, Genome, Random, Sampler};

/// Tries at a single edit before listing all of them is cheaper.
const SINGLE_EDIT_TRIES: usize = 12;
/// Tries at an operator whose outcomes are too many to list.
const TRIES: usize = 256;
/// Tries at each distance, when reaching further.
const TRIES_PER_DISTANCE: usize = 24;
/// Cells drawn as the last resort, of which the nearest is taken.
const LAST_RESORT_POOL: usize = 32;

/// How [`Domain::mutate`] changes a cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mutation {
    /// This many random edits.
    Edits(usize),
    /// Each gene changes with this probability.
    Rate(f64),
    /// The rates of NAS-Bench-101's notebook. As there, the child may equal its parent.
    Reference,
}

impl Domain {
    /// A valid child that `accept` allows, as near as can be found. `None` if the domain has none.
    pub fn mutate(
        &self,
        parent: &Cell,
        mutation: Mutation,
        random: &mut Random,
        accept: impl Fn(&Cell) -> bool,
    ) -> Option<Cell> {
        let may_repeat = mutation == Mutation::Reference;
        let fits =
            |cell: &Cell| (may_repeat || cell != parent) && self.contains(cell) && accept(cell);
        let attempt = |mutation, random: &mut Random| {
            Some(Cell::new(self.space(), self.vary(parent.genome(), mutation, random))).filter(fits)
        };
        let single = mutation == Mutation::Edits(1);
        let tries = if single { SINGLE_EDIT_TRIES } else { TRIES };
        if let Some(child) = (0..tries).find_map(|_| attempt(mutation, random)) {
            return Some(child);
        }
        let mut near: Vec<Cell> = self.one_edit_from(parent).filter(fits).collect();
        if !near.is_empty() {
            return Some(near.swap_remove(random.random_range(0..near.len())));
        }
        let further = (0..TRIES).map(|tries| Mutation::Edits(2 + tries / TRIES_PER_DISTANCE));
        further.into_iter().find_map(|mutation| attempt(mutation, random)).or_else(|| {
            let pool = self.sample(LAST_RESORT_POOL, Sampler::Uniform, random, fits);
            pool.into_iter().min_by_key(|cell| self.distance(parent, cell))
        })
    }

    fn vary(&self, genome: &Genome, mutation: Mutation, random: &mut Random) -> Genome {
        let space = self.space();
        let rate = match mutation {
            Mutation::Edits(count) => {
                return (0..count).fold(genome.clone(), |genome, _| space.edit(&genome, random));
            }
            Mutation::Rate(rate) => Some(rate),
            Mutation::Reference => None,
        };
        let mut child = genome.clone();
        for (index, gene) in space.genes().iter().enumerate() {
            if random.random_bool(rate.unwrap_or_else(|| space.reference_rate(index))) {
                child = space.set(&child, index, gene.change(space.get(genome, index), random));
            }
        }
        child
    }

    /// A valid cell with each gene from either parent, or one parent if no valid mix turns up.
    pub fn crossover(&self, first: &Cell, second: &Cell, random: &mut Random) -> Cell {
        let space = self.space();
        let differing: Vec<usize> = self.differing_genes(first, second).collect();
        for _ in 0..TRIES {
            let inherited = differing.iter().filter(|_| random.random());
            let genome = inherited.fold(first.genome().clone(), |genome, &gene| {
                space.set(&genome, gene, space.get(second.genome(), gene))
            });
            let child = Cell::new(space, genome);
            if self.contains(&child) {
                return child;
            }
        }
        if random.random() { first.clone() } else { second.clone() }
    }

    /// The distinct valid cells one edit away.
    pub fn neighbors(&self, cell: &Cell) -> Vec<Cell> {
        let mut listed = HashSet::from_iter([cell.id]);
        self.one_edit_from(cell)
            .filter(|near| self.contains(near) && listed.insert(near.id))
            .collect()
    }

    /// The number of genes in which two genomes differ.
    pub fn distance(&self, first: &Cell, second: &Cell) -> usize {
        self.differing_genes(first, second).count()
    }

    fn differing_genes(&self, first: &Cell, second: &Cell) -> impl Iterator<Item = usize> {
        let space = self.space();
        (0..space.genes().len()).filter(move |&gene| {
            space.get(first.genome(), gene) != space.get(second.genome(), gene)
        })
    }

    fn one_edit_from(&self, cell: &Cell) -> impl Iterator<Item = Cell> {
        let (space, genome) = (self.space(), cell.genome());
        let changes = space.genes().iter().enumerate().flat_map(move |(index, gene)| {
            gene.adjacent(space.get(genome, index)).map(move |code| space.set(genome, index, code))
        });
        changes.chain(space.compound_edits(genome)).map(move |genome| Cell::new(space, genome))
    }
}
