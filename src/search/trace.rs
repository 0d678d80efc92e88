//! The course of a search, for plots: its improvements, generations and recorded values.

use std::collections::BTreeMap;

use foldhash::HashSetExt;
use serde::{Deserialize, Serialize};

use super::plot::Plot;
use super::reel::{Recorder, Reel};
use super::statistics::{mean, median};
use super::{Individual, Population, Search};
use crate::Result;
use crate::evaluator::Fidelity;
use crate::space::Value;

/// The most names that `record` takes in a trial.
const MAX_RECORD_NAMES: usize = 100;
/// The most distinct notes that a trial keeps.
const MAX_NOTES: usize = 5;

/// Everything about a trial that a report can plot. Accuracies are means at full training.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// Each change of the answer.
    pub improvements: Vec<Improvement>,
    /// Each call to `generation`.
    pub generations: Vec<Generation>,
    /// Each call to `record`, by name.
    pub records: BTreeMap<String, Vec<Point>>,
    /// Each evaluation, in the trials that keep them.
    pub evaluations: Vec<Evaluation>,
    /// The series that the training of those evaluations reported.
    pub curves: Vec<Curve>,
    /// Whether fitness is the script's own, and so cannot be compared with another script's.
    pub custom_fitness: bool,
    /// The script's figures, in a run's first trial.
    #[serde(default)]
    pub plots: Vec<Plot>,
    /// The trial step by step, if it is a run's first.
    #[serde(default)]
    pub reel: Option<Box<Reel>>,
}

/// The answer from some evaluation on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Improvement {
    /// The evaluations spent by then.
    pub evals: usize,
    /// The seconds of training spent by then.
    pub cost: Option<f64>,
    /// The fitness that the search saw.
    pub fitness: Option<f64>,
    /// The answer's validation accuracy.
    pub validation: Option<f64>,
    /// Its test accuracy.
    pub test: Option<f64>,
    /// Its regret.
    pub regret: Option<f64>,
}

/// The population at a call to `generation`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    /// The evaluations spent by then.
    pub evals: usize,
    /// The seconds of training spent by then.
    pub cost: Option<f64>,
    /// The number of members.
    pub size: usize,
    /// The number of distinct cells among them.
    pub distinct: usize,
    /// Their highest fitness.
    pub best: Option<f64>,
    /// Their median fitness.
    pub median: Option<f64>,
    /// Their mean fitness.
    pub mean: Option<f64>,
    /// Their lowest fitness.
    pub worst: Option<f64>,
    /// Their median validation accuracy.
    pub median_validation: Option<f64>,
    /// Their mean validation accuracy.
    pub mean_validation: Option<f64>,
    /// Their median test accuracy.
    pub median_test: Option<f64>,
    /// Their mean test accuracy.
    pub mean_test: Option<f64>,
}

/// A value given to `record`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The evaluations spent by then.
    pub evals: usize,
    /// The value.
    pub value: f64,
}

/// One evaluation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The cell's text.
    pub cell: String,
    /// The indices of the evaluations that it was bred from.
    pub parents: Vec<usize>,
    /// How far it was trained.
    pub fidelity: Fidelity,
    /// The fitness that the search saw.
    pub fitness: f64,
    /// The seconds of training spent up to and including it.
    pub cost: Option<f64>,
    /// The cell's validation accuracy.
    pub validation: Option<f64>,
    /// Its test accuracy.
    pub test: Option<f64>,
    /// The seconds that its full training takes.
    pub time: Option<f64>,
    /// Why its training failed, if it did.
    pub failure: Option<String>,
    /// What its training reported, for each metric that any training of the trial did.
    pub metric: BTreeMap<String, Option<f64>>,
    /// The values of its genes, where it was really trained.
    pub gene: BTreeMap<String, Value>,
}

/// A series that one training reported, such as its learning curve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The index of the evaluation.
    pub evaluation: usize,
    /// The program's name for it.
    pub name: String,
    /// Its points.
    pub points: Vec<[f64; 2]>,
}

/// What a search notes as it goes. Only the last three fields grow, and only when tracing.
#[derive(Default)]
pub(super) struct Log {
    pub generations: usize,
    pub last_records: BTreeMap<String, f64>,
    pub notes: Vec<String>,
    pub trace: Trace,
    pub recorder: Recorder,
    /// The validation and test accuracy of each evaluation's cell.
    truths: Vec<[Option<f64>; 2]>,
}

impl Log {
    pub fn footprint(&self) -> usize {
        let evaluations = self.trace.evaluations.capacity() * (size_of::<Evaluation>() + 128);
        let truths = self.truths.capacity() * size_of::<[Option<f64>; 2]>();
        evaluations + truths + self.recorder.footprint()
    }
}

impl Search {
    pub(super) fn log_evaluation(&mut self, individual: Individual, improves: bool) {
        let candidate = self.candidate(individual);
        let entry = self.records[individual.index()].outcome.entry as usize;
        let [validation, test] = ["validation", "test"].map(|metric| self.truth_at(entry, metric));
        if individual.index() < self.settings.traced_evaluations {
            let evaluation = Evaluation {
                cell: self.benchmark.domain().space().text(candidate.cell.genome()),
                parents: candidate.parents().collect(),
                fidelity: self.benchmark.fidelities()[individual.level()],
                fitness: individual.fitness(),
                cost: self.known_cost(),
                validation,
                test,
                time: self.truth_at(entry, "time"),
                failure: None,
                metric: BTreeMap::new(),
                gene: BTreeMap::new(),
            };
            self.log.trace.evaluations.push(evaluation);
        }
        self.log.truths.push([validation, test]);
        if improves {
            self.log_improvement();
        }
    }

    /// Adds what the trainings reported, now that all of their metrics are known.
    pub(super) fn complete_trace(&mut self) {
        self.log.trace.reel = self.take_reel().map(Box::new);
        let (space, trace) = (self.benchmark.domain().space(), &mut self.log.trace);
        for (index, (evaluation, record)) in
            trace.evaluations.iter_mut().zip(&self.records).enumerate()
        {
            let Some(report) = self.evaluator.report(record.outcome) else { return };
            let metrics = self
                .evaluator
                .metrics()
                .iter()
                .map(|name| (name.clone(), report.metrics.get(name).copied()));
            let genes = space
                .genes()
                .iter()
                .map(|gene| gene.name().into())
                .zip(space.values(record.candidate.cell.genome()));
            (evaluation.failure, evaluation.metric, evaluation.gene) =
                (report.failure.clone(), metrics.collect(), genes.collect());
            let curves = report.curves.clone().into_iter();
            trace.curves.extend(curves.map(|(name, points)| Curve {
                evaluation: index,
                name,
                points,
            }));
        }
    }

    pub(super) fn log_improvement(&mut self) {
        let improvement = self.answer().map(|(cell, evaluation)| Improvement {
            evals: self.evals(),
            cost: self.known_cost(),
            fitness: evaluation.map(Individual::fitness).filter(|fitness| fitness.is_finite()),
            validation: self.truth(cell, "validation"),
            test: self.truth(cell, "test"),
            regret: self.regret(cell),
        });
        self.record_answer(self.answer().and_then(|(_, evaluation)| evaluation));
        let evals = self.evals();
        self.log.trace.custom_fitness = self.custom_fitness;
        self.log.trace.improvements.pop_if(|last| last.evals == evals);
        self.log.trace.improvements.extend(improvement);
    }

    /// Marks a generation, and gives its number, from 0.
    pub fn generation(&mut self, population: &Population) -> usize {
        if self.settings.trace {
            let ids = population.iter().map(|member| self.candidate(member).cell.id());
            let mut distinct = foldhash::HashSet::with_capacity(population.len());
            distinct.extend(ids);
            let mut fitness: Vec<f64> = population.iter().map(Individual::fitness).collect();
            fitness.retain(|fitness| fitness.is_finite());
            let [mut validation, mut test] = [0, 1].map(|metric| {
                let mut values = Vec::with_capacity(population.len());
                values
                    .extend(population.iter().filter_map(|it| self.log.truths[it.index()][metric]));
                values
            });
            let generation = Generation {
                evals: self.evals(),
                cost: self.known_cost(),
                size: population.len(),
                distinct: distinct.len(),
                best: fitness.iter().copied().reduce(f64::max),
                worst: fitness.iter().copied().reduce(f64::min),
                mean: mean(&fitness),
                median: median(&mut fitness),
                mean_validation: mean(&validation),
                median_validation: median(&mut validation),
                mean_test: mean(&test),
                median_test: median(&mut test),
            };
            self.log.trace.generations.push(generation);
            self.record_generation(population);
        }
        self.log.generations += 1;
        self.log.generations - 1
    }

    /// Keeps a value of the script's own.
    pub fn record(&mut self, name: &str, value: f64) -> Result<()> {
        // A failed training has no numbers, and must not end a search.
        if !value.is_finite() && self.benchmark.program().is_some() {
            self.note(format!("values of `{name}` that are not finite were not recorded"));
            return Ok(());
        }
        if !value.is_finite() {
            bail!("the value to record as `{name}` is {value}, not a finite number");
        }
        if let Some(last) = self.log.last_records.get_mut(name) {
            *last = value;
        } else if self.log.last_records.len() < MAX_RECORD_NAMES {
            self.log.last_records.insert(name.into(), value);
        } else {
            return Err(error!("a script may record under at most {MAX_RECORD_NAMES} names")
                .hint("record again under the same name to make a series"));
        }
        if self.settings.trace {
            let point = Point { evals: self.evals(), value };
            self.log.trace.records.entry(name.into()).or_default().push(point);
        }
        Ok(())
    }

    /// Tells the user that the script got something other than what it asked for.
    /// Of notes that differ only in their numbers, the first stands for all.
    pub fn note(&mut self, note: String) {
        let words = |note: &str| note.replace(|letter: char| letter.is_ascii_digit(), "");
        let (notes, wording) = (&mut self.log.notes, words(&note));
        if notes.len() < MAX_NOTES && notes.iter().all(|known| words(known) != wording) {
            notes.push(note);
        }
    }

    /// What puts the random numbers and the notes back as they are now.
    pub fn checkpoint(&self) -> impl FnOnce(&mut Self) + use<> {
        let (random, notes) = (self.random.clone(), self.log.notes.len());
        move |search| {
            search.random = random;
            search.log.notes.truncate(notes);
        }
    }
}
