//! The spread of each metric over a whole table.

use rayon::prelude::*;
use serde::Serialize;

use super::units::count;
use crate::evaluator::table::{ACCURACIES, Table};
use crate::evaluator::{Fidelity, Noise, Source};
use crate::search::statistics::{mean, median, sd};

/// Statistics of one table at one fidelity.
#[derive(Debug, Serialize)]
pub struct TableStats {
    benchmark: String,
    source: Source,
    noise: Noise,
    fidelity: Fidelity,
    cells: usize,
    notes: Vec<String>,
    metrics: Vec<Spread>,
}

#[derive(Debug, Serialize)]
struct Spread {
    metric: String,
    min: Option<f64>,
    max: Option<f64>,
    median: Option<f64>,
    mean: Option<f64>,
    sd: Option<f64>,
}

impl Spread {
    fn of(metric: &str, mut values: Vec<f64>) -> Option<Self> {
        values.retain(|value| !value.is_nan());
        let [min, max] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick));
        let (mean, sd) = (Some(mean(&values)?), sd(&values));
        Some(Self { metric: metric.into(), min, max, mean, sd, median: median(&mut values) })
    }
}

impl TableStats {
    /// Over each cell's mean or, with [`Noise::Repeat`], over every training run.
    pub fn new(table: &Table, level: usize, noise: Noise) -> Self {
        let (space, fidelity) = (table.domain().space(), table.fidelities()[level]);
        let entries: Vec<usize> =
            table.entries().filter(|&entry| table.repeats(entry, level) > 0).collect();
        let over_runs = |value: &(dyn Fn(usize, usize) -> f64 + Sync)| -> Vec<f64> {
            let runs = |entry| if noise == Noise::Mean { 1 } else { table.repeats(entry, level) };
            entries
                .par_iter()
                .flat_map_iter(|&entry| (0..runs(entry)).map(move |run| value(entry, run)))
                .collect()
        };
        let mut metrics = Vec::new();
        if space.facts().contains(&"params") && table.metrics().iter().all(|name| name != "params")
        {
            let params = |entry, _| {
                space.fact(&space.genome(table.id(entry)), "params").number().unwrap_or(f64::NAN)
            };
            metrics.extend(Spread::of("params", over_runs(&params)));
        }
        for (metric, name) in table.metrics().iter().enumerate() {
            let value = |entry, run| match noise {
                Noise::Mean => table.mean(entry, level, metric),
                Noise::Repeat => table.value(entry, level, metric, run),
            };
            metrics.extend(Spread::of(name, over_runs(&value)));
        }
        let order = ["params", "time", "train", "validation", "test"];
        metrics.sort_by_key(|spread| {
            order.iter().position(|name| *name == spread.metric).unwrap_or(order.len())
        });
        let mut notes = table.notes();
        notes.extend(table.halfway_caveat().filter(|_| fidelity.halfway));
        Self {
            benchmark: table.name().into(),
            source: table.source(),
            noise,
            fidelity,
            cells: entries.len(),
            notes,
            metrics,
        }
    }

    /// As lines of text.
    pub fn text(&self) -> String {
        let over =
            if self.noise == Noise::Mean { "each cell's mean" } else { "every training run" };
        let Self { benchmark, source, fidelity, .. } = self;
        let mut text = format!(
            "{benchmark} ({source}): {} cells at {fidelity}, over {over}\n\n",
            count(self.cells)
        );
        let line = |label: &str, fields: [String; 5]| {
            format!("  {label:<12}{}\n", fields.map(|field| format!("{field:>13}")).concat())
        };
        text += &line("", ["min", "max", "median", "mean", "SD"].map(String::from));
        for Spread { metric, min, max, median, mean, sd } in &self.metrics {
            let show = |value: f64| match &metric[..] {
                "params" => count(value.round() as usize),
                "time" => format!("{value:.2} s"),
                name if ACCURACIES.contains(&name) => format!("{:.2}%", 100.0 * value),
                _ => format!("{value:.5}"),
            };
            text += &line(
                metric,
                [min, max, median, mean, sd].map(|value| value.map_or("-".into(), show)),
            );
        }
        text.extend(self.notes.iter().map(|note| format!("\nnote: {note}\n")));
        text
    }
}
