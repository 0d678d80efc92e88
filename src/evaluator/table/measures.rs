//! The columns of a CSV table that hold metrics, and their units.

use super::notation::from_percent;
use super::sheet::Sheet;
use super::{ACCURACIES, STANDARD};
use crate::Result;

/// The seconds since 1970, from 2001 to 2096.
const CLOCK: std::ops::Range<f64> = 1e9..4e9;

/// A column of numbers.
pub struct Measure {
    pub column: usize,
    /// An index into the table's metrics.
    pub metric: usize,
    pub halfway: bool,
    pub values: Vec<f64>,
    /// Whether it is the objective or a standard metric, which must hold numbers.
    is_required: bool,
    /// Why a column of the user's own has turned out to be no metric.
    pub flaw: Option<String>,
}

pub fn without_halfway(name: &str) -> &str {
    name.strip_prefix("halfway_").unwrap_or(name)
}

/// The table's metrics, from the objective on, and a measure for each of these named columns.
pub fn measures<'a>(
    columns: impl Iterator<Item = (usize, &'a String)>,
    objective: &str,
) -> (Vec<String>, Vec<Measure>) {
    let others = STANDARD.into_iter().filter(|name| *name != objective);
    let mut metrics = Vec::from_iter([objective].into_iter().chain(others).map(String::from));
    let required = metrics.len();
    let measures = Vec::from_iter(columns.map(|(column, name)| {
        let base = if name == objective { name } else { without_halfway(name) };
        let metric = metrics.iter().position(|known| known == base).unwrap_or_else(|| {
            metrics.push(base.into());
            metrics.len() - 1
        });
        let (halfway, is_required) = (base != name, metric < required);
        Measure { column, metric, halfway, is_required, values: Vec::new(), flaw: None }
    }));
    (metrics, measures)
}

impl Measure {
    /// Takes its field of the current row.
    pub fn read(&mut self, sheet: &Sheet) -> Result<()> {
        if self.flaw.is_none() {
            match sheet.number(self.column) {
                Ok(number) => self.values.push(number),
                Err(error) if self.is_required => return Err(error),
                Err(error) => {
                    self.flaw = Some(format!("line {}: {}", sheet.line(), error.message()));
                }
            }
        }
        Ok(())
    }

    /// Turns a column of percentages into fractions, and says whether it was one. Refuses values
    /// that its metric cannot have. In a table of the user's `own` genes, scores that can be no
    /// accuracies stay as they are.
    pub fn settle_unit(
        &mut self,
        column: &str,
        metric: &str,
        own: bool,
        line: impl Fn(usize) -> u64,
    ) -> Result<bool> {
        let known = || self.values.iter().copied().filter(|value| !value.is_nan());
        let (highest, expected) = if ACCURACIES.contains(&metric) {
            if own && known().any(|value| (value - 50.0).abs() > 50.0) {
                return Ok(false);
            }
            match 2 * known().filter(|&value| value > 1.0).count() > known().count() {
                true => (100.0, "an accuracy in percent, as most of that column is"),
                false => (1.0, "an accuracy from 0 to 1, as most of that column is"),
            }
        } else if STANDARD.contains(&metric) {
            (f64::INFINITY, "zero or more")
        } else {
            return Ok(false);
        };
        if let Some(row) = self.values.iter().position(|&value| value < 0.0 || value > highest) {
            let (line, value) = (line(row), self.values[row]);
            bail!("line {line}: {value} in the column `{column}` is not {expected}");
        }
        if metric == "time" && known().count() > 1 && known().all(|time| CLOCK.contains(&time)) {
            return Err(error!(
                "the column `{column}` seems to hold dates, not seconds of training"
            )
            .hint("name it `timestamp`, and it is ignored"));
        }
        if highest == 100.0 {
            self.values.iter_mut().for_each(|value| *value = from_percent(*value));
        }
        Ok(highest == 100.0)
    }
}
