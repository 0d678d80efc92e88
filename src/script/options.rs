//! What the user chooses about a run.

use std::collections::BTreeMap;
use std::num::NonZero;

use crate::Result;
use crate::evaluator::workers::{self, MAX_WORKERS, Resources};
use crate::evaluator::{Benchmark, Noise, is_test};

/// A run's options. Whatever is left out comes from the script's `defaults`.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Options {
    /// A benchmark's name or a file's path.
    pub on: Option<String>,
    /// The limit on evaluations. This or `time` replaces the script's whole budget.
    pub evals: Option<u64>,
    /// The limit on training time, in seconds.
    pub time: Option<f64>,
    /// The first trial's seed. Trial *i* has `seed + i`.
    pub seed: u64,
    /// The number of trials.
    pub trials: usize,
    /// Values for the script's parameters, as typed on a command line.
    pub params: BTreeMap<String, String>,
    /// What a table answers for a cell with several runs.
    pub noise: Noise,
    /// Objectives whose front is reported, in place of any that the script declares.
    pub objectives: Vec<String>,
    /// Lets the script read test accuracy.
    pub allow_test: bool,
    /// The number of trials at a time, or one for each core. It never changes the results.
    pub jobs: Option<NonZero<usize>>,
    /// The evaluations in flight. The default is one, or in real training one for each GPU.
    pub workers: Option<usize>,
    /// Where real training runs.
    pub resources: Resources,
    /// Settings for the program that trains, over those of the script and the problem.
    pub train: workers::Settings,
    /// The steps that a script may take between two evaluations.
    pub max_steps: u64,
    /// Keeps each trial's [`Trace`](crate::search::Trace).
    pub trace: bool,
    /// How many evaluations the traces list one by one, from the first trial's first on.
    pub traced_evaluations: usize,
}

impl Options {
    /// The most trials in a run.
    pub const MAX_TRIALS: usize = 1_000_000;
    /// The most trials at a time.
    pub const MAX_JOBS: usize = 1_024;
    /// The default for [`Options::max_steps`].
    pub const DEFAULT_MAX_STEPS: u64 = 100_000_000;

    /// Refuses too many trials, or seeds that do not exist.
    pub(crate) fn check_trials(&self) -> Result<()> {
        if !(1..=Self::MAX_TRIALS).contains(&self.trials) {
            bail!(
                "the number of trials must be from 1 to {}, not {}",
                Self::MAX_TRIALS,
                self.trials
            );
        }
        if self.seed.checked_add(self.trials as u64 - 1).is_none() {
            bail!("the last trial's seed would pass the largest, which is {}", u64::MAX);
        }
        Ok(())
    }

    /// Refuses what would have no effect on this benchmark, and gives the number of workers.
    pub(super) fn check_against(&self, benchmark: &Benchmark) -> Result<usize> {
        let (name, Resources { timeout, cpus, gpus, ray }) = (benchmark.name(), &self.resources);
        let objective = &benchmark.objective().metric;
        if is_test(objective) && !self.allow_test {
            return Err(error!(
                "{name} searches on `{objective}`, which leaks the test set into the choice"
            )
            .hint("search on a validation metric, or pass --allow-test"));
        }
        let training = [
            ("--timeout", timeout.is_some()),
            ("--cpus", cpus.is_some()),
            ("--gpus", gpus.is_some()),
            ("--ray", ray.is_some()),
            ("--train", !self.train.is_empty()),
        ];
        match (benchmark.table(), training.iter().find(|flag| flag.1)) {
            (Some(_), Some((flag, _))) => {
                bail!("{flag} is for real training, and {name} is a table")
            }
            (None, _) if self.noise == Noise::Mean => {
                bail!("--noise mean is for tables, and {name} really trains")
            }
            _ => {}
        }
        if gpus.is_some() && ray.is_none() {
            return Err(error!("--gpus is for Ray").hint(
                "on this machine, workers take turns over the GPUs in CUDA_VISIBLE_DEVICES",
            ));
        }
        if ray.is_some() && self.workers.is_none() {
            return Err(error!("--ray needs --workers")
                .hint("it is the number of evaluations to keep in flight on the cluster"));
        }
        if [cpus, gpus].into_iter().flatten().any(|amount| !(0.0..=1e6).contains(amount)) {
            bail!("--cpus and --gpus must be from 0 to a million");
        }
        let one_for_each_gpu =
            || if benchmark.table().is_some() { 1 } else { workers::gpus().len().max(1) };
        match self.workers.unwrap_or_else(one_for_each_gpu) {
            workers @ 1..=MAX_WORKERS => Ok(workers),
            workers => {
                bail!("the number of workers must be from 1 to {MAX_WORKERS}, not {workers}")
            }
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            on: None,
            evals: None,
            time: None,
            seed: 0,
            trials: 1,
            params: BTreeMap::new(),
            noise: Noise::default(),
            objectives: Vec::new(),
            allow_test: false,
            jobs: None,
            workers: None,
            resources: Resources::default(),
            train: workers::Settings::new(),
            max_steps: Self::DEFAULT_MAX_STEPS,
            trace: false,
            traced_evaluations: 0,
        }
    }
}
