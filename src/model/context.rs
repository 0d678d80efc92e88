//! What models work out about a space once, for all the trials on a thread.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rand::SeedableRng;

use super::kernel::{Kernel, View};
use super::pool::Pool;
use super::recipe::Recipe;
use super::{Encoder, Encoding, Features, Point};
use crate::Result;
use crate::space::{Cell, Domain, Random, Sampler};

/// The cells from which a kernel takes its length scales.
const TYPICAL_CELLS: usize = 256;
/// The most cells in a space that is scored whole.
const MAX_WHOLE: u64 = 100_000;
/// The kernels that are remembered.
const KEPT_KERNELS: usize = 8;

/// A space, with what is known of it. Nothing here depends on a trial.
pub struct Context {
    domain: Domain,
    encoder: Encoder,
    typical: OnceCell<Vec<Point>>,
    everything: OnceCell<Option<Rc<[Point]>>>,
    whole_pool: RefCell<Option<(Kernel, Rc<Pool>)>>,
    kernels: RefCell<Vec<(Recipe, Kernel)>>,
}

impl Context {
    /// Knows nothing yet.
    pub fn new(domain: Domain) -> Self {
        let (typical, everything, whole_pool, kernels) = Default::default();
        Self {
            encoder: Encoder::new(domain.space()),
            domain,
            typical,
            everything,
            whole_pool,
            kernels,
        }
    }

    /// The valid cells.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    pub(super) fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// A row for each cell.
    pub fn encode<'a>(
        &self,
        cells: impl Iterator<Item = &'a Cell>,
        encoding: Encoding,
    ) -> Result<Features> {
        self.encoder.encode(&self.domain, cells, encoding)
    }

    /// Every valid cell, if they are few enough to score.
    pub fn everything(&self) -> Option<Rc<[Point]>> {
        let list = || {
            self.domain.size().filter(|&size| size <= MAX_WHOLE)?;
            Some(self.domain.cells().ok()?.map(Point::Cell).collect())
        };
        self.everything.get_or_init(list).clone()
    }

    pub(super) fn is_everything(&self, points: &Rc<[Point]>) -> bool {
        matches!(self.everything.get(), Some(Some(all)) if Rc::ptr_eq(all, points))
    }

    /// The points, all cells or all vectors, as a view sees them.
    pub(super) fn rows(&self, view: &View, points: &[Point]) -> Result<Features> {
        match view {
            View::Encoded(encoding) => {
                self.encode(points.iter().filter_map(Point::cell), *encoding)
            }
            View::Scaled(scales) => {
                let mut rows = Features::new(scales.len());
                for vector in points.iter().filter_map(Point::vector) {
                    rows.push(vector.iter().zip(scales).map(|(value, scale)| value / scale));
                }
                Ok(rows)
            }
        }
    }

    /// The points as each of a kernel's terms sees them.
    pub(super) fn rows_for(&self, kernel: &Kernel, points: &[Point]) -> Result<Vec<Features>> {
        let mut all: Vec<Features> = Vec::new();
        for term in &kernel.terms {
            let same = kernel.terms.iter().zip(&all).find(|(other, _)| other.view == term.view);
            all.push(same.map_or_else(|| self.rows(&term.view, points), |it| Ok(it.1.clone()))?);
        }
        Ok(all)
    }

    pub(super) fn pool(&self, kernel: &Kernel, points: &Rc<[Point]>) -> Result<Rc<Pool>> {
        let (is_whole, mut kept) = (self.is_everything(points), self.whole_pool.borrow_mut());
        if let Some((_, pool)) = kept.as_ref().filter(|kept| is_whole && kept.0.sees_like(kernel)) {
            return Ok(pool.clone());
        }
        let pool = Rc::new(kernel.pool(&self.rows_for(kernel, points)?));
        if is_whole {
            *kept = Some((kernel.clone(), pool.clone()));
        }
        Ok(pool)
    }

    /// The kernel on cells that a recipe asks for, before any tuning.
    pub(super) fn kernel(&self, recipe: &Recipe) -> Result<Kernel> {
        if let Some((_, kernel)) = self.kernels.borrow().iter().find(|kept| kept.0 == *recipe) {
            return Ok(kernel.clone());
        }
        let typical = self.typical.get_or_init(|| {
            let random = &mut Random::seed_from_u64(0);
            let cells = self.domain.sample(TYPICAL_CELLS, Sampler::Uniform, random, |_| true);
            cells.into_iter().map(Point::Cell).collect()
        });
        let (kernel, mut kept) = (recipe.kernel(self, typical)?, self.kernels.borrow_mut());
        kept.truncate(KEPT_KERNELS - 1);
        kept.insert(0, (recipe.clone(), kernel.clone()));
        Ok(kernel)
    }
}
