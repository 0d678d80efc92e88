//! Many points, laid out so that one point's distance to all of them is quick to find.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};
use multiversion::multiversion;

use super::{Entry, Features};

/// A column in which more than one value in this many is not zero is stored whole.
const DENSE_FROM: usize = 4;

/// How two rows are compared: a sum over their columns.
#[derive(Debug, Clone, PartialEq)]
pub enum Metric {
    /// Of the squared differences.
    Squared,
    /// Of the absolute differences.
    Absolute,
    /// Of 1 where they differ.
    Differing,
    /// Of the products, both taken from this centre.
    Product(Vec<f64>),
}

/// The distinct rows of a matrix, by column.
pub struct Columns {
    metric: Metric,
    dense: Vec<(u32, Vec<f64>)>,
    /// Where each of the other columns has its rows and values in `sparse`.
    starts: Vec<usize>,
    sparse: Vec<Entry>,
    /// What each row measures against zeros, over the sparse columns.
    base: Vec<f64>,
    /// What each row measures against itself.
    pub own: Vec<f64>,
}

/// A number for each key, in the order of their first coming, and the position of that coming.
fn classes<K: std::hash::Hash + Eq>(
    keys: impl ExactSizeIterator<Item = K>,
) -> (Vec<u32>, Vec<usize>) {
    let (mut numbers, mut firsts) = (HashMap::with_capacity(keys.len() / 2), Vec::new());
    let number = |(position, key)| {
        *numbers.entry(key).or_insert_with(|| {
            firsts.push(position);
            firsts.len() as u32 - 1
        })
    };
    (keys.enumerate().map(number).collect(), firsts)
}

/// A row as a key. Its values are finite.
#[derive(PartialEq)]
struct Row<'a>(&'a [Entry]);

impl Eq for Row<'_> {}

impl std::hash::Hash for Row<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let entry = |entry: &Entry| FixedState::default().hash_one((entry.0, entry.1.to_bits()));
        state.write_u64(self.0.iter().map(entry).fold(0, u64::wrapping_add));
    }
}

fn dot(row: &[Entry], dense: &[f64]) -> f64 {
    row.iter().map(|&(column, value)| value * dense[column as usize]).sum()
}

impl Columns {
    /// The columns of the distinct rows, and which of those each row of `features` is.
    pub fn new(features: &Features, metric: &Metric) -> (Self, Vec<u32>) {
        let (places, firsts) = classes(features.rows().map(Row));
        let rows = || firsts.iter().map(|&row| features.row(row));
        let mut counts = vec![0; features.width()];
        rows().flatten().for_each(|entry| counts[entry.0 as usize] += 1);

        let (mut dense, mut starts) = (Vec::new(), vec![0]);
        // The next free place in `sparse`, or else the column's place in `dense`.
        let mut slots = Vec::with_capacity(counts.len());
        for (column, count) in counts.into_iter().enumerate() {
            let is_dense = count * DENSE_FROM > firsts.len();
            slots.push(if is_dense { Err(dense.len()) } else { Ok(starts[column]) });
            dense.extend(is_dense.then(|| (column as u32, vec![0.0; firsts.len()])));
            starts.push(starts[column] + if is_dense { 0 } else { count });
        }
        let mut sparse = vec![(0, 0.0); starts[features.width()]];
        let (mut base, mut own) = (vec![0.0; firsts.len()], vec![0.0; firsts.len()]);
        for (row, entries) in rows().enumerate() {
            for &(column, value) in entries {
                match &mut slots[column as usize] {
                    Err(place) => dense[*place].1[row] = value,
                    Ok(next) => {
                        sparse[*next] = (row as u32, value);
                        *next += 1;
                        base[row] += match metric {
                            Metric::Squared => value * value,
                            Metric::Absolute => value.abs(),
                            Metric::Differing => 1.0,
                            Metric::Product(_) => 0.0,
                        };
                    }
                }
            }
        }
        if let Metric::Product(centre) = metric {
            let norm: f64 = centre.iter().map(|value| value * value).sum();
            for (row, entries) in rows().enumerate() {
                let shared = dot(entries, centre);
                base[row] = norm - shared;
                own[row] = entries.iter().map(|it| it.1 * it.1).sum::<f64>() - 2.0 * shared + norm;
            }
        }
        (Self { metric: metric.clone(), dense, starts, sparse, base, own }, places)
    }

    /// Replaces `out` with what `row` measures against each distinct row.
    pub fn measure(&self, row: &[Entry], out: &mut Vec<f64>) {
        match &self.metric {
            Metric::Squared => sum_over(self, row, 0.0, |a, b| (a - b) * (a - b), out),
            Metric::Absolute => sum_over(self, row, 0.0, |a, b| (a - b).abs(), out),
            Metric::Differing => sum_over(self, row, 0.0, |a, b| f64::from(a != b), out),
            Metric::Product(centre) => sum_over(self, row, -dot(row, centre), |a, b| a * b, out),
        }
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sum_over<F: Fn(f64, f64) -> f64>(
    columns: &Columns,
    row: &[Entry],
    offset: f64,
    part: F,
    out: &mut Vec<f64>,
) {
    let is_sparse =
        |entry: &&Entry| columns.dense.binary_search_by_key(&entry.0, |it| it.0).is_err();
    let alone: f64 = row.iter().filter(is_sparse).map(|entry| part(entry.1, 0.0)).sum();
    out.clear();
    out.extend(columns.base.iter().map(|base| base + (alone + offset)));
    for &(column, ours) in row {
        let (start, end) = (columns.starts[column as usize], columns.starts[column as usize + 1]);
        for &(other, theirs) in &columns.sparse[start..end] {
            out[other as usize] += part(ours, theirs) - part(ours, 0.0) - part(0.0, theirs);
        }
    }
    for (column, values) in &columns.dense {
        let ours = row.binary_search_by_key(column, |entry| entry.0).map_or(0.0, |at| row[at].1);
        for (sum, &theirs) in out.iter_mut().zip(values) {
            *sum += part(ours, theirs);
        }
    }
}

/// Points in each of a kernel's views. Those that are alike in all of them are kept once.
pub struct Pool {
    /// For each view, its distinct rows, and which of them each distinct point has.
    pub views: Vec<(Columns, Vec<u32>)>,
    /// Which distinct point each point is.
    pub places: Vec<u32>,
    /// The number of distinct points.
    pub distinct: usize,
}

impl Pool {
    /// The pool of the points that have these rows, in one view or more.
    pub fn new<'a>(views: impl Iterator<Item = (&'a Features, &'a Metric)>) -> Self {
        let mut views = Vec::from_iter(views.map(|(rows, metric)| Columns::new(rows, metric)));
        let (mut places, mut firsts) = classes(views[0].1.iter());
        for (_, rows) in &views[1..] {
            if firsts.len() < places.len() {
                (places, firsts) = classes(places.iter().copied().zip(rows));
            }
        }
        for (_, rows) in &mut views {
            *rows = firsts.iter().map(|&first| rows[first]).collect();
        }
        Self { views, places, distinct: firsts.len() }
    }

    /// A value for each point, from one for each distinct point.
    pub fn spread(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        self.places.iter().map(|&place| values[place as usize])
    }
}
