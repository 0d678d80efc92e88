//! Gaussian processes. A fit to data that extends an earlier fit's goes on from that one.

use std::cell::RefCell;
use std::rc::Rc;

use nalgebra::DMatrix;

use super::factor::{BLOCK, Factor};
use super::kernel::Kernel;
use super::projection::Projection;
use super::recipe::Recipe;
use super::{Belief, Context, Data, Features, Model, Point, Targets, tuning};
use crate::Result;

/// The most observations in a fit. Its memory grows with their square, and its time with their cube.
pub const MAX_POINTS: usize = 5_000;
/// The most of them that hyper-parameters are tuned on.
const MAX_TUNED: usize = 1_024;
/// The most candidates times observations for which a posterior is kept.
pub const MAX_KEPT: usize = 20_000_000;
/// Fewer candidates than this are not worth keeping a posterior for.
const MIN_KEPT: usize = 32;
/// Any other posterior is worked out for about this many candidates times observations at a time.
const CHUNK: usize = 400_000;
/// A kernel is tuned anew if a later point lies this many SDs from its prediction.
const SURPRISE: f64 = 5.0;
/// The fits that a later one may go on from.
const KEPT_FITS: usize = 4;
/// The least noise, as a share of the prior variance, so that one point may stand twice.
const JITTER: f64 = 1e-11;

/// All of a Gaussian process that does not depend on the results. It only ever grows, so the models
/// fitted to the beginnings of its points can share it.
struct Fit {
    recipe: Recipe,
    /// The results that the kernel was chosen by: those of the first points.
    basis: Vec<f64>,
    kernel: Kernel,
    points: Vec<Point>,
    rows: Vec<Features>,
    factor: Factor,
    /// The candidates last asked about and, if they were so twice, their posterior.
    kept: Option<(Rc<[Point]>, Option<Projection>)>,
}

/// Fits Gaussian processes, and remembers the latest.
#[derive(Default)]
pub struct Fitter(Vec<Rc<RefCell<Fit>>>);

/// A fitted Gaussian process.
pub struct Gp {
    context: Rc<Context>,
    fit: Rc<RefCell<Fit>>,
    data: Data,
    targets: Targets,
    whitened: Vec<f64>,
}

/// How many of `len` points choose the kernel: all but at most a ninth. The number changes only
/// eight times as `len` doubles, so most refits keep their kernel, as a fresh fit would.
fn basis_len(len: usize) -> usize {
    let dropped_bits = len.ilog2().saturating_sub(3);
    len >> dropped_bits << dropped_bits
}

impl Fitter {
    /// The Gaussian process that `recipe` asks for, given `data`.
    pub fn fit(&mut self, context: &Rc<Context>, data: Data, recipe: &Recipe) -> Result<Gp> {
        data.check_size(MAX_POINTS)?;
        let reads_data = recipe.reads_data(data.points[0].cell().is_some());
        let (len, targets) = (data.results.len(), Targets::new(&data.results, recipe.warp));
        let mut whitened_by = |basis: usize| -> Result<_> {
            let fit = self.grown(context, &data.points, &data.results[..basis], recipe)?;
            let whitened = fit.borrow().factor.whiten(&targets.scores);
            Ok((fit, whitened))
        };
        let basis = if reads_data { basis_len(len) } else { 0 };
        let (mut fit, mut whitened) = whitened_by(basis)?;
        // A point's whitened score is how many SDs it lies from what those before it predicted.
        if reads_data && recipe.tune && whitened[basis..].iter().any(|it| it.abs() > SURPRISE) {
            (fit, whitened) = whitened_by(len)?;
        }
        Ok(Gp { context: context.clone(), fit, data, targets, whitened })
    }

    /// A fit that has these points, and whose kernel is chosen by the results in `basis`.
    fn grown(
        &mut self,
        context: &Context,
        points: &[Point],
        basis: &[f64],
        recipe: &Recipe,
    ) -> Result<Rc<RefCell<Fit>>> {
        let begins_alike = |fit: &Rc<RefCell<Fit>>| {
            let fit = fit.borrow();
            let mut pairs = fit.points.iter().zip(points);
            fit.recipe == *recipe && fit.basis == basis && pairs.all(|(old, new)| old == new)
        };
        let fit = match self.0.iter().position(begins_alike) {
            Some(at) => self.0.remove(at),
            None => Rc::new(RefCell::new(Fit::new(context, points, basis, recipe)?)),
        };
        fit.borrow_mut().extend(context, points)?;
        self.0.truncate(KEPT_FITS - 1);
        self.0.insert(0, fit.clone());
        Ok(fit)
    }
}

impl Fit {
    fn new(context: &Context, points: &[Point], basis: &[f64], recipe: &Recipe) -> Result<Self> {
        let stride = basis.len().div_ceil(MAX_TUNED).max(1);
        let sample = Vec::from_iter(points[..basis.len().max(1)].iter().step_by(stride).cloned());
        let mut kernel = match points[0] {
            Point::Cell(_) => context.kernel(recipe)?,
            Point::Vector(_) => recipe.kernel(context, &sample)?,
        };
        if recipe.tune && !basis.is_empty() {
            let scores = Targets::new(basis, recipe.warp).scores.into_iter().step_by(stride);
            kernel = tuning::tune(
                &kernel,
                recipe,
                &context.rows_for(&kernel, &sample)?,
                scores.collect(),
            );
        }
        let (rows, (points, factor, kept)) =
            (vec![Features::default(); kernel.terms.len()], Default::default());
        Ok(Self { recipe: recipe.clone(), basis: basis.into(), kernel, points, rows, factor, kept })
    }

    /// Takes in those of `points` that lie past its own.
    fn extend(&mut self, context: &Context, points: &[Point]) -> Result<()> {
        self.factor.reserve(points.len());
        for block in points.get(self.points.len()..).unwrap_or_default().chunks(BLOCK) {
            let (rows, old) = (context.rows_for(&self.kernel, block)?, self.points.len());
            self.rows.iter_mut().zip(&rows).for_each(|(all, new)| all.append(new));
            self.points.extend_from_slice(block);
            let pool = self.kernel.pool(&rows);
            let mut covariances = self.kernel.matrix(&pool, &self.rows, 0, self.points.len());
            for at in 0..block.len() {
                let own = &mut covariances[(at, old + at)];
                *own += self.kernel.noise.max(JITTER * *own);
            }
            self.factor.extend(covariances);
        }
        Ok(())
    }
}

impl Gp {
    /// Its covariance function.
    pub fn kernel(&self) -> Kernel {
        self.fit.borrow().kernel.clone()
    }

    /// The log marginal likelihood of its scores.
    pub fn log_likelihood(&self) -> f64 {
        tuning::log_likelihood(&self.fit.borrow().factor, &self.whitened)
    }
}

impl Model for Gp {
    fn data(&self) -> (&Data, &Targets) {
        (&self.data, &self.targets)
    }

    fn noise(&self) -> f64 {
        self.fit.borrow().kernel.noise
    }

    fn belief(&self, points: &Rc<[Point]>) -> Result<Belief> {
        let Fit { kernel, rows, factor, kept, .. } = &mut *self.fit.borrow_mut();
        let (len, mut belief) = (self.whitened.len(), Belief::with_capacity(points.len()));
        if points.len() >= MIN_KEPT && points.len() * len <= MAX_KEPT {
            let again = kept.take().filter(|(last, _)| Rc::ptr_eq(last, points) || last == points);
            let comes_back = again.is_some() || self.context.is_everything(points);
            let (_, slot) = kept.insert((points.clone(), again.and_then(|(_, kept)| kept)));
            if comes_back && slot.is_none() {
                *slot = Some(Projection::new(kernel, self.context.pool(kernel, points)?, None));
            }
            if let Some(projection) = slot.as_mut().filter(|kept| kept.len() <= len) {
                projection.update((kernel, rows, factor), &self.whitened, &mut belief);
                return Ok(belief);
            }
        }
        let mut spare = None;
        for chunk in points.chunks((CHUNK / len).clamp(256, 1024)) {
            let pool = kernel.pool(&self.context.rows_for(kernel, chunk)?);
            let mut projection = Projection::new(kernel, pool.into(), spare);
            projection.update((kernel, rows, factor), &self.whitened, &mut belief);
            spare = Some(projection);
        }
        Ok(belief)
    }

    fn covariance(&self, points: &[Point]) -> Result<DMatrix<f64>> {
        let Fit { kernel, rows, factor, .. } = &*self.fit.borrow();
        let own = self.context.rows_for(kernel, points)?;
        let pool = kernel.pool(&own);
        let mut explained = kernel.matrix(&pool, rows, 0, self.whitened.len());
        factor.solve(explained.as_mut_slice(), points.len(), 0);
        let mut covariance = kernel.matrix(&pool, &own, 0, points.len());
        covariance.gemm(-1.0, &explained, &explained.transpose(), 1.0);
        Ok(covariance)
    }
}
