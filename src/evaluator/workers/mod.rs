//! Really training: a process for each evaluation, here or on a Ray cluster.

mod group;
mod local;
mod output;
mod pool;
mod protocol;
mod ray;

use std::path::PathBuf;
use std::sync::mpsc::SyncSender;

use serde::{Deserialize, Serialize};

pub use local::gpus;
pub(crate) use output::LOG;
pub(crate) use pool::{Finished, Pool, Verdict};
pub(crate) use protocol::input;
pub use protocol::{Report, Settings};

use crate::Result;

/// The seconds that an evaluation may take unless the user says otherwise.
pub const DEFAULT_TIMEOUT: f64 = 86_400.0;
/// The most evaluations in flight.
pub const MAX_WORKERS: usize = 2_000;

/// A program that speaks the worker protocol.
#[derive(Debug, Clone, Default)]
pub struct Program {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The folder that it runs in, which goes with it to a cluster.
    pub folder: Option<PathBuf>,
    /// The seconds that an evaluation may take.
    pub timeout: f64,
    /// What every evaluation is told besides its genes.
    pub settings: Settings,
    /// What to tell a user who does not have the program.
    pub how_to_install: Option<&'static str>,
    /// Whether the files of all evaluations but the best few are removed, logs aside.
    pub keep_best_only: bool,
}

/// Where evaluations run and what they get. None of it changes what a script is asked to see.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Resources {
    /// The seconds that an evaluation may take, in place of the program's own limit.
    pub timeout: Option<f64>,
    /// The threads of each worker. Here the default is an equal share of the cores, and on Ray one.
    pub cpus: Option<f64>,
    /// The GPUs of each worker on Ray, which may be a fraction.
    pub gpus: Option<f64>,
    /// The address of a Ray cluster.
    pub ray: Option<String>,
}

/// What a worker is doing.
#[derive(Debug, Clone, Copy)]
pub struct Status<'a> {
    /// The number of its evaluation, which names that evaluation's folder.
    pub ticket: u32,
    /// The share done, if the program tells.
    pub progress: Option<f64>,
    /// The program's latest word.
    pub text: &'a str,
}

/// Follows the workers, and can stop them.
pub trait Monitor: Send + Sync {
    /// A worker's status has changed. `None` is idle.
    fn worker(&self, _slot: usize, _status: Option<Status>) {}

    /// Something went wrong that the run can go on from.
    fn warn(&self, _message: &str) {}

    /// Whether the user wants the run to stop.
    fn should_stop(&self) -> bool {
        false
    }
}

/// One evaluation to run.
#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub ticket: u32,
    /// The program's standard input.
    pub input: String,
    /// Where its log and its files go.
    pub folder: PathBuf,
}

/// What a launched process does.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Started,
    Stdout(#[serde(deserialize_with = "ray::base64")] Vec<u8>),
    Stderr(#[serde(deserialize_with = "ray::base64")] Vec<u8>),
    /// With this status or, if it is negative, by this signal. All of its output has come.
    Exited(i32),
    CannotStart(String),
    /// Its machine or its Ray worker is gone, through no fault of the cell.
    Lost(String),
}

/// A way to start processes.
trait Launcher: Send + Sync {
    /// Starts one for the worker `slot`. Dropping the result ends it, and all that it started.
    fn launch(
        &self,
        request: &Request,
        slot: usize,
        events: SyncSender<Event>,
    ) -> Result<Box<dyn Send + '_>>;
}

/// The variables that hold numerical libraries to a number of threads.
fn thread_limits(threads: f64) -> impl Iterator<Item = (&'static str, String)> {
    let names =
        ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS"];
    names.into_iter().map(move |name| (name, threads.floor().max(1.0).to_string()))
}
