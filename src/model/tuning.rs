//! Hyper-parameters by marginal likelihood: Newton steps on their logarithms, with the average
//! information matrix (Gilmour et al. 1995) in place of the Hessian.

use nalgebra::{DMatrix, DVector};

use super::Features;
use super::factor::Factor;
use super::kernel::{Kernel, Shape, Term};
use super::pool::Columns;
use super::recipe::Recipe;

/// The SD of the prior on each logarithm, around where it starts. It steadies fits to few points.
const PRIOR_SD: f64 = 3.0;
/// The most that a logarithm moves in one step, and in all.
const MAX_STEP: f64 = 2.0;
const MAX_SHIFT: f64 = 13.0;
const MAX_STEPS: usize = 40;
/// The gain in log-likelihood that is not worth another step.
const TOLERANCE: f64 = 0.01;
/// The shifts of all length scales from which the best is the start.
const STARTS: [f64; 3] = [0.0, -1.2, -2.4];

/// A hyper-parameter that is free.
#[derive(Clone, Copy)]
enum Knob {
    Length(usize),
    Variance(usize),
    Noise,
}

struct Problem<'a> {
    start: &'a Kernel,
    knobs: Vec<Knob>,
    /// For each term, what its metric measures between all the points.
    measured: Vec<DMatrix<f64>>,
    scores: DVector<f64>,
}

/// One setting of the knobs.
struct Attempt {
    shifts: DVector<f64>,
    kernel: Kernel,
    /// Each term's covariances.
    parts: Vec<DMatrix<f64>>,
    factor: Factor,
    /// The log-likelihood plus the log-prior.
    merit: f64,
}

/// The log marginal likelihood of the scores whose whitened form this is.
pub fn log_likelihood(factor: &Factor, whitened: &[f64]) -> f64 {
    let squares: f64 = whitened.iter().map(|value| value * value).sum();
    let constant = whitened.len() as f64 * std::f64::consts::TAU.ln();
    -0.5 * (squares + factor.ln_determinant(whitened.len()) + constant)
}

/// The kernel with the values that `recipe` leaves open set to explain these points' scores best.
pub fn tune(start: &Kernel, recipe: &Recipe, rows: &[Features], scores: Vec<f64>) -> Kernel {
    let mut knobs = Vec::from_iter(recipe.noise.is_none().then_some(Knob::Noise));
    for (at, term) in start.terms.iter().enumerate() {
        let given = recipe.terms.get(at);
        if given.is_none_or(|given| given.length.is_none()) && term.shape != Shape::Linear {
            knobs.push(Knob::Length(at));
        }
        if given.is_none_or(|given| given.variance.is_none()) {
            knobs.push(Knob::Variance(at));
        }
    }
    // Equal scores would be best explained by no variance at all.
    if knobs.is_empty() || scores.len() < 3 || scores.iter().all(|&score| score == 0.0) {
        return start.clone();
    }
    let measured = start.terms.iter().zip(rows).map(|(term, rows)| measure(term, rows)).collect();
    let problem = Problem { start, knobs, measured, scores: scores.into() };
    let starts = STARTS.into_iter().map(|shift| {
        let shifts =
            problem.knobs.iter().map(|knob| if let Knob::Length(_) = knob { shift } else { 0.0 });
        problem.attempt(Vec::from_iter(shifts).into())
    });
    let mut best = starts.reduce(|best, next| if next.merit > best.merit { next } else { best });
    for _ in 0..MAX_STEPS {
        match best.as_ref().and_then(|best| problem.improve(best)) {
            Some(better) => best = Some(better),
            None => break,
        }
    }
    best.map_or_else(|| start.clone(), |best| best.kernel)
}

fn measure(term: &Term, rows: &Features) -> DMatrix<f64> {
    let (columns, places) = Columns::new(rows, &term.metric);
    let (mut values, mut all) = (Vec::new(), Vec::new());
    for row in rows.rows() {
        columns.measure(row, &mut values);
        all.extend(places.iter().map(|&place| values[place as usize]));
    }
    DMatrix::from_vec(rows.len(), rows.len(), all)
}

fn covariances(term: &Term, measured: &DMatrix<f64>) -> DMatrix<f64> {
    let mut values = measured.clone();
    term.apply(values.as_mut_slice());
    values
}

impl Problem<'_> {
    fn attempt(&self, shifts: DVector<f64>) -> Attempt {
        let mut kernel = self.start.clone();
        for (&knob, &shift) in self.knobs.iter().zip(&shifts) {
            *match knob {
                Knob::Length(at) => &mut kernel.terms[at].length,
                Knob::Variance(at) => &mut kernel.terms[at].variance,
                Knob::Noise => &mut kernel.noise,
            } *= libm::exp(shift);
        }
        let parts = kernel.terms.iter().zip(&self.measured).map(|(term, it)| covariances(term, it));
        let parts = Vec::from_iter(parts);
        let mut total =
            parts[1..].iter().fold(parts[0].add_scalar(kernel.constant), |sum, part| sum + part);
        total.set_diagonal(&total.diagonal().add_scalar(kernel.noise));
        let factor = Factor::of(&total);
        let likelihood = log_likelihood(&factor, &factor.whiten(self.scores.as_slice()));
        let merit = likelihood - 0.5 * shifts.norm_squared() / PRIOR_SD.powi(2);
        Attempt { shifts, kernel, parts, factor, merit }
    }

    /// A better setting, unless this one is as good as the top.
    fn improve(&self, from: &Attempt) -> Option<Attempt> {
        let inverse = from.factor.inverse();
        let alpha = &inverse * &self.scores;
        // For each knob, with `D` the covariances' derivative: the trace of `K⁻¹ D`, and `D α`.
        let along = |change: &DMatrix<f64>| (inverse.dot(change), change * &alpha);
        let effect = |&knob: &Knob| match knob {
            Knob::Noise => (from.kernel.noise * inverse.trace(), from.kernel.noise * &alpha),
            Knob::Variance(at) => along(&from.parts[at]),
            Knob::Length(at) => {
                let (nudge, mut term) = (1e-6, from.kernel.terms[at].clone());
                term.length *= 1.0 + nudge;
                along(&((covariances(&term, &self.measured[at]) - &from.parts[at]) / nudge))
            }
        };
        let (traces, pulls): (Vec<f64>, Vec<_>) = self.knobs.iter().map(effect).unzip();
        let (pulls, precision) = (DMatrix::from_columns(&pulls), PRIOR_SD.powi(-2));
        let slope = 0.5 * (pulls.tr_mul(&alpha) - DVector::from(traces)) - precision * &from.shifts;
        let mut information = 0.5 * pulls.tr_mul(&(&inverse * &pulls));
        information.set_diagonal(&information.diagonal().add_scalar(precision));
        let mut step = information.cholesky()?.solve(&slope);
        step *= (MAX_STEP / step.amax()).min(1.0);
        while step.dot(&slope) > TOLERANCE {
            let shifts = (&from.shifts + &step).map(|shift| shift.clamp(-MAX_SHIFT, MAX_SHIFT));
            let next = self.attempt(shifts);
            if next.merit > from.merit + TOLERANCE / 10.0 {
                return Some(next);
            }
            step /= 3.0;
        }
        None
    }
}
