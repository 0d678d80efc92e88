//! A short run that looks for a script's mistakes, and trains nothing.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::host::Event;
use super::language::on_deep_stack;
use super::{Options, Run, Script, run, suspicions};
use crate::error::closest;
use crate::evaluator::MadeUp;
use crate::search::{Budget, Ending, Property, Stop};
use crate::{Error, Result};

/// The most metrics that a script may read of a problem that does not declare them.
const MAX_ASSUMED: usize = 200;

/// What came of a script's trial without an error. It holds no result, as those may be made up.
#[derive(Debug, Clone)]
pub struct DryRun {
    /// The benchmark's name.
    pub benchmark: String,
    /// Whether made-up numbers stood in for a program that really trains.
    pub made_up: bool,
    /// The evaluations that it got through.
    pub evals: usize,
    /// Why it ended, and where. [`Ending::Unfinished`] if it ran out of patience.
    pub stop: Stop,
    /// The metrics that the script read, and that only the program could confirm.
    pub assumed: Vec<String>,
    /// What runs, and is probably not meant.
    pub warnings: Vec<Error>,
}

impl DryRun {
    /// Runs one trial, without its printed lines. Unless `options` has a number of evaluations, it
    /// ends after a thousand, or at the first one after `patience`.
    pub fn new(script: Script, mut options: Options, patience: Duration) -> Result<Self> {
        // Left open, their number would be asked of a program that lists the GPUs.
        options.workers = options.workers.or(options.resources.ray.is_none().then_some(1));
        let deadline = Instant::now().checked_add(patience).filter(|_| options.evals.is_none());
        let mut run = Run::new(script, options)?;
        if run.options().evals.is_none() {
            let evals = &mut run.conditions.budget.evals;
            *evals = Some(evals.unwrap_or(u64::MAX).min(Budget::DEFAULT_EVALS));
        }
        on_deep_stack(|| {
            let (mut assumed, lacked) = (Vec::new(), Rc::default());
            // A metric's name may be computed, so each is learnt when the script asks for it.
            loop {
                let outcome = attempt(&run, &assumed, &lacked, deadline);
                match (outcome, lacked.take()) {
                    (Err(_), Some(name)) if assumed.len() < MAX_ASSUMED => assumed.push(name),
                    (Err(error), _) if run.benchmark().program().is_some() => {
                        let caveat = "nothing was trained, and the script got made-up numbers";
                        return Err(error.further_hint(caveat));
                    }
                    (outcome, _) => return outcome,
                }
            }
        })
    }
}

fn attempt(
    run: &Run,
    assumed: &[String],
    lacked: &Rc<Cell<Option<String>>>,
    deadline: Option<Instant>,
) -> Result<DryRun> {
    let (benchmark, late) = (run.benchmark(), Arc::new(AtomicBool::new(false)));
    let alarm = late.clone();
    let mut interpreter = run.interpreter(move |event| {
        if matches!(event, Event::Progress(..)) && deadline.is_some_and(|end| Instant::now() >= end)
        {
            alarm.store(true, Ordering::Relaxed);
        }
    })?;
    interpreter.obey(late);
    let divisions = suspicions::watch_divisions(&mut interpreter);
    let search = match benchmark.program() {
        None => run.search(0, None)?,
        Some(_) => {
            let evaluator = MadeUp::new([benchmark.metrics(), assumed].concat(), lacked.clone());
            run.search_with(0, Box::new(evaluator), Vec::new())?
        }
    };
    let (trial, params) = interpreter.trial(search)?;
    if run.script().params().is_none() && trial.stop.reason == Ending::Script {
        run::check_params(run.options(), params.keys())?;
    }

    let mut warnings = suspicions::in_text(&interpreter);
    warnings.extend(divisions.take().into_values());
    let known = || Property::all(benchmark, benchmark.metrics()).map(|(name, _)| name);
    for (name, near) in assumed.iter().filter_map(|name| Some((name, closest(name, known())?))) {
        if strsim::osa_distance(name, near) == 1 {
            let warning = error!("the script reads `{name}`, which the problem does not declare");
            warnings.push(warning.hint(format!("did you mean `{near}`?")));
        }
    }
    if trial.evals == 0 {
        warnings.push(error!("the script evaluates nothing").hint("as in `evaluate(sample());`"));
    }
    Ok(DryRun {
        benchmark: benchmark.name().into(),
        made_up: benchmark.program().is_some(),
        evals: trial.evals,
        stop: trial.stop,
        assumed: assumed.into(),
        warnings,
    })
}
