//! Covariance functions: sums of terms, each over its own view of the points.

use multiversion::multiversion;
use nalgebra::DMatrix;

use super::pool::{Metric, Pool};
use super::{Encoding, Features};
use crate::decay::decay;

/// How a term falls off. Below, `r` is a distance over the term's length.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// `exp(-r²/2)`.
    Rbf,
    /// Matérn, with a smoothness of 1/2.
    Matern12,
    /// Matérn, with a smoothness of 3/2.
    Matern32,
    /// Matérn, with a smoothness of 5/2.
    Matern52,
    /// `exp(-r)`, for the sum of the absolute differences.
    Laplace,
    /// `exp(-r)`, for the number of columns that differ.
    Hamming,
    /// The dot product about the mean point, over the squared length.
    Linear,
}

impl Shape {
    /// Every shape, by the name that scripts use.
    pub const NAMES: [(&str, Self); 8] = [
        ("rbf", Self::Rbf),
        ("matern", Self::Matern52),
        ("matern12", Self::Matern12),
        ("matern32", Self::Matern32),
        ("matern52", Self::Matern52),
        ("laplace", Self::Laplace),
        ("hamming", Self::Hamming),
        ("linear", Self::Linear),
    ];

    /// The name that scripts use.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|named| named.1 == self).map_or("", |named| named.0)
    }
}

/// The numbers that a term sees of a point.
#[derive(Debug, Clone, PartialEq)]
pub enum View {
    /// A cell in this encoding.
    Encoded(Encoding),
    /// A vector, with each coordinate divided by its scale.
    Scaled(Vec<f64>),
}

/// One summand of a kernel.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// How it falls off.
    pub shape: Shape,
    /// What it looks at.
    pub view: View,
    pub(super) metric: Metric,
    /// Its length scale.
    pub length: f64,
    /// Its weight.
    pub variance: f64,
}

impl Term {
    /// Turns what the term's metric measured into covariances.
    pub(super) fn apply(&self, values: &mut [f64]) {
        let (variance, inverse) = (self.variance, 1.0 / self.length);
        // Rounding can leave a distance just below zero.
        let root = |squared: f64, factor: f64| squared.max(0.0).sqrt() * (factor * inverse);
        match self.shape {
            Shape::Linear => each(values, |dot| dot * (variance * inverse * inverse)),
            Shape::Rbf => each(values, |d| decay(d * (0.5 * inverse * inverse)) * variance),
            Shape::Laplace | Shape::Hamming => each(values, |d| decay(d * inverse) * variance),
            Shape::Matern12 => each(values, |d| decay(root(d, 1.0)) * variance),
            Shape::Matern32 => each(values, |d| {
                let r = root(d, 3f64.sqrt());
                (r + 1.0) * decay(r) * variance
            }),
            Shape::Matern52 => each(values, |d| {
                let r = root(d, 5f64.sqrt());
                (r * r * (1.0 / 3.0) + r + 1.0) * decay(r) * variance
            }),
        }
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn each<F: Fn(f64) -> f64>(values: &mut [f64], function: F) {
    for value in values {
        *value = function(*value);
    }
}

/// A covariance function, in the units of standardised targets.
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    /// Its summands: one or more.
    pub terms: Vec<Term>,
    /// What it adds to all of them.
    pub constant: f64,
    /// The variance of an observation's error.
    pub noise: f64,
}

impl Kernel {
    /// The pool of the points that have these rows, a matrix for each term.
    pub(super) fn pool(&self, rows: &[Features]) -> Pool {
        Pool::new(rows.iter().zip(self.terms.iter().map(|term| &term.metric)))
    }

    /// Whether the two kernels make the same pool of any points.
    pub(super) fn sees_like(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|it| it.terms.iter().map(|it| (&it.view, &it.metric)));
        ours.eq(theirs)
    }

    /// Fills `out` with the covariances of `pool`'s distinct points with those of `rows` from
    /// `first` on, one of the latter after the other.
    pub(super) fn fill(&self, pool: &Pool, rows: &[Features], first: usize, out: &mut [f64]) {
        let mut values = Vec::new();
        for (row, out) in (first..).zip(out.chunks_mut(pool.distinct.max(1))) {
            out.fill(self.constant);
            for ((term, rows), (columns, places)) in self.terms.iter().zip(rows).zip(&pool.views) {
                columns.measure(rows.row(row), &mut values);
                term.apply(&mut values);
                add(out, &values, places);
            }
        }
    }

    /// The covariances of each point of `pool` with the `count` of `rows` from `first` on.
    pub(super) fn matrix(
        &self,
        pool: &Pool,
        rows: &[Features],
        first: usize,
        count: usize,
    ) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(pool.distinct, count);
        self.fill(pool, rows, first, matrix.as_mut_slice());
        if pool.distinct == pool.places.len() {
            return matrix;
        }
        matrix.select_rows(&Vec::from_iter(pool.places.iter().map(|&place| place as usize)))
    }

    /// The prior variance of each distinct point.
    pub(super) fn diagonal(&self, pool: &Pool) -> Vec<f64> {
        let mut out = vec![self.constant; pool.distinct];
        for (term, (columns, places)) in self.terms.iter().zip(&pool.views) {
            let mut values = columns.own.clone();
            term.apply(&mut values);
            add(&mut out, &values, places);
        }
        out
    }
}

fn add(sums: &mut [f64], values: &[f64], places: &[u32]) {
    // Both are numbered by first coming, so equally many means the same order.
    if values.len() == sums.len() {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    } else {
        sums.iter_mut().zip(places).for_each(|(sum, &place)| *sum += values[place as usize]);
    }
}
