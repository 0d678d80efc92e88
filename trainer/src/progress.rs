//! The training score, the learning curve, and when to stop.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::settings::Settings;

/// The training score is the mean of this many of the latest games.
const WINDOW: usize = 10;
const CURVE_POINTS: usize = 200;
const REPORT_EVERY: Duration = Duration::from_secs(2);

/// How far a training has come.
pub struct Progress<'a> {
    settings: &'a Settings,
    flops_per_step: f64,
    started: Instant,
    reported: Option<Instant>,
    scores: Vec<f32>,
    curve: Vec<(u64, f64)>,
    pub steps: u64,
}

impl<'a> Progress<'a> {
    /// Starts the clock.
    pub fn new(settings: &'a Settings, flops_per_step: f64) -> Self {
        let (started, scores, curve) = (Instant::now(), Vec::new(), Vec::new());
        Self { settings, flops_per_step, started, reported: None, scores, curve, steps: 0 }
    }

    /// Counts a step of every game, with the scores of those that it ended.
    pub fn played(&mut self, scores: &[Option<f32>]) {
        self.steps += scores.len() as u64;
        self.scores.extend(scores.iter().flatten());
    }

    /// Extends the curve after an update, and now and then tells the host.
    pub fn updated(&mut self) {
        self.curve.extend(self.score().map(|score| (self.steps, score)));
        if self.reported.is_none_or(|at| at.elapsed() >= REPORT_EVERY) {
            self.reported = Some(Instant::now());
            let score = self.score().map_or(String::new(), |score| format!("score {score:.1}, "));
            let status = format!("{score}{}k steps", self.steps / 1000);
            println!("{}", json!({ "progress": self.spent().min(1.0), "status": status }));
        }
    }

    /// Whether a full window of games has reached the threshold.
    pub fn reached(&self) -> bool {
        self.scores.len() >= WINDOW && self.score() >= Some(self.settings.threshold)
    }

    /// Whether the threshold or a limit is reached. There is always one update.
    pub fn finished(&self) -> bool {
        self.steps > 0 && (self.reached() || self.spent() >= 1.0)
    }

    /// The training compute so far.
    pub fn flops(&self) -> f64 {
        self.flops_per_step * self.steps as f64
    }

    /// The training time so far.
    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// Steps against training score, evenly thinned, with the last point.
    pub fn curve(&self) -> Vec<(u64, f64)> {
        let gap = self.curve.len().div_ceil(CURVE_POINTS).max(1);
        self.curve.iter().rev().step_by(gap).rev().copied().collect()
    }

    fn score(&self) -> Option<f64> {
        let latest = &self.scores[self.scores.len().saturating_sub(WINDOW)..];
        (!latest.is_empty()).then(|| mean(latest))
    }

    /// The fraction used of the nearest limit.
    fn spent(&self) -> f64 {
        let Settings { max_steps, max_time, max_flops, .. } = self.settings;
        (self.steps as f64 / max_steps).max(self.seconds() / max_time).max(self.flops() / max_flops)
    }
}

/// The mean of some scores.
pub fn mean(scores: &[f32]) -> f64 {
    scores.iter().copied().map(f64::from).sum::<f64>() / scores.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_takes_ten_games_and_forgets_older_ones() {
        let settings = Settings::default();
        let mut progress = Progress::new(&settings, 1.0);
        progress.played(&[Some(-10.0), None]);
        assert!(!progress.reached(), "one lucky game");
        progress.played(&[Some(-21.0); 10]);
        progress.played(&[Some(-15.0); 9]);
        assert!(!progress.finished());
        progress.played(&[Some(-15.0)]);
        assert!(progress.reached() && progress.finished());
    }

    #[test]
    fn a_long_curve_is_thinned_and_keeps_its_end() {
        let settings = Settings::default();
        let mut progress = Progress::new(&settings, 1.0);
        for _ in 0..1001 {
            progress.played(&[Some(-20.0)]);
            progress.updated();
        }
        let curve = progress.curve();
        assert!((100..=200).contains(&curve.len()) && curve.is_sorted());
        assert_eq!(curve.last(), Some(&(1001, -20.0)));
    }
}
