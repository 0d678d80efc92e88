//! Individuals, and lists of them that pick their best, worst, oldest and newest cheaply.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;

use super::roster::Roster;
use crate::Result;
use crate::space::Random;

/// Up to this size, going through all members is the quickest way to anything. Above it, a
/// population that is ranked or searched again and again keeps an index.
const SMALL: usize = 256;
/// The passes over all members after which building an index has paid for itself.
const PASSES_BEFORE_INDEX: u32 = 16;
/// One member is removed in about the time that a pass takes for this many.
const REMOVAL_COST: usize = 32;

/// One evaluation. Its cell and metrics are with the [`Search`](super::Search) that paid for it.
#[derive(Debug, Clone, Copy)]
pub struct Individual {
    index: u32,
    level: u16,
    fitness: f64,
}

impl Individual {
    pub(super) fn new(index: u32, level: u16, fitness: f64) -> Self {
        Self { index, level, fitness }
    }

    /// Its place in the order of evaluation, from 0.
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// An index into the benchmark's fidelities.
    pub fn level(self) -> usize {
        self.level.into()
    }

    /// Whether its training failed. Its fitness is then negative infinity.
    pub fn failed(self) -> bool {
        self.fitness == f64::NEG_INFINITY
    }

    /// Higher is better.
    pub fn fitness(self) -> f64 {
        self.fitness
    }
}

/// Who comes first. Ties in fitness go to the older individual.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Highest fitness.
    Best,
    /// Lowest fitness.
    Worst,
    /// Evaluated first.
    Oldest,
    /// Evaluated last.
    Newest,
}

/// Sorts individuals into an [`Order`], and names one evaluation.
type Rank = u128;

impl Order {
    fn rank(self, individual: &Individual) -> Rank {
        let bits = individual.fitness.to_bits();
        let ascending = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
        let key = match self {
            Self::Best => !ascending,
            Self::Worst => ascending,
            Self::Oldest => 0,
            Self::Newest => (!individual.index).into(),
        };
        Rank::from(key) << 32 | Rank::from(individual.index)
    }
}

/// The members in one order, each with the number of times that it is a member.
#[derive(Debug, Clone)]
struct Index {
    order: Order,
    members: BTreeMap<Rank, (Individual, usize)>,
}

impl Index {
    fn insert(&mut self, individual: Individual) {
        self.members.entry(self.order.rank(&individual)).or_insert((individual, 0)).1 += 1;
    }

    fn remove(&mut self, individual: Individual) {
        let rank = self.order.rank(&individual);
        if let Some((individual, times @ 2..)) = self.members.remove(&rank) {
            self.members.insert(rank, (individual, times - 1));
        }
    }
}

/// Finds the members of a population that is out of evaluation order. Each has a ticket, and the
/// tickets ascend.
#[derive(Debug, Clone, Default)]
struct Locator {
    tickets: Roster<usize>,
    /// Each member's index, with its ticket.
    holders: BTreeSet<(u32, usize)>,
}

impl Locator {
    fn add(&mut self, individual: Individual) {
        let ticket = self.tickets.last().map_or(0, |last| last + 1);
        self.tickets.push(ticket);
        self.holders.insert((individual.index, ticket));
    }

    fn remove(&mut self, individual: Individual, position: usize) {
        self.tickets
            .remove(position)
            .map(|ticket| self.holders.remove(&(individual.index, ticket)));
    }

    fn position(&self, index: u32, from: usize) -> Option<usize> {
        let first = self.tickets.get(from)?;
        let (_, ticket) = self.holders.range((index, first)..=(index, usize::MAX)).next()?;
        Some(self.tickets.partition_point(|other| other < ticket))
    }
}

/// A list of individuals. One evaluation may stand in it several times.
#[derive(Debug, Clone, Default)]
pub struct Population {
    members: Roster<Individual>,
    /// Whether the members may be out of evaluation order.
    shuffled: bool,
    /// Whether the members may differ in fidelity.
    mixed: bool,
    passes: Cell<u32>,
    indices: Vec<Index>,
    locator: OnceCell<Box<Locator>>,
}

impl Population {
    /// The number of members.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The member at a position.
    pub fn get(&self, position: usize) -> Option<Individual> {
        self.members.get(position)
    }

    /// The members, in the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Individual> + Clone {
        (0..self.len()).map(|position| self.member(position))
    }

    fn member(&self, position: usize) -> Individual {
        self.get(position).expect("the position is below the length")
    }

    /// Adds a member at the end.
    pub fn add(&mut self, individual: Individual) {
        if let Some(last) = self.members.last() {
            self.shuffled |= last.index > individual.index;
            self.mixed |= last.level != individual.level;
        }
        self.indices.iter_mut().for_each(|index| index.insert(individual));
        self.locator.get_mut().into_iter().for_each(|locator| locator.add(individual));
        self.members.push(individual);
    }

    /// Whether this evaluation is a member.
    pub fn has(&self, individual: Individual) -> bool {
        self.position(individual.index, 0).is_some()
    }

    /// Counts a pass over the members, and tells whether they have been so many that an index pays.
    fn is_busy(&self) -> bool {
        self.len() > SMALL
            && self.passes.replace(self.passes.get().saturating_add(1)) >= PASSES_BEFORE_INDEX
    }

    /// Where an evaluation stands first, from a position on.
    fn position(&self, index: u32, from: usize) -> Option<usize> {
        let is_at = |&position: &usize| self.get(position).is_some_and(|it| it.index == index);
        if is_at(&from) {
            Some(from)
        } else if !self.shuffled {
            Some(self.members.partition_point(|member| member.index < index).max(from))
                .filter(is_at)
        } else if self.is_busy() {
            let build = || {
                let mut locator = Box::<Locator>::default();
                self.members.iter().for_each(|member| locator.add(member));
                locator
            };
            self.locator.get_or_init(build).position(index, from)
        } else {
            (from..self.len()).find(is_at)
        }
    }

    fn remove_at(&mut self, position: usize) {
        if let Some(removed) = self.members.remove(position) {
            self.indices.iter_mut().for_each(|index| index.remove(removed));
            self.locator.get_mut().into_iter().for_each(|it| it.remove(removed, position));
        }
    }

    /// Removes this evaluation once, leaving other evaluations of its cell. False if it is no member.
    pub fn remove(&mut self, individual: Individual) -> bool {
        self.position(individual.index, 0).map(|position| self.remove_at(position)).is_some()
    }

    /// Removes each of these evaluations once. False, with nothing removed, if one is no member.
    pub fn remove_all(&mut self, victims: &[Individual]) -> bool {
        let mut doomed = Vec::from_iter(victims.iter().map(|victim| victim.index));
        doomed.sort_unstable();
        let mut positions = Vec::with_capacity(doomed.len());
        for twins in doomed.chunk_by(u32::eq) {
            let mut from = 0;
            for &index in twins {
                let Some(position) = self.position(index, from) else { return false };
                positions.push(position);
                from = position + 1;
            }
        }
        positions.sort_unstable();
        if positions.len() <= REMOVAL_COST.max(self.len() / REMOVAL_COST) {
            positions.into_iter().rev().for_each(|position| self.remove_at(position));
        } else {
            let mut positions = positions.into_iter().peekable();
            let kept = (0..self.len()).filter(|at| positions.next_if_eq(at).is_none());
            *self = kept.map(|position| self.member(position)).collect();
        }
        true
    }

    /// Fails if the members' results come from different fidelities, and so cannot be ranked.
    pub fn check_one_fidelity(&mut self) -> Result<()> {
        self.mixed =
            self.mixed && self.members.iter().any(|member| member.level != self.member(0).level);
        if self.mixed {
            return Err(error!("these individuals were trained for different lengths, so their results cannot be compared")
                .hint("keep one fidelity, as in `pop.filter(|x| x.epochs == 108 && !x.halfway)`, or rank on purpose with `top(n, |x| x.fitness)`"));
        }
        Ok(())
    }

    /// The first member in an order.
    pub fn first(&mut self, order: Order) -> Result<Option<Individual>> {
        Ok(match order {
            Order::Oldest if !self.shuffled => self.get(0),
            Order::Newest if !self.shuffled => self.members.last(),
            _ => match self.index(order)? {
                Some(index) => index.members.values().next().map(|entry| entry.0),
                None => {
                    // The least of plain integers is found without a branch to mispredict.
                    let members = self.members.iter().enumerate();
                    let ranks = members.map(|(at, member)| order.rank(&member) << 32 | at as Rank);
                    ranks.min().and_then(|least| self.get(least as u32 as usize))
                }
            },
        })
    }

    /// The first `count` members in an order, or all of them if they are fewer.
    pub fn leading(&mut self, order: Order, count: usize) -> Result<Self> {
        Ok(match order {
            Order::Oldest if !self.shuffled => self.iter().take(count).collect(),
            Order::Newest if !self.shuffled => self.members.iter().rev().take(count).collect(),
            _ => match self.index(order)? {
                Some(index) => {
                    let members = index
                        .members
                        .values()
                        .flat_map(|&(member, times)| std::iter::repeat_n(member, times));
                    members.take(count).collect()
                }
                None => {
                    let mut members: Vec<Individual> = self.iter().collect();
                    if count < members.len() {
                        members.select_nth_unstable_by_key(count, |member| order.rank(member));
                        members.truncate(count);
                    }
                    members.sort_unstable_by_key(|member| order.rank(member));
                    members.into()
                }
            },
        })
    }

    /// Prepares a ranking, and gives the index for it if one is worth having.
    fn index(&mut self, order: Order) -> Result<Option<&Index>> {
        if matches!(order, Order::Best | Order::Worst) {
            self.check_one_fidelity()?;
        }
        if self.is_busy() && self.indices.iter().all(|index| index.order != order) {
            let mut index = Index { order, members: BTreeMap::new() };
            self.iter().for_each(|member| index.insert(member));
            self.indices.push(index);
        }
        Ok(self.indices.iter().find(|index| index.order == order))
    }

    /// `count` members drawn without replacement, in random order. There must be that many.
    pub fn draw(&self, count: usize, random: &mut Random) -> Self {
        let size = self.len();
        let members: Vec<Individual> = if size <= SMALL {
            // The first steps of a shuffle, which at this size is quicker than avoiding repeats.
            let mut positions: [u8; SMALL] = std::array::from_fn(|position| position as u8);
            let drawn = (0..count).map(|slot| {
                positions.swap(slot, random.random_range(slot as u32..size as u32) as usize);
                self.member(positions[slot].into())
            });
            drawn.collect()
        } else {
            rand::seq::index::sample(random, size, count).iter().map(|at| self.member(at)).collect()
        };
        Self { members: members.into(), shuffled: true, mixed: self.mixed, ..Self::default() }
    }
}

impl From<Vec<Individual>> for Population {
    fn from(members: Vec<Individual>) -> Self {
        let shuffled = !members.is_sorted_by_key(|member| member.index);
        Self { members: members.into(), shuffled, mixed: true, ..Self::default() }
    }
}

impl FromIterator<Individual> for Population {
    fn from_iter<I: IntoIterator<Item = Individual>>(members: I) -> Self {
        Vec::from_iter(members).into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn individual(index: u32) -> Individual {
        Individual::new(index, 0, f64::from(index * 7 % 23) - 11.0)
    }

    fn indices(members: impl Iterator<Item = Individual>) -> Vec<u32> {
        members.map(|member| member.index).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_population_behaves_like_a_plain_list(
            mut list in prop::collection::vec(0..300u32, 0..600),
            in_order: bool,
            steps in prop::collection::vec((0..4usize, 0..50usize), 60),
        ) {
            if in_order {
                list.sort_unstable();
            }
            let mut population: Population = list.iter().map(|&index| individual(index)).collect();
            for (step, (order, count)) in (300..).zip(steps) {
                let mut expected = list.clone();
                let fitness = |index: &u32| individual(*index).fitness as i64;
                expected.sort_by_key(|index| ([-fitness(index), fitness(index), 0, -i64::from(*index)][order], *index));
                let order = [Order::Best, Order::Worst, Order::Oldest, Order::Newest][order];
                prop_assert_eq!(population.first(order).unwrap().map(|first| first.index), expected.first().copied());
                let leading: Vec<_> = population.leading(order, count).unwrap().iter().collect();
                expected.truncate(count);
                prop_assert_eq!(&indices(leading.iter().copied()), &expected);

                prop_assert!(!population.remove_all(&[&leading[..], &[individual(9999)]].concat()));
                match leading[..] {
                    [only] => prop_assert!(population.remove(only)),
                    _ => prop_assert!(population.remove_all(&leading)),
                }
                for victim in expected {
                    list.remove(list.iter().position(|&index| index == victim).unwrap());
                }
                for _ in 0..count {
                    population.add(individual(step));
                    list.push(step);
                }
                prop_assert_eq!(&indices(population.iter()), &list);
                prop_assert_eq!(population.has(individual(step - 250)), list.contains(&(step - 250)));
            }
        }
    }
}
