//! One decision in a genome.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Serialize;

use super::{Random, Value};
use crate::{Error, Result};

/// The size of one step along a range, as a share of the range.
const STEP: f64 = 0.15;

/// A named decision. A genome stores it as a code: the index of a choice, or the number itself.
#[derive(Debug, Clone, Serialize)]
pub struct Gene {
    name: String,
    #[serde(flatten)]
    kind: Kind,
}

/// The values that a gene can take.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Kind {
    /// One of these, in no order.
    Choice {
        /// The values.
        choices: Vec<Value>,
    },
    /// A number.
    Range(Range),
}

/// The numbers from `min` to `max`, both included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Range {
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
    /// Whether draws and steps are even in the logarithm.
    pub log: bool,
    /// Whether only whole numbers count.
    pub integer: bool,
}

impl Range {
    /// The ends on the scale of draws. Each whole number owns the half unit on either side of it.
    fn ends(self) -> (f64, f64) {
        let margin = if self.integer { 0.5 } else { 0.0 };
        (self.scaled(self.min - margin), self.scaled(self.max + margin))
    }

    fn scaled(self, number: f64) -> f64 {
        if self.log { libm::log(number) } else { number }
    }

    /// Where a number lies, from 0 to 1.
    pub(crate) fn share(self, number: f64) -> f64 {
        let (low, high) = self.ends();
        (self.scaled(number) - low) / (high - low)
    }

    /// The number at a share of the range. It uses `libm` to be the same on every machine.
    pub(crate) fn at(self, share: f64) -> f64 {
        let (low, high) = self.ends();
        let number = low + share * (high - low);
        let number = if self.log { libm::exp(number) } else { number };
        (if self.integer { number.round() } else { number }).clamp(self.min, self.max) + 0.0
    }

    /// Likewise, but a share past an end comes back off it, so that the ends are no likelier than the rest.
    pub(super) fn folded(self, share: f64) -> f64 {
        self.at(1.0 - (1.0 - share.abs()).abs())
    }
}

impl Gene {
    /// A gene that takes one of `choices`.
    pub fn choice(
        name: impl Into<String>,
        choices: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        Self {
            name: name.into(),
            kind: Kind::Choice { choices: choices.into_iter().map(Into::into).collect() },
        }
    }

    /// A gene that takes a number. The range must not be empty, and must be positive if `log`.
    pub fn range(name: impl Into<String>, range: Range) -> Self {
        Self { name: name.into(), kind: Kind::Range(range) }
    }

    /// The name that scripts use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that it can take.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The lowest code and the number of codes, if they are whole numbers.
    pub fn codes(&self) -> Option<(f64, u64)> {
        match &self.kind {
            Kind::Choice { choices } => Some((0.0, choices.len() as u64)),
            Kind::Range(range) => {
                range.integer.then_some((range.min, (range.max - range.min) as u64 + 1))
            }
        }
    }

    /// The value that a code stands for.
    pub fn value(&self, code: f64) -> Value {
        match &self.kind {
            Kind::Choice { choices } => choices[code as usize].clone(),
            Kind::Range(range) if range.integer => Value::Int(code as i64),
            Kind::Range(_) => Value::Float(code),
        }
    }

    /// The code of a value, or of its text. `conv3x3` is short for `conv3x3-bn-relu`.
    pub fn code(&self, value: &Value) -> Result<f64> {
        let plain = match value {
            Value::Text(text) => serde_json::from_str(text).unwrap_or_else(|_| value.clone()),
            _ => value.clone(),
        };
        match &self.kind {
            Kind::Choice { choices } => {
                let is_long_for = |choice: &Value| matches!((choice, value), (Value::Text(long), Value::Text(short)) if long.strip_suffix("-bn-relu") == Some(short));
                let index = choices.iter().position(|choice| choice == value);
                let index = index.or_else(|| {
                    choices.iter().position(|choice| choice.matches(&plain) || is_long_for(choice))
                });
                let unknown = || {
                    Error::unknown(
                        &format!("{} value", self.name),
                        &value.to_string(),
                        choices.iter().map(Value::to_string),
                    )
                };
                Ok(index.ok_or_else(unknown)? as f64)
            }
            &Kind::Range(Range { min, max, integer, .. }) => {
                let fits = |number: &f64| {
                    (min..=max).contains(number) && (!integer || number.fract() == 0.0)
                };
                let kind = if integer { "a whole number" } else { "a number" };
                let number = plain.number().filter(fits).map(|number| number + 0.0);
                number.ok_or_else(|| {
                    error!("the gene `{}` takes {kind} from {min} to {max}, not {value}", self.name)
                })
            }
        }
    }

    /// A code drawn uniformly.
    pub fn draw(&self, random: &mut Random) -> f64 {
        match &self.kind {
            Kind::Choice { choices } => random.random_range(0..choices.len()) as f64,
            Kind::Range(range) => range.at(random.random()),
        }
    }

    /// A code other than `code`, if there is one: any other choice, or a number nearby.
    pub fn change(&self, code: f64, random: &mut Random) -> f64 {
        match &self.kind {
            Kind::Choice { choices } if choices.len() < 2 => code,
            Kind::Choice { choices } => {
                let other = random.random_range(0..choices.len() - 1);
                (other + usize::from(other >= code as usize)) as f64
            }
            Kind::Range(range) => {
                let step = STEP * random.sample::<f64, _>(StandardNormal);
                let moved = range.folded(range.share(code) + step);
                let beside = [code + step.signum(), code - step.signum()];
                let beside =
                    beside.into_iter().find(|other| (range.min..=range.max).contains(other));
                beside.filter(|_| range.integer && moved == code).unwrap_or(moved)
            }
        }
    }

    /// The codes one step from `code`.
    pub fn adjacent(&self, code: f64) -> impl Iterator<Item = f64> {
        let (choices, mut numbers) = match &self.kind {
            Kind::Choice { choices } => (choices.len(), Vec::new()),
            Kind::Range(range) => {
                let steps = [-STEP, STEP].map(|step| range.at(range.share(code) + step));
                let beside =
                    [code - 1.0, code + 1.0].map(|other| other.clamp(range.min, range.max));
                (0, [&steps[..], if range.integer { &beside } else { &[] }].concat())
            }
        };
        numbers.sort_by(f64::total_cmp);
        numbers.dedup();
        (0..choices).map(|index| index as f64).chain(numbers).filter(move |&other| other != code)
    }
}
