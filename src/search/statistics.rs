//! Summaries of a list of numbers. Each is `None` where the list is too short.

/// The arithmetic mean.
pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The middle value, or the mean of the middle two. It reorders `values`.
pub fn median(values: &mut [f64]) -> Option<f64> {
    let count = values.len();
    let (lower, &mut upper, _) =
        (count > 0).then(|| values.select_nth_unstable_by(count / 2, f64::total_cmp))?;
    let below = lower.iter().copied().reduce(f64::max).filter(|_| count.is_multiple_of(2));
    Some(below.map_or(upper, |below| below.midpoint(upper)))
}

/// The sample standard deviation.
pub fn sd(values: &[f64]) -> Option<f64> {
    let centre = mean(values).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    Some((squares / (values.len() - 1) as f64).sqrt())
}
