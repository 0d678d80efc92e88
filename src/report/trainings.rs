//! What a report keeps of the trainings themselves, where a run really trained.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::search::{Curve, Evaluation, Trace};

/// The most names of curves, curves of one name, and points of one curve that are kept.
const NAMES: usize = 4;
const CURVES: usize = 60;
const POINTS: usize = 100;

/// The trainings of a run's first trial.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trainings {
    pub curves: Vec<Curves>,
    /// For each net that played Pong, the sum of its layers' channels and its score.
    pub scores: Vec<[f64; 2]>,
}

/// The series that the trainings reported under one name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Curves {
    pub name: String,
    /// How many there were. `others` may have only some.
    pub count: usize,
    /// That of the fittest training.
    pub best: Vec<[f64; 2]>,
    pub others: Vec<Vec<[f64; 2]>>,
}

impl Trainings {
    /// `share` is the number of runs that the report has room for.
    pub fn of(trace: &Trace, share: usize) -> Self {
        let thinned = |curve: &&Curve| {
            let points =
                curve.points.iter().rev().step_by(curve.points.len().div_ceil(POINTS).max(1));
            Vec::from_iter(points.rev().copied())
        };
        let names = BTreeSet::from_iter(trace.curves.iter().map(|curve| &curve.name));
        let curves = names.into_iter().take(NAMES).filter_map(|name| {
            let all = Vec::from_iter(trace.curves.iter().filter(|curve| curve.name == *name));
            let fitness = |curve: &Curve| trace.evaluations[curve.evaluation].fitness;
            let best = all.iter().rev().max_by(|a, b| fitness(a).total_cmp(&fitness(b)))?;
            let others = all
                .iter()
                .step_by(all.len().div_ceil((CURVES / share).max(1)))
                .map(thinned)
                .collect();
            Some(Curves { name: name.clone(), count: all.len(), best: thinned(best), others })
        });
        let score = |evaluation: &Evaluation| {
            let channels =
                (1..=3).map(|layer| evaluation.gene.get(&format!("channels{layer}"))?.number());
            Some([channels.sum::<Option<f64>>()?, (*evaluation.metric.get("score")?)?])
        };
        Self {
            curves: curves.collect(),
            scores: trace.evaluations.iter().filter_map(score).collect(),
        }
    }
}
