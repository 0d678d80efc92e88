//! A run: a script, its options and its trials, spread over threads.

use std::cell::Cell;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use super::host::{Defaults, Event, Setup};
use super::interpreter::Interpreter;
use super::language::{STACK_BYTES, on_deep_stack};
use super::options::Options;
use super::queue::{Observer, Queue};
use super::source::Script;
use crate::evaluator::table::Lookup;
use crate::evaluator::workers;
use crate::evaluator::{Benchmark, Evaluator};
use crate::search::{
    Budget, Conditions, Ending, Results, Search, Settings, Site, Training, TrueFront,
};
use crate::{Error, Result};

/// A script that is ready to run: its benchmark is open and its budget is settled.
pub struct Run {
    script: Script,
    options: Options,
    benchmark: Arc<Benchmark>,
    pub(super) conditions: Conditions,
    train: workers::Settings,
    early_defaults: usize,
}

impl Run {
    /// Checks the options, and opens the benchmark that they or the script name.
    pub fn new(script: Script, options: Options) -> Result<Self> {
        Self::prepare(script, options, None)
    }

    /// Like [`Run::new`], on a benchmark that is open already.
    pub fn on(benchmark: Arc<Benchmark>, script: Script, options: Options) -> Result<Self> {
        Self::prepare(script, options, Some(benchmark))
    }

    /// A run without a script, for [`Run::interact`]. It may be given any parameters.
    pub fn for_session(options: Options) -> Result<Self> {
        let mut script = Script::from_text("repl", "")?;
        script.params = None;
        Ok(Self { early_defaults: usize::MAX, ..Self::new(script, options)? })
    }

    fn prepare(
        script: Script,
        options: Options,
        benchmark: Option<Arc<Benchmark>>,
    ) -> Result<Self> {
        options.check_trials()?;
        if let Some(known) = &script.params {
            check_params(&options, known)?;
        }
        let chosen = Budget::new(options.evals, options.time)?;
        let defaults = defaults(&script, &options)?;
        let benchmark = match (benchmark, &options.on) {
            (Some(open), _) => open,
            (None, Some(on)) => Benchmark::open(on)?.into(),
            (None, None) => {
                let name = defaults.on.as_deref().unwrap_or(Benchmark::DEFAULT);
                let benchmark = Benchmark::named(name)?;
                if benchmark.program().is_some() && !script.is_shipped() {
                    return Err(error!(
                        "{} asks for {name}, which starts a program",
                        script.name()
                    )
                    .hint(format!("a script cannot do that on its own: pass `--on {name}`")));
                }
                benchmark.into()
            }
        };
        let budget = chosen.or(defaults.budget).unwrap_or_default();
        let conditions = Conditions { budget, workers: options.check_against(&benchmark)? };
        let train = defaults.settings.into_iter().chain(options.train.clone()).collect();
        Ok(Self { script, options, benchmark, conditions, train, early_defaults: defaults.calls })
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
        self.conditions.budget
    }

    /// Runs every trial. If some fail, the error is that of the lowest seed.
    pub fn execute(&self, observer: Arc<dyn Observer>) -> Result<Results> {
        self.execute_at(None, observer)
    }

    /// Like [`Run::execute`], with the place for journals that real training needs. It goes on from
    /// what they hold. Trials that really train take turns, as each has all the workers.
    pub fn execute_at(&self, site: Option<&Site>, observer: Arc<dyn Observer>) -> Result<Results> {
        let options = &self.options;
        let jobs = options
            .jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZero::get);
        let jobs = if self.benchmark.table().is_some() { jobs } else { 1 };
        let queue = Arc::new(Queue::new(observer, options.trials));
        std::thread::scope(|scope| {
            let start = |_| {
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, || self.work(&queue, site))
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
        let mut done = queue.done();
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
            noise: self.benchmark.table().map(|_| options.noise),
            used_test: options.allow_test,
            budget: self.conditions.budget,
            params: done.params,
            true_front: TrueFront::score(&self.benchmark, &mut done.trials)?,
            trials: done.trials,
        })
    }

    pub(super) fn search(&self, trial: usize, site: Option<&Site>) -> Result<Search> {
        let (Self { options, benchmark, conditions, .. }, seed) =
            (self, self.options.seed + trial as u64);
        let (evaluator, earlier): (Box<dyn Evaluator>, _) = match (benchmark.table(), site) {
            (Some(table), _) => (
                Box::new(Lookup::new(table.clone(), options.noise, conditions.workers)),
                Vec::new(),
            ),
            (None, Some(site)) => {
                let (training, earlier) = Training::open(
                    benchmark.clone(),
                    site,
                    seed,
                    *conditions,
                    &options.resources,
                    &self.train,
                )?;
                (Box::new(training), earlier)
            }
            (None, None) => bail!(
                "{} really trains, so its run needs a folder for the journal",
                benchmark.name()
            ),
        };
        self.search_with(trial, evaluator, earlier)
    }

    pub(super) fn search_with(
        &self,
        trial: usize,
        evaluator: Box<dyn Evaluator>,
        earlier: Vec<(usize, Conditions)>,
    ) -> Result<Search> {
        let Self { options, benchmark, conditions, .. } = self;
        let seed = options.seed + trial as u64;
        // Under a time budget the length of a trial is not known, so the first alone is listed.
        let before = (trial as u64).saturating_mul(conditions.budget.evals.unwrap_or(u64::MAX));
        let listed = (options.traced_evaluations as u64).saturating_sub(before) as usize;
        let traced_evaluations = if benchmark.table().is_some() { listed } else { usize::MAX };
        let settings = Settings {
            conditions: *conditions,
            allow_test: options.allow_test,
            trace: options.trace,
            traced_evaluations,
            plots: options.trace && trial == 0,
            reel: options.trace && trial == 0 && listed > 0,
        };
        let mut search = Search::new(benchmark.clone(), evaluator, earlier, settings, seed);
        if !options.objectives.is_empty() {
            search.set_objectives(options.objectives.clone())?;
        }
        Ok(search)
    }

    pub(super) fn interpreter(&self, listener: impl Fn(Event) + 'static) -> Result<Interpreter> {
        let setup = setup(&self.script, &self.options, self.early_defaults, listener);
        Interpreter::new(&self.script, Some(&self.benchmark), setup)
    }

    fn work(&self, queue: &Arc<Queue>, site: Option<&Site>) -> Result<()> {
        let (options, current) = (&self.options, Rc::new(Cell::new(0)));
        let listener = {
            let (queue, current) = (queue.clone(), current.clone());
            move |event: Event| queue.hear(current.get(), event)
        };
        let interpreter = self.interpreter(listener)?;
        while let Some(index) = queue.take() {
            current.set(index);
            let seed = options.seed + index as u64;
            let result = self.search(index, site).and_then(|search| interpreter.trial(search));
            if result.as_ref().is_ok_and(|(trial, _)| trial.stop.reason == Ending::Unfinished) {
                queue.close();
            }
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

/// What the script's calls to `defaults` ask for.
pub(super) fn defaults(script: &Script, options: &Options) -> Result<Defaults> {
    if !script.sets_defaults {
        return Ok(Defaults::default());
    }
    on_deep_stack(|| {
        Interpreter::new(script, None, setup(script, options, usize::MAX, |_| ()))?.probe()
    })
}

fn setup(
    script: &Script,
    options: &Options,
    early_defaults: usize,
    listener: impl Fn(Event) + 'static,
) -> Setup {
    Setup {
        given: options.params.clone(),
        early_defaults,
        max_steps: options.max_steps,
        extensions: script.extensions.clone(),
        listener: Box::new(listener),
    }
}

pub(super) fn check_params<'a>(
    options: &Options,
    known: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    let known: Vec<&String> = known.into_iter().collect();
    let stray = options.params.keys().find(|name| !known.contains(name));
    stray.map_or(Ok(()), |name| Err(Error::unknown("parameter", name, known)))
}
