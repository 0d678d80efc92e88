//! Collecting training runs, in any order, into a table.

use std::path::Path;
use std::sync::Arc;

use super::column::{Column, Runs};
use super::values::Values;
use super::{About, Level, MAX_RUNS, Table};
use crate::Result;
use crate::evaluator::{Fidelity, MAX_FIDELITIES, Source};
use crate::space::{IdList, Space};

pub struct Builder {
    metrics: Vec<String>,
    levels: Vec<Unsorted>,
}

/// The runs at one fidelity, as they came.
struct Unsorted {
    fidelity: Fidelity,
    ids: Vec<u32>,
    /// One for each metric.
    columns: Vec<Values>,
}

impl Builder {
    /// `metrics` begins with the objective.
    pub fn new(metrics: Vec<String>) -> Self {
        Self { metrics, levels: Vec::new() }
    }

    /// Adds a run, with NaN for what it did not measure. Without the objective it is no run.
    pub fn add(&mut self, id: u64, fidelity: Fidelity, values: &[f64]) -> Result<()> {
        if values[0].is_nan() {
            return Ok(());
        }
        let known = self.levels.iter().position(|level| level.fidelity == fidelity);
        let index = known.unwrap_or(self.levels.len());
        if index == MAX_FIDELITIES {
            bail!("it has more than {MAX_FIDELITIES} fidelities, which is the limit");
        }
        if known.is_none() {
            let columns = vec![Values::default(); self.metrics.len()];
            self.levels.push(Unsorted { fidelity, ids: Vec::new(), columns });
        }
        let level = &mut self.levels[index];
        if level.ids.len() == MAX_RUNS {
            bail!("it has more than {MAX_RUNS} runs at {fidelity}, which is the limit");
        }
        for (column, &value) in
            level.columns.iter_mut().zip(values).filter(|(_, value)| !value.is_nan())
        {
            column.set(level.ids.len(), value);
        }
        level.ids.push(id as u32);
        Ok(())
    }

    /// The table, in which each cell's runs keep the order of their arrival.
    pub fn finish(self, path: &Path, space: Arc<dyn Space>) -> Result<Table> {
        let mut ids = Vec::new();
        for level in &self.levels {
            ids.extend(level.ids.chunk_by(u32::eq).map(|runs| runs[0]));
            ids.sort_unstable();
            ids.dedup();
            if ids.len() * self.levels.len() > MAX_RUNS {
                bail!(
                    "its cells times its fidelities are more than {MAX_RUNS}, which is the limit"
                );
            }
        }
        let measured: Vec<bool> = (0..self.metrics.len())
            .map(|metric| self.levels.iter().any(|level| !level.columns[metric].is_empty()))
            .collect();
        let levels = self.levels.into_iter().map(|level| level.sort(&ids, &measured)).collect();
        let metrics = self.metrics.into_iter().zip(&measured).filter(|entry| *entry.1);
        let about = About {
            name: path.display().to_string(),
            source: Source::Measured,
            credit: String::new(),
            early_halfway: None,
            origin: None,
            reading: Vec::new(),
        };
        Table::new(
            about,
            space,
            IdList::from_iter(ids),
            metrics.map(|entry| entry.0).collect(),
            levels,
        )
    }
}

impl Unsorted {
    fn sort(self, ids: &[u32], measured: &[bool]) -> Level {
        let mut order: Vec<u64> =
            (0..).zip(self.ids).map(|(run, id)| u64::from(id) << 32 | run).collect();
        order.sort_unstable();
        let mut starts = vec![0];
        for &id in ids {
            let start = starts[starts.len() - 1];
            starts.push(
                start + order[start..].iter().take_while(|&&key| (key >> 32) as u32 == id).count(),
            );
        }
        let each = order.len() / ids.len();
        let runs = match starts.windows(2).all(|pair| pair[1] - pair[0] == each) {
            true => Runs::Each(each),
            false => Runs::Starts(
                starts.iter().flat_map(|&start| (start as u32).to_le_bytes()).collect(),
            ),
        };
        let columns =
            self.columns.into_iter().zip(measured).filter(|entry| *entry.1).map(|(column, _)| {
                if column.is_empty() {
                    return None;
                }
                let run = |key: &u64| *key as u32 as usize;
                let cells = starts.windows(2).map(|pair| &order[pair[0]..pair[1]]);
                let is_constant = |keys: &[u64]| {
                    keys.iter().all(|key| column.get(run(key)) == column.get(run(&keys[0])))
                };
                Some(match each > 1 && cells.clone().all(is_constant) {
                    true => Column::PerCell(
                        column.gather(cells.map(|keys| keys.first().map_or(usize::MAX, run))),
                    ),
                    false => Column::PerRun(column.gather(order.iter().map(run))),
                })
            });
        Level { fidelity: self.fidelity, runs, columns: columns.collect() }
    }
}
