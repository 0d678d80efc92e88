//! The user's own problem, from a TOML file: a command with its genes, or a table with its columns.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::table::{Layout, Table};
use super::workers::{DEFAULT_TIMEOUT, Program, Settings};
use super::{Benchmark, Fidelity, MAX_FIDELITIES, Objective, parse_time};
use crate::error::Excerpt;
use crate::space::{Gene, GeneSpace, Range, Value};
use crate::{Error, Result, files};

/// Whole numbers up to this size are exact as the codes of a gene.
const MAX_WHOLE: f64 = 1e15;
const SLASHES: &str = "write a path with `/`, which works on every system";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    command: Option<toml::Value>,
    table: Option<PathBuf>,
    maximize: Option<String>,
    minimize: Option<String>,
    genes: toml::Value,
    timeout: Option<Value>,
    #[serde(default)]
    epochs: Vec<u32>,
    #[serde(default)]
    settings: Settings,
    #[serde(default)]
    columns: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bounds {
    min: Value,
    max: Value,
    #[serde(default)]
    log: bool,
}

pub(super) fn read(path: &Path) -> Result<Benchmark> {
    let text = files::read_text(path)?;
    let at = |span| Excerpt { file: path.display().to_string(), text: text.clone(), span };
    let file: File = toml::from_str(&text).map_err(|cause| {
        let error = Error::new(cause.message().trim()).at(at(cause.span().unwrap_or(0..0)));
        let before = text.get(..cause.span().map_or(0, |span| span.end)).unwrap_or_default();
        let is_path = before.lines().next_back().is_some_and(|line| line.contains('\\'));
        if is_path { error.hint(SLASHES) } else { error }
    })?;
    // Accents from an old Windows editor do no harm in a comment.
    let is_garbled = |line: &str| line.split('#').next().is_some_and(|it| it.contains('\u{fffd}'));
    if let Some(line) = text.lines().position(is_garbled) {
        return Err(error!("{}: line {} is not UTF-8", path.display(), line + 1)
            .hint("save the file as UTF-8"));
    }
    file.benchmark(path).map_err(|error| error.within(path.display()))
}

impl File {
    fn benchmark(mut self, path: &Path) -> Result<Benchmark> {
        let objective = match (self.maximize.take(), self.minimize.take()) {
            (Some(metric), None) => Objective { metric, maximize: true },
            (None, Some(metric)) => Objective { metric, maximize: false },
            _ => {
                return Err(error!("it needs either `maximize` or `minimize`")
                    .hint("as in `maximize = \"accuracy\"`, above [genes]"));
            }
        };
        match (self.command.take(), self.table.take()) {
            (Some(command), None) => self.trained(path, objective, command),
            (None, Some(table)) => self.looked_up(path, objective, &table),
            _ => bail!("it needs either a `command` or a `table`"),
        }
    }

    fn trained(self, path: &Path, objective: Objective, command: toml::Value) -> Result<Benchmark> {
        if !self.columns.is_empty() {
            bail!("[columns] goes with a `table`, not with a `command`");
        }
        if self.epochs.len() > MAX_FIDELITIES {
            bail!("it has more than {MAX_FIDELITIES} `epochs`, which is the limit");
        }
        let command = filled_array(command).ok_or_else(|| {
            error!("`command` must be an array of strings, as it runs without a shell")
                .hint("as in `command = [\"python3\", \"train.py\"]`")
        })?;
        let genes = self.genes.as_table().ok_or_else(|| {
            error!("a `command` needs a [genes] table with the values of each gene")
        })?;
        let genes = genes.iter().map(|(name, values)| {
            let gene = if values.is_table() { range_gene } else { choice_gene };
            gene(name, values).map_err(|error| error.within(format_args!("the gene `{name}`")))
        });
        let (name, folder) = (path.display().to_string(), files::parent(path));
        let space = Arc::new(GeneSpace::new(&name, genes.collect::<Result<_>>()?)?);
        let timeout = self.timeout.map(|time| parse_time(&time.to_string()));
        let program = Program {
            command,
            folder: Some(folder.canonicalize().map_err(Error::io("open", folder))?),
            timeout: timeout.unwrap_or(Ok(DEFAULT_TIMEOUT))?,
            settings: self.settings,
            ..Program::default()
        };
        Ok(Benchmark::trained(&name, space, objective, fidelities(self.epochs), program))
    }

    fn looked_up(self, path: &Path, objective: Objective, table: &Path) -> Result<Benchmark> {
        if self.timeout.is_some() || !self.epochs.is_empty() || !self.settings.is_empty() {
            bail!("`timeout`, `epochs` and [settings] go with a `command`, not with a `table`");
        }
        let genes = self.genes.try_into().map_err(|_| {
            error!("with a `table`, `genes` lists the names of columns")
                .hint("as in `genes = [\"depth\", \"rate\"]`")
        })?;
        // In double quotes, `data\results.csv` has a carriage return.
        let (file, written) = (files::parent(path).join(table), table.to_string_lossy());
        if !file.exists() && written.contains(|c: char| c == '\\' || c.is_control()) {
            return Err(error!("there is no table {written:?}").hint(SLASHES));
        }
        let Objective { metric, maximize } = objective;
        let layout = Layout { objective: metric, genes: Some(genes), aliases: self.columns };
        let table = Table::read_csv(&file, &layout)?;
        Ok(Benchmark::looked_up(&path.display().to_string(), table, maximize))
    }
}

/// The items of an array that has some, and only of this type.
fn filled_array<T: DeserializeOwned>(value: toml::Value) -> Option<Vec<T>> {
    value.try_into().ok().filter(|items: &Vec<T>| !items.is_empty())
}

fn fidelities(mut epochs: Vec<u32>) -> Vec<Fidelity> {
    epochs.sort_unstable();
    epochs.dedup();
    let unstated = epochs.is_empty().then_some(None);
    epochs
        .into_iter()
        .map(Some)
        .chain(unstated)
        .map(|epochs| Fidelity { epochs, halfway: false })
        .collect()
}

fn choice_gene(name: &str, values: &toml::Value) -> Result<Gene> {
    let choices: Vec<Value> = filled_array(values.clone()).ok_or_else(|| {
        error!("it needs an array of choices, or a range")
            .hint("as in `[2, 3, 4]` or `{ min = 1e-4, max = 1e-1, log = true }`; other keys belong above [genes]")
    })?;
    let mut texts: Vec<String> = choices
        .iter()
        .map(|choice| choice.number().map_or(choice.to_string(), |number| number.to_string()))
        .collect();
    texts.sort_unstable();
    if let Some(twins) = texts.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!("it lists {} twice", twins[0]);
    }
    if choices.iter().any(|choice| choice.number().is_some_and(|number| !number.is_finite())) {
        bail!("its numbers must be finite");
    }
    Ok(Gene::choice(name, choices))
}

fn range_gene(name: &str, values: &toml::Value) -> Result<Gene> {
    let Bounds { min, max, log } =
        values.clone().try_into().map_err(|cause| Error::new(cause.message().trim()))?;
    let integer = matches!((&min, &max), (Value::Int(_), Value::Int(_)));
    let limit = if integer { MAX_WHOLE } else { f64::MAX / 2.0 };
    let [Some(min), Some(max)] =
        [min, max].map(|end| end.number().filter(|end| end.abs() <= limit))
    else {
        bail!("`min` and `max` must be numbers no larger than {limit:e}");
    };
    if min >= max {
        bail!("`min` must be below `max`");
    }
    if log && min <= 0.0 {
        bail!("with `log = true`, `min` must be above 0");
    }
    if integer && (min, max) == (0.0, 1.0) {
        return Err(error!("whole numbers from 0 to 1 leave nothing between")
            .hint("write `{ min = 0.0, max = 1.0 }` for any number, or `[0, 1]` for these two"));
    }
    Ok(Gene::range(name, Range { min, max, log, integer }))
}
