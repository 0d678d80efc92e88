//! A short run that looks for a script's mistakes, and trains nothing.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rhai::{ASTNode, Expr, NativeCallContext, Position, Stmt};

use super::host::Event;
use super::interpreter::Interpreter;
use super::language::on_deep_stack;
use super::outline::{Body, bodies, definition};
use super::primitives::Primitive;
use super::scan::Scan;
use super::{Fallible, Options, Run, Script, habits, run};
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
    let divisions = watch_divisions(&mut interpreter);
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

    let mut warnings = suspicions(&interpreter);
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

/// Whether the last node is a division that is written or used as a fraction: `1 / n`, `1 - a / b`,
/// `0.5 * (a / b)` or `exp(a / b)`.
fn is_fraction(path: &[ASTNode]) -> bool {
    let mut calls = path.iter().rev().map(|node| match node {
        ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _)) => {
            (&call.name[..], &call.args[..])
        }
        _ => ("", &[][..]),
    });
    match (calls.next(), calls.next()) {
        (Some(("/", [Expr::IntegerConstant(..), _])), _) => true,
        (Some(("/", _)), Some((user, operands))) => matches!(
            (user, operands),
            ("exp" | "ln" | "sqrt" | "chance", _)
                | ("-", [Expr::IntegerConstant(1, _), _])
                | (_, [Expr::FloatConstant(..), _] | [_, Expr::FloatConstant(..)])
        ),
        _ => false,
    }
}

/// Gathers a warning for each fraction that gives 0. Only running tells whether its parts are whole.
fn watch_divisions(interpreter: &mut Interpreter) -> Rc<RefCell<BTreeMap<Position, Error>>> {
    let mut suspects = BTreeMap::new();
    for (file, ast) in interpreter.files() {
        ast.walk(&mut |path| {
            if is_fraction(path) {
                let at = path[path.len() - 1].position();
                let warning =
                    error!("this divides whole numbers, so it drops the remainder and gives 0")
                        .hint(
                            "for a fraction, make one side a float: `1.0 / n`, `a.to_float() / b`",
                        );
                suspects.insert(at, warning.at(file.excerpt(at)));
            }
            true
        });
    }
    let found = Rc::<RefCell<BTreeMap<_, _>>>::default();
    if !suspects.is_empty() {
        let noted = found.clone();
        let divide = move |context: NativeCallContext, a: i64, b: i64| -> Fallible<i64> {
            let quotient = a.checked_div(b).ok_or_else(|| error!("cannot divide {a} by {b}"))?;
            let at = context.call_position();
            if let Some(warning) = suspects.get(&at).filter(|_| quotient == 0 && a != 0) {
                noted.borrow_mut().entry(at).or_insert_with(|| warning.clone());
            }
            Ok(quotient)
        };
        interpreter.engine.set_fast_operators(false).register_fn("/", divide);
    }
    found
}

/// The warnings that show without running.
fn suspicions(interpreter: &Interpreter) -> Vec<Error> {
    let mut warnings = Vec::new();
    for (file, ast) in interpreter.files() {
        for (line, number) in Scan::new(&file.text).lines().zip(1..=u16::MAX) {
            if habits::divides_with_a_comment(line) {
                let column = line.text.get(..line.code.trim_end().len()).unwrap_or_default();
                let column = u16::try_from(column.chars().count() + 2).unwrap_or(1);
                let warning = error!("this is a comment, and no division");
                let at = file.excerpt(Position::new(number, column));
                warnings.push(warning.hint(habits::FLOOR_DIVISION).at(at));
            }
        }
        let captures = |own: &Body| {
            !ast.walk(&mut |path| {
                !matches!(path.last(), Some(ASTNode::Expr(Expr::MethodCall(call, _)))
                    if own.is(&call.name) && own.params.len() == call.args.len())
            })
        };
        for own in bodies(ast) {
            if let Some(name) = own.name.as_deref().filter(|name| Primitive::named(name).is_some())
                && !own.uses_this()
                && captures(&own)
            {
                let warning =
                    error!("this function also gets the calls `x.{name}(…)`, without their `x`")
                        .hint(format!("if they mean the primitive, rename it to `my_{name}`"));
                warnings.push(warning.at(file.excerpt(definition(file, name))));
            }
        }
    }
    warnings
}
