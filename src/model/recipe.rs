//! What a user asks of a kernel, and filling in the rest.

use statrs::statistics::Statistics;

use super::kernel::{Kernel, Shape, Term, View};
use super::pool::{Columns, Metric};
use super::targets::Warp;
use super::{Context, Encoding, Features, Point};
use crate::Result;

/// The noise, unless it is given or tuned.
const NOISE: f64 = 0.05;
/// The most points that are measured against all others, to find a typical distance.
const PROBES: usize = 64;

/// A term, with whatever of it is given.
#[derive(Debug, Clone, PartialEq)]
pub struct TermRecipe {
    /// How it falls off.
    pub shape: Shape,
    /// For cells.
    pub encoding: Option<Encoding>,
    /// One length scale or, for vectors, one for each coordinate.
    pub length: Option<Vec<f64>>,
    /// Its weight.
    pub variance: Option<f64>,
}

/// A Gaussian process, with whatever of it is given. Tuning leaves that as it is.
#[derive(Debug, Clone, PartialEq)]
pub struct Recipe {
    /// With none, cells get the space's default kernel, and vectors a Matérn.
    pub terms: Vec<TermRecipe>,
    /// What is added to the terms.
    pub constant: Option<f64>,
    /// The variance of an observation's error.
    pub noise: Option<f64>,
    /// Whether the rest is found by marginal likelihood.
    pub tune: bool,
    /// How results become scores.
    pub warp: Warp,
}

impl From<Shape> for TermRecipe {
    fn from(shape: Shape) -> Self {
        Self { shape, encoding: None, length: None, variance: None }
    }
}

/// The default kernel on a space: each term's shape, encoding and share.
fn default_terms(context: &Context) -> Vec<(Shape, Encoding, f64)> {
    let space = context.domain().space();
    let mut terms = vec![(Shape::Rbf, Encoding::Genes, 1.0)];
    if space.op_gene().is_some() {
        terms.extend([(Shape::Rbf, Encoding::Counts, 2.0), (Shape::Rbf, Encoding::Paths, 1.0)]);
    } else {
        terms.extend([
            (Shape::Laplace, Encoding::Genes, 1.0),
            (Shape::Linear, Encoding::Genes, 0.5),
        ]);
        terms.extend(context.encoder().has_layers().then_some((Shape::Rbf, Encoding::Counts, 1.0)));
    }
    let has_size = space.facts().contains(&"params");
    terms.extend(has_size.then_some((Shape::Linear, Encoding::Size, 0.5)));
    terms
}

impl Recipe {
    /// Whether the kernel depends on the data. On cells, only tuning makes it.
    pub(super) fn reads_data(&self, on_cells: bool) -> bool {
        let is_placed = |term: &TermRecipe| term.length.is_some() && term.shape != Shape::Linear;
        let all =
            |test: fn(&TermRecipe) -> bool| !self.terms.is_empty() && self.terms.iter().all(test);
        let is_fixed =
            all(|term| term.length.is_some() && term.variance.is_some()) && self.noise.is_some();
        self.tune && !is_fixed || !on_cells && !all(is_placed)
    }

    /// The kernel whose missing length scales suit these points.
    pub(super) fn kernel(&self, context: &Context, typical: &[Point]) -> Result<Kernel> {
        let is_default = self.terms.is_empty() && typical[0].cell().is_some();
        let shares: Vec<(TermRecipe, f64)> = if is_default {
            let term = |(shape, encoding, share)| {
                (TermRecipe { encoding: Some(encoding), ..TermRecipe::from(shape) }, share)
            };
            default_terms(context).into_iter().map(term).collect()
        } else if self.terms.is_empty() {
            vec![(Shape::Matern52.into(), 1.0)]
        } else {
            self.terms.iter().map(|term| (term.clone(), 1.0)).collect()
        };
        let total: f64 = shares.iter().map(|(_, share)| share).sum();
        let terms = shares.iter().map(|(term, share)| term.term(context, typical, share / total));
        Ok(Kernel {
            terms: terms.collect::<Result<_>>()?,
            constant: self.constant.unwrap_or(is_default.into()),
            noise: self.noise.unwrap_or(NOISE),
        })
    }
}

impl TermRecipe {
    fn term(&self, context: &Context, typical: &[Point], share: f64) -> Result<Term> {
        let (view, length) = self.view(typical)?;
        let rows = context.rows(&view, typical)?;
        let metric = match self.shape {
            Shape::Laplace => Metric::Absolute,
            Shape::Hamming => Metric::Differing,
            Shape::Linear => Metric::Product(rows.mean()),
            _ => Metric::Squared,
        };
        // Two typical points then correlate by about 1/e, and a linear term has its variance.
        let length = length.unwrap_or_else(|| match metric {
            Metric::Absolute | Metric::Differing => typical_distance(&rows, &metric),
            _ => (typical_distance(&rows, &Metric::Squared) / 2.0).sqrt(),
        });
        let variance = self.variance.unwrap_or(share);
        Ok(Term { shape: self.shape, view, metric, length, variance })
    }

    /// What the term sees, and its length if that is given.
    fn view(&self, typical: &[Point]) -> Result<(View, Option<f64>)> {
        let Some(width) = typical[0].vector().map(<[f64]>::len) else {
            let plain = if self.shape == Shape::Hamming { Encoding::Raw } else { Encoding::Genes };
            let view = View::Encoded(self.encoding.unwrap_or(plain));
            return match self.length.as_deref() {
                None => Ok((view, None)),
                Some(&[length]) => Ok((view, Some(length))),
                Some(_) => bail!("on cells, a kernel's `length` is one number"),
            };
        };
        if let Some(encoding) = self.encoding {
            bail!("the encoding `{}` needs cells, and these are plain numbers", encoding.name());
        }
        let spread = |at: usize| {
            let values = || typical.iter().filter_map(Point::vector).map(|vector| vector[at]);
            let size = values().abs_max();
            let spreads = [values().population_std_dev(), size];
            spreads.into_iter().find(|&spread| spread > 1e-12 * size).unwrap_or(1.0)
        };
        Ok(match self.length.as_deref() {
            None if self.shape == Shape::Hamming => (View::Scaled(vec![1.0; width]), None),
            None => (View::Scaled((0..width).map(spread).collect()), None),
            Some(&[length]) => (View::Scaled(vec![1.0; width]), Some(length)),
            Some(lengths) if lengths.len() == width && self.shape != Shape::Hamming => {
                (View::Scaled(lengths.into()), Some(1.0))
            }
            Some(lengths) => {
                bail!(
                    "`length` has {} numbers, where the kernel takes one or {width}",
                    lengths.len()
                )
            }
        })
    }
}

/// The mean distance between rows, or 1 if they are all alike.
fn typical_distance(rows: &Features, metric: &Metric) -> f64 {
    let ((columns, places), mut distances) = (Columns::new(rows, metric), Vec::new());
    let to_all = |row| {
        columns.measure(row, &mut distances);
        places.iter().map(|&place| distances[place as usize]).mean()
    };
    let mean = rows.rows().step_by(rows.len().div_ceil(PROBES)).map(to_all).mean();
    if columns.own.len() > 1 && mean > 0.0 { mean } else { 1.0 }
}
