//! A Cholesky factor that grows by new points, and solving with it for many points at once.

use multiversion::multiversion;
use nalgebra::{Cholesky, DMatrix, DMatrixView, DMatrixViewMut, DVector};

/// The most points that are added in one step.
pub const BLOCK: usize = 96;
/// With no more rows or columns than this, plain loops beat a matrix product.
const FEW: usize = 8;
/// The least variance that a new point may add, as a share of its own, so that twins fit.
const LEAST_PIVOT: f64 = 1e-12;

/// `U` in `K = UᵀU`. It has room to spare, which nalgebra's own factor would copy at each step.
#[derive(Default)]
pub struct Factor {
    upper: DMatrix<f64>,
    len: usize,
}

impl Factor {
    /// The factor of a whole matrix.
    pub fn of(matrix: &DMatrix<f64>) -> Self {
        let (mut factor, size) = (Self::default(), matrix.nrows());
        factor.reserve(size);
        for start in (0..size).step_by(BLOCK) {
            let count = BLOCK.min(size - start);
            factor.extend(matrix.view((start, 0), (count, start + count)).into_owned());
        }
        factor
    }

    /// Makes room for this many points.
    pub fn reserve(&mut self, len: usize) {
        if len > self.upper.nrows() {
            let room = len.max(self.upper.nrows() * 5 / 4 + 8);
            self.upper.resize_mut(room, room, 0.0);
        }
    }

    /// Adds points, given a row for each: its covariances with the old points and then with the new.
    pub fn extend(&mut self, mut rows: DMatrix<f64>) {
        let (old, new) = (self.len, rows.nrows());
        let mut own = rows.columns(old, new).into_owned();
        let least = LEAST_PIVOT * own.diagonal().max().max(f64::MIN_POSITIVE.sqrt());
        self.solve(&mut rows.as_mut_slice()[..old * new], new, 0);
        let solved = rows.columns(0, old).transpose();
        own.gemm(-1.0, &rows.columns(0, old), &solved, 1.0);
        let own = Cholesky::new_with_substitute(own, least).expect("the substitute is positive");
        self.reserve(old + new);
        self.upper.view_mut((0, old), (old, new)).copy_from(&solved);
        self.upper.view_mut((old, old), (new, new)).tr_copy_from(&own.unpack());
        self.len += new;
    }

    /// What the first `point` points contribute to the next, and what is left of its SD.
    pub fn column(&self, point: usize) -> (&[f64], f64) {
        let column = &self.upper.as_slice()[point * self.upper.nrows()..];
        (&column[..point], column[point])
    }

    /// `U⁻ᵀ y`, for as many of the points as `y` has.
    pub fn whiten(&self, y: &[f64]) -> Vec<f64> {
        let mut solved = DVector::from_column_slice(y);
        self.upper
            .view((0, 0), (y.len(), y.len()))
            .tr_solve_upper_triangular_unchecked_mut(&mut solved);
        solved.data.into()
    }

    /// Turns `K` into `K U⁻¹`, for a matrix of `height` rows whose first `done` columns are solved.
    pub fn solve(&self, matrix: &mut [f64], height: usize, done: usize) {
        let width = matrix.len().checked_div(height).unwrap_or(0);
        if height == 1 && done == 0 {
            let solved = self.whiten(matrix);
            return matrix.copy_from_slice(&solved);
        }
        self.subtract(matrix, height, 0, done, width);
        self.solve_within(matrix, height, done, width);
    }

    fn solve_within(&self, matrix: &mut [f64], height: usize, start: usize, end: usize) {
        if end - start == 1 {
            let scale = 1.0 / self.column(start).1;
            matrix[start * height..end * height].iter_mut().for_each(|value| *value *= scale);
        } else if end > start {
            let middle = start + (end - start).next_power_of_two() / 2;
            self.solve_within(matrix, height, start, middle);
            self.subtract(matrix, height, start, middle, end);
            self.solve_within(matrix, height, middle, end);
        }
    }

    /// Takes the solved columns from `start` to `middle` out of those from there to `end`.
    fn subtract(&self, matrix: &mut [f64], height: usize, start: usize, middle: usize, end: usize) {
        let (solved, open) =
            matrix[start * height..end * height].split_at_mut((middle - start) * height);
        let (known, unknown) = (middle - start, end - middle);
        if known.min(unknown) > FEW && height > FEW {
            let solved = DMatrixView::from_slice(solved, height, known);
            let factor = self.upper.view((start, middle), (known, unknown));
            DMatrixViewMut::from_slice(open, height, unknown).gemm(-1.0, &solved, &factor, 1.0);
        } else {
            for (point, open) in (middle..).zip(open.chunks_mut(height.max(1))) {
                subtract_products(solved, [&self.column(point).0[start..middle]], [open]);
            }
        }
    }

    /// `ln |K|`, for the first `len` points.
    pub fn ln_determinant(&self, len: usize) -> f64 {
        2.0 * (0..len).map(|point| libm::log(self.column(point).1)).sum::<f64>()
    }

    /// `K⁻¹`.
    pub fn inverse(&self) -> DMatrix<f64> {
        let mut root = DMatrix::identity(self.len, self.len);
        self.solve(root.as_mut_slice(), self.len, 0);
        &root * root.transpose()
    }
}

/// From each of `outs`, subtracts the columns of `matrix` times its own `weights`, in one pass.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn subtract_products<const N: usize>(
    matrix: &[f64],
    weights: [&[f64]; N],
    mut outs: [&mut [f64]; N],
) {
    /// So many rows of four columns stay in the nearest cache.
    const STRETCH: usize = 256;
    let (height, width) = (outs[0].len(), weights[0].len());
    let column = |at: usize| &matrix[at * height..][..height];
    for first in (0..width - width % 4).step_by(4) {
        for start in (0..height).step_by(STRETCH) {
            let rows = start..height.min(start + STRETCH);
            let [a, b, c, d] = [0, 1, 2, 3].map(|at| &column(first + at)[rows.clone()]);
            for (out, weights) in outs.iter_mut().zip(weights) {
                let [p, q, r, s] = [0, 1, 2, 3].map(|at| weights[first + at]);
                for ((((out, a), b), c), d) in
                    out[rows.clone()].iter_mut().zip(a).zip(b).zip(c).zip(d)
                {
                    *out -= (p * a + q * b) + (r * c + s * d);
                }
            }
        }
    }
    for at in width - width % 4..width {
        for (out, weights) in outs.iter_mut().zip(weights) {
            for (out, value) in out.iter_mut().zip(column(at)) {
                *out -= weights[at] * value;
            }
        }
    }
}
