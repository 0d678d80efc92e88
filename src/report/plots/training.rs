//! The figures of runs that really trained.

use std::collections::BTreeSet;

use super::Plots;
use crate::report::figure::{Axis, Chart, Series};
use crate::report::units::count;
use crate::search::statistics::{mean, sd};

/// The least-squares line through points, as its two ends, and their correlation.
fn trend(points: &[[f64; 2]]) -> Option<([[f64; 2]; 2], f64)> {
    let [xs, ys] = [0, 1].map(|axis| Vec::from_iter(points.iter().map(|point| point[axis])));
    let (centre, spread) = ([mean(&xs)?, mean(&ys)?], [sd(&xs)?, sd(&ys)?]);
    let products = points.iter().map(|[x, y]| (x - centre[0]) * (y - centre[1]));
    let r = products.sum::<f64>() / (points.len() - 1) as f64 / (spread[0] * spread[1]);
    let ends = [f64::min, f64::max].map(|end| xs.iter().copied().fold(centre[0], end));
    r.is_finite()
        .then(|| (ends.map(|x| [x, centre[1] + r * spread[1] / spread[0] * (x - centre[0])]), r))
}

fn line(points: &[[f64; 2]]) -> Vec<(f64, f64, Option<f64>)> {
    points.iter().map(|&[x, y]| (x, y, None)).collect()
}

impl Plots<'_> {
    pub(super) fn learning_curves(&mut self) {
        let all = || self.comparison.variants.iter().flat_map(|variant| &variant.trainings.curves);
        for (index, name) in
            BTreeSet::from_iter(all().map(|curves| &curves.name)).into_iter().enumerate()
        {
            let panels = self.panels(|variant| {
                let curves = variant.trainings.curves.iter().find(|curves| curves.name == *name)?;
                Some(Series {
                    points: line(&curves.best),
                    threads: curves.others.clone(),
                    ..Series::default()
                })
            });
            let named = || all().filter(|curves| curves.name == *name);
            let points =
                || named().flat_map(|curves| curves.others.iter().flatten().chain(&curves.best));
            let x = Axis::new("steps of training", points().map(|point| point[0]));
            let plays = self.comparison.variants.iter().any(|it| !it.trainings.scores.is_empty());
            let title = if plays && name == "curve" { "training score" } else { name };
            let y = Axis::new(title, points().map(|point| point[1]));
            let [shown, found] = [
                named().map(|it| it.others.len()).sum(),
                named().map(|it| it.count).fold(0, usize::saturating_add),
            ];
            let note = format!(
                "Thin lines are {} of the first trial's {} trainings, and the thick line is the fittest.",
                count(shown),
                count(found)
            );
            self.chart(
                &format!("training-{}", index + 1),
                "Learning curves",
                Chart { x, y, panels },
                note,
            );
        }
    }

    /// Figure 13 of Cuccinello (2021).
    pub(super) fn size_and_score(&mut self) {
        let dots = Vec::from_iter(
            self.comparison.variants.iter().flat_map(|variant| variant.trainings.scores.clone()),
        );
        let Some((_, r)) = trend(&dots) else { return };
        let panels = self.panels(|variant| {
            let dots = variant.trainings.scores.clone();
            Some(Series { points: line(&trend(&dots)?.0), dots, ..Series::default() })
        });
        let x = Axis::new("channels, summed over the three layers", dots.iter().map(|dot| dot[0]))
            .padded();
        let y = Axis::new("mean score over fresh games", dots.iter().map(|dot| dot[1]));
        let note = format!(
            "A dot for each of the first trial's {} nets, with the least-squares line. Their correlation is {r:.2}.",
            count(dots.len())
        );
        self.chart("size-score", "Size against score", Chart { x, y, panels }, note);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trend_is_the_least_squares_line() {
        let ([low, high], r) = trend(&[[1.0, 1.0], [2.0, 3.0], [3.0, 2.0]]).unwrap();
        assert_eq!((low, high, r), ([1.0, 1.5], [3.0, 2.5], 0.5));
        assert!(trend(&[[1.0, 1.0], [1.0, 2.0]]).is_none());
    }
}
