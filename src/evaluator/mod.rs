//! Where a cell's metrics come from.

mod benchmark;
mod made_up;
mod pong;
mod problem;
pub mod store;
pub mod table;
pub mod workers;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use benchmark::{Benchmark, Objective};
pub(crate) use made_up::MadeUp;

use crate::space::Cell;
use crate::{Error, Result};

/// The most fidelities of a benchmark, halfway points included.
const MAX_FIDELITIES: usize = 2_000;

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

    /// Hands the job to a worker, and gives its ticket.
    fn submit(&mut self, job: Job) -> Result<u32>;

    /// Waits for the job with this ticket, or for whichever ends first. `None` if the run is
    /// interrupted first.
    fn receive(&mut self, ticket: Option<u32>) -> Result<Option<(u32, Outcome)>>;

    /// Does the job and waits for it.
    fn evaluate(&mut self, job: Job) -> Result<Option<Outcome>> {
        let ticket = self.submit(job)?;
        Ok(self.receive(Some(ticket))?.map(|(_, outcome)| outcome))
    }

    /// [`Benchmark::metrics`], and then any others that the jobs received so far have reported.
    fn metrics(&self) -> &[String];

    /// One of those for a finished job. NaN if it was not measured.
    fn metric(&self, outcome: Outcome, level: usize, metric: usize) -> f64;

    /// Whether two jobs for one cell at full training can give different results.
    fn is_noisy(&self) -> bool {
        true
    }

    /// Tells that a script has asked for a metric that is not among those.
    fn lacks(&self, _metric: &str) {}

    /// All that a program said of a finished job.
    fn report(&self, _outcome: Outcome) -> Option<&workers::Report> {
        None
    }

    /// The folder with a finished job's log and files.
    fn files(&self, _outcome: Outcome) -> Option<PathBuf> {
        None
    }

    /// Tells that a job's result is not among the best, so that its files may go.
    fn release(&mut self, _outcome: Outcome) {}

    /// Tells why the search ended, and whether that was its proper end.
    fn finish(&mut self, _reason: &str, _complete: bool) -> Result<()> {
        Ok(())
    }
}

/// Reads a length of time such as `30d`, `1h 30m` or a bare number of seconds.
pub fn parse_time(text: &str) -> Result<f64> {
    let spelled = || humantime::parse_duration(text).ok().map(|duration| duration.as_secs_f64());
    let seconds = text
        .parse()
        .ok()
        .or_else(spelled)
        .filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0);
    seconds.ok_or_else(|| error!("`{text}` is not a time such as 90s, 45m, 12h or 30d"))
}

/// Whether a word in a metric's name begins with "test", as in `test_loss` and `bestTestAcc`.
pub(crate) fn is_test(metric: &str) -> bool {
    let mut words = metric.split(|letter: char| !letter.is_alphabetic());
    metric.contains("Test") || words.any(|word| word.to_lowercase().starts_with("test"))
}
