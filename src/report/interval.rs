//! How sure a mean over trials is.

use serde::Serialize;
use statrs::distribution::{Continuous, ContinuousCDF, StudentsT};

use crate::search::statistics::{mean, sd};

/// The half-width of the 95% Student's t interval of the mean, from two values on.
fn margin(values: &[f64]) -> Option<f64> {
    let (count, sd) = (values.len() as f64, sd(values)?);
    let student = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    // For very many values statrs gives only six digits, which a step of Newton's doubles.
    let t = student.inverse_cdf(0.975);
    Some((t + (student.sf(t) - 0.025) / student.pdf(t)) * sd / count.sqrt())
}

/// A mean over trials.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// The half-width of its 95% interval, from two trials on.
    pub margin: Option<f64>,
}

impl Estimate {
    /// `None` without values, or if they are so large that their sum overflows.
    pub(super) fn of(values: &[f64]) -> Option<Self> {
        let mean = mean(values).filter(|mean| mean.is_finite())?;
        Some(Self { mean, margin: margin(values).filter(|margin| margin.is_finite()) })
    }

    /// `mean ± margin`, each written by `number`.
    pub(super) fn show(self, number: impl Fn(f64) -> String) -> String {
        let margin = self.margin.map(|margin| format!(" ± {}", number(margin)));
        number(self.mean) + margin.as_deref().unwrap_or_default()
    }

    pub(super) fn scaled(self, factor: f64) -> Self {
        Self { mean: self.mean * factor, margin: self.margin.map(|margin| margin * factor) }
    }

    /// The ends of the interval.
    pub(super) fn ends(self) -> [f64; 2] {
        [-1.0, 1.0].map(|side| self.mean + side * self.margin.unwrap_or(0.0))
    }
}
