//! What all regression models are fitted to, and what they give.

use std::rc::Rc;

use nalgebra::DMatrix;

use super::Targets;
use crate::Result;
use crate::space::Cell;

/// What a model predicts from. One model takes only cells, or only vectors of one length.
#[derive(Debug, Clone, PartialEq)]
pub enum Point {
    /// A cell of the model's space.
    Cell(Cell),
    /// Finite numbers.
    Vector(Vec<f64>),
}

impl Point {
    /// The cell, if it is one.
    pub fn cell(&self) -> Option<&Cell> {
        if let Self::Cell(cell) = self { Some(cell) } else { None }
    }

    /// The vector, if it is one.
    pub fn vector(&self) -> Option<&[f64]> {
        if let Self::Vector(vector) = self { Some(vector) } else { None }
    }
}

/// Observations.
pub struct Data {
    /// Where they were made.
    pub points: Vec<Point>,
    /// A finite result for each point.
    pub results: Vec<f64>,
}

impl Data {
    pub(super) fn check_size(&self, limit: usize) -> Result<()> {
        match self.points.len() {
            0 => Err(error!("a model needs at least one result that did not fail")
                .hint("evaluate some cells first, as in `evaluate(sample(10))`")),
            count if count > limit => Err(error!(
                "this model takes at most {limit} points, which is the limit, not {count}"
            )
            .hint("fit it to some of them, as in `history().best(500)`")),
            _ => Ok(()),
        }
    }
}

/// The posterior of each of some points, as scores and without the noise of an observation.
pub struct Belief {
    /// The means.
    pub mean: Vec<f64>,
    /// The variances.
    pub variance: Vec<f64>,
}

impl Belief {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self { mean: Vec::with_capacity(count), variance: Vec::with_capacity(count) }
    }
}

/// A regression with uncertainty.
pub trait Model {
    /// What it was fitted to, and the scores that it made of that.
    fn data(&self) -> (&Data, &Targets);

    /// The variance of an observation's error.
    fn noise(&self) -> f64;

    /// The posterior of each point.
    fn belief(&self, points: &Rc<[Point]>) -> Result<Belief>;

    /// The posterior covariances of a few points, one at least.
    fn covariance(&self, points: &[Point]) -> Result<DMatrix<f64>>;

    /// The mean and the SD at each point, in the units of the results.
    fn predict(&self, points: &Rc<[Point]>) -> Result<Vec<(f64, f64)>> {
        let (Belief { mean, variance }, targets) = (self.belief(points)?, self.data().1);
        Ok(mean
            .into_iter()
            .zip(variance)
            .map(|(mean, it)| targets.restore(mean, it.sqrt()))
            .collect())
    }
}
