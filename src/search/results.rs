//! What a run found. `--json` prints these types as they are.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Budget, Ending, Front, Individual, NONE, Record, Search, Trace, TrueFront};
use crate::Result;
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
    /// What the table answered for a cell with several runs. `None` if the run really trained.
    pub noise: Option<Noise>,
    /// Whether the script was allowed to read test accuracy.
    pub used_test: bool,
    /// Each trial's limits.
    pub budget: Budget,
    /// The value of each parameter that the script read.
    pub params: BTreeMap<String, Value>,
    /// The table's Pareto front, if the run has objectives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub true_front: Option<TrueFront>,
    /// The trials, in the order of their seeds.
    pub trials: Vec<Trial>,
}

impl Results {
    /// The answer with the highest fitness that a search saw at the highest fidelity, and its seed.
    /// Picking by the table's means would be a free search.
    pub fn fittest(&self) -> Option<(u64, &Answer)> {
        let trials = self.trials.iter().rev();
        let fitness = |answer: &Answer| answer.fitness.unwrap_or(f64::NEG_INFINITY);
        let level = |answer: &Answer| answer.fidelity.map(Fidelity::rank);
        trials.filter_map(|trial| Some((trial.seed, trial.best.as_ref()?))).max_by(
            |(_, a), (_, b)| level(a).cmp(&level(b)).then(fitness(a).total_cmp(&fitness(b))),
        )
    }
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
    /// Those whose training failed.
    #[serde(default)]
    pub failed: usize,
    /// Their training time in seconds, if the benchmark has it for all of them.
    pub cost: Option<f64>,
    /// The answer, if the script evaluated or recommended anything.
    pub best: Option<Answer>,
    /// The cells that no other beat as it saw them, if it has objectives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub front: Option<Front>,
    /// That front's hypervolume as a share of the true front's, on a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hypervolume: Option<f64>,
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
    /// Its metrics: a table's means at full training, or what its own training reported.
    #[serde(default)]
    pub metrics: BTreeMap<String, f64>,
    /// The folder with the log and the files of its training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<String>,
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
        self.truth_at(self.benchmark.table()?.entry(cell.id()?)?, metric)
    }

    /// The same, for the cell at a place in the table.
    pub(super) fn truth_at(&self, entry: usize, metric: &str) -> Option<f64> {
        let table = self.benchmark.table()?;
        let stands_in = metric == "validation" && self.objective_is_accuracy();
        table.truth(entry, if stands_in { &table.metrics()[0] } else { metric })
    }

    /// Whether the table's objective is validation accuracy, by that name or by another.
    fn objective_is_accuracy(&self) -> bool {
        let fits = |table: &Arc<Table>| match self.benchmark.metric("validation") {
            Some(metric) => metric == 0,
            None => (0.0..=1.0).contains(&table.best_validation()),
        };
        self.benchmark.objective().maximize && self.benchmark.table().is_some_and(fits)
    }

    pub(super) fn regret(&self, cell: &Cell) -> Option<f64> {
        let table = self
            .benchmark
            .table()
            .filter(|_| !self.custom_fitness && self.objective_is_accuracy())?;
        Some(table.best_validation() - self.truth(cell, "validation")?)
    }

    fn answer_of(&self, cell: &Cell, evaluation: Option<Individual>) -> Answer {
        let (space, evaluation) =
            (self.benchmark.domain().space(), evaluation.filter(|individual| !individual.failed()));
        let outcome = evaluation.map(|individual| self.records[individual.index()].outcome);
        let reported = outcome
            .and_then(|outcome| self.evaluator.report(outcome))
            .map(|report| &report.metrics);
        let means = self
            .benchmark
            .metrics()
            .iter()
            .filter_map(|name| Some((name.clone(), self.truth(cell, name)?)));
        let [validation, test] = ["validation", "test"]
            .map(|name| self.truth(cell, name).or_else(|| reported?.get(name).copied()));
        Answer {
            cell: space.text(cell.genome()),
            fitness: evaluation.map(Individual::fitness),
            fidelity: evaluation.map(|individual| self.benchmark.fidelities()[individual.level()]),
            validation,
            test,
            regret: self.regret(cell),
            metrics: reported.cloned().unwrap_or_else(|| means.collect()),
            files: outcome
                .and_then(|outcome| self.evaluator.files(outcome))
                .map(|path| path.display().to_string()),
            diagram: space.diagram(cell.genome()),
        }
    }

    pub(super) fn known_cost(&self) -> Option<f64> {
        Some(self.cost).filter(|cost| !cost.is_nan())
    }

    /// The result of the search. Without a `stop`, the script ran to its end.
    pub fn finish(mut self, stop: Option<Stop>) -> Result<Trial> {
        let stop =
            stop.unwrap_or(Stop { reason: self.spent().unwrap_or(Ending::Script), at: None });
        self.evaluator.finish(
            json!(stop.reason).as_str().unwrap_or_default(),
            stop.reason != Ending::Unfinished,
        )?;
        self.complete_trace();
        self.log.notes.extend(self.benchmark.table().iter().flat_map(|table| table.notes()));
        let workers = self.settings.conditions.workers;
        if self.benchmark.program().is_some()
            && workers.min(self.evals()) > 1
            && !self.has_overlapped
        {
            self.note(format!(
                "the script evaluates one cell at a time, so it used one of the {workers} workers"
            ));
        }
        let is_halfway =
            |record: &Record| self.benchmark.fidelities()[usize::from(record.level)].halfway;
        if let Some(caveat) = self.benchmark.table().and_then(|table| table.halfway_caveat())
            && self.records.iter().any(is_halfway)
        {
            self.log.notes.push(caveat);
        }
        Ok(Trial {
            seed: self.seed,
            evals: self.evals(),
            unique: self.seen.values().filter(|seen| seen.latest != NONE).count(),
            failed: (0..self.evals()).filter(|&index| self.individual(index).failed()).count(),
            cost: self.known_cost(),
            best: self.answer().map(|(cell, evaluation)| self.answer_of(cell, evaluation)),
            front: self.found_front(),
            hypervolume: None,
            stop,
            generations: self.log.generations,
            records: self.log.last_records,
            notes: self.log.notes,
            trace: self.settings.trace.then_some(self.log.trace),
        })
    }

    /// Ends a search that has failed.
    pub fn abandon(mut self) {
        _ = self.evaluator.finish(super::training::ERROR, false);
    }
}
