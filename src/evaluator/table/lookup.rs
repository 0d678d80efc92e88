//! Evaluating by looking up, with workers simulated from the training times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::Table;
use super::column::Runs;
use crate::Result;
use crate::evaluator::{Evaluator, Job, Noise, Outcome};

/// In place of a run's number: the mean of all runs.
const MEAN: u32 = u32::MAX;

/// A simulated moment: the bits of a number of seconds, which sort as the number does.
type Moment = u64;

/// The evaluator for a table.
pub struct Lookup {
    table: Arc<Table>,
    noise: Noise,
    workers: usize,
    now: Moment,
    /// When each worker that has had a job is free again.
    free: BinaryHeap<Reverse<Moment>>,
    /// The jobs not yet received: when each ends, its ticket, and its entry and repeat.
    running: BinaryHeap<Reverse<(Moment, u32, u32, u32)>>,
    tickets: u32,
}

impl Lookup {
    /// An evaluator for one search.
    pub fn new(table: Arc<Table>, noise: Noise, workers: usize) -> Self {
        Self {
            table,
            noise,
            workers,
            now: 0,
            free: BinaryHeap::new(),
            running: BinaryHeap::new(),
            tickets: 0,
        }
    }

    fn look_up(&self, job: Job) -> Result<Outcome> {
        let table = &*self.table;
        let text = || table.domain.space().text(job.cell.genome());
        let entry = job.cell.id().and_then(|id| table.entry(id)).ok_or_else(|| {
            error!("the cell {} is not in {}", text(), table.name()).hint(format!(
                "that table covers {} cells of its space; `is_valid(cell)` tells which",
                table.domain.size().unwrap_or_default()
            ))
        })?;
        let repeat = match (table.repeats(entry, job.level), self.noise) {
            (0, _) => bail!(
                "{} has no results at {} for the cell {}",
                table.name(),
                table.fidelities[job.level],
                text()
            ),
            (repeats, Noise::Repeat) => (job.seed % repeats as u64) as u32,
            (_, Noise::Mean) => MEAN,
        };
        Ok(Outcome { entry: entry as u32, repeat })
    }
}

impl Evaluator for Lookup {
    fn check(&self, job: Job) -> Result<()> {
        let has_every_run = matches!(self.table.levels[job.level].runs, Runs::Each(_));
        if has_every_run && self.table.domain.contains(job.cell) {
            Ok(())
        } else {
            self.look_up(job).map(drop)
        }
    }

    fn submit(&mut self, job: Job) -> Result<u32> {
        let outcome = self.look_up(job)?;
        let time = self.metrics().iter().position(|name| name == "time");
        let seconds = time
            .map(|time| self.metric(outcome, job.level, time))
            .filter(|seconds| !seconds.is_nan());
        let busy_until = if self.free.len() == self.workers { self.free.pop() } else { None };
        let start = busy_until.map_or(self.now, |Reverse(free)| free.max(self.now));
        let end = (f64::from_bits(start) + seconds.unwrap_or(1.0)).to_bits();
        self.free.push(Reverse(end));
        self.running.push(Reverse((end, self.tickets, outcome.entry, outcome.repeat)));
        self.tickets += 1;
        Ok(self.tickets - 1)
    }

    /// Only batches on real workers ask for a particular ticket.
    fn receive(&mut self, _ticket: Option<u32>) -> Result<Option<(u32, Outcome)>> {
        Ok(self.running.pop().map(|Reverse((end, ticket, entry, repeat))| {
            self.now = end;
            (ticket, Outcome { entry, repeat })
        }))
    }

    fn evaluate(&mut self, job: Job) -> Result<Option<Outcome>> {
        self.look_up(job).map(Some)
    }

    fn is_noisy(&self) -> bool {
        let (table, full) = (&self.table, self.table.levels.len() - 1);
        self.noise == Noise::Repeat
            && match table.levels[full].runs {
                Runs::Each(count) => count > 1,
                Runs::Starts(_) => table.entries().any(|entry| table.repeats(entry, full) > 1),
            }
    }

    fn metrics(&self) -> &[String] {
        self.table.metrics()
    }

    fn metric(&self, outcome: Outcome, level: usize, metric: usize) -> f64 {
        match outcome.repeat {
            MEAN => self.table.mean(outcome.entry as usize, level, metric),
            repeat => self.table.value(outcome.entry as usize, level, metric, repeat as usize),
        }
    }
}
