//! What `--on` names: a domain of cells, their metrics and fidelities, and a way to evaluate them.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::store::{self, Store};
use super::table::Table;
use super::workers::Program;
use super::{Fidelity, Source, pong, problem};
use crate::space::{Domain, Space};
use crate::{Error, Result, files};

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

/// The metric that is the default fitness, negated if it is to be minimised.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Objective {
    /// Its name.
    pub metric: String,
    /// Whether more of it is better.
    pub maximize: bool,
}

enum Backend {
    Table(Arc<Table>),
    Program(Box<Trained>),
}

/// What a table says about itself, for a program.
struct Trained {
    name: String,
    domain: Domain,
    metrics: Vec<String>,
    fidelities: Vec<Fidelity>,
    program: Program,
}

/// A problem to search. It is immutable, and all the trials of a run share it.
pub struct Benchmark {
    objective: Objective,
    backend: Backend,
}

impl Benchmark {
    /// The benchmark that a run uses unless told otherwise.
    pub const DEFAULT: &str = "nasbench201";

    /// The names that [`Benchmark::named`] knows.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::table_names().chain(pong::NAMES)
    }

    /// Those of [`Benchmark::names`] that are tables.
    pub fn table_names() -> impl Iterator<Item = &'static str> {
        EMBEDDED.iter().map(|&(name, _)| name).chain([store::NAME])
    }

    /// Opens a benchmark by its name, or a file by its path.
    pub fn open(on: &str) -> Result<Self> {
        let path = Path::new(on);
        if Self::full_name(on).is_ok() || path.extension().is_none() && !path.is_file() {
            Self::named(on)
        } else if files::has_extension(path, "toml") {
            problem::read(path)
        } else {
            Table::read(path).map(Self::from)
        }
    }

    /// Opens a benchmark by its name. Never reads a file of the user's.
    pub fn named(name: &str) -> Result<Self> {
        let name = Self::full_name(name)?;
        match EMBEDDED.iter().find(|entry| entry.0 == name) {
            Some((_, bytes)) => Table::from_bytes(&Bytes::from_static(bytes)).map(Self::from),
            None if pong::NAMES.contains(&name) => Ok(pong::benchmark(name)),
            None => Store::locate()?.open().map(Self::from),
        }
    }

    /// The one of [`Benchmark::names`] that `name` is, or is short for.
    pub fn full_name(name: &str) -> Result<&'static str> {
        let found = Self::names()
            .find(|known| *known == name || known.strip_suffix("/cifar10") == Some(name));
        found.ok_or_else(|| Error::unknown("benchmark", name, Self::names().chain([Self::DEFAULT])))
    }

    /// A benchmark whose objective is the table's first metric.
    pub fn looked_up(name: &str, table: Table, maximize: bool) -> Self {
        Self {
            objective: Objective { metric: table.metrics()[0].clone(), maximize },
            backend: Backend::Table(table.named(name).into()),
        }
    }

    /// A benchmark that runs a program for each evaluation. `fidelities` ascend, and are not empty.
    pub fn trained(
        name: &str,
        space: Arc<dyn Space>,
        objective: Objective,
        fidelities: Vec<Fidelity>,
        program: Program,
    ) -> Self {
        let mut metrics = vec![objective.metric.clone(), "time".into()];
        metrics.dedup();
        let (name, domain) = (name.into(), Domain::whole(space));
        let trained = Trained { name, domain, metrics, fidelities, program };
        Self { objective, backend: Backend::Program(trained.into()) }
    }

    /// The full name, or the file's path.
    pub fn name(&self) -> &str {
        match &self.backend {
            Backend::Table(table) => table.name(),
            Backend::Program(trained) => &trained.name,
        }
    }

    /// Whether its numbers are measured or predicted.
    pub fn source(&self) -> Source {
        self.table().map_or(Source::Measured, |table| table.source())
    }

    /// The cells that it can evaluate.
    pub fn domain(&self) -> &Domain {
        match &self.backend {
            Backend::Table(table) => table.domain(),
            Backend::Program(trained) => &trained.domain,
        }
    }

    /// What a search is after, unless its script says otherwise.
    pub fn objective(&self) -> &Objective {
        &self.objective
    }

    /// The names of its metrics, from the objective on. A program may report more.
    pub fn metrics(&self) -> &[String] {
        match &self.backend {
            Backend::Table(table) => table.metrics(),
            Backend::Program(trained) => &trained.metrics,
        }
    }

    /// The index of a metric.
    pub fn metric(&self, name: &str) -> Option<usize> {
        self.metrics().iter().position(|known| known == name)
    }

    /// Its fidelities, ascending. The last is full training.
    pub fn fidelities(&self) -> &[Fidelity] {
        match &self.backend {
            Backend::Table(table) => table.fidelities(),
            Backend::Program(trained) => &trained.fidelities,
        }
    }

    /// The index of a fidelity, with the longest schedule where `epochs` is left out.
    pub fn level(&self, epochs: Option<u32>, halfway: bool) -> Result<usize> {
        let fidelities = self.fidelities();
        let wanted =
            Fidelity { epochs: epochs.or(fidelities[fidelities.len() - 1].epochs), halfway };
        fidelities.iter().rposition(|&fidelity| fidelity == wanted).ok_or_else(|| {
            let known: Vec<String> = fidelities.iter().map(Fidelity::to_string).collect();
            error!("{} has no results at {wanted}", self.name())
                .hint(format!("it has {}", known.join(", ")))
        })
    }

    /// Changes with a table's numbers, or with the question that a program is asked. A program's
    /// command and time limit are left out, so that they can be mended before a run goes on.
    pub fn digest(&self) -> String {
        let question =
            serde_json::json!([self.objective, self.fidelities(), self.domain().space().genes()]);
        let answers = self.table().map_or("", |table| table.digest());
        hex::encode(Sha256::new_with_prefix(question.to_string()).chain_update(answers).finalize())
    }

    /// The table behind it, which knows every answer.
    pub fn table(&self) -> Option<&Arc<Table>> {
        match &self.backend {
            Backend::Table(table) => Some(table),
            Backend::Program(_) => None,
        }
    }

    /// The program behind it, which really trains.
    pub fn program(&self) -> Option<&Program> {
        match &self.backend {
            Backend::Table(_) => None,
            Backend::Program(trained) => Some(&trained.program),
        }
    }
}

impl From<Table> for Benchmark {
    fn from(table: Table) -> Self {
        let name = table.name().to_owned();
        Self::looked_up(&name, table, true)
    }
}
