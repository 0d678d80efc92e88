//! A population over time, kept as each member's stay, so that a step costs only its changes.

use std::hash::Hash;

use foldhash::HashMap;

use crate::space::{Cell, Space};

/// The steps and stays that there is room for, for each evaluation that there is room for.
const ROOM: usize = 5;

#[derive(Default)]
pub struct Steps {
    /// As in [`Reel`](super::Reel).
    pub evals: Vec<u32>,
    /// As in [`Reel`](super::Reel).
    pub stays: Vec<[u32; 3]>,
    /// The stays of the latest step, in the order of their evaluations.
    present: Vec<usize>,
    full: bool,
}

impl Steps {
    /// A step for each evaluation, whose members are the latest `width` of them.
    pub fn window(evals: usize, width: usize) -> Self {
        let stays = (0..evals).map(|at| [at, at, width.min(evals - at)].map(|it| it as u32));
        Self { evals: (1..=evals as u32).collect(), stays: stays.collect(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.evals.len()
    }

    /// The evaluations spent by the latest step.
    pub fn spent(&self) -> usize {
        self.evals.last().map_or(0, |&evals| evals as usize)
    }

    /// Whether a step was refused. So are all after it.
    pub fn is_full(&self) -> bool {
        self.full
    }

    pub fn footprint(&self) -> usize {
        size_of::<u32>() * (self.evals.capacity() + 3 * self.stays.capacity())
    }

    /// Adds a step, if that keeps within the room for `limit` evaluations.
    pub fn push(&mut self, evals: usize, limit: usize, members: impl FnOnce() -> Vec<u32>) {
        self.full |= evals > limit || self.len() + self.stays.len() >= ROOM * limit;
        if !self.full {
            self.add(evals, members());
        }
    }

    /// Adds a step in which all that was evaluated since the latest one joins its members.
    pub fn close(&mut self, evals: usize) {
        let members = self.present.iter().map(|&stay| self.stays[stay][0]);
        self.add(evals, members.chain(self.spent() as u32..evals as u32).collect());
    }

    fn add(&mut self, evals: usize, mut members: Vec<u32>) {
        members.sort_unstable();
        let mut before = std::mem::take(&mut self.present).into_iter().peekable();
        for member in members {
            while before.next_if(|&stay| self.stays[stay][0] < member).is_some() {}
            let stay = before.next_if(|&stay| self.stays[stay][0] == member).unwrap_or_else(|| {
                self.stays.push([member, self.evals.len() as u32, 0]);
                self.stays.len() - 1
            });
            self.stays[stay][2] += 1;
            self.present.push(stay);
        }
        self.evals.push(evals as u32);
    }

    /// For each step, the share of distinct cells, and of the genes in which two members differ.
    /// `cells` has the cell of each evaluation.
    pub fn diversity(&self, space: &dyn Space, cells: &[&Cell]) -> [Vec<f32>; 2] {
        let changes = self.stays.iter().flat_map(|&[member, first, length]| {
            [(first, true, member), (first + length, false, member)]
        });
        let mut changes = Vec::from_iter(changes);
        changes.sort_unstable();
        let (mut changes, genes) = (changes.into_iter().peekable(), space.genes().len());
        let (mut ids, mut alleles) = (Tally::default(), Tally::default());
        let shares = (0..self.len() as u32).map(|step| {
            while let Some((_, joins, member)) = changes.next_if(|change| change.0 == step) {
                let cell = cells[member as usize];
                ids.count(cell.id(), joins);
                for gene in 0..genes {
                    alleles.count((gene, space.get(cell.genome(), gene).to_bits()), joins);
                }
            }
            let pairs = ids.total * ids.total.saturating_sub(1) / 2 * genes;
            let share =
                |part: usize, whole: usize| (1e3 * part as f32 / whole.max(1) as f32).round() / 1e3;
            (share(ids.counts.len(), ids.total), share(pairs - alleles.equal_pairs, pairs))
        });
        let (distinct, distance) = shares.unzip();
        [distinct, distance]
    }
}

/// How often each key is present.
#[derive(Default)]
struct Tally<K> {
    counts: HashMap<K, usize>,
    total: usize,
    equal_pairs: usize,
}

impl<K: Hash + Eq + Copy> Tally<K> {
    fn count(&mut self, key: K, joins: bool) {
        let count = self.counts.entry(key).or_default();
        if joins {
            self.equal_pairs += *count;
            (*count, self.total) = (*count + 1, self.total + 1);
        } else {
            (*count, self.total) = (*count - 1, self.total - 1);
            self.equal_pairs -= *count;
            if *count == 0 {
                self.counts.remove(&key);
            }
        }
    }
}
