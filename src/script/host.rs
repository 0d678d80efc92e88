//! What the primitives share while one trial runs, and the flag that ends it.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use rhai::{Dynamic, EvalAltResult, NativeCallContextStore, Position};

use super::key::Key;
use super::values::Pop;
use super::{Extension, Fallible, memory};
use crate::Error;
use crate::evaluator::workers::Settings;
use crate::model::{Context, Fitter};
use crate::search::{Budget, Ending, Search};
use crate::space::Value;

/// Why a script may not go on, whatever it catches.
pub enum Halt {
    /// The run is over. The call that found this is `name` at `position`, probably in `file`.
    Stop { reason: Ending, name: &'static str, file: Option<String>, position: Position },
    /// The run has failed.
    Fault(Error),
    /// The workers cannot go on, for a reason that is no line of the script's.
    Suspended(Error),
    /// The run has failed with the error that is on its way out of the script.
    Failing,
    /// The script was run only for its `defaults`, and now needs a benchmark.
    Probed,
}

/// How results get their fitness.
#[derive(Default)]
pub enum Fitness {
    #[default]
    Default,
    Own(Key),
    /// The function is running.
    Busy,
}

/// What a script's `defaults` ask for.
#[derive(Debug, Clone, Default)]
pub struct Defaults {
    pub on: Option<String>,
    pub budget: Option<Budget>,
    pub settings: Settings,
    pub calls: usize,
}

/// The state of a trial that belongs to the script and not to the search.
#[derive(Default)]
pub struct State {
    pub fitness: Fitness,
    pub fitness_is_set: bool,
    pub objectives_are_set: bool,
    /// The imports and constants at the last `submit`, which a fitness function needs for results
    /// that come after the script's end.
    pub submitted_in: Option<NativeCallContextStore>,
    pub has_ended: bool,
    /// Whether `plot` is reading its data, which it does only for a report.
    pub is_plotting: bool,
    /// Made at the first call to `history`, and kept up to date from then on.
    pub history: Option<Pop>,
    pub fitter: Fitter,
    pub params: BTreeMap<String, Value>,
    pub defaults: Defaults,
    pub halt: Option<Halt>,
}

/// What a trial tells the world as it goes.
pub enum Event<'a> {
    Print(&'a str),
    /// The share of the budget used, and the leader's fitness.
    Progress(f64, f64),
}

/// What stays the same for all the trials on a thread.
pub struct Setup {
    /// The text after `--set name=`.
    pub given: BTreeMap<String, String>,
    /// The calls to `defaults` that came before the script needed a benchmark.
    pub early_defaults: usize,
    pub max_steps: u64,
    pub extensions: Vec<Extension>,
    pub listener: Box<dyn Fn(Event)>,
}

pub struct Host {
    pub setup: Setup,
    search: RefCell<Option<Search>>,
    pub state: RefCell<State>,
    models: OnceCell<Rc<Context>>,
    /// The steps that the script may take before its next evaluation. Negative once it must end.
    fuel: Cell<i64>,
    /// The memory granted so far for the record of the search.
    granted: Cell<usize>,
    next_report: Cell<f64>,
}

/// The share of the budget between two reports of progress.
const REPORT_EVERY: f64 = 0.002;

impl Host {
    pub fn new(setup: Setup) -> Self {
        let (search, state, models, fuel, granted, next_report) = Default::default();
        Self { setup, search, state, models, fuel, granted, next_report }
    }

    /// Begins a trial or, without a search, a probe for the script's `defaults`.
    pub fn begin(&self, search: Option<Search>) {
        *self.search.borrow_mut() = search;
        self.refuel();
        self.granted.set(0);
        self.next_report.set(0.0);
        memory::reset();
    }

    fn refuel(&self) {
        self.fuel.set(self.setup.max_steps.try_into().unwrap_or(i64::MAX));
    }

    /// If the script is over and evaluations are pending, lets it go on for their sake, and gives
    /// what had halted it.
    pub fn revive(&self) -> Option<Option<Halt>> {
        let mut state = self.state.borrow_mut();
        let is_over = match &state.halt {
            Some(Halt::Stop { reason, .. }) => *reason != Ending::Unfinished,
            other => other.is_none(),
        };
        (is_over && self.search.borrow().as_ref().is_some_and(|search| search.pending() > 0)).then(
            || {
                self.refuel();
                state.has_ended = true;
                state.halt.take()
            },
        )
    }

    /// Readies it for a session's next entry, and gives what had halted the last.
    pub fn resume(&self) -> Option<Halt> {
        self.refuel();
        self.state.borrow_mut().halt.take()
    }

    /// Ends the script at its next step, unless a result is still without its fitness.
    #[cold]
    pub fn interrupt(&self) {
        if !matches!(self.state.borrow().fitness, Fitness::Busy) {
            let (reason, position) = (Ending::Unfinished, Position::NONE);
            _ = self.halt(Halt::Stop { reason, name: "", file: None, position });
        }
    }

    pub fn end(&self) -> (Option<Search>, State) {
        (self.search.take(), self.state.take())
    }

    /// The search. It must be let go before any call back into the script.
    #[inline]
    pub fn search(&self) -> Fallible<RefMut<'_, Search>> {
        RefMut::filter_map(self.search.borrow_mut(), Option::as_mut)
            .map_err(|_| self.halt(Halt::Probed))
    }

    /// What models know of the space.
    pub fn models(&self) -> Fallible<Rc<Context>> {
        let search = self.search()?;
        let context = || Context::new(search.benchmark().domain().clone()).into();
        Ok(self.models.get_or_init(context).clone())
    }

    pub fn is_probing(&self) -> bool {
        self.search.borrow().is_none()
    }

    /// Ends the script. An array's callback wraps the returned error in one that `try` catches,
    /// so [`Host::step`] goes on refusing as well.
    #[cold]
    pub fn halt(&self, halt: Halt) -> Box<EvalAltResult> {
        self.state.borrow_mut().halt.get_or_insert(halt);
        self.fuel.set(-1);
        EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into()
    }

    /// Counts the work of a primitive that goes through many items.
    pub fn charge(&self, steps: usize) {
        self.fuel.set(self.fuel.get().saturating_sub_unsigned(steps as u64));
    }

    /// Counts one step of the script. False if it must end.
    #[inline]
    pub fn step(&self) -> bool {
        let fuel = self.fuel.get().wrapping_sub(1);
        self.fuel.set(fuel);
        fuel >= 0 && !memory::is_over() || self.recover()
    }

    #[cold]
    fn recover(&self) -> bool {
        let footprint = self.search.borrow().as_ref().map_or(0, Search::footprint);
        memory::grant(footprint as isize - self.granted.replace(footprint) as isize);
        let fault = match memory::check(0) {
            Ok(()) if self.fuel.get() >= 0 => return true,
            Ok(()) => error!("the script took {} steps without an evaluation, which is the limit", self.setup.max_steps)
                .hint("this loop may never end, or may get only cached results; if it has that much to do, raise --max-steps"),
            Err(error) => error,
        };
        _ = self.halt(Halt::Fault(fault));
        false
    }

    /// Notes that the script has paid for an evaluation.
    pub fn paid(&self, search: &Search) {
        if self.state.borrow().halt.is_none() {
            self.refuel();
        }
        let progress = search.progress();
        if let Some(leader) = search.leader().filter(|_| progress >= self.next_report.get()) {
            self.next_report.set(progress + REPORT_EVERY);
            (self.setup.listener)(Event::Progress(progress, leader.fitness()));
        }
    }
}
