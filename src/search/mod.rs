//! One search: its budget, its random numbers and the record of what it paid for.

mod budget;
mod front;
mod journal;
mod pareto;
pub mod plot;
mod population;
mod property;
mod reel;
mod results;
mod roster;
mod spending;
pub mod statistics;
mod trace;
mod training;

use std::sync::Arc;

use foldhash::HashMap;
use rand::SeedableRng;

pub use budget::{Budget, Ending};
pub use front::{Front, FrontCell, TrueFront};
pub use journal::Conditions;
pub use pareto::{MAX_OBJECTIVES, crowding, front, fronts, hypervolume};
pub use population::{Individual, Order, Population};
pub use property::Property;
pub use reel::{Pace, Reel};
pub use results::{Answer, Results, Stop, Trial};
pub use trace::{Curve, Evaluation, Generation, Improvement, Point, Trace};
pub use training::{Site, Training};

use crate::Result;
use crate::evaluator::{Benchmark, Evaluator, Outcome};
use crate::space::{Cell, Domain, Random};

/// What all the trials of a run have in common, besides the script and the benchmark.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The budget and the number of workers.
    pub conditions: Conditions,
    /// Whether the script may read test accuracy.
    pub allow_test: bool,
    /// Whether to keep a [`Trace`].
    pub trace: bool,
    /// How many evaluations, from the first on, that trace lists one by one.
    pub traced_evaluations: usize,
    /// Whether that trace has the script's figures.
    pub plots: bool,
    /// Whether that trace has a [`Reel`] of those evaluations.
    pub reel: bool,
}

/// A cell, and the evaluations that it was bred from.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The cell.
    pub cell: Cell,
    parents: [u32; 2],
}

/// In place of an evaluation's index: none.
const NONE: u32 = u32::MAX;

impl Candidate {
    /// A cell bred from the first two of `parents`.
    pub fn bred(cell: Cell, parents: impl IntoIterator<Item = usize>) -> Self {
        let mut parents = parents.into_iter().map(|index| index as u32);
        let first = parents.next().unwrap_or(NONE);
        Self { cell, parents: [first, parents.find(|&other| other != first).unwrap_or(NONE)] }
    }

    /// The indices of the evaluations that it was bred from.
    pub fn parents(&self) -> impl Iterator<Item = usize> + use<> {
        self.parents.into_iter().filter(|&index| index != NONE).map(|index| index as usize)
    }
}

impl From<Cell> for Candidate {
    fn from(cell: Cell) -> Self {
        Self { cell, parents: [NONE; 2] }
    }
}

/// One evaluation. Ten million of these must fit well within a gigabyte.
struct Record {
    candidate: Candidate,
    outcome: Outcome,
    fitness: f64,
    /// The evaluation of the same cell before this one.
    previous: u32,
    level: u16,
}

/// What is known of a cell that was submitted.
#[derive(Clone, Copy)]
struct Seen {
    times: u32,
    latest: u32,
}

/// The state of one trial.
pub struct Search {
    benchmark: Arc<Benchmark>,
    evaluator: Box<dyn Evaluator>,
    settings: Settings,
    seed: u64,
    random: Random,
    records: Vec<Record>,
    /// The cell and the fidelity for each ticket that has no result yet.
    pending: HashMap<u32, (Candidate, usize)>,
    /// Whether two evaluations have ever been pending at once.
    has_overlapped: bool,
    /// In a replay, the conditions that held while fewer than so many evaluations were submitted.
    earlier: Vec<(usize, Conditions)>,
    seen: HashMap<u64, Seen>,
    /// By identity and fidelity, the latest evaluation that one at another fidelity has followed.
    followed: HashMap<(u64, u16), u32>,
    /// The evaluations whose files a program must keep, from the fittest on.
    keepers: Vec<Individual>,
    /// The number of `seen` cells that are valid: a table may have others at low fidelities only.
    valid_seen: u64,
    time_metric: Option<usize>,
    cost: f64,
    leader: Option<Individual>,
    /// The script's own answer, with its evaluation if it has one.
    recommended: Option<(Cell, Option<Individual>)>,
    custom_fitness: bool,
    objectives: Vec<String>,
    log: trace::Log,
}

impl Search {
    /// A search that has spent nothing yet.
    pub fn new(
        benchmark: Arc<Benchmark>,
        evaluator: Box<dyn Evaluator>,
        earlier: Vec<(usize, Conditions)>,
        settings: Settings,
        seed: u64,
    ) -> Self {
        let mut records = Vec::new();
        // Growing by doubling would need the memory twice. Untouched pages cost nothing.
        if let Budget { evals: Some(evals), time: None } = settings.conditions.budget {
            _ = records.try_reserve_exact(evals as usize);
        }
        Self {
            evaluator,
            earlier,
            pending: HashMap::default(),
            has_overlapped: false,
            time_metric: benchmark.metric("time"),
            benchmark,
            settings,
            seed,
            random: Random::seed_from_u64(seed),
            records,
            seen: HashMap::default(),
            followed: HashMap::default(),
            keepers: Vec::new(),
            valid_seen: 0,
            cost: 0.0,
            leader: None,
            recommended: None,
            custom_fitness: false,
            objectives: Vec::new(),
            log: trace::Log::default(),
        }
    }

    /// What is searched.
    pub fn benchmark(&self) -> &Benchmark {
        &self.benchmark
    }

    /// The script's stream of random numbers. A table's noise has a stream of its own.
    pub fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    /// Whether two evaluations of a cell at full training can differ.
    pub fn is_noisy(&self) -> bool {
        self.evaluator.is_noisy()
    }

    /// What the operators need: the domain, the random numbers, and a test for unseen cells.
    pub fn breeding(&mut self) -> (&Domain, &mut Random, impl Fn(&Cell) -> bool) {
        let seen = &self.seen;
        let is_unseen = move |cell: &Cell| cell.id().is_none_or(|id| !seen.contains_key(&id));
        (self.benchmark.domain(), &mut self.random, is_unseen)
    }

    /// Whether the cell, in any numbering and at any fidelity, has been evaluated or is pending.
    pub fn has_seen(&self, cell: &Cell) -> bool {
        cell.id().is_some_and(|id| self.seen.contains_key(&id))
    }

    /// The number of valid cells that are neither evaluated nor pending, if they can be counted.
    pub fn unseen_count(&self) -> Option<u64> {
        self.benchmark.domain().size().map(|size| size - self.valid_seen)
    }

    /// Whether every valid cell has been evaluated at this fidelity.
    pub fn has_everything_at(&self, level: usize) -> bool {
        let has = |cell: Cell| self.latest(&cell, level).is_some();
        self.unseen_count() == Some(0)
            && self.benchmark.domain().cells().is_ok_and(|mut cells| cells.all(has))
    }

    /// The latest evaluation of a cell at a fidelity.
    pub fn latest(&self, cell: &Cell, level: usize) -> Option<Individual> {
        let earlier = || self.followed.get(&(cell.id()?, level as u16));
        (self.evaluations_of(cell).next().filter(|known| known.level() == level))
            .or_else(|| earlier().map(|&index| self.individual(index as usize)))
    }

    /// The memory that the record of the search takes, in bytes.
    pub fn footprint(&self) -> usize {
        let seen = self.seen.capacity() * (size_of::<(u64, Seen)>() + 4)
            + self.followed.capacity() * (size_of::<((u64, u16), u32)>() + 4);
        self.records.capacity() * (size_of::<Record>() + size_of::<Individual>())
            + seen
            + self.log.footprint()
    }

    /// The evaluation with this index.
    pub fn individual(&self, index: usize) -> Individual {
        let record = &self.records[index];
        Individual::new(index as u32, record.level, record.fitness)
    }

    /// The cell that an individual is an evaluation of, with its parents.
    pub fn candidate(&self, individual: Individual) -> &Candidate {
        &self.records[individual.index()].candidate
    }

    fn metric(&self, individual: Individual, metric: usize) -> f64 {
        self.evaluator.metric(self.records[individual.index()].outcome, individual.level(), metric)
    }

    /// The evaluations of a cell, from the latest back.
    pub fn evaluations_of(&self, cell: &Cell) -> impl Iterator<Item = Individual> {
        let latest = cell
            .id()
            .and_then(|id| self.seen.get(&id))
            .map(|seen| seen.latest)
            .filter(|&index| index != NONE);
        let earlier = |&index: &u32| {
            Some(self.records[index as usize].previous).filter(|&index| index != NONE)
        };
        std::iter::successors(latest, earlier).map(|index| self.individual(index as usize))
    }

    /// Makes a cell the search's answer, in place of the leader.
    pub fn recommend(&mut self, cell: Cell, evaluation: Option<Individual>) -> Result<()> {
        let full = self.benchmark.fidelities().len() - 1;
        self.check(&cell, full)?;
        let evaluation =
            evaluation.or_else(|| (0..=full).rev().find_map(|at| self.latest(&cell, at)));
        self.recommended = Some((cell, evaluation));
        if self.settings.trace {
            self.log_improvement();
        }
        Ok(())
    }

    /// The search's answer so far, with its evaluation if it has one.
    fn answer(&self) -> Option<(&Cell, Option<Individual>)> {
        let recommended = self.recommended.as_ref().map(|(cell, evaluation)| (cell, *evaluation));
        recommended.or(self.leader.map(|leader| (&self.candidate(leader).cell, Some(leader))))
    }

    /// The fittest individual at the highest fidelity evaluated.
    pub fn leader(&self) -> Option<Individual> {
        self.leader
    }
}
