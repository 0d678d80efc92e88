//! Extremely randomised trees (Geurts et al. 2006), whose disagreement is their uncertainty.

use std::rc::Rc;

use nalgebra::DMatrix;
use rand::RngExt;
use smartcore::ensemble::extra_trees_regressor::{
    ExtraTreesRegressor, ExtraTreesRegressorParameters,
};
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;

use super::kernel::View;
use super::{Belief, Context, Data, Encoding, Features, Model, Point, Targets, Warp};
use crate::space::Random;
use crate::{Error, Result};

/// The most observations in a fit.
pub const MAX_POINTS: usize = 100_000;
/// The most observations times columns that differ among them.
const MAX_VALUES: usize = 20_000_000;
/// The most observations times trees. Each makes about two nodes.
const MAX_LEAVES: usize = 2_000_000;
/// The points that are predicted at a time.
const CHUNK: usize = 1_024;

type Tree = ExtraTreesRegressor<f64, f64, DenseMatrix<f64>, Vec<f64>>;

/// What a user asks of an ensemble.
pub struct Forest {
    /// The number of trees.
    pub trees: usize,
    /// The fewest observations in a leaf.
    pub leaf: usize,
    /// For cells, the encodings that stand side by side.
    pub encodings: Vec<Encoding>,
    /// How results become scores.
    pub warp: Warp,
}

/// A fitted ensemble.
pub struct Trees {
    context: Rc<Context>,
    data: Data,
    targets: Targets,
    /// Each view, with its columns that differ among the observations.
    views: Vec<(View, Vec<usize>)>,
    /// The library's forest gives only its mean, so each of these has one tree.
    trees: Vec<Tree>,
}

fn failure(error: Failed) -> Error {
    error!("the trees could not be fitted: {error}")
}

impl Trees {
    /// The ensemble that `forest` asks for, given `data`.
    pub fn fit(
        context: &Rc<Context>,
        data: Data,
        forest: &Forest,
        random: &mut Random,
    ) -> Result<Self> {
        data.check_size(MAX_POINTS)?;
        if forest.trees * data.points.len() > MAX_LEAVES {
            let (trees, count) = (forest.trees, data.points.len());
            bail!("{trees} trees times {count} points are past the limit of {MAX_LEAVES}");
        }
        let views = match data.points[0].vector() {
            Some(vector) => vec![View::Scaled(vec![1.0; vector.len()])],
            None => forest.encodings.iter().copied().map(View::Encoded).collect(),
        };
        let rows = views.iter().map(|view| context.rows(view, &data.points));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let views = Vec::from_iter(views.into_iter().zip(rows.iter().map(Features::varying)));
        let width: usize = views.iter().map(|(_, columns)| columns.len()).sum();
        if width * data.points.len() > MAX_VALUES {
            let count = data.points.len();
            bail!("{count} points of {width} numbers are past the limit of {MAX_VALUES} numbers");
        }
        let targets = Targets::new(&data.results, forest.warp);
        let mut model = Self { context: context.clone(), data, targets, views, trees: Vec::new() };
        if width > 0 {
            let matrix = model.matrix(&rows)?;
            let grow = |_| {
                let settings = ExtraTreesRegressorParameters::default().with_n_trees(1);
                let settings =
                    settings.with_min_samples_leaf(forest.leaf).with_seed(random.random());
                let settings = settings.with_m(width.div_ceil(3).max(width.min(4)));
                Tree::fit(&matrix, &model.targets.scores, settings).map_err(failure)
            };
            model.trees = (0..forest.trees).map(grow).collect::<Result<_>>()?;
        }
        Ok(model)
    }

    fn matrix(&self, rows: &[Features]) -> Result<DenseMatrix<f64>> {
        let height = rows[0].len();
        let parts = rows.iter().zip(&self.views).map(|(rows, (_, columns))| {
            DMatrix::from_row_slice(height, columns.len(), &rows.select(columns))
        });
        let values = Vec::from_iter(parts.flat_map(|part| Vec::from(part.data)));
        DenseMatrix::new(height, values.len() / height, values, true).map_err(failure)
    }

    /// The mean of the trees for each point, and each tree's deviation from it, a column a tree,
    /// scaled so that their squares sum to the variance.
    fn votes(&self, points: &[Point]) -> Result<(Vec<f64>, DMatrix<f64>)> {
        if self.trees.is_empty() {
            // Nothing tells the observations apart, so nothing is known of other points.
            return Ok((vec![0.0; points.len()], DMatrix::repeat(points.len(), 1, 1.0)));
        }
        let rows = self.views.iter().map(|(view, _)| self.context.rows(view, points));
        let matrix = self.matrix(&rows.collect::<Result<Vec<_>>>()?)?;
        let mut votes = DMatrix::zeros(points.len(), self.trees.len());
        for (tree, mut column) in self.trees.iter().zip(votes.column_iter_mut()) {
            column.copy_from_slice(&tree.predict(&matrix).map_err(failure)?);
        }
        let mean = votes.column_mean();
        votes.column_iter_mut().for_each(|mut column| column -= &mean);
        Ok((mean.data.into(), votes / (self.trees.len() as f64).sqrt()))
    }
}

impl Model for Trees {
    fn data(&self) -> (&Data, &Targets) {
        (&self.data, &self.targets)
    }

    fn noise(&self) -> f64 {
        0.01
    }

    fn belief(&self, points: &Rc<[Point]>) -> Result<Belief> {
        let mut belief = Belief::with_capacity(points.len());
        for chunk in points.chunks(CHUNK) {
            let (mean, deviations) = self.votes(chunk)?;
            belief.mean.extend(mean);
            belief.variance.extend(deviations.row_iter().map(|row| row.norm_squared()));
        }
        Ok(belief)
    }

    fn covariance(&self, points: &[Point]) -> Result<DMatrix<f64>> {
        let (_, deviations) = self.votes(points)?;
        Ok(&deviations * deviations.transpose())
    }
}
