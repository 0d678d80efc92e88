//! Tidy tables for pandas and spreadsheets. Every row says where its numbers come from.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::comparison::Comparison;
use super::curve::EXAMPLES;
use super::interval::Estimate;
use super::trials::traces;
use super::units::count;
use crate::search::{Budget, Results, Trace, Trial};
use crate::{Result, files};

/// The rows up to which a table lists the steps of every trial, and not only of the first few.
const ALL_UP_TO: usize = 200_000;

/// The [`traced_evaluations`](crate::Options::traced_evaluations) for each of so many runs: all in
/// an ordinary study, and in a large one those of the first few trials.
pub fn listed_evaluations(runs: usize, trials: usize, budget: Budget) -> usize {
    let (share, each) = (ALL_UP_TO / runs.max(1), budget.evals.map_or(usize::MAX, |n| n as usize));
    if each.saturating_mul(trials) <= share {
        share
    } else {
        each.saturating_mul(EXAMPLES).min(share)
    }
}

type Row = Map<String, Value>;

/// The fields of an object as columns. One within another is named `outer_inner`.
fn row(fields: Value) -> Row {
    let mut flat = Row::new();
    let Value::Object(fields) = fields else { return flat };
    for (name, value) in fields {
        match value {
            Value::Object(_) => {
                let inner = row(value).into_iter();
                flat.extend(inner.map(|(inner, value)| (format!("{name}_{inner}"), value)));
            }
            _ => _ = flat.insert(name, value),
        }
    }
    flat
}

fn interval(estimate: Option<Estimate>) -> Value {
    let ends = estimate.filter(|found| found.margin.is_some()).map(Estimate::ends);
    let [low, high] = [0, 1].map(|end| ends.map(|ends| ends[end]));
    json!({ "mean": estimate.map(|found| found.mean), "low": low, "high": high })
}

/// A value as a spreadsheet shows it and never runs it.
fn field(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => crate::space::Value::from(&text[..]).to_field(),
        other => other.to_string(),
    }
}

pub struct Sheets<'a> {
    folder: &'a Path,
    comparison: &'a Comparison,
    runs: &'a [Results],
    origin: Row,
}

impl<'a> Sheets<'a> {
    /// Writes every table that has a row, and says which of them leave something out.
    pub fn write(
        folder: &'a Path,
        comparison: &'a Comparison,
        runs: &'a [Results],
    ) -> Result<Vec<String>> {
        let Results { benchmark, source, noise, used_test, .. } = comparison.shared();
        let origin = json!({ "benchmark": benchmark, "source": source, "noise": noise, "used_test": used_test });
        let sheets = Self { folder, comparison, runs, origin: row(origin) };
        let (steps, evaluations) = rayon::join(
            || sheets.summaries().and_then(|()| sheets.steps()),
            || sheets.trials().and_then(|()| sheets.evaluations()),
        );
        Ok(evaluations?.into_iter().chain(steps?).collect())
    }

    fn label(&self, variant: usize) -> &str {
        &self.comparison.labels[variant].text
    }

    fn summaries(&self) -> Result<()> {
        let Comparison { standings, pairs, measure, variants, .. } = self.comparison;
        let summary = standings.iter().zip(self.runs).enumerate().map(|(at, (standing, run))| {
            row(json!({
                "variant": self.label(at), "script": run.script, "param": run.params,
                "budget": run.budget, "measure": measure, "trials": standing.trials,
                "value": interval(standing.measure), "validation": interval(standing.validation),
                "test": interval(standing.test), "median_regret": standing.median_regret,
                "evals": standing.evals, "unique": standing.unique, "cost": standing.cost,
            }))
        });
        self.both("summary", summary)?;
        let pairs = pairs.iter().map(|pair| {
            row(json!({
                "first": self.label(pair.first), "second": self.label(pair.second),
                "measure": measure, "trials": pair.trials, "difference": interval(pair.difference),
                "p": pair.p, "adjusted_p": pair.adjusted_p, "differs": pair.differs,
            }))
        });
        self.both("pairs", pairs)?;
        let curves = variants.iter().enumerate();
        let curves = curves.flat_map(|(at, each)| each.curves.iter().map(move |curve| (at, curve)));
        let points = curves.flat_map(|(at, curve)| {
            curve.points.iter().map(move |&(x, mean, margin)| {
                let mut point = row(json!({
                    "variant": self.label(at), "quantity": curve.quantity, "along": curve.along,
                    "x": x, "trials": curve.trials,
                }));
                point.extend(row(interval(Some(Estimate { mean, margin }))));
                point
            })
        });
        self.csv("curves", Vec::new(), points)
    }

    /// The first `most` trials of each run, with the indices of the run and of the trial.
    fn each_trial(&self, most: usize) -> impl Iterator<Item = (usize, usize, &'a Trial)> + Clone {
        self.runs.iter().enumerate().flat_map(move |(at, run)| {
            run.trials.iter().take(most).enumerate().map(move |(index, trial)| (at, index, trial))
        })
    }

    fn trials(&self) -> Result<()> {
        let rows = self.each_trial(usize::MAX).map(|(at, index, trial)| {
            let (run, best) = (&self.runs[at], json!(trial.best));
            row(json!({
                "variant": self.label(at), "script": run.script, "param": run.params,
                "seed": trial.seed, "evals": trial.evals, "unique": trial.unique,
                "cost": trial.cost, "cell": best["cell"], "fitness": best["fitness"],
                "epochs": best["fidelity"]["epochs"], "halfway": best["fidelity"]["halfway"],
                "validation": best["validation"], "test": best["test"], "regret": best["regret"],
                "hypervolume": trial.hypervolume,
                "population": self.comparison.variants[at].populations[index],
                "generations": trial.generations, "stop": trial.stop.reason,
                "listed_evals": trial.trace.as_ref().map_or(0, |trace| trace.evaluations.len()),
                "record": trial.records,
            }))
        });
        self.both("trials", rows)
    }

    fn evaluations(&self) -> Result<Option<String>> {
        self.listing("evaluations", usize::MAX, |trace| numbered("index", &trace.evaluations))?;
        let listed: usize = self.runs.iter().flat_map(traces).map(|it| it.evaluations.len()).sum();
        let all: usize = self.each_trial(usize::MAX).map(|(_, _, trial)| trial.evals).sum();
        Ok((listed < all).then(|| {
            let (listed, all) = (count(listed), count(all));
            format!(
                "evaluations.csv lists {listed} of the {all} evaluations: each variant's first."
            )
        }))
    }

    fn steps(&self) -> Result<Vec<String>> {
        let mut omissions = Vec::new();
        let mut trials = |name: &str, length: fn(&Trace) -> usize| {
            let rows: usize = self.runs.iter().flat_map(traces).map(length).sum();
            if rows <= ALL_UP_TO || self.runs.iter().all(|run| run.trials.len() <= EXAMPLES) {
                return usize::MAX;
            }
            omissions.push(format!("{name}.csv lists each variant's first {EXAMPLES} trials."));
            EXAMPLES
        };
        let most = trials("improvements", |trace| trace.improvements.len());
        self.listing("improvements", most, |trace| numbered("index", &trace.improvements))?;
        let most = trials("generations", |trace| trace.generations.len());
        self.listing("generations", most, |trace| numbered("generation", &trace.generations))?;
        let most = trials("records", |trace| trace.records.values().map(Vec::len).sum());
        self.listing("records", most, |trace| {
            trace.records.iter().flat_map(|(name, points)| {
                let named = move |point| row(json!({ "name": name })).into_iter().chain(point);
                numbered("call", points).map(named).map(Row::from_iter)
            })
        })?;
        Ok(omissions)
    }

    /// A table with the rows that `steps` makes of each of the first `most` trials of a run.
    fn listing<Steps: Iterator<Item = Row>>(
        &self,
        name: &str,
        most: usize,
        steps: impl Fn(&'a Trace) -> Steps,
    ) -> Result<()> {
        let rows = self.each_trial(most).flat_map(|(at, _, trial)| {
            trial.trace.iter().flat_map(&steps).map(move |mut step| {
                step.insert("variant".into(), self.label(at).into());
                step.insert("seed".into(), trial.seed.into());
                step
            })
        });
        self.csv(name, vec!["variant".into(), "seed".into()], rows)
    }

    /// As CSV and as a JSON array, with every column that any row has.
    fn both(&self, name: &str, rows: impl Iterator<Item = Row> + Clone) -> Result<()> {
        let mut columns = Vec::new();
        rows.clone().for_each(|row| add_columns(&mut columns, &row));
        if columns.is_empty() {
            return Ok(());
        }
        self.csv(name, columns, rows.clone())?;
        files::replace(&self.folder.join(format!("{name}.json")), |file| {
            for (index, mut row) in rows.enumerate() {
                row.extend(self.origin.clone());
                file.write_all(if index == 0 { b"[\n" } else { b",\n" })?;
                serde_json::to_writer(&mut *file, &row)?;
            }
            file.write_all(b"\n]\n")
        })
    }

    /// With these columns, and any others that the first row has.
    fn csv(
        &self,
        name: &str,
        mut columns: Vec<String>,
        rows: impl Iterator<Item = Row>,
    ) -> Result<()> {
        let mut rows = rows.peekable();
        let Some(first) = rows.peek() else { return Ok(()) };
        add_columns(&mut columns, first);
        let origin = Vec::from_iter(self.origin.values().map(field));
        files::replace(&self.folder.join(format!("{name}.csv")), |file| -> io::Result<()> {
            let mut writer = csv::Writer::from_writer(file);
            writer.write_record(columns.iter().chain(self.origin.keys()))?;
            for row in rows {
                for column in &columns {
                    writer.write_field(row.get(column).map(field).unwrap_or_default())?;
                }
                writer.write_record(&origin)?;
            }
            writer.flush()
        })
    }
}

fn add_columns(columns: &mut Vec<String>, row: &Row) {
    for name in row.keys() {
        if !columns.contains(name) {
            columns.push(name.clone());
        }
    }
}

/// A row for each item, with its position under `name`.
fn numbered<'a>(name: &'a str, items: &'a [impl Serialize]) -> impl Iterator<Item = Row> {
    items.iter().enumerate().map(move |(index, item)| {
        let mut fields = row(json!(item));
        fields.shift_insert(0, name.into(), index.into());
        fields
    })
}
