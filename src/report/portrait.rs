//! All that is known of one cell.

use std::collections::BTreeMap;

use serde::Serialize;

use super::comparison::Comparison;
use super::drawing::draw;
use super::figure::{Figure, graph};
use super::trials::is_unfinished;
use super::units::{count, duration, printable, significant};
use crate::evaluator::table::{ACCURACIES, Table};
use crate::evaluator::{Benchmark, Fidelity, Source};
use crate::space::{Cell, Diagram, Value};

/// A cell's facts, metrics and drawing. `show --json` prints it as it is.
#[derive(Debug, Clone, Serialize)]
pub struct Portrait {
    /// The cell's text.
    pub cell: String,
    /// The name of its space, unless it is a run's answer whose problem is no longer there.
    pub space: Option<String>,
    /// The benchmark that the metrics are from.
    pub benchmark: String,
    /// Whether they are measured or predicted.
    pub source: Source,
    /// How far it was trained for them.
    pub fidelity: Option<Fidelity>,
    /// Whether they are a table's means, or else what one real training reported.
    pub means: bool,
    /// Empty if the benchmark has none for it.
    pub metrics: BTreeMap<String, f64>,
    /// Its place in the table.
    pub rank: Option<Rank>,
    /// What is known without training.
    pub facts: BTreeMap<String, Value>,
    /// The values of its genes.
    pub genes: BTreeMap<String, Value>,
    /// Its canonical form as a graph.
    pub diagram: Diagram,
    /// The trial that answered with it, if it is from a run's folder.
    pub answer_of: Option<Finder>,
    /// What to know before trusting the metrics.
    pub notes: Vec<String>,
}

/// A cell's place among a table's, by the mean of the objective at full training.
#[derive(Debug, Clone, Serialize)]
pub struct Rank {
    /// One more than the number of cells that are better.
    pub place: usize,
    /// The number of cells that have the metric.
    pub of: usize,
    /// The objective's name.
    pub by: String,
}

/// The trial that found a cell.
#[derive(Debug, Clone, Serialize)]
pub struct Finder {
    /// Its script, with the parameters that set it apart in a comparison.
    pub variant: String,
    /// Its seed.
    pub seed: u64,
    /// Whether the script could read test accuracy.
    pub used_test: bool,
    /// The folder with the log and the files of the cell's training.
    pub files: Option<String>,
}

impl Portrait {
    /// Of a cell that the rules of the benchmark's space allow.
    pub fn new(benchmark: &Benchmark, cell: &Cell) -> Self {
        let (space, genome, table) = (benchmark.domain().space(), cell.genome(), benchmark.table());
        let listed = table.and_then(|table| Some((table, table.entry(cell.id()?)?)));
        let mean = |name: &String| {
            let (table, entry) = listed?;
            Some((name.clone(), table.truth(entry, name)?))
        };
        let facts = space.facts().iter().map(|&name| (name.into(), space.fact(genome, name)));
        let genes = space.genes().iter().map(|gene| gene.name().into());
        Self {
            cell: space.text(genome),
            space: Some(space.name().into()),
            benchmark: benchmark.name().into(),
            source: benchmark.source(),
            fidelity: benchmark.fidelities().last().copied(),
            means: table.is_some(),
            metrics: benchmark.metrics().iter().filter_map(mean).collect(),
            rank: listed.and_then(|(table, entry)| Rank::of(benchmark, table, entry)),
            facts: facts.collect(),
            genes: genes.zip(space.values(genome)).collect(),
            diagram: space.diagram(genome),
            answer_of: None,
            notes: table.map(|table| table.notes()).unwrap_or_default(),
        }
    }

    /// Of the first-ranked variant's fittest answer, as far as the results know it.
    pub(super) fn of_best(comparison: &Comparison) -> Option<Self> {
        let variant = &comparison.variants[comparison.order[0]];
        let results = &variant.results;
        let ((seed, answer), means) = (results.fittest()?, results.noise.is_some());
        let mut notes = comparison.notes();
        if is_unfinished(results) {
            notes.push("the run was unfinished when its results were last written".into());
        }
        Some(Self {
            cell: answer.cell.clone(),
            space: None,
            benchmark: results.benchmark.clone(),
            source: results.source,
            // A table's means are those of full training, whatever the search saw.
            fidelity: answer.fidelity.filter(|_| !means),
            means,
            metrics: answer.metrics.clone(),
            rank: None,
            facts: BTreeMap::new(),
            genes: BTreeMap::new(),
            diagram: variant.diagram.clone(),
            answer_of: Some(Finder {
                variant: comparison.labels[comparison.order[0]].text.clone(),
                seed,
                used_test: results.used_test,
                files: answer.files.clone(),
            }),
            notes,
        })
    }

    /// Where the metrics come from.
    fn origin(&self) -> String {
        let Self { benchmark, source, .. } = self;
        let fidelity = self.fidelity.map_or("full training".into(), |it| it.to_string());
        match (self.means, self.metrics.is_empty()) {
            (true, false) => format!("{benchmark} ({source}; means at {fidelity})"),
            (true, true) => format!("{benchmark}, which has no results for this cell"),
            (false, false) => format!("{benchmark} ({source} by one real training, at {fidelity})"),
            (false, true) => {
                format!("{benchmark}, where a cell has no metrics until it is trained")
            }
        }
    }

    /// Each metric, and then each fact that neither they nor the drawing show, with its label.
    fn numbers(&self) -> Vec<(&str, String)> {
        let show = |name: &str, value: f64| match name {
            "time" => duration(value),
            _ if ACCURACIES.contains(&name) && (0.0..=1.0).contains(&value) => {
                format!("{:.3}%", 100.0 * value)
            }
            _ if value.fract() == 0.0 && (0.0..1e12).contains(&value) => count(value as usize),
            _ => significant(value),
        };
        let mut rows =
            Vec::from_iter(self.metrics.iter().map(|(name, &it)| (&name[..], show(name, it))));
        rows.sort_by_key(|row| ACCURACIES.iter().position(|it| *it == row.0).unwrap_or(usize::MAX));
        rows.extend(self.rank.iter().map(|Rank { place, of, by }| {
            ("rank", format!("{} of {}, by {by}", count(*place), count(*of)))
        }));
        for (name, fact) in self.facts.iter().filter(|it| !self.metrics.contains_key(it.0)) {
            match (fact, fact.number()) {
                (Value::List(_), _) => {}
                (_, Some(number)) => rows.push((name, show(name, number))),
                (_, None) => rows.push((name, fact.to_string())),
            }
        }
        rows
    }

    /// As lines for a terminal.
    pub fn text(&self) -> String {
        let mut rows = Vec::new();
        if let Some(Finder { variant, seed, used_test, files }) = &self.answer_of {
            let test = if *used_test { ", with --allow-test" } else { "" };
            rows.push(("answer of", format!("{variant}, seed {seed}{test}")));
            rows.extend(files.iter().map(|files| ("its files", files.clone())));
        }
        rows.push(("on", self.origin()));
        rows.extend(self.numbers());
        rows.extend(self.notes.iter().map(|note| ("note", note.clone())));

        let width = rows.iter().map(|row| row.0.chars().count()).fold(12, usize::max);
        let mut lines = vec![self.cell.clone(), String::new()];
        lines.extend(draw(&self.diagram).into_iter().map(|line| format!("  {line}")));
        lines.push(String::new());
        lines.extend(rows.into_iter().map(|(label, value)| format!("  {label:<width$} {value}")));
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    /// As an SVG document: the drawing, with the rest in its footnotes.
    pub fn svg(&self) -> String {
        let numbers = self.numbers().into_iter().map(|(name, value)| format!("{name} {value}"));
        let about = format!("On {}. {}", self.origin(), Vec::from_iter(numbers).join("; "));
        let footnotes = [&[self.cell.clone(), about], &self.notes[..]].concat();
        Figure::new("cell", &self.cell, graph(&self.diagram), &footnotes).svg.0
    }
}

impl Rank {
    fn of(benchmark: &Benchmark, table: &Table, entry: usize) -> Option<Self> {
        let objective = benchmark.objective();
        let own = table.truth(entry, &objective.metric)?;
        let all = table.entries().filter_map(|entry| table.truth(entry, &objective.metric));
        let is_better = |mean: &f64| if objective.maximize { *mean > own } else { *mean < own };
        let (of, better) = (all.clone().count(), all.filter(is_better).count());
        Some(Self { place: better + 1, of, by: objective.metric.clone() })
    }
}
