//! How much a search may spend.

use serde::{Deserialize, Serialize};

use crate::Result;

/// Limits on a search. It ends when it reaches either.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    /// The number of evaluations.
    pub evals: Option<u64>,
    /// Seconds of training. The evaluation that crosses the limit counts.
    pub time: Option<f64>,
}

/// Why a search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// It used all of its evaluations.
    Evals,
    /// It used all of its training time.
    Time,
    /// It asked for a new cell, and none was left.
    Exhausted,
    /// The script came to its end first.
    Script,
    /// It was interrupted, or is still going on.
    Unfinished,
}

impl Budget {
    /// The most evaluations in one trial, whatever its time.
    pub const MAX_EVALS: u64 = 100_000_000;
    /// The evaluations of a run that sets no limit.
    pub const DEFAULT_EVALS: u64 = 1_000;

    /// The budget with these limits. `None` if both are left out.
    pub fn new(evals: Option<u64>, time: Option<f64>) -> Result<Option<Self>> {
        if let Some(evals) = evals.filter(|evals| !(1..=Self::MAX_EVALS).contains(evals)) {
            bail!("the number of evaluations must be from 1 to {}, not {evals}", Self::MAX_EVALS);
        }
        if let Some(time) = time.filter(|time| !(time.is_finite() && *time > 0.0)) {
            bail!("the training time must be more than zero, not {time}");
        }
        Ok((evals.is_some() || time.is_some()).then_some(Self { evals, time }))
    }

    pub(super) fn spent(&self, evals: usize, cost: f64) -> Option<Ending> {
        if evals as u64 >= self.evals.unwrap_or(Self::MAX_EVALS) {
            Some(Ending::Evals)
        } else {
            self.time.is_some_and(|time| cost >= time).then_some(Ending::Time)
        }
    }

    pub(super) fn progress(&self, evals: usize, cost: f64) -> f64 {
        let by_evals = self.evals.map_or(0.0, |limit| evals as f64 / limit as f64);
        by_evals.max(self.time.map_or(0.0, |limit| cost / limit)).min(1.0)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self { evals: Some(Self::DEFAULT_EVALS), time: None }
    }
}
