//! One trial step by step, for the report's player: who was in the population, and when.

mod cells;
mod steps;

use serde::{Deserialize, Serialize};

use self::cells::Catalogue;
use self::steps::Steps;
use super::{Individual, Population, Property, Search};
use crate::evaluator::is_test;

/// The members of a step where the script shows no population: this many of the latest evaluations.
const WINDOW: usize = 50;
/// The largest population that is followed from drop to drop.
const MAX_FOLLOWED: usize = 1_000;
/// The most evaluations in a reel.
const MAX_EVALUATIONS: usize = 200_000;
/// A cell with more genes than this counts as several evaluations.
const USUAL_GENES: usize = 32;
/// The most metrics and facts that are kept of each evaluation.
const MAX_MEASURES: usize = 8;

/// What ends a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pace {
    /// A call to `generation`.
    Generation,
    /// A call to `drop`, in a script that marks fewer than two generations.
    Drop,
    /// An evaluation, in a script that does neither.
    Evaluation,
}

/// A trial as columns. Evaluations are named by their index, and so are steps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reel {
    /// What ends a step.
    pub pace: Pace,
    /// Whether the last step only adds what was evaluated after the last such call.
    pub closing: bool,
    /// Whether the trial went on past the last step.
    pub cut: bool,
    /// For each step, the evaluations spent by its end.
    pub evals: Vec<u32>,
    /// For each step, the share of its members that are distinct cells.
    pub distinct: Vec<f32>,
    /// For each step, the mean share of the genes in which two of its members differ.
    pub distance: Vec<f32>,
    /// Each stay in the population: the evaluation, its first step, and the number of steps.
    pub stays: Vec<[u32; 3]>,
    /// Each change of the answer: the evaluations spent, and the answer's evaluation if it has one.
    pub answers: Vec<(u32, Option<u32>)>,
    /// For each evaluation, its place among the `cells`.
    pub cell: Vec<u32>,
    /// For each evaluation, those that it was bred from.
    pub parents: Vec<Vec<u32>>,
    /// For each evaluation, its place among the `fidelities`.
    pub fidelity: Vec<u16>,
    /// The evaluations whose training failed.
    pub failed: Vec<u32>,
    /// What the search saw of each evaluation: the objective first.
    pub measures: Vec<Column>,
    /// Whether more of the objective is better.
    pub maximize: bool,
    /// For each evaluation its fitness, if that is the script's own.
    pub fitness: Option<Vec<Option<f64>>>,
    /// The names of the benchmark's fidelities, ascending.
    pub fidelities: Vec<String>,
    /// The distinct cells.
    pub cells: Catalogue,
}

/// A metric or a fact, for each evaluation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Whether it follows from the cell, and so is neither measured nor predicted.
    pub free: bool,
    /// Its values, to single precision unless they are whole.
    pub values: Vec<Option<f64>>,
}

/// What is noted for a reel while the search runs.
#[derive(Default)]
pub(super) struct Recorder {
    generations: Steps,
    drops: Steps,
    /// The evaluations spent at the latest drop, and who was left. More drops may follow at once.
    latest_drop: Option<(usize, Vec<u32>)>,
    answers: Vec<(u32, Option<u32>)>,
}

impl Recorder {
    pub fn footprint(&self) -> usize {
        self.generations.footprint() + self.drops.footprint()
    }
}

fn indices(population: &Population) -> Vec<u32> {
    population.iter().map(|member| member.index() as u32).collect()
}

/// A number with no more digits than a plot and a label need.
fn shortened(value: f64) -> f64 {
    let short = (value as f32).is_normal() && value.fract() != 0.0;
    short.then(|| (value as f32).to_string().parse().ok()).flatten().unwrap_or(value)
}

impl Search {
    /// The most evaluations that this trial's reel may hold.
    fn reel_limit(&self) -> usize {
        let genes = self.benchmark.domain().space().genes().len();
        let listed = self.settings.traced_evaluations.min(MAX_EVALUATIONS);
        if self.settings.reel { listed * USUAL_GENES / genes.max(USUAL_GENES) } else { 0 }
    }

    pub(super) fn record_generation(&mut self, population: &Population) {
        let (evals, limit) = (self.evals(), self.reel_limit());
        self.log.recorder.generations.push(evals, limit, || indices(population));
    }

    /// Tells that the script has dropped members of this population.
    pub fn dropped_from(&mut self, population: &Population) {
        if !self.settings.reel || self.log.generations > 1 || population.len() > MAX_FOLLOWED {
            return;
        }
        let (evals, limit) = (self.evals(), self.reel_limit());
        let Recorder { drops, latest_drop, .. } = &mut self.log.recorder;
        if !drops.is_full()
            && let Some((before, members)) = latest_drop.replace((evals, indices(population)))
            && before < evals
        {
            drops.push(before, limit, || members);
        }
    }

    pub(super) fn record_answer(&mut self, answer: Option<Individual>) {
        if self.evals() <= self.reel_limit() {
            let (evals, answers) = (self.evals() as u32, &mut self.log.recorder.answers);
            answers.pop_if(|last| last.0 == evals);
            answers.push((evals, answer.map(|answer| answer.index() as u32)));
        }
    }

    /// The reel, unless the trial keeps none or has evaluated nothing.
    pub(super) fn take_reel(&mut self) -> Option<Reel> {
        let limit = self.reel_limit();
        let held = Some(self.evals().min(limit)).filter(|&held| held > 0)?;
        let Recorder { generations, mut drops, latest_drop, mut answers } =
            std::mem::take(&mut self.log.recorder);
        if let Some((evals, members)) = latest_drop {
            drops.push(evals, limit, || members);
        }
        // A script that drops only now and then has no population to follow.
        let drops_throughout = drops.is_full() || 2 * drops.spent() >= held;
        let (pace, mut steps) = if generations.len() > 1 {
            (Pace::Generation, generations)
        } else if drops.len() > 1 && drops_throughout {
            (Pace::Drop, drops)
        } else {
            (Pace::Evaluation, Steps::window(held, WINDOW))
        };
        let closing = !steps.is_full() && steps.spent() < held;
        if closing {
            steps.close(held);
        }
        answers.retain(|answer| answer.0 as usize <= steps.spent());

        let space = self.benchmark.domain().space();
        let all = || (0..steps.spent()).map(|index| self.individual(index));
        let cells = Vec::from_iter(all().map(|each| &self.candidate(each).cell));
        let (catalogue, cell) = Catalogue::of(space, &cells);
        let [distinct, distance] = steps.diversity(space, &cells);
        let parents = |each| self.candidate(each).parents().map(|index| index as u32).collect();
        let fitness = |each: Individual| Some(each.fitness()).filter(|it| it.is_finite());
        Some(Reel {
            pace,
            closing,
            cut: steps.is_full() || steps.spent() < self.evals(),
            distinct,
            distance,
            answers,
            cell,
            parents: all().map(parents).collect(),
            fidelity: all().map(|each| each.level() as u16).collect(),
            failed: all().filter(|each| each.failed()).map(|each| each.index() as u32).collect(),
            measures: self.measures(steps.spent()),
            maximize: self.benchmark.objective().maximize,
            fitness: self.custom_fitness.then(|| all().map(fitness).collect()),
            fidelities: self.benchmark.fidelities().iter().map(ToString::to_string).collect(),
            cells: catalogue,
            evals: steps.evals,
            stays: steps.stays,
        })
    }

    /// The objective, the other metrics but those of the test set, and the facts about size.
    fn measures(&self, evals: usize) -> Vec<Column> {
        let metrics = self.evaluator.metrics();
        let is_kept = |&(name, property): &(&str, Property)| match property {
            Property::Metric(metric) => metric == 0 || !is_test(name),
            Property::Fact("params" | "multiply_adds") => metrics.iter().all(|it| it != name),
            _ => false,
        };
        let column = |(name, property): (&str, Property)| {
            let value = |individual| match property {
                Property::Metric(metric) => Some(self.metric(individual, metric)),
                _ => self.read(individual, property).ok()?.number(),
            };
            let values = (0..evals).map(|index| value(self.individual(index)));
            let values = values.map(|value| value.filter(|it| it.is_finite()).map(shortened));
            Column { name: name.into(), free: property.is_free(), values: values.collect() }
        };
        let kept = Property::all(&self.benchmark, metrics).filter(is_kept);
        kept.take(MAX_MEASURES).map(column).collect()
    }
}
