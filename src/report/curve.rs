//! The course of many trials as one curve: their mean at each point, with its interval.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::interval::Estimate;
use crate::search::{Ending, Generation, Improvement, Trace, Trial};

/// The most points in a curve.
const POINTS: usize = 200;
/// How many trials, from the first on, a population's median is also kept for one by one.
pub const EXAMPLES: usize = 5;

/// What a curve runs along.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Along {
    Evals,
    Cost,
    Generation,
    /// The calls to `record` under one name, from 0.
    Call,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Curve {
    pub quantity: String,
    pub along: Along,
    /// The number of trials behind every point.
    pub trials: usize,
    /// Each place, with the mean and the half-width of its 95% interval.
    pub points: Vec<(f64, f64, Option<f64>)>,
    /// The values of single trials at those places.
    pub examples: Vec<Vec<f64>>,
}

impl Curve {
    /// Whether its points are evenly spaced, as there were too many changes to keep each.
    pub fn is_sampled(&self) -> bool {
        self.points.len() == POINTS
    }
}

type Reading<T> = (&'static str, fn(&T) -> Option<f64>);

const OF_THE_ANSWER: [Reading<Improvement>; 4] = [
    ("validation", |answer| answer.validation),
    ("test", |answer| answer.test),
    ("regret", |answer| answer.regret),
    ("fitness", |answer| answer.fitness),
];

const OF_THE_POPULATION: [Reading<Generation>; 6] = [
    ("median_validation", |population| population.median_validation),
    ("median_test", |population| population.median_test),
    ("best_fitness", |population| population.best),
    ("median_fitness", |population| population.median),
    ("worst_fitness", |population| population.worst),
    ("distinct", |population| Some(population.distinct as f64)),
];

/// One trial's values, each of which holds until the next. NaN is no value.
struct Steps {
    steps: Vec<[f64; 2]>,
    end: f64,
    /// Whether its budget ended it, so that nothing is known of what would have followed.
    cut_short: bool,
}

/// All the curves of these trials. `records` says what each recorded name runs along.
pub fn curves(trials: &[Trial], records: &[(&str, Along)]) -> Vec<Curve> {
    let mut curves = Vec::new();
    let mut add = |quantity: &str, along, steps: &dyn Fn(&Trace) -> Vec<[f64; 2]>| {
        let courses = trials.iter().filter_map(|trial| {
            let steps = steps(trial.trace.as_ref()?);
            steps.iter().find(|[_, value]| value.is_finite())?;
            let end = match along {
                Along::Evals => trial.evals as f64,
                Along::Cost => trial.cost?,
                Along::Generation | Along::Call => steps.last()?[0],
            };
            let cut_short = matches!(trial.stop.reason, Ending::Evals | Ending::Time);
            Some(Steps { steps, end, cut_short })
        });
        curves.extend(average(quantity, along, &Vec::from_iter(courses)));
    };
    let step = |place: f64, value: Option<f64>| [place, value.unwrap_or(f64::NAN)];
    for (quantity, read) in OF_THE_ANSWER {
        add(quantity, Along::Evals, &|trace| {
            trace.improvements.iter().map(|new| step(new.evals as f64, read(new))).collect()
        });
        add(quantity, Along::Cost, &|trace| {
            trace.improvements.iter().filter_map(|new| Some(step(new.cost?, read(new)))).collect()
        });
    }
    for (quantity, read) in OF_THE_POPULATION {
        add(quantity, Along::Generation, &|trace| {
            let numbered = trace.generations.iter().zip(0_u32..);
            numbered.map(|(population, number)| step(number.into(), read(population))).collect()
        });
    }
    for &(name, along) in records {
        add(&format!("record:{name}"), along, &|trace| {
            let numbered = trace.records.get(name).into_iter().flatten().enumerate();
            let place = |call, evals| if along == Along::Call { call } else { evals } as f64;
            numbered.map(|(call, point)| [place(call, point.evals), point.value]).collect()
        });
    }
    curves
}

/// Every point averages the same trials, so a curve never bends because some dropped out.
fn average(quantity: &str, along: Along, courses: &[Steps]) -> Option<Curve> {
    let first_value =
        |course: &Steps| Some(course.steps.iter().find(|step| step[1].is_finite())?[0]);
    let start = courses.iter().filter_map(first_value).reduce(f64::max)?;
    let first_cut = courses.iter().filter(|course| course.cut_short).map(|course| course.end);
    let last_end = courses.iter().map(|course| course.end).fold(start, f64::max);
    let mut end = first_cut.reduce(f64::min).unwrap_or(last_end);
    if quantity.starts_with("record:") {
        let last_calls = courses.iter().filter_map(|course| Some(course.steps.last()?[0]));
        end = end.min(last_calls.fold(start, f64::max));
    }

    let examples = if quantity.starts_with("median_") { EXAMPLES.min(courses.len()) } else { 0 };
    let (quantity, trials) = (quantity.into(), courses.len());
    let examples = vec![Vec::new(); examples];
    let mut curve = Curve { quantity, along, trials, points: Vec::new(), examples };
    let mut ahead: Vec<&[[f64; 2]]> = courses.iter().map(|course| &course.steps[..]).collect();
    for place in places(courses, start, end, along) {
        let advance = |steps: &mut &[[f64; 2]]| {
            while steps.get(1).is_some_and(|next| next[0] <= place) {
                *steps = &steps[1..];
            }
            steps[0][1]
        };
        let values: Vec<f64> = ahead.iter_mut().map(advance).collect();
        if let Some(Estimate { mean, margin }) = Estimate::of(&values) {
            curve.points.push((place, mean, margin));
            curve.examples.iter_mut().zip(values).for_each(|(example, value)| example.push(value));
        }
    }
    (!curve.points.is_empty()).then_some(curve)
}

/// Wherever a value changes or, if that is too often, evenly spaced places.
fn places(courses: &[Steps], start: f64, end: f64, along: Along) -> Vec<f64> {
    let changes = courses.iter().flat_map(|course| &course.steps).map(|step| step[0]);
    // No place is negative, so their bits are in the same order as they are.
    let mut distinct = BTreeSet::new();
    for place in changes.chain([end]).filter(|place| (start..=end).contains(place)) {
        distinct.insert(place.to_bits());
        if distinct.len() > POINTS {
            let even =
                (0..POINTS).map(|at| start + (end - start) * at as f64 / (POINTS - 1) as f64);
            return even.map(|at| if along == Along::Cost { at } else { at.round() }).collect();
        }
    }
    distinct.into_iter().map(f64::from_bits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn means(cut_short: bool) -> Vec<(f64, f64)> {
        let early = Steps { steps: vec![[1.0, 10.0], [3.0, 20.0]], end: 4.0, cut_short };
        let steps = vec![[1.0, f64::NEG_INFINITY], [2.0, 0.0], [6.0, 40.0]];
        let late = Steps { steps, end: 8.0, cut_short: true };
        let curve = average("fitness", Along::Evals, &[early, late]).unwrap();
        curve.points.iter().map(|&(place, mean, _)| (place, mean)).collect()
    }

    #[test]
    fn a_curve_spans_what_is_known_of_every_trial() {
        assert_eq!(means(true), [(2.0, 5.0), (3.0, 10.0), (4.0, 10.0)]);
    }

    #[test]
    fn a_trial_that_ended_by_itself_keeps_its_last_value() {
        assert_eq!(means(false), [(2.0, 5.0), (3.0, 10.0), (6.0, 30.0), (8.0, 30.0)]);
    }
}
