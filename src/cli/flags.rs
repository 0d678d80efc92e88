//! The flags that say how to search, and where the results go.

use std::num::NonZero;
use std::path::PathBuf;

use nasrhai::evaluator::parse_time;
use nasrhai::{Benchmark, Error, Noise, Options};

/// The flags that describe one search.
#[derive(clap::Args)]
pub struct SearchFlags {
    #[arg(long, value_name = "BENCHMARK", help = benchmark_help())]
    on: Option<String>,

    /// Evaluations in each trial [default: the script's, or 1000]
    #[arg(long, value_name = "N")]
    evals: Option<u64>,

    /// Training time in each trial, such as 12h or 30d; simulated on a table
    #[arg(long, value_parser = time)]
    time: Option<f64>,

    /// The first trial's seed; trial i has seed S + i
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// Give one of the script's parameters a value; repeat for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,

    /// For a cell that a table trained several times: draw one run (repeat), or average (mean)
    #[arg(long, value_name = "MODE", default_value_t, value_parser = noise)]
    noise: Noise,

    /// Report the Pareto front of these, such as validation,-time [default: the script's]
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    objectives: Vec<String>,

    /// Let the script read test accuracy; every output then says so
    #[arg(long)]
    allow_test: bool,

    /// Steps that a script may take between two evaluations
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_MAX_STEPS)]
    max_steps: u64,

    #[command(flatten)]
    workers: WorkerFlags,

    /// Give the program that trains a setting; repeat for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = WORKERS)]
    train: Vec<(String, String)>,
}

/// The flags of the subcommands that repeat a search.
#[derive(clap::Args)]
pub struct TrialFlags {
    /// Independent searches [default: 1; for `compare`, 100 on a table and otherwise 5]
    #[arg(long, value_name = "N")]
    pub trials: Option<usize>,

    /// Trials at a time; it never changes the results [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Write tables, figures and report.html into this new folder [real training: runs/SCRIPT-N]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Print the results as one JSON object; a script's own lines go to standard error
    #[arg(long)]
    pub json: bool,
}

const WORKERS: &str = "Real training";

/// The flags that say where to train, which may change when a run is resumed.
#[derive(clap::Args)]
pub struct WorkerFlags {
    /// Evaluations in flight; simulated on a table [default: one for each GPU, or 1]
    #[arg(long, value_name = "N", help_heading = WORKERS)]
    workers: Option<usize>,

    /// The time limit of one evaluation [default: the problem's, or 24h]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = WORKERS)]
    timeout: Option<f64>,

    /// The threads of each worker [default: an equal share of the cores; on Ray, 1]
    #[arg(long, value_name = "N", help_heading = WORKERS)]
    cpus: Option<f64>,

    /// The GPUs of each worker on Ray, such as 1 or 0.25
    #[arg(long, value_name = "N", help_heading = WORKERS)]
    gpus: Option<f64>,

    /// Run each evaluation as a task on this Ray cluster: `auto`, or the head node's HOST:PORT
    #[arg(long, value_name = "ADDRESS", help_heading = WORKERS)]
    ray: Option<String>,
}

impl WorkerFlags {
    /// Puts those that were given in place of what `options` has.
    pub fn apply(&self, options: &mut Options) {
        let resources = &mut options.resources;
        options.workers = self.workers.or(options.workers);
        resources.timeout = self.timeout.or(resources.timeout);
        resources.cpus = self.cpus.or(resources.cpus);
        resources.gpus = self.gpus.or(resources.gpus);
        resources.ray = self.ray.clone().or(resources.ray.take());
    }
}

impl TrialFlags {
    /// The options of `search`, for these trials.
    pub fn options(&self, search: SearchFlags) -> Options {
        Options { trials: self.trials.unwrap_or(1), jobs: self.jobs, ..search.options() }
    }
}

impl SearchFlags {
    /// The options of a single trial.
    pub fn options(self) -> Options {
        let setting = |(name, text): (String, String)| {
            (name, serde_json::from_str(&text).unwrap_or(text.into()))
        };
        let mut options = Options {
            on: self.on,
            evals: self.evals,
            time: self.time,
            seed: self.seed,
            params: self.set.into_iter().collect(),
            noise: self.noise,
            objectives: self.objectives,
            allow_test: self.allow_test,
            max_steps: self.max_steps,
            train: self.train.into_iter().map(setting).collect(),
            ..Options::default()
        };
        self.workers.apply(&mut options);
        options
    }
}

fn benchmark_help() -> String {
    let names = Vec::from_iter(Benchmark::names()).join(", ");
    format!(
        "{names}, or a .tfrecord, .csv or .toml file [default: the script's, or {}]",
        Benchmark::DEFAULT
    )
}

/// An error as one line, for clap to frame.
pub fn plain(error: Error) -> String {
    Vec::from_iter([error.message()].into_iter().chain(error.advice())).join("; ")
}

pub fn time(text: &str) -> Result<f64, String> {
    parse_time(text).map_err(plain)
}

pub fn noise(text: &str) -> Result<Noise, String> {
    text.parse().map_err(plain)
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}
