//! The `.table` format: a safetensors file whose metadata says what its tensors mean.
//! `docs/formats.md` describes it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use bytes::Bytes;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::column::{Column, Numbers, Runs};
use super::sheet::MAX_COLUMNS;
use super::{About, Level, MAX_RUNS, STANDARD, Table};
use crate::evaluator::{Fidelity, MAX_FIDELITIES};
use crate::space::{self, IdList};
use crate::{Error, Result};

const VERSION: u64 = 1;
const HEADER_KEY: &str = "nasrhai";
/// The most runs that a cell may have where they are drawn around a prediction.
const MAX_DRAWN_RUNS: usize = 100;
/// The CRC-32C of the identities of all its cells, which then need no checking one by one.
const ALL_OF_NASBENCH_101: u32 = 0xd7ae_c9a3;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    #[serde(flatten)]
    about: About,
    space: String,
    levels: Vec<LevelEntry>,
}

#[derive(Serialize, Deserialize)]
struct LevelEntry {
    #[serde(flatten)]
    fidelity: Fidelity,
    runs: RunsEntry,
    metrics: BTreeMap<String, ColumnEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RunsEntry {
    Each(usize),
    Starts(String),
}

#[derive(Serialize, Deserialize)]
struct ColumnEntry {
    #[serde(flatten)]
    numbers: NumbersEntry,
    #[serde(default)]
    per_cell: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    spread: Option<NumbersEntry>,
}

#[derive(Serialize, Deserialize)]
struct NumbersEntry {
    values: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    palette: Option<String>,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!("the table is damaged ({cause})").hint("import it again")
}

/// Opens a table file without reading it.
pub(super) fn map(path: &Path) -> Result<Table> {
    let file = File::open(path).map_err(Error::io("open", path))?;
    // SAFETY: we replace table files by renaming and never write into one, so the bytes stay put.
    let mapped = unsafe { memmap2::Mmap::map(&file) }.map_err(Error::io("map", path))?;
    Table::from_bytes(&Bytes::from_owner(mapped)).map_err(|error| error.within(path.display()))
}

impl Table {
    /// The table in the bytes of a `.table` file, which it goes on sharing.
    pub(crate) fn from_bytes(bytes: &Bytes) -> Result<Self> {
        let (header_size, index) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let text = index.metadata().as_ref().and_then(|metadata| metadata.get(HEADER_KEY));
        let header: serde_json::Value =
            serde_json::from_str(text.map_or("", |text| text)).map_err(damaged)?;
        if header["version"] != VERSION {
            return Err(Error::format_version("the table", &header["version"], VERSION));
        }
        let header: Header = serde_json::from_value(header).map_err(damaged)?;
        let tensors = Tensors { data: bytes.slice(8 + header_size..), index };

        let ids = IdList::new(tensors.typed("ids", Dtype::U32, None)?);
        let space = space::for_table(&header.space, &header.about.name)?;
        if ids.is_empty() || !ids.iter().is_sorted_by(|low, high| low < high) {
            return Err(damaged("its cells are out of order"));
        }
        let is_known = match space.name() {
            "nasbench101" => crc32c::crc32c(ids.bytes()) == ALL_OF_NASBENCH_101,
            _ => space.size().is_some_and(|size| ids.get(ids.len() - 1) < size),
        };
        if !is_known && ids.iter().any(|id| space.identify(&space.genome(id)) != Some(id)) {
            return Err(damaged("it lists a cell that does not exist"));
        }
        let mut metrics: Vec<String> =
            header.levels.iter().flat_map(|level| level.metrics.keys().cloned()).collect();
        let place =
            |name: &str| STANDARD.iter().position(|known| *known == name).unwrap_or(usize::MAX);
        metrics.sort_by_key(|name| (place(name), name.clone()));
        metrics.dedup();
        if metrics.len() > MAX_COLUMNS
            || header.levels.len() > MAX_FIDELITIES.min(MAX_RUNS / ids.len())
        {
            return Err(damaged("its metrics or its fidelities are more than the limit"));
        }
        let levels = header.levels.iter().map(|level| tensors.level(level, ids.len(), &metrics));
        let levels = levels.collect::<Result<_>>()?;
        Self::new(header.about, space, ids, metrics, levels)
    }

    /// Writes a `.table` file, or replaces one, in a single step.
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let mut drafts = Drafts(vec![("ids".into(), Dtype::U32, self.ids.bytes().clone())]);
        let levels = self.levels.iter().map(|level| drafts.level(level, &self.metrics)).collect();
        let space = self.domain.space().name().into();
        let header = Header { version: VERSION, about: self.about.clone(), space, levels };

        // The library would write the file too, but not wait for it to reach the disk.
        let mut tensors = drafts.0;
        tensors.sort_by_key(|(_, dtype, _)| Reverse(dtype.bitsize()));
        let mut end = 0;
        let infos = tensors.iter().map(|(name, dtype, bytes)| {
            end += bytes.len();
            let shape = vec![bytes.len() * 8 / dtype.bitsize()];
            (
                name.clone(),
                TensorInfo { dtype: *dtype, shape, data_offsets: (end - bytes.len(), end) },
            )
        });
        let infos = infos.collect();
        crate::files::replace(path, |file| {
            let metadata = [(HEADER_KEY.into(), serde_json::to_string(&header)?)].into();
            let mut index = serde_json::to_vec(
                &Metadata::new(Some(metadata), infos).map_err(io::Error::other)?,
            )?;
            index.resize(index.len().next_multiple_of(8), b' ');
            file.write_all(&(index.len() as u64).to_le_bytes())?;
            file.write_all(&index)?;
            tensors.iter().try_for_each(|(_, _, bytes)| file.write_all(bytes))
        })
    }
}

/// The tensors of a file that is being written.
struct Drafts(Vec<(String, Dtype, Bytes)>);

impl Drafts {
    /// The name of a tensor with these bytes. Equal ones, such as each level's `params`, share it.
    fn tensor(&mut self, dtype: Dtype, bytes: &Bytes) -> String {
        let known = self.0.iter().position(|tensor| tensor.1 == dtype && tensor.2 == *bytes);
        let at = known.unwrap_or(self.0.len());
        self.0.extend(known.is_none().then(|| (format!("t{at}"), dtype, bytes.clone())));
        self.0[at].0.clone()
    }

    fn numbers(&mut self, numbers: &Numbers) -> NumbersEntry {
        let (dtype, values, palette) = match numbers {
            Numbers::Doubles(values) => (Dtype::F64, values, None),
            Numbers::Singles(values) => (Dtype::F32, values, None),
            Numbers::Codes8(codes, palette) => (Dtype::U8, codes, Some(palette)),
            Numbers::Codes16(codes, palette) => (Dtype::U16, codes, Some(palette)),
        };
        NumbersEntry {
            values: self.tensor(dtype, values),
            palette: palette.map(|palette| self.tensor(Dtype::F64, palette)),
        }
    }

    fn level(&mut self, level: &Level, metrics: &[String]) -> LevelEntry {
        let runs = match &level.runs {
            Runs::Each(count) => RunsEntry::Each(*count),
            Runs::Starts(starts) => RunsEntry::Starts(self.tensor(Dtype::U32, starts)),
        };
        let columns = metrics.iter().zip(&level.columns).filter_map(|(name, column)| {
            let (numbers, per_cell, spread) = match column.as_ref()? {
                Column::PerRun(numbers) => (numbers, false, None),
                Column::PerCell(numbers) => (numbers, true, None),
                Column::Spread { mean, sd } => (mean, true, Some(self.numbers(sd))),
            };
            Some((name.clone(), ColumnEntry { numbers: self.numbers(numbers), per_cell, spread }))
        });
        LevelEntry { fidelity: level.fidelity, runs, metrics: columns.collect() }
    }
}

/// The tensors of a file that is being read.
struct Tensors {
    data: Bytes,
    index: Metadata,
}

impl Tensors {
    fn typed(&self, name: &str, dtype: Dtype, length: Option<usize>) -> Result<Bytes> {
        let fits = |shape: &[usize]| length.is_none_or(|length| shape == [length]);
        let info = self.index.info(name).filter(|info| info.dtype == dtype && fits(&info.shape));
        let (start, end) =
            info.ok_or_else(|| damaged(format!("`{name}` is missing or misshapen")))?.data_offsets;
        Ok(self.data.slice(start..end))
    }

    fn numbers(&self, entry: &NumbersEntry, length: usize) -> Result<Numbers> {
        let values = |dtype| self.typed(&entry.values, dtype, Some(length));
        let palette =
            || self.typed(entry.palette.as_deref().unwrap_or("palette"), Dtype::F64, None);
        Ok(match self.index.info(&entry.values).map(|info| info.dtype) {
            Some(Dtype::U8) => Numbers::Codes8(values(Dtype::U8)?, palette()?),
            Some(Dtype::U16) => Numbers::Codes16(values(Dtype::U16)?, palette()?),
            Some(Dtype::F32) => Numbers::Singles(values(Dtype::F32)?),
            _ => Numbers::Doubles(values(Dtype::F64)?),
        })
    }

    fn level(&self, entry: &LevelEntry, cells: usize, metrics: &[String]) -> Result<Level> {
        let runs = match &entry.runs {
            RunsEntry::Each(count) => Runs::Each(*count),
            RunsEntry::Starts(name) => {
                Runs::Starts(self.typed(name, Dtype::U32, Some(cells + 1))?)
            }
        };
        let is_drawn = entry.metrics.values().any(|column| column.spread.is_some());
        let most = if is_drawn { MAX_DRAWN_RUNS } else { MAX_RUNS };
        let sound = match runs {
            Runs::Each(count) => (1..=most.min(MAX_RUNS / cells)).contains(&count),
            Runs::Starts(_) => (0..cells).map(|cell| runs.of(cell)).all(|range| {
                range.start <= range.end && range.len() <= most && range.end <= MAX_RUNS
            }),
        };
        if !sound || !entry.metrics.contains_key("validation") {
            return Err(damaged(format!("its runs at {} do not add up", entry.fidelity)));
        }
        let column = |column: &ColumnEntry| -> Result<Column> {
            let per_cell = |numbers| self.numbers(numbers, cells);
            Ok(match &column.spread {
                Some(sd) => Column::Spread { mean: per_cell(&column.numbers)?, sd: per_cell(sd)? },
                None if column.per_cell => Column::PerCell(per_cell(&column.numbers)?),
                None => Column::PerRun(self.numbers(&column.numbers, runs.of(cells - 1).end)?),
            })
        };
        let columns = metrics.iter().map(|name| entry.metrics.get(name).map(column).transpose());
        Ok(Level { fidelity: entry.fidelity, columns: columns.collect::<Result<_>>()?, runs })
    }
}
