//! A run's folder: what was run, in a form that can run again, and the right to write there.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::evaluator::workers::Monitor;
use crate::files::{self, entries};
use crate::search::Site;
use crate::{Benchmark, Error, Options, Result, Run, Script};

/// The version of the folder's format, which covers every file in it.
const VERSION: u64 = 1;
const MANIFEST: &str = "run.json";
const TRAINING: &str = "training";
const LOCK: &str = ".lock";

/// What a folder's runs were made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    version: u64,
    /// The version of the program that made the folder.
    pub nasrhai: String,
    /// One for `run`, and one for each variant of `compare`.
    pub runs: Vec<Plan>,
}

/// All that decides a run's results.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    /// The script with its imports.
    pub script: Script,
    /// The options, with the benchmark and the budget filled in.
    pub options: Options,
    /// The benchmark's [`digest`](crate::Benchmark::digest).
    pub digest: String,
}

impl Plan {
    /// The plan that makes this run again.
    pub fn of(run: &Run) -> Self {
        let (benchmark, budget) = (run.benchmark(), run.budget());
        // A path must mean the same file from any folder.
        let path = std::path::absolute(benchmark.name())
            .ok()
            .filter(|_| Benchmark::full_name(benchmark.name()).is_err());
        let on = Some(path.map_or(benchmark.name().into(), |path| path.display().to_string()));
        let options =
            Options { on, evals: budget.evals, time: budget.time, ..run.options().clone() };
        Self { script: run.script().clone(), options, digest: benchmark.digest() }
    }

    /// The run, on a benchmark that must not have changed.
    pub fn into_run(self, benchmark: Arc<Benchmark>) -> Result<Run> {
        if benchmark.digest() != self.digest {
            return Err(error!("{} has changed since this run began", benchmark.name())
                .hint("its results, genes, objective and epochs must stay as they were; only a command and its timeout may be mended"));
        }
        Run::on(benchmark, self.script, self.options)
    }
}

impl Manifest {
    /// Reads a folder's manifest. It needs no right to write there.
    pub fn read(folder: &Path) -> Result<Self> {
        refuse_session(folder)?;
        let path = folder.join(MANIFEST);
        if !path.exists() {
            return Err(error!("{} is not a run's folder: it has no {MANIFEST}", folder.display())
                .hint("`--out DIR` makes one"));
        }
        let damaged = |cause| error!("{} is damaged: {cause}", path.display());
        let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
        let manifest: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if manifest["version"] != VERSION {
            return Err(Error::format_version(folder.display(), &manifest["version"], VERSION));
        }
        let manifest: Self = serde_json::from_value(manifest).map_err(damaged)?;
        let is_sound = |Plan { script, options, .. }: &Plan| {
            script.is_whole() && options.check_trials().is_ok()
        };
        if !manifest.runs.iter().all(is_sound) {
            bail!("{} is damaged: a script or its trials do not add up", path.display());
        }
        Ok(manifest)
    }
}

/// Where the run with this index, among a folder's, keeps its journals and its workers' files.
pub fn training(folder: &Path, run: usize) -> PathBuf {
    folder.join(TRAINING).join(format!("run-{run}"))
}

/// The same place, to train at. Without a `monitor`, its journals are only replayed.
pub fn site(folder: &Path, run: usize, monitor: Option<Arc<dyn Monitor>>) -> Site {
    Site { folder: training(folder, run), monitor }
}

/// Whether a folder's runs really train, and have begun.
pub fn has_journals(folder: &Path) -> bool {
    training(folder, 0).exists()
}

/// Fails on the folder of an interactive session, which is a bare [`Site`].
pub fn refuse_session(folder: &Path) -> Result<()> {
    let is_trial = |path: PathBuf| path.join("journal.jsonl").exists();
    if !folder.join(MANIFEST).exists() && entries(folder).any(is_trial) {
        return Err(error!(
            "{} holds a journal without its script, as `repl` leaves one",
            folder.display()
        )
        .hint("its results are in seed-*/journal.jsonl; for a report, or a search that can be resumed, `nasrhai run` a script"));
    }
    Ok(())
}

/// The runs of these plans, which share one benchmark. `on` is where that is now, if it has moved.
pub fn reopen(plans: Vec<Plan>, on: Option<&str>) -> Result<Vec<Run>> {
    let stored = plans.first().and_then(|plan| plan.options.on.as_deref());
    let on = on.or(stored).ok_or_else(|| error!("the folder lists no run"))?;
    let benchmark = Arc::new(Benchmark::open(on)?);
    plans.into_iter().map(|plan| plan.into_run(benchmark.clone())).collect()
}

/// A run's folder that this process alone may write.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Makes the folder for these runs. One that holds anything already is refused.
    pub fn create(path: &Path, runs: &[Run]) -> Result<Self> {
        let check_empty = || {
            let mut entries = fs::read_dir(path).map_err(Error::io("read", path))?.flatten();
            if entries.any(|entry| entry.file_name() != LOCK) {
                return Err(error!(
                    "{} is not empty, and a run never overwrites anything",
                    path.display()
                )
                .hint("choose another --out, or remove that folder"));
            }
            Ok(())
        };
        fs::create_dir_all(path).map_err(|cause| {
            Error::io("create", path)(cause).hint("name a folder that you may write with --out")
        })?;
        // Once to leave a stranger's folder untouched, and again now that nobody else can write.
        check_empty()?;
        let folder = Self::lock(path)?;
        check_empty()?;
        folder.write_manifest(runs)?;
        Ok(folder)
    }

    /// Takes over a folder that exists.
    pub fn open(path: &Path) -> Result<(Self, Manifest)> {
        Manifest::read(path)?;
        let folder = Self::lock(path)?;
        Ok((folder, Manifest::read(path)?))
    }

    fn lock(path: &Path) -> Result<Self> {
        let lock = File::create(path.join(LOCK)).map_err(Error::io("write in", path))?;
        // After a kill, a child that was just being started holds the lock for a moment longer.
        for attempt in 0..100 {
            std::thread::sleep(Duration::from_millis(attempt.min(10)));
            match lock.try_lock() {
                Ok(()) => return Ok(Self { path: path.into(), _lock: lock }),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path)(cause)),
            }
        }
        bail!("another process is writing {}", path.display())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Records what is run here.
    pub fn write_manifest(&self, runs: &[Run]) -> Result<()> {
        let runs = runs.iter().map(Plan::of).collect();
        let manifest =
            Manifest { version: VERSION, nasrhai: env!("CARGO_PKG_VERSION").into(), runs };
        files::replace(&self.path.join(MANIFEST), |file| {
            serde_json::to_writer_pretty(&mut *file, &manifest)?;
            file.write_all(b"\n")
        })
    }

    /// Whether some evaluation has printed or written anything.
    pub fn holds_training(&self) -> bool {
        let runs = entries(self.path.join(TRAINING));
        let evaluations = runs.flat_map(entries).flat_map(entries);
        let mut files = evaluations.flat_map(entries);
        files.any(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0))
    }

    /// Removes a folder in which nothing was kept, so that the same command can be tried again.
    pub fn discard(self) {
        for name in [MANIFEST, LOCK] {
            _ = fs::remove_file(self.path.join(name));
        }
        _ = fs::remove_dir_all(self.path.join(TRAINING));
        _ = fs::remove_dir(&self.path);
    }
}
