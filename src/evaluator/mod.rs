//! Where a cell's metrics come from.

mod benchmark;
pub mod store;
pub mod table;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use benchmark::Benchmark;

use crate::space::Cell;
use crate::{Error, Result};

/// How far a network is trained.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fidelity {
    /// The length of the training schedule, if the benchmark states one.
    pub epochs: Option<u32>,
    /// Whether training stops in the middle of that schedule.
    pub halfway: bool,
}

impl Fidelity {
    /// Orders fidelities by the epochs really trained. At a tie a finished schedule is higher.
    pub(crate) fn rank(self) -> (u64, bool) {
        (u64::from(self.epochs.unwrap_or(1)) * if self.halfway { 1 } else { 2 }, !self.halfway)
    }
}

impl fmt::Display for Fidelity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = if self.halfway { "half of " } else { "" };
        match self.epochs {
            Some(epochs) => write!(f, "{part}{epochs} epochs"),
            None => write!(f, "{part}full training"),
        }
    }
}

/// Whether numbers were measured or come from a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// From real training runs.
    Measured,
    /// From a model fitted to real training runs.
    Predicted,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a table answers for a cell that it trained several times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Noise {
    /// One of the runs, drawn anew at each evaluation.
    #[default]
    Repeat,
    /// The mean of the runs.
    Mean,
}

impl fmt::Display for Noise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Noise {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "repeat" => Ok(Self::Repeat),
            "mean" => Ok(Self::Mean),
            _ => Err(Error::unknown("noise mode", name, ["repeat", "mean"])),
        }
    }
}

/// A cell to train.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    /// A cell that the rules of its space allow.
    pub cell: &'a Cell,
    /// An index into [`Benchmark::fidelities`].
    pub level: usize,
    /// The source of the training's own randomness.
    pub seed: u64,
}

/// A finished training run, by which its evaluator finds the metrics.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    pub(crate) entry: u32,
    pub(crate) repeat: u32,
}

/// Trains cells, or looks them up, for one search.
pub trait Evaluator {
    /// Fails if the job could not be done, without doing it.
    fn check(&self, job: Job) -> Result<()>;

    /// Does the job.
    fn evaluate(&mut self, job: Job) -> Result<Outcome>;

    /// One of [`Benchmark::metrics`] for a finished job. NaN if it was not measured.
    fn metric(&self, outcome: Outcome, level: usize, metric: usize) -> f64;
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
