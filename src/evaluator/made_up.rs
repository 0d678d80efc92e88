//! Results that mean nothing, so that a script can be tried without training.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::{Evaluator, Job, Outcome};
use crate::Result;
use crate::space::mix;

/// Stands in for a program. Only a dry run uses it, and never shows its numbers.
pub struct MadeUp {
    metrics: Vec<String>,
    lacked: Rc<Cell<Option<String>>>,
    running: VecDeque<(u32, Outcome)>,
    tickets: u32,
}

impl MadeUp {
    /// It reports `metrics`, and leaves in `lacked` the last other name that was asked for.
    pub fn new(metrics: Vec<String>, lacked: Rc<Cell<Option<String>>>) -> Self {
        Self { metrics, lacked, running: VecDeque::new(), tickets: 0 }
    }
}

impl Evaluator for MadeUp {
    fn check(&self, _job: Job) -> Result<()> {
        Ok(())
    }

    fn submit(&mut self, job: Job) -> Result<u32> {
        self.running.push_back((self.tickets, Outcome { entry: job.seed as u32, repeat: 0 }));
        self.tickets += 1;
        Ok(self.tickets - 1)
    }

    fn receive(&mut self, ticket: Option<u32>) -> Result<Option<(u32, Outcome)>> {
        let at = self.running.iter().position(|job| ticket.is_none_or(|ticket| job.0 == ticket));
        Ok(at.and_then(|at| self.running.remove(at)))
    }

    fn metrics(&self) -> &[String] {
        &self.metrics
    }

    /// Positive and never 1, so that logarithms and quotients stay finite.
    fn metric(&self, outcome: Outcome, level: usize, metric: usize) -> f64 {
        let bits = mix([outcome.entry.into(), level as u64, metric as u64]);
        let share = 0.5 + 0.4 * bits as f64 / u64::MAX as f64;
        match &self.metrics[metric][..] {
            "time" => 100.0 * share,
            "params" => 1e6 * share,
            _ => share,
        }
    }

    fn lacks(&self, metric: &str) {
        self.lacked.set(Some(metric.into()));
    }
}
