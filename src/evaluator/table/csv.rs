//! What the columns of a CSV table mean.

use std::path::Path;
use std::sync::Arc;

use super::builder::Builder;
use super::sheet::{Sheet, from_percent, plain_name};
use super::{ACCURACIES, STANDARD, Table};
use crate::Result;
use crate::evaluator::{Fidelity, Source};
use crate::space::{self, Space, nasbench101};

/// Columns that label a row and say nothing about its result.
const LABELS: [&str; 5] = ["", "index", "id", "hash", "unnamed:_0"];

/// The columns that say which cell a row is about.
enum Cells {
    NasBench101 { adjacency: usize, ops: usize },
    NasBench201 { arch: usize },
}

/// A column of numbers.
struct Measure {
    column: usize,
    metric: usize,
    halfway: bool,
    values: Vec<f64>,
    /// Set when a column of the user's own turns out to hold text, so that it is no metric.
    is_text: bool,
}

struct Row {
    id: u64,
    epochs: Option<u32>,
    repeat: Option<u32>,
    line: u64,
}

pub(super) fn read(path: &Path) -> Result<Table> {
    parse(path).map_err(|error| error.within(path.display()))
}

fn parse(path: &Path) -> Result<Table> {
    let mut sheet = Sheet::open(path, STANDARD[0])?;
    let names: Vec<String> = sheet.columns.iter().map(|name| plain_name(name)).collect();
    let mut named = names.iter().enumerate().filter(|(_, name)| !name.is_empty());
    if let Some((_, name)) = named.find(|&(at, name)| names[..at].contains(name)) {
        bail!("two columns are named `{name}`");
    }
    let find = |wanted: &str| names.iter().position(|name| name == wanted);
    let (cells, space) = Cells::find(&find)?;
    let (epochs, repeat) = (find("epochs"), find("repeat"));
    let (source, mut predicted) = (find("source"), false);
    let (metrics, mut measures) = measures(&names);

    let mut rows = Vec::new();
    while sheet.advance()? {
        predicted |=
            source.is_some_and(|column| sheet.text(column).eq_ignore_ascii_case("predicted"));
        let mut read_row = || -> Result<Row> {
            for measure in &mut measures {
                let number = sheet.number(measure.column);
                measure.is_text |= number.is_err() && measure.metric >= STANDARD.len();
                measure.values.push(if measure.is_text { f64::NAN } else { number? });
            }
            Ok(Row {
                id: cells.identify(&sheet, &*space)?,
                epochs: epochs.map(|column| whole_number(&sheet, column)).transpose()?,
                repeat: repeat.and_then(|column| whole_number(&sheet, column).ok()),
                line: sheet.line(),
            })
        };
        rows.push(read_row().map_err(|error| error.within(format_args!("line {}", sheet.line())))?);
    }
    measures.retain(|measure| !measure.is_text);
    for measure in &mut measures {
        measure.settle_unit(&sheet.columns[measure.column], &metrics[measure.metric], &rows)?;
    }

    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&row| rows[row].repeat);
    let mut values = vec![f64::NAN; metrics.len()];
    let mut builder = Builder::new(metrics.clone());
    for (row, halfway) in order.into_iter().flat_map(|row| [(row, false), (row, true)]) {
        values.fill(f64::NAN);
        for measure in &measures {
            if measure.halfway == halfway || metrics[measure.metric] == "params" {
                values[measure.metric] = measure.values[row];
            }
        }
        builder.add(rows[row].id, Fidelity { epochs: rows[row].epochs, halfway }, &values)?;
    }
    let mut table = builder.finish(path, space)?;
    if predicted {
        table.about.source = Source::Predicted;
    }
    Ok(table)
}

/// The table's metrics, and the columns that hold them.
fn measures(names: &[String]) -> (Vec<String>, Vec<Measure>) {
    let mut metrics: Vec<String> = STANDARD.map(String::from).into();
    let mut measures = Vec::new();
    for (column, name) in names.iter().enumerate() {
        if LABELS.contains(&&name[..])
            || ["adjacency", "ops", "arch", "epochs", "repeat"].contains(&&name[..])
        {
            continue;
        }
        let base = name.strip_prefix("halfway_").unwrap_or(name);
        let metric = metrics.iter().position(|known| known == base).unwrap_or_else(|| {
            metrics.push(base.into());
            metrics.len() - 1
        });
        measures.push(Measure {
            column,
            metric,
            halfway: base != name,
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
    fn find(column: &impl Fn(&str) -> Option<usize>) -> Result<(Self, Arc<dyn Space>)> {
        match (column("adjacency").zip(column("ops")), column("arch")) {
            (Some((adjacency, ops)), _) => {
                Ok((Self::NasBench101 { adjacency, ops }, space::named("nasbench101")?))
            }
            (None, Some(arch)) => Ok((Self::NasBench201 { arch }, space::named("nasbench201")?)),
            (None, None) => Err(error!("no columns say which cell a row is about").hint(
                "NAS-Bench-101 cells need `adjacency` and `ops`; NAS-Bench-201 cells need `arch`",
            )),
        }
    }

    fn identify(&self, sheet: &Sheet, space: &dyn Space) -> Result<u64> {
        let genome = match *self {
            Self::NasBench101 { adjacency, ops } => {
                // A program that took the digits for a number has dropped the zeros in front.
                let ops = sheet.text(ops);
                let width = ops.split(',').count().min(64).pow(2);
                nasbench101::from_official(&format!("{:0>width$}", sheet.text(adjacency)), &ops)?
            }
            Self::NasBench201 { arch } => space.parse(&sheet.text(arch))?,
        };
        space
            .identify(&genome)
            .ok_or_else(|| error!("the cell is not valid: {}", space.flaw(&genome)))
    }
}

impl Measure {
    /// Turns a column of percentages into fractions, and refuses values that its metric cannot have.
    fn settle_unit(&mut self, column: &str, metric: &str, rows: &[Row]) -> Result<()> {
        let (highest, expected) = if ACCURACIES.contains(&metric) {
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
