//! Clustering of points: k-means from `kmeans_uni`, DBSCAN and OPTICS from `clump`.

use std::cmp::Reverse;

use clump::{Dbscan, FlatRef, NOISE, Optics, OpticsResult};
use foldhash::HashMap;
use kmeans_uni::KMeansBuilder;

use super::Features;
use crate::Result;

/// The most points for k-means.
const MAX_POINTS: usize = 100_000;
/// The most points for the methods that measure every pair.
const MAX_PAIRED_POINTS: usize = 5_000;
/// The most points times the columns in which they differ.
const MAX_NUMBERS: usize = 20_000_000;
/// The most [`Points::work`].
const MAX_WORK: usize = 2_000_000_000;
/// The most rounds of one start of k-means, which stops before that once no centre moves.
const MAX_ROUNDS: usize = 100;

/// A way to find clusters. Distances are Euclidean, and the names are those of scikit-learn.
#[derive(Debug, Clone, Copy)]
pub enum Method {
    /// Lloyd's algorithm, from k-means++.
    KMeans {
        /// The number of clusters, from 1.
        k: usize,
        /// How often to start afresh, from 1. The lowest inertia wins.
        starts: usize,
        /// The seed for those starts.
        seed: u64,
    },
    /// Regions in which points have many neighbours.
    Dbscan {
        /// How far a neighbour may be. By default, so far that half of the points have enough.
        eps: Option<f64>,
        /// How many neighbours are enough, with the point itself. At least 2.
        min_samples: usize,
    },
    /// Regions that are denser than their surroundings.
    Optics {
        /// The least relative change in density at a cluster's edge, between 0 and 1.
        xi: f32,
        /// As for DBSCAN, and also the size of the smallest cluster.
        min_samples: usize,
    },
}

impl Method {
    /// Refuses so many points if they are too many, which needs no look at them.
    pub fn check_count(self, count: usize) -> Result<()> {
        let (name, most) = match self {
            Self::KMeans { .. } => ("k-means", MAX_POINTS),
            Self::Dbscan { .. } => ("DBSCAN", MAX_PAIRED_POINTS),
            Self::Optics { .. } => ("OPTICS", MAX_PAIRED_POINTS),
        };
        if count > most {
            return Err(error!("{name} takes at most {most} points, not {count}")
                .hint("cluster some of them, such as `random(items, 1000)`"));
        }
        Ok(())
    }

    /// What each of so many points is compared with.
    fn passes(self, count: usize) -> usize {
        match self {
            Self::KMeans { k, .. } if k >= count => 1,
            Self::KMeans { k, starts, .. } => k.saturating_mul(starts),
            Self::Dbscan { .. } | Self::Optics { .. } => count,
        }
    }
}

/// Points that are ready to be clustered: in single precision, and without the columns in which all
/// are the same.
pub struct Points {
    method: Method,
    values: Vec<f32>,
    width: usize,
    /// What distances were multiplied by.
    scale: f64,
}

impl Points {
    /// Refuses a job that is past a limit. The rows must be far from overflow. They are moved to the origin and
    /// scaled by a power of two, so that numbers of any size keep their digits and whole ones stay exact.
    pub fn new(rows: &Features, method: Method) -> Result<Self> {
        method.check_count(rows.len())?;
        let columns = rows.varying();
        let (width, size) = (columns.len(), rows.len() * columns.len());
        let work = size.saturating_mul(method.passes(rows.len()));
        if size > MAX_NUMBERS || work > MAX_WORK {
            return Err(error!(
                "clustering would hold {size} numbers and compare {work}, where the limits are {MAX_NUMBERS} and {MAX_WORK}"
            )
            .hint("use fewer points, a shorter encoding, or a lower `k` or `starts`"));
        }
        if width == 0 {
            return Ok(Self { method, values: vec![0.0; rows.len()], width: 1, scale: 1.0 });
        }
        let values = rows.select(&columns);
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); width];
        for row in values.chunks(width) {
            for ((low, high), &value) in ends.iter_mut().zip(row) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        let spread = ends.iter().map(|(low, high)| high - low).fold(0.0, f64::max);
        let scale = libm::ldexp(1.0, -libm::frexp(spread).1.max(-900));
        let moved = values.iter().zip(ends.iter().cycle());
        let values = moved.map(|(value, (low, _))| ((value - low) * scale) as f32).collect();
        Ok(Self { method, values, width, scale })
    }

    fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// The numbers that the method compares: in each round for k-means, and in all for the others.
    pub fn work(&self) -> usize {
        self.values.len() * self.method.passes(self.len())
    }

    /// The indices of each cluster's points, ascending, and the largest cluster first. No cluster is
    /// empty. Points that DBSCAN or OPTICS take for noise are in none.
    pub fn cluster(&self) -> Result<Vec<Vec<usize>>> {
        if self.values.is_empty() {
            return Ok(Vec::new());
        }
        let labels = self.labels().map_err(|cause| error!("clustering failed: {cause}"))?;
        let mut clusters = vec![Vec::new(); self.len()];
        for (point, label) in labels.into_iter().enumerate().filter(|&(_, label)| label != NOISE) {
            clusters[label].push(point);
        }
        clusters.retain(|members| !members.is_empty());
        clusters.sort_by_key(|members| (Reverse(members.len()), members[0]));
        Ok(clusters)
    }

    fn labels(&self) -> Result<Vec<usize>, Box<dyn std::error::Error>> {
        Ok(match self.method {
            Method::KMeans { k, starts, seed } => match self.labels_of_equals(k) {
                Some(labels) => labels,
                None => KMeansBuilder::new(k)
                    .attempts(starts)
                    .iterations(MAX_ROUNDS)
                    .tolerance(f32::MIN_POSITIVE)
                    .seed(seed)
                    .cpu_simd256()
                    .euclidean()
                    .sequential()
                    .fit(&self.values, self.width)?
                    .predict_sequential(&self.values)?,
            },
            Method::Dbscan { eps, min_samples } => self.dbscan(eps, min_samples)?,
            Method::Optics { xi, min_samples } => {
                <Optics>::extract_xi_with(&self.ordered(min_samples)?, xi, min_samples, min_samples)
            }
        })
    }

    fn ordered(&self, min_samples: usize) -> clump::Result<OpticsResult> {
        let points = FlatRef::new(&self.values, self.len(), self.width);
        Optics::new(f32::INFINITY, min_samples).fit(&points)
    }

    /// The library can lose a point at a cluster's border if it meets that before the cluster, so it
    /// gets the points from the most crowded to the least.
    fn dbscan(&self, eps: Option<f64>, min_samples: usize) -> clump::Result<Vec<usize>> {
        let OpticsResult { ordering, core_distances, .. } = self.ordered(min_samples)?;
        let mut order = Vec::from_iter(core_distances.into_iter().zip(ordering));
        order.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let eps = eps.map_or(order[order.len() / 2].0, |eps| (eps * self.scale) as f32);
        let row =
            |&(_, point): &(f32, usize)| self.values[point * self.width..][..self.width].to_vec();
        let found = Dbscan::new(eps.clamp(f32::MIN_POSITIVE, f32::MAX), min_samples)
            .fit_predict(&Vec::from_iter(order.iter().map(row)))?;
        let mut labels = vec![NOISE; order.len()];
        order.iter().zip(found).for_each(|(&(_, point), label)| labels[point] = label);
        Ok(labels)
    }

    /// A label for each distinct point, unless that takes more than `most` labels.
    fn labels_of_equals(&self, most: usize) -> Option<Vec<usize>> {
        let mut known = HashMap::default();
        let label = |point: &[f32]| {
            let (bits, next) = (Vec::from_iter(point.iter().map(|it| it.to_bits())), known.len());
            Some(*known.entry(bits).or_insert(next)).filter(|&label| label < most)
        };
        self.values.chunks(self.width).map(label).collect()
    }
}

/// The sum of the squared distances from the rows to their mean.
pub fn inertia(rows: &Features) -> f64 {
    // Each column's mean, and the number of rows in which it is zero.
    let mut columns = Vec::from_iter(rows.mean().into_iter().map(|mean| (mean, rows.len())));
    let mut total = 0.0;
    for &(column, value) in rows.rows().flatten() {
        let (mean, zeros) = &mut columns[column as usize];
        total += (value - *mean).powi(2);
        *zeros -= 1;
    }
    columns.iter().fold(total, |total, &(mean, zeros)| total + zeros as f64 * mean * mean)
}
