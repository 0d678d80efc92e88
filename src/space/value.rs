//! The plain values of genes, facts and parameters.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whether a spreadsheet would take a field for a formula.
fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// A gene's setting, a fact about a cell, or a script's parameter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// Text.
    Text(String),
    /// Several values.
    List(Vec<Value>),
}

impl Value {
    /// The value as a CSV field, with an apostrophe before text that a spreadsheet would run.
    pub fn to_field(&self) -> String {
        match self {
            Self::Text(text) if is_formula(text) => format!("'{text}"),
            _ => self.to_string(),
        }
    }

    /// The text that [`Value::to_field`] wrote as this field.
    pub(crate) fn from_field(field: &str) -> Self {
        field.strip_prefix('\'').filter(|text| is_formula(text)).unwrap_or(field).into()
    }

    /// Whether the two are equal, or the same number written in two ways.
    pub fn matches(&self, other: &Self) -> bool {
        self == other || self.number().is_some_and(|number| other.number() == Some(number))
    }

    /// The value as a number, with true and false as 1 and 0.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Bool(flag) => Some(f64::from(flag)),
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            Self::Text(_) | Self::List(_) => None,
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            _ => f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?),
        }
    }
}
