//! What a run found. `--json` prints these types as they are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Budget, Ending, Record, Search, Trace};
use crate::evaluator::table::Table;
use crate::evaluator::{Fidelity, Noise, Source};
use crate::space::{Cell, Diagram, Value};

/// The trials of one script with one setting of its parameters.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The script's name or path.
    pub script: String,
    /// The benchmark's name or path.
    pub benchmark: String,
    /// Whether the benchmark's numbers are measured or predicted.
    pub source: Source,
    /// What the table answered for a cell with several runs.
    pub noise: Noise,
    /// Whether the script was allowed to read test accuracy.
    pub used_test: bool,
    /// Each trial's limits.
    pub budget: Budget,
    /// The value of each parameter that the script read.
    pub params: BTreeMap<String, Value>,
    /// The trials, in the order of their seeds.
    pub trials: Vec<Trial>,
}

/// One search, from one seed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The seed.
    pub seed: u64,
    /// The evaluations paid for.
    pub evals: usize,
    /// The distinct cells among them.
    pub unique: usize,
    /// Their training time in seconds, if the benchmark has it for all of them.
    pub cost: Option<f64>,
    /// The answer, if the script evaluated or recommended anything.
    pub best: Option<Answer>,
    /// Why and where it ended.
    pub stop: Stop,
    /// The number of calls to `generation`.
    pub generations: usize,
    /// The last value given to `record` under each name.
    pub records: BTreeMap<String, f64>,
    /// What the script got that differs from what it asked for.
    pub notes: Vec<String>,
    /// Its course, if the run kept that.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

/// The cell that a trial answers with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The cell's text.
    pub cell: String,
    /// The fitness that the search saw, unless the script recommended a cell without evaluating it.
    pub fitness: Option<f64>,
    /// The fidelity at which the search saw that.
    pub fidelity: Option<Fidelity>,
    /// Its mean validation accuracy at full training.
    pub validation: Option<f64>,
    /// Its mean test accuracy at full training.
    pub test: Option<f64>,
    /// The table's best `validation` less this one. Left out under a script's own fitness.
    pub regret: Option<f64>,
    /// The cell as a graph.
    #[serde(skip)]
    pub diagram: Diagram,
}

/// The end of a trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    /// Why it ended.
    pub reason: Ending,
    /// The `file:line` of the call that ended it, unless the script ran to its end.
    pub at: Option<String>,
}

impl Search {
    /// A cell's mean of a metric at full training, which the script cannot see.
    pub(super) fn truth(&self, cell: &Cell, metric: &str) -> Option<f64> {
        self.benchmark.table()?.truth(cell.id()?, metric)
    }

    pub(super) fn regret(&self, cell: &Cell) -> Option<f64> {
        let table = self.benchmark.table().filter(|_| !self.custom_fitness)?;
        Some(table.best_validation() - self.truth(cell, "validation")?)
    }

    pub(super) fn known_cost(&self) -> Option<f64> {
        Some(self.cost).filter(|cost| !cost.is_nan())
    }

    /// The result of the search. Without a `stop`, the script ran to its end.
    pub fn finish(mut self, stop: Option<Stop>) -> Trial {
        for note in self.benchmark.table().map(Table::notes).unwrap_or_default() {
            self.note(note);
        }
        let is_halfway =
            |record: &Record| self.benchmark.fidelities()[usize::from(record.level)].halfway;
        if let Some(caveat) = self.benchmark.table().and_then(Table::halfway_caveat)
            && self.records.iter().any(is_halfway)
        {
            self.note(caveat);
        }
        let space = self.benchmark.domain().space();
        let best = self.answer().map(|(cell, evaluation)| Answer {
            cell: space.text(cell.genome()),
            fitness: evaluation.map(|individual| individual.fitness()),
            fidelity: evaluation.map(|individual| self.benchmark.fidelities()[individual.level()]),
            validation: self.truth(cell, "validation"),
            test: self.truth(cell, "test"),
            regret: self.regret(cell),
            diagram: space.diagram(cell.genome()),
        });
        Trial {
            seed: self.seed,
            evals: self.evals(),
            unique: self.seen.len(),
            cost: self.known_cost(),
            best,
            stop: stop.unwrap_or(Stop { reason: self.spent().unwrap_or(Ending::Script), at: None }),
            generations: self.log.generations,
            records: self.log.last_records,
            notes: self.log.notes,
            trace: self.settings.trace.then_some(self.log.trace),
        }
    }
}
