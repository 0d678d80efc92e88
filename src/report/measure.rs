//! The one number of each trial by which variants are compared.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::units::rounded;
use super::variant::Variant;
use crate::evaluator::Source;
use crate::{Error, Result};

/// What is compared. Accuracies are a table's means at full training, which no script sees.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Measure {
    /// The answer's validation accuracy.
    Validation,
    /// The answer's test accuracy.
    Test,
    /// The answer's fitness, as the search saw it.
    Fitness,
    /// The mean validation accuracy of the population at the last call to `generation`.
    PopulationValidation,
    /// That population's mean test accuracy.
    PopulationTest,
    /// The hypervolume of the front found, as a share of the true front's.
    Hypervolume,
    /// The last value given to `record` under this name.
    Record(String),
}

const NAMED: [(&str, Measure); 6] = [
    ("validation", Measure::Validation),
    ("test", Measure::Test),
    ("fitness", Measure::Fitness),
    ("population-validation", Measure::PopulationValidation),
    ("population-test", Measure::PopulationTest),
    ("hypervolume", Measure::Hypervolume),
];

impl Measure {
    /// Hypervolume if all have the same objectives, or validation accuracy where the benchmark
    /// knows it, and otherwise fitness.
    pub(super) fn usual(variants: &[Variant]) -> Self {
        let first = variants.first().and_then(Variant::objectives);
        if first.is_some() && variants.iter().all(|variant| variant.objectives() == first) {
            return Self::Hypervolume;
        }
        let known = variants.iter().any(|variant| !Self::Validation.found(variant).is_empty());
        if known { Self::Validation } else { Self::Fitness }
    }

    /// Its value in each of a variant's trials.
    pub(super) fn of(&self, variant: &Variant) -> Vec<Option<f64>> {
        let trials = variant.results.trials.iter().enumerate();
        let values = trials.map(|(index, trial)| match self {
            Self::Validation => trial.best.as_ref()?.validation,
            Self::Test => trial.best.as_ref()?.test,
            Self::Fitness => trial.best.as_ref()?.fitness,
            Self::PopulationValidation => variant.populations.get(index)?.validation,
            Self::PopulationTest => variant.populations.get(index)?.test,
            Self::Hypervolume => trial.hypervolume,
            Self::Record(name) => trial.records.get(name).copied(),
        });
        values.map(|value| value.filter(|value| value.is_finite())).collect()
    }

    /// Its values in the trials that have one.
    pub(super) fn found(&self, variant: &Variant) -> Vec<f64> {
        self.of(variant).into_iter().flatten().collect()
    }

    /// Why a trial may lack it.
    pub(super) fn needs(&self) -> &'static str {
        match self {
            Self::Validation | Self::Test => "it needs an answer, and a table with that accuracy",
            Self::Fitness => "it needs an answer that was evaluated",
            Self::PopulationValidation | Self::PopulationTest => {
                "it needs a script that calls `generation`, and a table with that accuracy"
            }
            Self::Hypervolume => {
                "it needs a table, and objectives: try --objectives validation,-time"
            }
            Self::Record(_) => "it needs a script that calls `record` with that name",
        }
    }

    /// Whether it can be had only from runs that keep their traces.
    pub fn needs_trace(&self) -> bool {
        matches!(self, Self::Fitness | Self::PopulationValidation | Self::PopulationTest)
    }

    /// Whether it is a share, as accuracies are.
    pub(super) fn is_accuracy(&self) -> bool {
        !matches!(self, Self::Fitness | Self::Record(_))
    }

    /// What its values are multiplied by for people: accuracies are shown in percent.
    pub(super) fn scale(&self) -> f64 {
        if self.is_accuracy() { 100.0 } else { 1.0 }
    }

    /// One of its values, or a difference between two, for people.
    pub(super) fn show(&self, value: f64) -> String {
        if self.is_accuracy() { format!("{:.3}", value * 100.0) } else { rounded(value, 5) }
    }

    /// What it is, with its unit.
    pub(super) fn describe(&self, source: Source) -> String {
        let predicted = predicted(source);
        match self {
            Self::Validation | Self::Test => {
                format!("{predicted}{self} accuracy of the answer (%)")
            }
            Self::Fitness => format!("{predicted}fitness of the answer"),
            Self::PopulationValidation => {
                format!("{predicted}mean validation accuracy of the last population (%)")
            }
            Self::PopulationTest => {
                format!("{predicted}mean test accuracy of the last population (%)")
            }
            Self::Hypervolume => format!("{predicted}share of the true front's hypervolume (%)"),
            Self::Record(name) => format!("last value recorded as “{name}”"),
        }
    }
}

/// The word to put before a quantity that comes from a model.
pub(super) fn predicted(source: Source) -> &'static str {
    if source == Source::Predicted { "predicted " } else { "" }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Record(name) = self {
            return write!(f, "record:{name}");
        }
        f.write_str(NAMED.iter().find(|(_, measure)| measure == self).ok_or(fmt::Error)?.0)
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = NAMED.into_iter().find(|&(name, _)| name == text).map(|(_, measure)| measure);
        named.or_else(|| Some(Self::Record(text.strip_prefix("record:")?.into()))).ok_or_else(
            || {
                let known = NAMED.into_iter().map(|(name, _)| name);
                Error::unknown("measure", text, known.chain(["record:NAME"]))
            },
        )
    }
}

impl From<Measure> for String {
    fn from(measure: Measure) -> Self {
        measure.to_string()
    }
}

impl TryFrom<String> for Measure {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
