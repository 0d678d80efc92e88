//! A search with several objectives: the front that it found, against the table's own.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::pareto::{MAX_OBJECTIVES, front, hypervolume};
use super::{Individual, Property, Search, Trial};
use crate::Result;
use crate::evaluator::{Benchmark, Objective};
use crate::space::{Cell, Value};

/// How far the reference point lies beyond the true front's worst, as a share of its extent.
const MARGIN: f64 = 0.1;

/// Cells that trade objectives off against each other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Front {
    /// Names of properties. Each is maximised, so a minus sign before a name minimises it.
    pub objectives: Vec<String>,
    /// The cells, in descending order of their values.
    pub cells: Vec<FrontCell>,
}

/// A cell on a [`Front`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FrontCell {
    /// The cell's text.
    pub cell: String,
    /// Its objectives, with their signs: a table's means at full training, or else as reported.
    pub values: Vec<f64>,
}

/// The front of all of a table's cells, which no script sees.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrueFront {
    /// The cells that no other beats.
    #[serde(flatten)]
    pub front: Front,
    /// The corner from which hypervolumes are measured.
    pub reference: Vec<f64>,
}

/// An objective's property and sign.
type Term = (Property, f64);

fn split(objective: &str) -> (&str, f64) {
    objective.strip_prefix('-').map_or((objective, 1.0), |name| (name, -1.0))
}

/// A cell's objectives in a table, unless the table lacks one of them.
fn true_values(benchmark: &Benchmark, terms: &[Term], cell: &Cell) -> Option<Vec<f64>> {
    let (table, space) = (benchmark.table()?, benchmark.domain().space());
    let entry = table.entry(cell.id()?)?;
    let value = |property| match property {
        Property::Metric(metric) => table.truth(entry, &table.metrics()[metric]),
        Property::Gene(gene) => space.genes()[gene].value(space.get(cell.genome(), gene)).number(),
        Property::Fact(name) => space.fact(cell.genome(), name).number(),
        _ => None,
    };
    terms.iter().map(|&(property, sign)| Some(sign * value(property)?)).collect()
}

impl Front {
    fn new(objectives: &[String], cells: impl Iterator<Item = FrontCell>) -> Self {
        let mut cells = Vec::from_iter(cells);
        cells.sort_by(|a, b| b.values.partial_cmp(&a.values).unwrap_or(std::cmp::Ordering::Equal));
        Self { objectives: objectives.into(), cells }
    }

    /// The values of each cell.
    pub fn points(&self) -> Vec<Vec<f64>> {
        self.cells.iter().map(|cell| cell.values.clone()).collect()
    }
}

impl FrontCell {
    fn new(benchmark: &Benchmark, cell: &Cell, values: Vec<f64>) -> Self {
        Self { cell: benchmark.domain().space().text(cell.genome()), values }
    }
}

impl Search {
    /// The objectives by which the search is judged, if it has any.
    pub fn objectives(&self) -> &[String] {
        &self.objectives
    }

    /// Has the result list the front of these objectives.
    pub fn set_objectives(&mut self, mut objectives: Vec<String>) -> Result<()> {
        if !(2..=MAX_OBJECTIVES).contains(&objectives.len()) {
            bail!("there must be from 2 to {MAX_OBJECTIVES} objectives, not {}", objectives.len());
        }
        if let Objective { metric, maximize: false } = self.benchmark.objective() {
            if objectives.contains(metric) {
                return Err(error!(
                    "objectives are maximised, but the problem minimises `{metric}`"
                )
                .hint(format!("write `-{metric}`")));
            }
            // So that a script written for a table runs on such a problem.
            let stands_in =
                |name: &&mut String| *name == "validation" && self.benchmark.metric(name).is_none();
            objectives.iter_mut().filter(stands_in).for_each(|name| *name = format!("-{metric}"));
        }
        let mut names = HashSet::default();
        for (name, _) in objectives.iter().map(|objective| split(objective)) {
            if !names.insert(name) {
                bail!("`{name}` stands twice among the objectives");
            }
            if crate::evaluator::is_test(name) {
                self.check_test_allowed()?;
            }
            // A program's other metrics are not known until it has reported.
            let may_come = self.benchmark.program().is_some() && name != "validation";
            match Property::named(&self.benchmark, self.benchmark.metrics(), name) {
                None if may_come => {}
                None => {
                    let known = self.benchmark.metrics().join(", ");
                    return Err(error!(
                        "{} has no `{name}` to be an objective",
                        self.benchmark.name()
                    )
                    .hint(format!("choose others with --objectives; its metrics are {known}")));
                }
                Some(property) if self.is_quantity(property) => {}
                Some(_) => {
                    return Err(error!("`{name}` cannot be an objective")
                        .hint("an objective is a metric, or a gene or a fact that is a number"));
                }
            }
        }
        self.objectives = objectives;
        Ok(())
    }

    fn is_quantity(&self, property: Property) -> bool {
        let example = || self.benchmark.domain().cells().ok()?.next();
        match property {
            Property::Metric(_) => true,
            Property::Gene(_) | Property::Fact(_) => example().is_none_or(|cell| {
                matches!(self.read_free(&cell, property), Ok(Value::Int(_) | Value::Float(_)))
            }),
            _ => false,
        }
    }

    /// The cells that no other beat as the search saw them, at the highest fidelity evaluated.
    /// Picking them by the table's means would be a free search.
    pub(super) fn found_front(&mut self) -> Option<Front> {
        let level = self.leader.filter(|_| !self.objectives.is_empty())?.level();
        let terms = match terms(&self.benchmark, self.evaluator.metrics(), &self.objectives) {
            Ok(terms) => terms,
            Err(name) => {
                self.note(format!("there is no front, as no training reported `{name}`"));
                return None;
            }
        };
        let seen = |one: Individual| {
            let value = |&(property, sign): &Term| {
                Some(sign * self.read(one, property).ok()?.number()?).filter(|it| it.is_finite())
            };
            let values = terms.iter().map(value).collect::<Option<Vec<f64>>>()?;
            Some((&self.candidate(one).cell, values))
        };
        let all = (0..self.evals()).map(|index| self.individual(index));
        let unbeaten =
            front(all.filter(|one| one.level() == level && !one.failed()).filter_map(seen));
        let mut listed = HashSet::default();
        let distinct = unbeaten.into_iter().filter(|(cell, _)| listed.insert(cell.id()));
        let cells = distinct.filter_map(|(cell, seen)| {
            let values = match self.benchmark.table() {
                Some(_) => true_values(&self.benchmark, &terms, cell)?,
                None => seen,
            };
            Some(FrontCell::new(&self.benchmark, cell, values))
        });
        Some(Front::new(&self.objectives, cells))
    }
}

/// The objectives' terms, or the name that the benchmark lacks.
fn terms(benchmark: &Benchmark, metrics: &[String], all: &[String]) -> Result<Vec<Term>, String> {
    let term = |(name, sign): (&str, f64)| {
        Ok((Property::named(benchmark, metrics, name).ok_or(name)?, sign))
    };
    all.iter().map(|objective| term(split(objective))).collect()
}

impl TrueFront {
    /// Finds the table's front, and gives each trial its share of that front's hypervolume.
    /// `None` without a table or without objectives.
    pub fn score(benchmark: &Benchmark, trials: &mut [Trial]) -> Result<Option<Self>> {
        let mut declared =
            trials.iter().filter_map(|trial| Some(&trial.front.as_ref()?.objectives));
        let Some(objectives) = declared.next() else { return Ok(None) };
        if declared.any(|others| others != objectives) {
            bail!("the trials of one run must all have the same objectives");
        }
        let Some(truth) = Self::of(benchmark, objectives) else { return Ok(None) };
        let volume = |front: &Front| hypervolume(&front.points(), &truth.reference);
        let whole = volume(&truth.front);
        for trial in trials {
            trial.hypervolume = trial.front.as_ref().map(|front| volume(front) / whole);
        }
        Ok(Some(truth))
    }

    fn of(benchmark: &Benchmark, objectives: &[String]) -> Option<Self> {
        let terms = terms(benchmark, benchmark.table()?.metrics(), objectives).ok()?;
        let mut lowest = vec![f64::INFINITY; terms.len()];
        let points = benchmark.domain().cells().ok()?.filter_map(|cell| {
            let values = true_values(benchmark, &terms, &cell)?;
            lowest.iter_mut().zip(&values).for_each(|(lowest, value)| *lowest = lowest.min(*value));
            Some((cell, values))
        });
        let cells = front(points).into_iter();
        let cells = cells.map(|(cell, values)| FrontCell::new(benchmark, &cell, values));
        let front = Front::new(objectives, cells);
        let corner = |objective: usize| {
            let values = || front.cells.iter().map(|cell| cell.values[objective]);
            let (worst, best) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
            // Where the front has no extent, that of the whole table stands in.
            let extents = [MARGIN * (best - worst), (1.0 + MARGIN) * (best - lowest[objective])];
            Some(worst - extents.into_iter().find(|&extent| extent > 0.0).unwrap_or(1.0))
        };
        let reference = (0..terms.len()).map(corner).collect::<Option<_>>()?;
        Some(Self { front, reference })
    }
}
