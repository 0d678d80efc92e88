//! Evaluating by looking up.

use std::sync::Arc;

use super::Table;
use crate::Result;
use crate::evaluator::{Evaluator, Job, Noise, Outcome};

/// In place of a run's number: the mean of all runs.
const MEAN: u32 = u32::MAX;

pub(in crate::evaluator) struct Lookup {
    pub table: Arc<Table>,
    pub noise: Noise,
}

impl Lookup {
    fn entry(&self, job: Job) -> Result<usize> {
        let table = &*self.table;
        let text = || table.domain.space().text(job.cell.genome());
        let entry = job.cell.id().and_then(|id| table.entry(id)).ok_or_else(|| {
            error!("the cell {} is not in {}", text(), table.name()).hint(format!(
                "that table covers {} cells of its space; `is_valid(cell)` tells which",
                table.domain.size()
            ))
        })?;
        if table.repeats(entry, job.level) == 0 {
            bail!(
                "{} has no results at {} for the cell {}",
                table.name(),
                table.fidelities[job.level],
                text()
            );
        }
        Ok(entry)
    }
}

impl Evaluator for Lookup {
    fn check(&self, job: Job) -> Result<()> {
        self.entry(job).map(drop)
    }

    fn evaluate(&mut self, job: Job) -> Result<Outcome> {
        let entry = self.entry(job)?;
        let repeat = match self.noise {
            Noise::Repeat => (job.seed % self.table.repeats(entry, job.level) as u64) as u32,
            Noise::Mean => MEAN,
        };
        Ok(Outcome { entry: entry as u32, repeat })
    }

    fn metric(&self, outcome: Outcome, level: usize, metric: usize) -> f64 {
        match outcome.repeat {
            MEAN => self.table.mean(outcome.entry as usize, level, metric),
            repeat => self.table.value(outcome.entry as usize, level, metric, repeat as usize),
        }
    }
}
