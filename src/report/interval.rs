//! How sure a mean over trials is.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::search::statistics::{mean, sd};

/// The mean, and from two values on the half-width of its 95% Student's t interval.
pub fn mean_interval(values: &[f64]) -> Option<(f64, Option<f64>)> {
    let count = values.len() as f64;
    let half_width = |sd: f64| {
        Some(StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975) * sd / count.sqrt())
    };
    Some((mean(values)?, sd(values).and_then(half_width)))
}
