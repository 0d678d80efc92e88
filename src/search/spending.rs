//! From a cell to an individual: submitting it, receiving its result, and giving that a fitness.

use super::{Candidate, Conditions, Ending, Individual, NONE, Record, Search, Seen};
use crate::Result;
use crate::evaluator::{Job, Outcome};
use crate::space::{Cell, mix};

/// Where a program's files are large, those of this many of the fittest evaluations are kept.
const KEPT_FILES: usize = 30;

impl Search {
    /// The number of evaluations that have their result.
    pub fn evals(&self) -> usize {
        self.records.len()
    }

    /// The number of those that are submitted and not yet received.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// The cells that are submitted and not yet received, the earliest first.
    pub fn pending_cells(&self) -> Vec<Cell> {
        let mut pending = Vec::from_iter(&self.pending);
        pending.sort_unstable_by_key(|(ticket, _)| **ticket);
        pending.into_iter().map(|(_, (candidate, _))| candidate.cell.clone()).collect()
    }

    /// Which part of the budget is spent, if any is. What is pending counts as spent.
    pub fn spent(&self) -> Option<Ending> {
        self.settings.conditions.budget.spent(self.evals() + self.pending(), self.cost)
    }

    /// Whether the training time is spent.
    pub fn is_out_of_time(&self) -> bool {
        self.settings.conditions.budget.time.is_some_and(|time| self.cost >= time)
    }

    /// The budget and the workers or, in a replay, those that the script saw at this point.
    pub fn conditions(&self) -> Conditions {
        // Once nothing more can be submitted, what was seen at the last submission still holds.
        let next = (self.evals() + self.pending()).saturating_sub(self.spent().is_some().into());
        let earlier = self.earlier.iter().find(|(until, _)| next < *until);
        earlier.map_or(self.settings.conditions, |&(_, conditions)| conditions)
    }

    /// The share of the budget used, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.conditions().budget.progress(self.evals(), self.cost)
    }

    /// Fails if the cell could not be evaluated, without spending anything.
    pub fn check(&self, cell: &Cell, level: usize) -> Result<()> {
        self.benchmark.domain().identify(cell)?;
        self.evaluator.check(Job { cell, level, seed: 0 })
    }

    /// Scripts that share a seed get the same draw for a cell, whatever else they evaluate.
    fn job<'a>(&self, cell: &'a Cell, level: usize) -> Result<Job<'a>> {
        let id = self.benchmark.domain().identify(cell)?;
        let times = self.seen.get(&id).map_or(0, |seen| seen.times);
        Ok(Job { cell, level, seed: mix([self.seed, id, times.into()]) })
    }

    fn see(&mut self, cell: &Cell) -> &mut Seen {
        let seen = self
            .seen
            .entry(cell.id().unwrap_or_default())
            .or_insert(Seen { times: 0, latest: NONE });
        self.valid_seen += u64::from(seen.times == 0 && self.benchmark.domain().contains(cell));
        seen
    }

    /// Evaluates a cell and charges the budget. The result counts once [`Search::settle`] has it.
    /// `None` if the run is interrupted first.
    pub fn pay(&mut self, candidate: Candidate, level: usize) -> Result<Option<Individual>> {
        let Some(outcome) = self.evaluator.evaluate(self.job(&candidate.cell, level)?)? else {
            return Ok(None);
        };
        self.charge(candidate, level, outcome, 1).map(Some)
    }

    /// Starts an evaluation, and gives its ticket.
    pub fn submit(&mut self, candidate: Candidate, level: usize) -> Result<u32> {
        let ticket = self.evaluator.submit(self.job(&candidate.cell, level)?)?;
        self.see(&candidate.cell).times += 1;
        self.pending.insert(ticket, (candidate, level));
        self.has_overlapped |= self.pending() > 1;
        Ok(ticket)
    }

    /// Like [`Search::pay`], for the pending evaluation with this ticket or the first to end.
    pub fn receive(&mut self, ticket: Option<u32>) -> Result<Option<Individual>> {
        while let Some((ticket, outcome)) = self.evaluator.receive(ticket)? {
            if let Some((candidate, level)) = self.pending.remove(&ticket) {
                return self.charge(candidate, level, outcome, 0).map(Some);
            }
        }
        Ok(None)
    }

    /// Gives up a pending evaluation, which is then neither charged nor waited for.
    pub fn forget(&mut self, ticket: u32) {
        self.pending.remove(&ticket);
    }

    /// `uncounted` is 1 if the cell has not been marked as seen for this evaluation.
    fn charge(
        &mut self,
        candidate: Candidate,
        level: usize,
        outcome: Outcome,
        uncounted: u32,
    ) -> Result<Individual> {
        let time = self
            .time_metric
            .map_or(f64::NAN, |metric| self.evaluator.metric(outcome, level, metric));
        if time.is_nan() && self.settings.conditions.budget.time.is_some() {
            let (name, text) = (
                self.benchmark.name(),
                self.benchmark.domain().space().text(candidate.cell.genome()),
            );
            return Err(error!("{name} has no training time for the cell {text}")
                .hint("use --evals, not --time"));
        }
        self.cost += time;
        let index = self.records.len();
        let seen = self.see(&candidate.cell);
        seen.times += uncounted;
        let previous = std::mem::replace(&mut seen.latest, index as u32);
        if let Some(before) = self.records.get(previous as usize)
            && usize::from(before.level) != level
        {
            self.followed.insert((candidate.cell.id().unwrap_or_default(), before.level), previous);
        }
        self.records.push(Record {
            candidate,
            outcome,
            fitness: f64::NAN,
            previous,
            level: level as u16,
        });
        Ok(self.individual(index))
    }

    /// The fitness that the benchmark gives a result: negative infinity if its training failed.
    pub fn default_fitness(&self, individual: Individual) -> f64 {
        match self.metric(individual, 0) {
            value if value.is_nan() => f64::NEG_INFINITY,
            value if self.benchmark.objective().maximize => value,
            value => -value,
        }
    }

    /// Declares that fitness is the script's own, so that regret means nothing.
    pub fn use_custom_fitness(&mut self) {
        self.custom_fitness = true;
    }

    /// Gives a result its fitness: a finite number, or negative infinity if it failed.
    pub fn settle(&mut self, paid: Individual, fitness: f64) -> Individual {
        // Adding zero makes -0 equal to 0 in rankings.
        self.records[paid.index()].fitness = fitness + 0.0;
        let individual = self.individual(paid.index());
        let beats =
            |leader: Individual| (individual.level(), fitness) > (leader.level(), leader.fitness());
        let leads = !individual.failed() && self.leader.is_none_or(beats);
        if leads {
            self.leader = Some(individual);
        }
        if self.benchmark.program().is_some() && self.objectives.is_empty() {
            self.rank_files(individual);
        }
        if self.settings.trace {
            self.log_evaluation(individual, leads && self.recommended.is_none());
        }
        individual
    }

    /// Lets a program's files go once their evaluation is too far behind to become the answer.
    fn rank_files(&mut self, individual: Individual) {
        let standing = |one: &Individual| (!one.failed(), one.level(), one.fitness());
        let place = self.keepers.partition_point(|other| standing(other) >= standing(&individual));
        self.keepers.insert(place, individual);
        let answer = self.answer().and_then(|answer| answer.1).map(Individual::index);
        let surplus = KEPT_FILES.min(self.keepers.len())..;
        for beaten in self.keepers.extract_if(surplus, |one| Some(one.index()) != answer) {
            self.evaluator.release(self.records[beaten.index()].outcome);
        }
    }
}
