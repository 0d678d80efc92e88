//! Results as the standardised scores that models are fitted to, and back.

use statrs::distribution::{ContinuousCDF, Normal};

/// How results become scores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Warp {
    /// Whether only their order counts: each gets the normal quantile of its rank.
    pub rank: bool,
    /// Whether lower results get the higher scores.
    pub minimize: bool,
}

/// Scores with a mean of 0 and, unless they are all equal, an SD of 1. Higher is better.
pub struct Targets {
    /// One for each result.
    pub scores: Vec<f64>,
    sign: f64,
    /// Scores and their results times `sign`, ascending. Past the ends, `slope` applies.
    knots: Vec<(f64, f64)>,
    slope: f64,
}

/// Standardises the values, and gives the mean and the SD that they had.
fn standardise(values: &mut [f64]) -> (f64, f64) {
    let (first, count) = (values[0], values.len() as f64);
    let mean = first + values.iter().map(|value| (value - first) / count).sum::<f64>();
    // Squaring the values as they are could overflow, or vanish.
    let reach = values.iter().fold(0.0, |reach, value| f64::max(reach, (value - mean).abs()));
    if reach == 0.0 {
        values.fill(0.0);
        return (mean, 0.0);
    }
    let squares: f64 = values.iter().map(|value| ((value - mean) / reach).powi(2)).sum();
    let sd = reach * (squares / count).sqrt();
    values.iter_mut().for_each(|value| *value = (*value - mean) / sd);
    (mean, sd)
}

impl Targets {
    /// The scores of one finite result or more.
    pub fn new(results: &[f64], warp: Warp) -> Self {
        let sign = if warp.minimize { -1.0 } else { 1.0 };
        let values = Vec::from_iter(results.iter().map(|result| sign * result));
        let mut scores = values.clone();
        let (knots, slope) = if warp.rank {
            let mut order = Vec::from_iter(0..values.len());
            order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
            let (ties, mut below) = (|| order.chunk_by(|&a, &b| values[a] == values[b]), 0);
            for tie in ties() {
                let share = (below as f64 + tie.len() as f64 / 2.0) / values.len() as f64;
                let score = Normal::standard().inverse_cdf(share);
                tie.iter().for_each(|&at| scores[at] = score);
                below += tie.len();
            }
            standardise(&mut scores);
            let knots = Vec::from_iter(ties().map(|tie| (scores[tie[0]], values[tie[0]])));
            // The middle half sets the slope, so that an outlier does not.
            let (low, high) = (knots[knots.len() / 4], knots[knots.len() - 1 - knots.len() / 4]);
            (knots, (high.1 - low.1) / (high.0 - low.0))
        } else {
            let (mean, sd) = standardise(&mut scores);
            (vec![(0.0, mean)], sd)
        };
        // Equal results say nothing of their spread, for which a tenth of their size stands in.
        let slope = [slope, 0.1 * values[0].abs()].into_iter().find(|&slope| slope > 0.0);
        Self { scores, sign, knots, slope: slope.unwrap_or(1.0) }
    }

    /// Whether lower results are better.
    pub fn minimizes(&self) -> bool {
        self.sign < 0.0
    }

    /// The highest score.
    pub fn best(&self) -> f64 {
        self.scores.iter().copied().fold(f64::NEG_INFINITY, f64::max)
    }

    fn result(&self, score: f64) -> f64 {
        let above = self.knots.partition_point(|knot| knot.0 < score);
        let (from, to) =
            (self.knots[above.saturating_sub(1)], self.knots[above.min(self.knots.len() - 1)]);
        let slope = if from == to { self.slope } else { (to.1 - from.1) / (to.0 - from.0) };
        from.1 + (score - from.0) * slope
    }

    /// A score's mean and SD in the units of the results. For ranks they are the median, and half
    /// the width of the central 68%.
    pub fn restore(&self, mean: f64, sd: f64) -> (f64, f64) {
        (self.sign * self.result(mean), (self.result(mean + sd) - self.result(mean - sd)) / 2.0)
    }
}
