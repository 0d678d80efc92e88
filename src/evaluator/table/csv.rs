//! What the columns of a CSV table mean.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::builder::Builder;
use super::gene_columns::GeneColumns;
use super::sheet::{Sheet, from_percent, plain_name};
use super::{ACCURACIES, STANDARD, Table};
use crate::evaluator::{Fidelity, Source, is_test};
use crate::space::{self, Space, nasbench101};
use crate::{Error, Result};

/// Columns that label a row, and are neither genes nor metrics.
const LABELS: [&str; 8] = ["", "index", "id", "hash", "unnamed:_0", "source", "epochs", "repeat"];

/// What a TOML file says about a table's columns.
pub struct Layout {
    /// The column that is the default fitness.
    pub objective: String,
    /// The columns that are genes. Left out, they are all that mean nothing else.
    pub genes: Option<Vec<String>>,
    /// For one of our names, such as `time`, the column that holds it.
    pub aliases: BTreeMap<String, String>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { objective: STANDARD[0].into(), genes: None, aliases: BTreeMap::new() }
    }
}

/// The columns that say which cell a row is about.
enum Cells {
    NasBench101 { adjacency: usize, ops: usize, space: Arc<dyn Space> },
    NasBench201 { arch: usize, space: Arc<dyn Space> },
    Genes(GeneColumns),
}

/// A column of numbers.
struct Measure {
    column: usize,
    metric: usize,
    halfway: bool,
    values: Vec<f64>,
    /// Whether it is the objective or a standard metric, which must hold numbers.
    is_required: bool,
    /// Set when a column of the user's own turns out to hold text, so that it is no metric.
    is_text: bool,
}

struct Row {
    id: u64,
    epochs: Option<u32>,
    repeat: Option<u32>,
    line: u64,
}

impl Table {
    pub(in crate::evaluator) fn read_csv(path: &Path, layout: &Layout) -> Result<Self> {
        parse(path, layout).map_err(|error| error.within(path.display()))
    }
}

/// Each column's name without case or separator, or the name of ours that it stands for.
fn column_names(sheet: &Sheet, layout: &Layout) -> Result<Vec<String>> {
    let mut names: Vec<String> = sheet.columns.iter().map(|name| plain_name(name)).collect();
    for (alias, column) in &layout.aliases {
        let at = position(&names, column)?;
        names[at] = plain_name(alias);
    }
    let mut named = names.iter().enumerate().filter(|(_, name)| !name.is_empty());
    match named.find(|&(at, name)| names[..at].contains(name)) {
        Some((_, name)) => bail!("two columns are named `{name}`"),
        None => Ok(names),
    }
}

fn position(names: &[String], wanted: &str) -> Result<usize> {
    let found = names.iter().position(|name| *name == plain_name(wanted));
    found.ok_or_else(|| {
        Error::unknown("column", wanted, names.iter().filter(|name| !name.is_empty()))
    })
}

fn parse(path: &Path, layout: &Layout) -> Result<Table> {
    let key = layout.aliases.get(&layout.objective).unwrap_or(&layout.objective);
    let mut sheet = Sheet::open(path, key)?;
    let mut names = column_names(&sheet, layout)?;
    let objective = layout.aliases.iter().find(|alias| plain_name(alias.1) == plain_name(key));
    let objective = plain_name(objective.map_or(key, |alias| alias.0));
    let (mut cells, mut reading) = Cells::claim(&mut names, layout, &objective)?;
    let [epochs, repeat, source] =
        ["epochs", "repeat", "source"].map(|name| position(&names, name).ok());
    let (metrics, mut measures) = measures(&names, &objective);

    let (mut rows, mut predicted) = (Vec::new(), false);
    while sheet.advance()? {
        predicted |=
            source.is_some_and(|column| sheet.text(column).eq_ignore_ascii_case("predicted"));
        let mut read_row = || -> Result<Row> {
            for measure in &mut measures {
                let number = sheet.number(measure.column);
                measure.is_text |= number.is_err() && !measure.is_required;
                measure.values.push(if measure.is_text { f64::NAN } else { number? });
            }
            Ok(Row {
                id: cells.identify(&sheet)?,
                epochs: epochs.map(|column| whole_number(&sheet, column)).transpose()?,
                repeat: repeat.and_then(|column| whole_number(&sheet, column).ok()),
                line: sheet.line(),
            })
        };
        rows.push(read_row().map_err(|error| error.within(format_args!("line {}", sheet.line())))?);
    }
    measures.retain(|measure| !measure.is_text);
    for measure in &mut measures {
        let own = matches!(cells, Cells::Genes(_));
        measure.settle_unit(
            &sheet.columns[measure.column],
            &metrics[measure.metric],
            own,
            &rows,
        )?;
    }
    let space = match cells {
        Cells::NasBench101 { space, .. } | Cells::NasBench201 { space, .. } => space,
        Cells::Genes(columns) => {
            reading.extend(columns.doubts()?);
            let (space, ids) = columns.finish(&path.display().to_string())?;
            rows.iter_mut().for_each(|row| row.id = ids[row.id as usize]);
            Arc::new(space)
        }
    };

    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&row| rows[row].repeat);
    let mut values = vec![f64::NAN; metrics.len()];
    let mut builder = Builder::new(metrics.clone());
    for (row, halfway) in order.into_iter().flat_map(|row| [(row, false), (row, true)]) {
        values.fill(f64::NAN);
        for measure in &measures {
            if measure.halfway == halfway
                || halfway && measure.metric > 0 && metrics[measure.metric] == "params"
            {
                values[measure.metric] = measure.values[row];
            }
        }
        builder.add(rows[row].id, Fidelity { epochs: rows[row].epochs, halfway }, &values)?;
    }
    let mut table = builder.finish(path, space)?;
    let (valid, all) = (table.domain.size().unwrap_or_default(), table.ids.len() as u64);
    reading.extend((valid < all).then(|| {
        format!("only {valid} of the table's {all} cells have results at its highest `epochs`")
    }));
    table.about.reading = reading;
    if predicted {
        table.about.source = Source::Predicted;
    }
    Ok(table)
}

fn without_halfway(name: &str) -> &str {
    name.strip_prefix("halfway_").unwrap_or(name)
}

/// The table's metrics, from the objective on, and the columns that hold them.
fn measures(names: &[String], objective: &str) -> (Vec<String>, Vec<Measure>) {
    let others = STANDARD.into_iter().filter(|name| *name != objective);
    let mut metrics: Vec<String> =
        [objective].into_iter().chain(others).map(String::from).collect();
    let required = metrics.len();
    let mut measures = Vec::new();
    for (column, name) in names.iter().enumerate().filter(|(_, name)| !LABELS.contains(&&name[..]))
    {
        let base = if name == objective { name } else { without_halfway(name) };
        let metric = metrics.iter().position(|known| known == base).unwrap_or_else(|| {
            metrics.push(base.into());
            metrics.len() - 1
        });
        let (halfway, is_required) = (base != name, metric < required);
        measures.push(Measure {
            column,
            metric,
            halfway,
            is_required,
            values: Vec::new(),
            is_text: false,
        });
    }
    (metrics, measures)
}

fn whole_number(sheet: &Sheet, column: usize) -> Result<u32> {
    let number = sheet.number(column)?;
    if f64::from(number as u32) != number {
        bail!(
            "`{}` in the column `{}` is not a whole number",
            sheet.text(column),
            sheet.columns[column]
        );
    }
    Ok(number as u32)
}

impl Cells {
    /// Finds the columns and blanks their names. Also gives notes on what it had to assume.
    fn claim(
        names: &mut [String],
        layout: &Layout,
        objective: &str,
    ) -> Result<(Self, Vec<String>)> {
        let [adjacency, ops, arch] =
            ["adjacency", "ops", "arch"].map(|name| position(names, name).ok());
        let mut notes = Vec::new();
        let (cells, columns) = match (&layout.genes, adjacency.zip(ops), arch) {
            (None, Some((adjacency, ops)), _) => (
                Self::NasBench101 { adjacency, ops, space: space::named("nasbench101")? },
                vec![adjacency, ops],
            ),
            (None, None, Some(arch)) => {
                (Self::NasBench201 { arch, space: space::named("nasbench201")? }, vec![arch])
            }
            (listed, ..) => {
                let is_gene = |name: &&String| {
                    !LABELS.contains(&&name[..])
                        && !STANDARD.contains(&without_halfway(name))
                        && !is_test(name)
                };
                let genes = listed.clone().unwrap_or_else(|| {
                    let genes: Vec<String> = names.iter().filter(is_gene).cloned().collect();
                    notes.push(format!(
                        "the table's genes are taken to be {}; a TOML file can say otherwise",
                        genes.join(", ")
                    ));
                    genes
                });
                let columns =
                    genes.iter().map(|gene| position(names, gene)).collect::<Result<Vec<_>>>()?;
                if let Some(at) = (0..columns.len()).find(|&at| {
                    names[columns[at]] == objective || columns[..at].contains(&columns[at])
                }) {
                    bail!(
                        "the column `{}` is named twice, as a gene or as the objective",
                        genes[at]
                    );
                }
                (Self::Genes(GeneColumns::new(genes.into_iter().zip(columns.clone()))), columns)
            }
        };
        columns.into_iter().for_each(|column| names[column].clear());
        Ok((cells, notes))
    }

    fn identify(&mut self, sheet: &Sheet) -> Result<u64> {
        let (genome, space) = match self {
            Self::NasBench101 { adjacency, ops, space } => {
                // A program that took the digits for a number has dropped the zeros in front.
                let ops = sheet.text(*ops);
                let width = ops.split(',').count().min(64).pow(2);
                (
                    nasbench101::from_official(
                        &format!("{:0>width$}", sheet.text(*adjacency)),
                        &ops,
                    )?,
                    space,
                )
            }
            Self::NasBench201 { arch, space } => {
                let hint = "a column named `arch` holds NAS-Bench-201 cells, unless a TOML file lists it among its `genes`";
                (space.parse(&sheet.text(*arch)).map_err(|error| error.hint(hint))?, space)
            }
            Self::Genes(columns) => return Ok(columns.read(sheet)),
        };
        space
            .identify(&genome)
            .ok_or_else(|| error!("the cell is not valid: {}", space.flaw(&genome)))
    }
}

impl Measure {
    /// Turns a column of percentages into fractions, and refuses values that its metric cannot have.
    /// In a table of the user's `own` genes, scores that can be no accuracies stay as they are.
    fn settle_unit(&mut self, column: &str, metric: &str, own: bool, rows: &[Row]) -> Result<()> {
        let (highest, expected) = if ACCURACIES.contains(&metric) {
            if own && self.values.iter().any(|&value| (value - 50.0).abs() > 50.0) {
                return Ok(());
            }
            let count = |test: fn(&&f64) -> bool| self.values.iter().filter(test).count();
            match count(|&&value| value > 1.0) > count(|&&value| value <= 1.0) {
                true => (100.0, "an accuracy in percent, as most of that column is"),
                false => (1.0, "an accuracy from 0 to 1, as most of that column is"),
            }
        } else if STANDARD.contains(&metric) {
            (f64::INFINITY, "zero or more")
        } else {
            return Ok(());
        };
        if let Some(row) = self.values.iter().position(|&value| value < 0.0 || value > highest) {
            bail!(
                "line {}: {} in the column `{column}` is not {expected}",
                rows[row].line,
                self.values[row]
            );
        }
        if highest == 100.0 {
            self.values.iter_mut().for_each(|value| *value = from_percent(*value));
        }
        Ok(())
    }
}
