//! A table's numbers as little-endian bytes, which may lie in a mapped file or in the binary.

use std::ops::Range;

use bytes::Bytes;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::space::Random;

fn item<const N: usize>(bytes: &[u8], index: usize) -> [u8; N] {
    bytes.as_chunks().0[index]
}

/// Which runs belong to which cell.
#[derive(Clone)]
pub enum Runs {
    /// Every cell has this many.
    Each(usize),
    /// Where each cell's runs start, as `u32`s, and where the last cell's end.
    Starts(Bytes),
}

impl Runs {
    pub fn of(&self, entry: usize) -> Range<usize> {
        match self {
            Self::Each(count) => entry * count..(entry + 1) * count,
            Self::Starts(starts) => {
                let [start, end] =
                    [entry, entry + 1].map(|at| u32::from_le_bytes(item(starts, at)));
                start as usize..end as usize
            }
        }
    }
}

/// A list of numbers, or of codes into a palette of `f64`s.
#[derive(Clone)]
pub enum Numbers {
    Doubles(Bytes),
    Singles(Bytes),
    Codes8(Bytes, Bytes),
    Codes16(Bytes, Bytes),
}

impl Numbers {
    pub fn get(&self, index: usize) -> f64 {
        let colour = |palette: &[u8], code: usize| {
            palette.as_chunks().0.get(code).map_or(f64::NAN, |&bytes| f64::from_le_bytes(bytes))
        };
        match self {
            Self::Doubles(bytes) => f64::from_le_bytes(item(bytes, index)),
            Self::Singles(bytes) => f32::from_le_bytes(item(bytes, index)).into(),
            Self::Codes8(codes, palette) => colour(palette, codes[index].into()),
            Self::Codes16(codes, palette) => {
                colour(palette, u16::from_le_bytes(item(codes, index)).into())
            }
        }
    }
}

/// One metric at one fidelity.
#[derive(Clone)]
pub enum Column {
    /// A number for each run.
    PerRun(Numbers),
    /// A number for each cell, which all of its runs share.
    PerCell(Numbers),
    /// A predicted accuracy and its SD between runs, for each cell. The runs are made from them.
    Spread { mean: Numbers, sd: Numbers },
}

impl Column {
    /// All the bytes behind it.
    pub fn bytes(&self) -> impl Iterator<Item = &Bytes> {
        let lists = match self {
            Self::PerRun(numbers) | Self::PerCell(numbers) => vec![numbers],
            Self::Spread { mean, sd } => vec![mean, sd],
        };
        lists.into_iter().flat_map(|numbers| match numbers {
            Numbers::Doubles(values) | Numbers::Singles(values) => vec![values],
            Numbers::Codes8(codes, palette) | Numbers::Codes16(codes, palette) => {
                vec![codes, palette]
            }
        })
    }

    pub fn value(
        &self,
        entry: usize,
        runs: Range<usize>,
        repeat: usize,
        seed: impl Fn() -> u64,
    ) -> f64 {
        match self {
            Self::PerRun(numbers) => numbers.get(runs.start + repeat),
            Self::PerCell(numbers) => numbers.get(entry),
            Self::Spread { mean, sd } => {
                // Centred, so that the mean of a cell's runs is the prediction.
                let mut random = Random::seed_from_u64(seed());
                let draws = (0..runs.len()).map(|run| {
                    let weight = f64::from(run == repeat) - 1.0 / runs.len() as f64;
                    weight * random.sample::<f64, _>(StandardNormal)
                });
                (mean.get(entry) + sd.get(entry) * draws.sum::<f64>()).clamp(0.0, 1.0)
            }
        }
    }

    pub fn mean(&self, entry: usize, runs: Range<usize>) -> f64 {
        match self {
            _ if runs.is_empty() => f64::NAN,
            Self::PerRun(numbers) => {
                let known = runs.map(|run| numbers.get(run)).filter(|number| !number.is_nan());
                let (sum, count) =
                    known.fold((0.0, 0.0), |(sum, count), number| (sum + number, count + 1.0));
                sum / count
            }
            Self::PerCell(mean) | Self::Spread { mean, .. } => mean.get(entry),
        }
    }
}
