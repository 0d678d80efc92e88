//! Tables of training runs, and the files that they come from.

mod builder;
mod column;
mod csv;
mod export;
mod file;
mod gene_columns;
mod lookup;
mod measures;
mod notation;
mod roles;
mod sheet;
mod sifting;
mod tfrecord;
mod values;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use self::column::{Column, Runs};
pub(super) use self::csv::Layout;
pub use self::lookup::Lookup;
use super::{Fidelity, Source};
use crate::Result;
use crate::space::{Domain, IdList, Space};

/// The metrics that are fractions from 0 to 1.
pub const ACCURACIES: [&str; 3] = ["validation", "test", "train"];

/// The metrics that mean the same in every table, in the order in which tables list them.
const STANDARD: [&str; 5] = ["validation", "test", "train", "time", "params"];

/// The most runs at one fidelity, and the most cells times fidelities. NAS-Bench-101 has 1.3 and
/// 3.4 million.
const MAX_RUNS: usize = 100_000_000;

/// The results of training cells, some of them several times and at several fidelities.
pub struct Table {
    about: About,
    ids: IdList,
    domain: Domain,
    metrics: Vec<String>,
    fidelities: Vec<Fidelity>,
    levels: Vec<Level>,
    best_validation: OnceLock<f64>,
    digest: OnceLock<String>,
}

/// What a table says about itself.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
struct About {
    name: String,
    source: Source,
    credit: String,
    /// The epoch of a middle checkpoint, and its schedule's length, if one is not at half of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    early_halfway: Option<(f64, u32)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    /// How its file was read, where that could surprise.
    #[serde(skip)]
    reading: Vec<String>,
}

/// The file that a table was imported from.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Origin {
    pub file: String,
    pub sha256: Option<String>,
    /// Whether the benchmark's authors published that very file.
    pub official: bool,
}

/// The runs at one fidelity.
struct Level {
    fidelity: Fidelity,
    runs: Runs,
    /// One for each of the table's metrics.
    columns: Vec<Option<Column>>,
}

impl Table {
    /// Reads a `.tfrecord`, `.csv`, `.csv.gz` or `.table` file.
    pub fn read(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("tfrecord") => Self::read_tfrecord(path, |_| ()),
            Some("csv" | "tsv" | "txt" | "gz") => Self::read_csv(path, &Layout::default()),
            Some("table") => file::map(path),
            Some("xlsx" | "xls" | "ods") => Err(error!("{} is a workbook", path.display()).hint(
                "save the sheet as \"CSV UTF-8\": a table is a .tfrecord, .csv or .csv.gz file",
            )),
            _ => Err(error!("cannot tell from its name what {} holds", path.display()).hint(
                "a table's name ends in .tfrecord, .csv or .csv.gz, and a problem's in .toml",
            )),
        }
    }

    /// `metrics` begins with the objective, and `levels` has at least one entry.
    fn new(
        about: About,
        space: Arc<dyn Space>,
        ids: IdList,
        metrics: Vec<String>,
        mut levels: Vec<Level>,
    ) -> Result<Self> {
        levels.sort_by_key(|level| level.fidelity.rank());
        let full = &levels.last().ok_or_else(|| error!("it holds no training runs"))?.runs;
        let valid = match full {
            Runs::Each(_) => ids.clone(),
            Runs::Starts(_) => {
                let trained = (0..ids.len()).filter(|&entry| !full.of(entry).is_empty());
                trained.map(|entry| ids.get(entry) as u32).collect()
            }
        };
        if valid.is_empty() {
            bail!("it holds no training runs");
        }
        Ok(Self {
            about,
            ids,
            domain: Domain::listed(space, valid),
            metrics,
            fidelities: levels.iter().map(|level| level.fidelity).collect(),
            levels,
            best_validation: OnceLock::new(),
            digest: OnceLock::new(),
        })
    }

    /// The benchmark's name, or the path of the user's file.
    pub fn name(&self) -> &str {
        &self.about.name
    }

    pub(super) fn named(mut self, name: &str) -> Self {
        self.about.name = name.into();
        self
    }

    /// Whether its numbers are measured or predicted.
    pub fn source(&self) -> Source {
        self.about.source
    }

    /// Whose work it is.
    pub fn credit(&self) -> &str {
        &self.about.credit
    }

    /// What to know before trusting any result on it.
    pub fn notes(&self) -> Vec<String> {
        let unofficial = self.origin().filter(|origin| !origin.official);
        let unofficial = unofficial.map(|origin| {
            format!(
                "this {} was imported from {}, which is not the official file",
                self.name(),
                origin.file
            )
        });
        Vec::from_iter(unofficial.into_iter().chain(self.about.reading.clone()))
    }

    pub(super) fn origin(&self) -> Option<&Origin> {
        self.about.origin.as_ref()
    }

    pub(super) fn imported(mut self, name: &str, credit: &str, origin: Origin) -> Self {
        self.about =
            About { name: name.into(), credit: credit.into(), origin: Some(origin), ..self.about };
        self
    }

    /// What to know before using its halfway results.
    pub fn halfway_caveat(&self) -> Option<String> {
        let (epoch, epochs) = self.about.early_halfway?;
        Some(format!(
            "this table's \"halfway\" results are not all from halfway: some are from epoch {epoch} of {epochs}"
        ))
    }

    /// The cells that have results at full training.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The names of its metrics, from the objective on.
    pub fn metrics(&self) -> &[String] {
        &self.metrics
    }

    /// Its fidelities, ascending.
    pub fn fidelities(&self) -> &[Fidelity] {
        &self.fidelities
    }

    /// Where the cell with this identity stands in the table.
    pub fn entry(&self, id: u64) -> Option<usize> {
        self.ids.position(id)
    }

    /// The places of all of its cells, also of those that it has at low fidelities only.
    pub fn entries(&self) -> std::ops::Range<usize> {
        0..self.ids.len()
    }

    /// The identity of the cell at a place.
    pub fn id(&self, entry: usize) -> u64 {
        self.ids.get(entry)
    }

    /// How many times a cell was trained at a fidelity.
    pub fn repeats(&self, entry: usize, level: usize) -> usize {
        self.levels[level].runs.of(entry).len()
    }

    /// A metric of one training run. NaN if it was not measured.
    pub fn value(&self, entry: usize, level: usize, metric: usize, repeat: usize) -> f64 {
        let Level { runs, columns, .. } = &self.levels[level];
        // Without the metric, because a run that is lucky on validation is lucky on test too.
        let seed = || crate::space::mix([self.ids.get(entry), level as u64]);
        columns[metric]
            .as_ref()
            .map_or(f64::NAN, |column| column.value(entry, runs.of(entry), repeat, seed))
    }

    /// A metric's mean over the runs that measured it. NaN if none did.
    pub fn mean(&self, entry: usize, level: usize, metric: usize) -> f64 {
        let Level { runs, columns, .. } = &self.levels[level];
        columns[metric].as_ref().map_or(f64::NAN, |column| column.mean(entry, runs.of(entry)))
    }

    /// A cell's mean of the named metric at full training, if the table has it.
    pub fn truth(&self, entry: usize, metric: &str) -> Option<f64> {
        let metric = self.metrics.iter().position(|name| name == metric)?;
        Some(self.mean(entry, self.levels.len() - 1, metric)).filter(|mean| !mean.is_nan())
    }

    /// The SHA-256 of its cells and numbers, in hexadecimal.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut hash = Sha256::new_with_prefix(self.metrics.join(","));
            hash.update(self.ids.bytes());
            for level in &self.levels {
                hash.update(level.fidelity.to_string());
                if let Runs::Starts(starts) = &level.runs {
                    hash.update(starts);
                }
                level
                    .columns
                    .iter()
                    .flatten()
                    .flat_map(Column::bytes)
                    .for_each(|bytes| hash.update(bytes));
            }
            hex::encode(hash.finalize())
        })
    }

    /// The highest mean of its first metric, which as a rule is validation accuracy, at full training.
    pub fn best_validation(&self) -> f64 {
        *self.best_validation.get_or_init(|| {
            let means = (0..self.ids.len()).map(|entry| self.mean(entry, self.levels.len() - 1, 0));
            means.fold(f64::NEG_INFINITY, f64::max)
        })
    }
}
