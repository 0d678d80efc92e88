//! What a script may read of a cell or an individual. Test accuracy is withheld here.

use super::{Individual, Search};
use crate::evaluator::{Benchmark, is_test};
use crate::space::{Cell, Value};
use crate::{Error, Result};

/// A plain value that an individual has. The last four kinds need only a cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Property {
    /// Its fitness.
    Fitness,
    /// Its place in the order of evaluation.
    Index,
    /// The length of its training schedule.
    Epochs,
    /// Whether it was trained for half of that schedule.
    Halfway,
    /// Whether its training failed.
    Failed,
    /// One of the evaluator's metrics.
    Metric(usize),
    /// The identity of its canonical cell.
    Id,
    /// The values of its genes.
    Genes,
    /// The value of one gene.
    Gene(usize),
    /// One of the space's facts.
    Fact(&'static str),
}

impl Property {
    /// Every property on a benchmark. Where a name stands twice, the first counts for individuals.
    pub fn all<'a>(
        benchmark: &'a Benchmark,
        metrics: &'a [String],
    ) -> impl Iterator<Item = (&'a str, Self)> {
        let space = benchmark.domain().space();
        let genes =
            space.genes().iter().enumerate().map(|(at, gene)| (gene.name(), Self::Gene(at)));
        let own = [
            ("fitness", Self::Fitness),
            ("index", Self::Index),
            ("epochs", Self::Epochs),
            ("halfway", Self::Halfway),
            ("failed", Self::Failed),
            ("id", Self::Id),
            ("genes", Self::Genes),
        ];
        let metrics = metrics.iter().enumerate().map(|(at, name)| (&name[..], Self::Metric(at)));
        let facts = space.facts().iter().map(|&name| (name, Self::Fact(name)));
        genes.chain(own).chain(metrics).chain(facts)
    }

    /// The property of individuals that has this name.
    pub(super) fn named(benchmark: &Benchmark, metrics: &[String], name: &str) -> Option<Self> {
        let found = Self::all(benchmark, metrics).find(|(known, _)| *known == name);
        // So that a script written for a table runs on a problem whose metric has another name.
        let stands_in = name == "validation" && benchmark.objective().maximize;
        found.map(|(_, property)| property).or(stands_in.then_some(Self::Metric(0)))
    }

    /// Whether a cell has it before it is evaluated.
    pub fn is_free(self) -> bool {
        matches!(self, Self::Id | Self::Genes | Self::Gene(_) | Self::Fact(_))
    }
}

impl Search {
    /// The property of individuals, or else of cells, that has this name.
    pub fn property(&self, name: &str, evaluated: bool) -> Result<Property> {
        let all = || Property::all(&self.benchmark, self.evaluator.metrics());
        let offered = || all().filter(|(_, property)| evaluated || property.is_free());
        let found = match evaluated {
            true => Property::named(&self.benchmark, self.evaluator.metrics(), name),
            false => offered().find(|(known, _)| *known == name).map(|(_, property)| property),
        };
        if let Some(property) = found {
            return Ok(property);
        }
        if evaluated {
            self.evaluator.lacks(name);
        }
        if name == "test" {
            self.check_test_allowed()?;
            bail!(
                "{} has no test accuracy{}",
                self.benchmark.name(),
                if evaluated { "" } else { " for a cell that is not evaluated" }
            );
        }
        if !evaluated && all().any(|(known, _)| known == name) {
            return Err(error!("a cell has no `{name}` until it is evaluated")
                .hint("evaluate it first: `evaluate(cell)` gives an individual"));
        }
        let is_edge = |property: &Property| {
            matches!(property, Property::Gene(_))
                && self.benchmark.domain().space().op_gene().is_some()
        };
        let handles = if evaluated { &["cell", "parents"][..] } else { &["cell"] };
        let mut known: Vec<&str> = offered()
            .filter(|(_, property)| !is_edge(property))
            .map(|(name, _)| name)
            .chain(handles.iter().copied())
            .collect();
        known.sort_unstable();
        known.dedup();
        Err(Error::unknown("property", name, known))
    }

    pub(super) fn check_test_allowed(&self) -> Result<()> {
        if self.settings.allow_test {
            return Ok(());
        }
        Err(error!("test accuracy is hidden: a search that sees it leaks the test set into its choice, and its result looks better than it is")
            .hint("search on `validation`; to reproduce work that did leak, pass --allow-test, and every output will say so"))
    }

    /// A property of an individual.
    pub fn read(&self, individual: Individual, property: Property) -> Result<Value> {
        let fidelity = self.benchmark.fidelities()[individual.level()];
        Ok(match property {
            Property::Fitness if individual.fitness().is_nan() => {
                return Err(error!(
                    "the fitness function cannot read `fitness`, which it is about to give"
                )
                .hint("use the metrics, such as `validation` and `time`"));
            }
            Property::Fitness => Value::Float(individual.fitness()),
            Property::Index => individual.index().into(),
            Property::Epochs => match fidelity.epochs {
                Some(epochs) => Value::Int(epochs.into()),
                None => {
                    bail!("{} does not say how many epochs it trained for", self.benchmark.name())
                }
            },
            Property::Halfway => Value::Bool(fidelity.halfway),
            Property::Failed => Value::Bool(individual.failed()),
            Property::Metric(metric) => {
                let name = &self.evaluator.metrics()[metric][..];
                if is_test(name) {
                    self.check_test_allowed()?;
                }
                match self.metric(individual, metric) {
                    value if value.is_nan() && individual.failed() => Value::Float(value),
                    value if value.is_nan() => bail!(
                        "{} has no `{name}` for this cell at {fidelity}",
                        self.benchmark.name()
                    ),
                    value if name == "params" => Value::Int(value.round() as i64),
                    value => Value::Float(value),
                }
            }
            _ => self.read_free(&self.candidate(individual).cell, property)?,
        })
    }

    /// A property for which [`Property::is_free`] holds.
    pub fn read_free(&self, cell: &Cell, property: Property) -> Result<Value> {
        let domain = self.benchmark.domain();
        let (space, genome) = (domain.space(), cell.genome());
        match property {
            Property::Gene(gene) => Ok(space.genes()[gene].value(space.get(genome, gene))),
            Property::Genes => Ok(Value::List(space.values(genome))),
            Property::Fact(name) => domain.identify(cell).map(|_| space.fact(genome, name)),
            _ => domain.identify(cell).map(|id| Value::Int(id as i64)),
        }
    }
}
