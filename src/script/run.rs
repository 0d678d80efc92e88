//! A run: a script, its options and its trials, spread over threads.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::host::{Defaults, Event, Setup};
use super::interpreter::Interpreter;
use super::language::{STACK_BYTES, on_deep_stack};
use super::source::Script;
use crate::evaluator::{Benchmark, Noise};
use crate::search::{Budget, Results, Search, Settings, Trial};
use crate::space::Value;
use crate::{Error, Result};

/// What the user chooses about a run. Whatever is left out comes from the script's `defaults`.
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
    /// Lets the script read test accuracy.
    pub allow_test: bool,
    /// The number of trials at a time, or one for each core. It never changes the results.
    pub jobs: Option<NonZero<usize>>,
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
            allow_test: false,
            jobs: None,
            max_steps: Self::DEFAULT_MAX_STEPS,
            trace: false,
            traced_evaluations: 0,
        }
    }
}

/// Follows a run as it goes.
pub trait Observer: Send + Sync {
    /// A line that the script printed. Lines come in the order of the trials.
    fn print(&self, _line: &str) {}

    /// The share of the run that is done, and the best fitness if there is only one trial.
    fn progress(&self, _done: f64, _best: Option<f64>) {}
}

/// An [`Observer`] that ignores everything.
pub struct Silent;

impl Observer for Silent {}

/// A script that is ready to run: its benchmark is open and its budget is settled.
pub struct Run {
    script: Script,
    options: Options,
    benchmark: Arc<Benchmark>,
    budget: Budget,
    early_defaults: usize,
}

type Finished = (Trial, BTreeMap<String, Value>);

impl Run {
    /// Checks the options, and opens the benchmark that they or the script name.
    pub fn new(script: Script, options: Options) -> Result<Self> {
        Self::prepare(script, options, None)
    }

    /// Like [`Run::new`], on a benchmark that is open already.
    pub fn on(benchmark: Arc<Benchmark>, script: Script, options: Options) -> Result<Self> {
        Self::prepare(script, options, Some(benchmark))
    }

    fn prepare(
        script: Script,
        options: Options,
        benchmark: Option<Arc<Benchmark>>,
    ) -> Result<Self> {
        if !(1..=Options::MAX_TRIALS).contains(&options.trials) {
            bail!(
                "the number of trials must be from 1 to {}, not {}",
                Options::MAX_TRIALS,
                options.trials
            );
        }
        if options.seed.checked_add(options.trials as u64 - 1).is_none() {
            bail!("the last trial's seed would pass the largest, which is {}", u64::MAX);
        }
        if let Some(known) = &script.params {
            check_params(&options, known)?;
        }
        let chosen = Budget::new(options.evals, options.time)?;
        let defaults = match script.sets_defaults {
            true => on_deep_stack(|| {
                Interpreter::new(&script, None, setup(&options, usize::MAX, |_| ()))?.probe()
            })?,
            false => Defaults::default(),
        };
        let benchmark = match (benchmark, &options.on) {
            (Some(open), _) => open,
            (None, Some(on)) => Benchmark::open(on)?.into(),
            (None, None) => {
                Benchmark::named(defaults.on.as_deref().unwrap_or(Benchmark::DEFAULT))?.into()
            }
        };
        let budget = chosen.or(defaults.budget).unwrap_or_default();
        Ok(Self { script, options, benchmark, budget, early_defaults: defaults.calls })
    }

    /// The script.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The benchmark.
    pub fn benchmark(&self) -> &Arc<Benchmark> {
        &self.benchmark
    }

    /// Each trial's limits.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Runs every trial. If some fail, the error is that of the lowest seed.
    pub fn execute(&self, observer: Arc<dyn Observer>) -> Result<Results> {
        let options = &self.options;
        let jobs = options
            .jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZero::get);
        let queue = Arc::new(Queue {
            observer,
            trials: options.trials,
            next: 0.into(),
            done: Mutex::default(),
        });
        std::thread::scope(|scope| {
            let start = |_| {
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, || self.work(&queue))
            };
            let threads: Vec<_> =
                (0..jobs.min(options.trials).min(Options::MAX_JOBS)).map(start).collect();
            threads.into_iter().try_for_each(|thread| {
                let thread = thread.map_err(|cause| {
                    error!("cannot start a thread: {cause}").hint("lower --jobs")
                })?;
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        let done = std::mem::take(&mut *queue.done.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(error) = done.failure {
            return Err(error);
        }
        if self.script.params.is_none() {
            check_params(options, done.params.keys())?;
        }
        Ok(Results {
            script: self.script.name().into(),
            benchmark: self.benchmark.name().into(),
            source: self.benchmark.source(),
            noise: options.noise,
            used_test: options.allow_test,
            budget: self.budget,
            params: done.params,
            trials: done.trials,
        })
    }

    fn work(&self, queue: &Arc<Queue>) -> Result<()> {
        let (options, current) = (&self.options, Rc::new(Cell::new(0)));
        let listener = {
            let (queue, current) = (queue.clone(), current.clone());
            move |event: Event| queue.hear(current.get(), event)
        };
        let interpreter = Interpreter::new(
            &self.script,
            Some(&self.benchmark),
            setup(options, self.early_defaults, listener),
        )?;
        while let Some(index) = queue.take() {
            current.set(index);
            // Under a time budget the length of a trial is not known, so the first alone is listed.
            let before = (index as u64).saturating_mul(self.budget.evals.unwrap_or(u64::MAX));
            let traced_evaluations =
                (options.traced_evaluations as u64).saturating_sub(before) as usize;
            let Options { noise, allow_test, trace, .. } = *options;
            let settings =
                Settings { budget: self.budget, noise, allow_test, trace, traced_evaluations };
            let seed = options.seed + index as u64;
            let result = interpreter.trial(Search::new(self.benchmark.clone(), settings, seed));
            queue.finish(
                index,
                result.map_err(|error| {
                    if options.trials > 1 {
                        error.within(format_args!("seed {seed}"))
                    } else {
                        error
                    }
                }),
            );
        }
        Ok(())
    }
}

fn setup(options: &Options, early_defaults: usize, listener: impl Fn(Event) + 'static) -> Setup {
    Setup {
        given: options.params.clone(),
        early_defaults,
        max_steps: options.max_steps,
        listener: Box::new(listener),
    }
}

fn check_params<'a>(options: &Options, known: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let known: Vec<&String> = known.into_iter().collect();
    let stray = options.params.keys().find(|name| !known.contains(name));
    stray.map_or(Ok(()), |name| Err(Error::unknown("parameter", name, known)))
}

/// Hands out trials, and puts what comes of them back in order.
struct Queue {
    observer: Arc<dyn Observer>,
    trials: usize,
    next: AtomicUsize,
    done: Mutex<Done>,
}

#[derive(Default)]
struct Done {
    trials: Vec<Trial>,
    params: BTreeMap<String, Value>,
    failure: Option<Error>,
    /// The lines and the results of trials that are ahead of an earlier one.
    lines: BTreeMap<usize, Vec<String>>,
    results: BTreeMap<usize, Result<Finished>>,
}

impl Queue {
    fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < self.trials)
    }

    fn hear(&self, trial: usize, event: Event) {
        match event {
            Event::Progress(done, best) if self.trials == 1 => {
                self.observer.progress(done, Some(best))
            }
            Event::Progress(..) => {}
            Event::Print(line) => {
                let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
                match trial == done.trials.len() {
                    true => self.observer.print(line),
                    false => done.lines.entry(trial).or_default().push(line.into()),
                }
            }
        }
    }

    fn finish(&self, trial: usize, result: Result<Finished>) {
        if result.is_err() {
            self.next.store(self.trials, Ordering::Relaxed);
        }
        let done = &mut *self.done.lock().unwrap_or_else(PoisonError::into_inner);
        done.results.insert(trial, result);
        while let Some(result) = done.results.remove(&done.trials.len()) {
            match result {
                Ok((trial, params)) => {
                    done.trials.push(trial);
                    params
                        .into_iter()
                        .for_each(|(name, value)| _ = done.params.entry(name).or_insert(value));
                    done.lines
                        .remove(&done.trials.len())
                        .iter()
                        .flatten()
                        .for_each(|line| self.observer.print(line));
                }
                Err(error) => done.failure = Some(error),
            }
        }
        if self.trials > 1 {
            self.observer.progress(
                (done.trials.len() + done.results.len()) as f64 / self.trials as f64,
                None,
            );
        }
    }
}
