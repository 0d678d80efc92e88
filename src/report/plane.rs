//! The least-squares plane through a sweep of two numeric parameters.

use serde::Serialize;

use super::interval::Estimate;
use super::labels::{Grid, Label};
use crate::search::statistics::mean;

/// The measure as `intercept + slopes · parameters`.
#[derive(Debug, Clone, Serialize)]
pub struct Plane {
    /// The indices of the variants that it is fitted to.
    pub variants: Vec<usize>,
    /// The names of the two parameters.
    pub parameters: [String; 2],
    /// Its height where both are zero.
    pub intercept: f64,
    /// The change of the measure for one unit of each.
    pub slopes: [Estimate; 2],
    /// The share of the variance among the variants' means that it explains, unless there is none.
    pub r_squared: Option<f64>,
    /// Its height at each of the variants.
    pub fitted: Vec<f64>,
}

impl Plane {
    /// Variants share their seeds, so their errors are not independent, but those of trials are.
    /// Each trial therefore gets a plane of its own, and the intervals come from their scatter.
    pub(super) fn fit(grid: &Grid, labels: &[Label], values: &[Vec<Option<f64>>]) -> Option<Self> {
        let place = |&member: &usize| match &labels[member].swept[..] {
            [(_, first), (_, second)] => Some([first.number()?, second.number()?]),
            _ => None,
        };
        let places: Vec<[f64; 2]> = grid.members.iter().map(place).collect::<Option<_>>()?;
        let complete = |trial: usize| {
            grid.members.iter().map(|&member| *values[member].get(trial)?).collect::<Option<_>>()
        };
        let trials: Vec<Vec<f64>> =
            (0..values[grid.members[0]].len()).filter_map(complete).collect();

        // On a full grid the two parameters are uncorrelated, so each slope can be fitted alone.
        let fit = |axis: usize| {
            let centre = mean(&Vec::from_iter(places.iter().map(|place| place[axis])))?;
            let offsets = Vec::from_iter(places.iter().map(|place| place[axis] - centre));
            let dot = |with: &Vec<f64>| offsets.iter().zip(with).map(|(a, b)| a * b).sum::<f64>();
            let slopes = Vec::from_iter(trials.iter().map(|heights| dot(heights) / dot(&offsets)));
            Some((centre, Estimate::of(&slopes)?))
        };
        let (first, second) = (fit(0)?, fit(1)?);
        let height = |at: usize| mean(&Vec::from_iter(trials.iter().map(|heights| heights[at])));
        let means: Vec<f64> = (0..places.len()).map(height).collect::<Option<_>>()?;
        let overall = mean(&means)?;
        let intercept = overall - first.0 * first.1.mean - second.0 * second.1.mean;
        let plane = |&[a, b]: &[f64; 2]| intercept + a * first.1.mean + b * second.1.mean;
        let fitted = Vec::from_iter(places.iter().map(plane));
        let squares =
            |heights: &[f64]| heights.iter().map(|at| (at - overall).powi(2)).sum::<f64>();
        let varies = means.iter().any(|&height| height != means[0]);
        Some(Self {
            variants: grid.members.clone(),
            parameters: [0, 1].map(|axis| labels[grid.members[0]].swept[axis].0.clone()),
            intercept,
            slopes: [first.1, second.1],
            r_squared: varies.then(|| squares(&fitted) / squares(&means)),
            fitted,
        })
    }
}
