//! What a report keeps of one script with one setting of its parameters.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::curve::{Along, Curve, curves};
use super::trainings::Trainings;
use super::trials::traces;
use crate::search::plot::Plot;
use crate::search::{Reel, Results, Trial, fronts};
use crate::space::Diagram;

/// The most cells, over all variants, that are kept to be drawn as dots.
const DOTS: usize = 6_000;

/// An entry of `results.json`. Later versions read it, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Variant {
    #[serde(flatten)]
    pub results: Results,
    /// Whether the script set a fitness of its own.
    pub custom_fitness: bool,
    /// One for each trial.
    pub populations: Vec<LastPopulation>,
    pub curves: Vec<Curve>,
    pub cells: Cells,
    #[serde(default)]
    pub trainings: Trainings,
    /// The figures that the script drew in its first trial.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plots: Vec<Plot>,
    /// The drawing of [`Results::fittest`].
    pub diagram: Diagram,
    /// The first trial, for the player.
    #[serde(default)]
    pub reel: Option<Box<Reel>>,
}

/// The mean accuracies at a trial's last call to `generation`.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LastPopulation {
    pub validation: Option<f64>,
    pub test: Option<f64>,
}

/// The first trial's distinct cells, each as its training time and its quality.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cells {
    /// Whether quality is validation accuracy, or else fitness.
    pub by_accuracy: bool,
    /// How many there were. `dots` may have only some.
    pub count: usize,
    pub dots: Vec<[f64; 2]>,
    /// Those that no other beats in both, from the quickest on.
    pub front: Vec<[f64; 2]>,
}

impl Variant {
    /// Boils each run's traces down to what the figures show.
    pub fn all(runs: &[Results]) -> Vec<Self> {
        // A name runs along the evaluations if it is recorded repeatedly, and never twice at once.
        let mut records = BTreeMap::new();
        for (name, points) in runs.iter().flat_map(traces).flat_map(|trace| &trace.records) {
            let (repeated, at_once) = records.entry(name.as_str()).or_insert((false, false));
            *repeated |= points.len() > 1;
            *at_once |= points.windows(2).any(|pair| pair[0].evals == pair[1].evals);
        }
        let along = |found| if found == (true, false) { Along::Evals } else { Along::Call };
        let records = Vec::from_iter(records.into_iter().map(|(name, found)| (name, along(found))));
        runs.par_iter().map(|results| Self::new(results, &records, runs.len())).collect()
    }

    fn new(results: &Results, records: &[(&str, Along)], runs: usize) -> Self {
        let last_population = |trial: &Trial| {
            let last = trial.trace.as_ref()?.generations.last()?;
            Some(LastPopulation { validation: last.mean_validation, test: last.mean_test })
        };
        let (trials, first) = (&results.trials, traces(results).next());
        let populations = trials.iter().map(|trial| last_population(trial).unwrap_or_default());
        let cells = trials.first().and_then(|first| Cells::of(first, DOTS / runs));
        Self {
            results: Results { trials: trials.iter().map(untraced).collect(), ..header(results) },
            custom_fitness: traces(results).any(|trace| trace.custom_fitness),
            populations: populations.collect(),
            curves: curves(trials, records),
            cells: cells.unwrap_or_default(),
            trainings: first.map(|first| Trainings::of(first, runs)).unwrap_or_default(),
            plots: first.map(|first| first.plots.clone()).unwrap_or_default(),
            diagram: results.fittest().map(|it| it.1.diagram.clone()).unwrap_or_default(),
            reel: first.and_then(|first| first.reel.clone()),
        }
    }

    /// The objectives by which its hypervolumes were measured.
    pub fn objectives(&self) -> Option<&[String]> {
        Some(&self.results.true_front.as_ref()?.front.objectives)
    }

    pub fn curve(&self, quantity: &str, along: Along) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.quantity == quantity && curve.along == along)
    }
}

// A plain `clone` of either would copy the traces, which can take gigabytes.
fn header(results: &Results) -> Results {
    let (script, benchmark) = (results.script.clone(), results.benchmark.clone());
    let (params, true_front) = (results.params.clone(), results.true_front.clone());
    Results { script, benchmark, params, true_front, trials: Vec::new(), ..*results }
}

fn untraced(trial: &Trial) -> Trial {
    let (best, stop) = (trial.best.clone(), trial.stop.clone());
    let (records, notes) = (trial.records.clone(), trial.notes.clone());
    Trial { best, front: trial.front.clone(), stop, records, notes, trace: None, ..*trial }
}

impl Cells {
    fn of(trial: &Trial, most: usize) -> Option<Self> {
        let evaluations = &trial.trace.as_ref()?.evaluations;
        let by_accuracy = evaluations.iter().any(|evaluation| evaluation.validation.is_some());
        let highest = evaluations.iter().map(|evaluation| evaluation.fidelity.rank()).max()?;
        let (mut seen, mut spent, mut points) = (HashSet::new(), 0.0, Vec::new());
        for evaluation in evaluations {
            let paid = evaluation.cost.map(|cost| cost - std::mem::replace(&mut spent, cost));
            let point = match by_accuracy {
                true => evaluation.time.zip(evaluation.validation),
                false if evaluation.fidelity.rank() == highest => {
                    paid.zip(Some(evaluation.fitness))
                }
                false => None,
            };
            // Isomorphic cells differ in their text, but not in their numbers.
            let point = point.filter(|&(time, quality)| {
                time > 0.0 && quality.is_finite() && seen.insert([time, quality].map(f64::to_bits))
            });
            points.extend(point.map(<[f64; 2]>::from));
        }
        let objectives = Vec::from_iter(points.iter().map(|&[time, quality]| vec![-time, quality]));
        let mut front = Vec::from_iter(fronts(&objectives).first()?.iter().map(|&at| points[at]));
        front.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let dots = points.iter().copied().step_by(points.len().div_ceil(most.max(1))).collect();
        Some(Self { by_accuracy, count: points.len(), dots, front })
    }
}
