//! One decision in a genome.

use rand::RngExt;

use super::{Random, Value};
use crate::{Error, Result};

/// A named decision. A genome stores it as a code: the index of the choice.
#[derive(Debug, Clone)]
pub struct Gene {
    name: String,
    choices: Vec<Value>,
}

impl Gene {
    /// A gene that takes one of `choices`.
    pub fn choice(
        name: impl Into<String>,
        choices: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        Self { name: name.into(), choices: choices.into_iter().map(Into::into).collect() }
    }

    /// The name that scripts use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that it can take.
    pub fn choices(&self) -> &[Value] {
        &self.choices
    }

    /// The value that a code stands for.
    pub fn value(&self, code: f64) -> Value {
        self.choices[code as usize].clone()
    }

    /// The code of a value. `conv3x3` is short for `conv3x3-bn-relu`.
    pub fn code(&self, value: &Value) -> Result<f64> {
        let matches = |choice: &Value| match (choice, value) {
            (Value::Text(choice), Value::Text(text)) => {
                choice == text || choice.strip_suffix("-bn-relu") == Some(text)
            }
            _ => choice.matches(value),
        };
        let index = self.choices.iter().position(matches).ok_or_else(|| {
            let choices = self.choices.iter().map(Value::to_string);
            Error::unknown(&format!("{} value", self.name), &value.to_string(), choices)
        })?;
        Ok(index as f64)
    }

    /// A code drawn uniformly.
    pub fn draw(&self, random: &mut Random) -> f64 {
        random.random_range(0..self.choices.len()) as f64
    }

    /// A code other than `code`, if there is one.
    pub fn change(&self, code: f64, random: &mut Random) -> f64 {
        if self.choices.len() < 2 {
            return code;
        }
        let other = random.random_range(0..self.choices.len() - 1);
        (other + usize::from(other >= code as usize)) as f64
    }

    /// The codes one step from `code`.
    pub fn adjacent(&self, code: f64) -> impl Iterator<Item = f64> {
        (0..self.choices.len()).map(|index| index as f64).filter(move |&other| other != code)
    }
}
