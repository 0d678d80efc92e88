//! A pool's posterior, kept so that one more observation costs one pass over the pool.

use std::rc::Rc;

use super::factor::{Factor, subtract_products};
use super::kernel::Kernel;
use super::pool::Pool;
use super::{Belief, Features};

/// `K(pool, observed) U⁻¹`, a column for each observation so far.
pub struct Projection {
    pool: Rc<Pool>,
    columns: Vec<f64>,
    len: usize,
    variance: Vec<f64>,
}

impl Projection {
    /// Before any observation. It takes over `spare`'s memory.
    pub fn new(kernel: &Kernel, pool: Rc<Pool>, spare: Option<Self>) -> Self {
        let columns = spare.map(|spare| spare.columns).unwrap_or_default();
        Self { variance: kernel.diagonal(&pool), pool, columns, len: 0 }
    }

    /// The number of observations that it has taken in.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Takes in the observations up to as many as `whitened` has, and adds the posterior to `belief`.
    pub fn update(
        &mut self,
        (kernel, rows, factor): (&Kernel, &[Features], &Factor),
        whitened: &[f64],
        belief: &mut Belief,
    ) {
        let (height, old, len) = (self.pool.distinct, self.len, whitened.len());
        if len * height > self.columns.capacity() {
            self.columns.reserve_exact((len * 3 / 2).max(128) * height - self.columns.len());
        }
        self.columns.resize(len * height, 0.0);
        kernel.fill(&self.pool, rows, old, &mut self.columns[old * height..]);
        let mut mean = vec![0.0; height];
        let weights = Vec::from_iter(whitened.iter().map(|weight| -weight));
        if len == old + 1 {
            // The usual step, in which the old columns are read once for both purposes.
            let ((known, new), (shared, left)) =
                (self.columns.split_at_mut(old * height), factor.column(old));
            subtract_products(known, [shared, &weights[..old]], [new, &mut mean]);
            new.iter_mut().for_each(|value| *value *= 1.0 / left);
            subtract_products(new, [&weights[old..]], [&mut mean]);
        } else {
            factor.solve(&mut self.columns, height, old);
            subtract_products(&self.columns, [&weights], [&mut mean]);
        }
        for column in self.columns[old * height..].chunks(height.max(1)) {
            self.variance.iter_mut().zip(column).for_each(|(left, part)| *left -= part * part);
        }
        self.len = len;
        belief.mean.extend(self.pool.spread(&mean));
        belief.variance.extend(self.pool.spread(&self.variance).map(|variance| variance.max(0.0)));
    }
}
