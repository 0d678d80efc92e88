//! Choosing what to evaluate next.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::rc::Rc;
use std::sync::LazyLock;

use nalgebra::{Cholesky, DMatrix, DVector};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::{Belief, Model, Point};
use crate::Result;
use crate::space::Random;

/// The most points in one suggestion.
pub const MAX_BATCH: usize = 1_000;
/// A batch, or a Thompson sample, is chosen among this many candidates, and twice its size more.
const SHORTLIST: usize = 256;
/// Candidates this near the top are tied, so that rounding never decides between them.
const TIE: f64 = 1e-9;

/// The expected improvement at an SD of 1, from the best score down in this many steps to an SD.
/// It bounds that of most points, which spares working it out.
const STEPS: f64 = 32.0;
static CEILINGS: LazyLock<[f64; 256]> =
    LazyLock::new(|| std::array::from_fn(|step| ln_improvement(-(step as f64) / STEPS, 1.0).exp()));

/// What makes a point worth evaluating. Scores are standardised, and higher is better.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Acquisition {
    /// The expected improvement on the best score plus this margin.
    Expected(f64),
    /// The probability of such an improvement.
    Probable(f64),
    /// The mean plus this many SDs.
    Bound(f64),
    /// Being the best in a draw from the posterior.
    Thompson,
}

impl Acquisition {
    /// A number that rises with each point's worth. It may be negative infinity for a point that
    /// trails one of the `rivals`.
    fn worths(
        self,
        (mean, variance): (&[f64], &[f64]),
        best: f64,
        rivals: impl Fn(usize) -> bool,
    ) -> Vec<f64> {
        let points = mean.iter().zip(variance).map(|(&mean, variance)| (mean, variance.sqrt()));
        let gain = |mean: f64, sd: f64, margin: f64| (mean - best - margin) / sd.max(1e-12);
        match self {
            Self::Expected(margin) => {
                let (ceilings, mut bar) = (&*CEILINGS, 0.0);
                let worth = |(at, (mean, sd)): (usize, (f64, f64))| {
                    let (z, sd) = (gain(mean, sd, margin), sd.max(1e-12));
                    if z < 0.0 && sd * ceilings[usize::from((-z * STEPS) as u8)] < bar {
                        return f64::NEG_INFINITY;
                    }
                    let worth = ln_improvement(z, sd);
                    if rivals(at) {
                        bar = f64::max(bar, (worth - 2.0 * TIE).exp());
                    }
                    worth
                };
                points.enumerate().map(worth).collect()
            }
            Self::Probable(margin) => points.map(|(mean, sd)| gain(mean, sd, margin)).collect(),
            Self::Bound(kappa) => points.map(|(mean, sd)| mean + kappa * sd).collect(),
            Self::Thompson => points.map(|(mean, sd)| mean + 3.0 * sd).collect(),
        }
    }
}

/// `ln E[max(0, sd · (z + N))]`. Far below the best, its asymptote keeps points in order.
fn ln_improvement(z: f64, sd: f64) -> f64 {
    let ln_density = -0.5 * (z * z + TAU.ln());
    if z < -20.0 {
        return ln_density + (sd / (z * z + 3.0)).ln();
    }
    (sd * (ln_density.exp() + 0.5 * z * libm::erfc(-z * FRAC_1_SQRT_2))).ln()
}

/// The position of the highest worth that is allowed, drawn from those that tie.
fn highest(worths: &[f64], allowed: impl Fn(usize) -> bool, random: &mut Random) -> Option<usize> {
    let (mut top, mut near) = (f64::NEG_INFINITY, Vec::new());
    for (at, &worth) in worths.iter().enumerate() {
        if worth >= top - TIE && allowed(at) {
            top = top.max(worth);
            near.push(at);
        }
    }
    near.retain(|&at| worths[at] >= top - TIE);
    near.choose(random).copied()
}

/// What to choose, and from what.
pub struct Request<'a> {
    /// The candidates.
    pub points: &'a Rc<[Point]>,
    /// Which of them may be chosen.
    pub allowed: &'a dyn Fn(&Point) -> bool,
    /// Points that are being evaluated, which the choice keeps away from.
    pub pending: Vec<Point>,
    /// The rule.
    pub acquisition: Acquisition,
    /// How many to choose.
    pub count: usize,
}

impl Request<'_> {
    /// The positions of the chosen candidates, in the order of choosing: fewer if they run out.
    pub fn choose(self, model: &dyn Model, random: &mut Random) -> Result<Vec<usize>> {
        let (belief, best) = (model.belief(self.points)?, model.data().1.best());
        let is_joint = self.acquisition == Acquisition::Thompson || !self.pending.is_empty();
        let is_single = self.count == 1 && !is_joint;
        let allowed = |at: usize| (self.allowed)(&self.points[at]);
        let rivals = |at| is_single && allowed(at);
        let worths = self.acquisition.worths((&belief.mean, &belief.variance), best, rivals);
        if is_single {
            return Ok(Vec::from_iter(highest(&worths, allowed, random)));
        }
        let listed = self.shortlist(&belief, &worths, random);
        if listed.is_empty() {
            return Ok(listed);
        }
        let points = listed.iter().map(|&at| self.points[at].clone());
        let pending = self.pending.iter().take(MAX_BATCH).cloned();
        let covariance = model.covariance(&Vec::from_iter(points.chain(pending)))?;
        let mean = Vec::from_iter(listed.iter().map(|&at| belief.mean[at]));
        let mut joint = Joint::new(covariance, model.noise(), self.acquisition);
        (mean.len()..joint.variance.len()).for_each(|pending| joint.observe(pending));
        let (mut taken, mut chosen) = (vec![false; mean.len()], Vec::new());
        while chosen.len() < self.count {
            let worths = joint.worths(&mean, best, random);
            let Some(at) = highest(&worths, |at| !taken[at], random) else { break };
            joint.observe(at);
            taken[at] = true;
            chosen.push(listed[at]);
        }
        Ok(chosen)
    }

    /// The worthiest candidates and, so that a batch can spread, those that lead in independent draws.
    fn shortlist(&self, belief: &Belief, worths: &[f64], random: &mut Random) -> Vec<usize> {
        let size = SHORTLIST + 2 * self.count;
        let allowed = (0..worths.len()).filter(|&at| (self.allowed)(&self.points[at]));
        let mut listed = Vec::from_iter(allowed.map(|at| ((worths[at] / TIE).round(), at)));
        if listed.len() > size {
            let descending =
                |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
            let leaders = SHORTLIST / 8 + self.count;
            listed.select_nth_unstable_by(leaders, descending);
            listed[leaders..].sort_unstable_by_key(|entry| entry.1);
            for (key, at) in &mut listed[leaders..] {
                let draw: f64 = random.sample(StandardNormal);
                *key = belief.mean[*at] + belief.variance[*at].sqrt() * draw;
            }
            listed[leaders..].select_nth_unstable_by(size - leaders, descending);
            listed.truncate(size);
            listed.sort_unstable_by_key(|entry| entry.1);
        }
        listed.into_iter().map(|entry| entry.1).collect()
    }
}

/// The posterior of a few points, as more of them are taken to be observed at their mean
/// (Ginsbourger et al. 2010). That leaves the means, and shrinks the variance around them.
struct Joint {
    acquisition: Acquisition,
    /// The covariances or, for Thompson sampling, their Cholesky factor.
    matrix: DMatrix<f64>,
    variance: Vec<f64>,
    noise: f64,
    explained: Vec<DVector<f64>>,
}

impl Joint {
    fn new(mut matrix: DMatrix<f64>, noise: f64, acquisition: Acquisition) -> Self {
        let variance = Vec::from_iter(matrix.diagonal().iter().map(|variance| variance.max(0.0)));
        let jitter = 1e-8 * variance.iter().copied().fold(1e-4, f64::max);
        if acquisition == Acquisition::Thompson {
            matrix.set_diagonal(&DVector::from(variance.clone()).add_scalar(jitter));
            matrix =
                Cholesky::new_with_substitute(matrix, jitter).expect("it is positive").unpack();
        }
        Self { acquisition, matrix, variance, noise: noise.max(jitter), explained: Vec::new() }
    }

    fn observe(&mut self, at: usize) {
        if self.acquisition == Acquisition::Thompson {
            return;
        }
        let mut shared = self.matrix.column(at).into_owned();
        self.explained.iter().for_each(|earlier| shared.axpy(-earlier[at], earlier, 1.0));
        shared /= (self.variance[at] + self.noise).sqrt();
        for (variance, part) in self.variance.iter_mut().zip(&shared) {
            *variance = (*variance - part * part).max(0.0);
        }
        self.explained.push(shared);
    }

    fn worths(&self, mean: &[f64], best: f64, random: &mut Random) -> Vec<f64> {
        if self.acquisition != Acquisition::Thompson {
            return self.acquisition.worths((mean, &self.variance), best, |_| false);
        }
        let draws = DVector::from_fn(self.variance.len(), |_, _| random.sample(StandardNormal));
        mean.iter().zip(&(&self.matrix * draws)).map(|(mean, deviation)| mean + deviation).collect()
    }
}
