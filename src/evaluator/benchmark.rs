//! What `--on` names: a domain of cells, their metrics and fidelities, and a way to evaluate them.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::store::{self, Store};
use super::table::{Lookup, Table};
use super::{Evaluator, Fidelity, Noise, Source};
use crate::space::Domain;
use crate::{Error, Result};

macro_rules! embedded {
    ($file:literal) => {
        include_bytes!(concat!("../../data/", $file, ".table"))
    };
}

static EMBEDDED: [(&str, &[u8]); 4] = [
    ("nasbench201/cifar10", embedded!("nasbench201-cifar10")),
    ("nasbench201/cifar100", embedded!("nasbench201-cifar100")),
    ("nasbench201/imagenet16", embedded!("nasbench201-imagenet16")),
    ("nasbench101-surrogate", embedded!("nasbench101-surrogate")),
];

/// A problem to search. It is immutable, and all the trials of a run share it.
pub struct Benchmark {
    table: Arc<Table>,
}

impl Benchmark {
    /// The benchmark that a run uses unless told otherwise.
    pub const DEFAULT: &str = "nasbench201";

    /// The names that [`Benchmark::named`] knows.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::table_names()
    }

    /// Those of [`Benchmark::names`] that are tables.
    pub fn table_names() -> impl Iterator<Item = &'static str> {
        EMBEDDED.iter().map(|&(name, _)| name).chain([store::NAME])
    }

    /// Opens a benchmark by its name, or a file by its path.
    pub fn open(on: &str) -> Result<Self> {
        let path = Path::new(on);
        if Self::full_name(on).is_err() && (path.extension().is_some() || path.is_file()) {
            return Table::read(path).map(Self::from);
        }
        Self::named(on)
    }

    /// Opens a benchmark by its name. Never reads a file of the user's.
    pub fn named(name: &str) -> Result<Self> {
        let name = Self::full_name(name)?;
        match EMBEDDED.iter().find(|entry| entry.0 == name) {
            Some((_, bytes)) => Table::from_bytes(&Bytes::from_static(bytes)).map(Self::from),
            None => Store::locate()?.open().map(Self::from),
        }
    }

    /// The one of [`Benchmark::names`] that `name` is, or is short for.
    pub fn full_name(name: &str) -> Result<&'static str> {
        let found = Self::names()
            .find(|known| *known == name || known.strip_suffix("/cifar10") == Some(name));
        found.ok_or_else(|| Error::unknown("benchmark", name, Self::names().chain([Self::DEFAULT])))
    }

    /// The full name, or the file's path.
    pub fn name(&self) -> &str {
        self.table.name()
    }

    /// Whether its numbers are measured or predicted.
    pub fn source(&self) -> Source {
        self.table.source()
    }

    /// The cells that it can evaluate.
    pub fn domain(&self) -> &Domain {
        self.table.domain()
    }

    /// The names of its metrics. The first is the default fitness.
    pub fn metrics(&self) -> &[String] {
        self.table.metrics()
    }

    /// The index of a metric.
    pub fn metric(&self, name: &str) -> Option<usize> {
        self.metrics().iter().position(|known| known == name)
    }

    /// Its fidelities, ascending. The last is full training.
    pub fn fidelities(&self) -> &[Fidelity] {
        self.table.fidelities()
    }

    /// The index of a fidelity, with the longest schedule where `epochs` is left out.
    pub fn level(&self, epochs: Option<u32>, halfway: bool) -> Result<usize> {
        let fidelities = self.fidelities();
        let wanted =
            Fidelity { epochs: epochs.or(fidelities[fidelities.len() - 1].epochs), halfway };
        fidelities.iter().position(|&fidelity| fidelity == wanted).ok_or_else(|| {
            let known: Vec<String> = fidelities.iter().map(Fidelity::to_string).collect();
            error!("{} has no results at {wanted}", self.name())
                .hint(format!("it has {}", known.join(", ")))
        })
    }

    /// Changes whenever any of its results would.
    pub fn digest(&self) -> &str {
        self.table.digest()
    }

    /// The table behind it, which knows every answer.
    pub fn table(&self) -> Option<&Table> {
        Some(&self.table)
    }

    /// An evaluator for one search.
    pub fn evaluator(&self, noise: Noise) -> Box<dyn Evaluator> {
        Box::new(Lookup { table: self.table.clone(), noise })
    }
}

impl From<Table> for Benchmark {
    fn from(table: Table) -> Self {
        Self { table: Arc::new(table) }
    }
}
