//! The figures that follow a search as it goes: its answer, its population and what it records.

use std::collections::BTreeMap;

use super::{Plots, places, points};
use crate::report::curve::{Along, Curve};
use crate::report::figure::{Axis, Chart, Line, Panel, Series};
use crate::report::units::time_unit;
use crate::report::{Comparison, Estimate, Measure};

/// The most recorded names that get a figure.
pub const RECORD_FIGURES: usize = 12;

/// Each recorded name, with what its curves run along.
pub fn recorded(comparison: &Comparison) -> BTreeMap<&str, Along> {
    let curves = comparison.variants.iter().flat_map(|variant| &variant.curves);
    curves
        .filter_map(|curve| Some((curve.quantity.strip_prefix("record:")?, curve.along)))
        .collect()
}

/// A quantity to plot: its name among the curves, its name for people, and a factor for them.
struct Quantity<'a>(&'a str, String, f64);

impl Plots<'_> {
    fn has(&self, quantity: &str, along: Along) -> bool {
        self.comparison.variants.iter().any(|variant| variant.curve(quantity, along).is_some())
    }

    /// The accuracy that the curves show, or else fitness.
    fn headline(&self) -> (&'static str, Measure) {
        match self.comparison.measure {
            Measure::Test | Measure::PopulationTest => ("test", Measure::Test),
            Measure::Fitness => ("fitness", Measure::Fitness),
            _ if self.has("validation", Along::Evals) => ("validation", Measure::Validation),
            _ => ("fitness", Measure::Fitness),
        }
    }

    pub(super) fn answers(&mut self) {
        let (name, measure) = self.headline();
        let answer =
            Quantity(name, measure.describe(self.comparison.shared().source), measure.scale());
        self.curves("answer-evals", "The answer so far, by evaluations", &answer, Along::Evals);
        self.curves("answer-time", "The answer so far, by training time", &answer, Along::Cost);
        let title = format!("{}regret of the answer (points)", self.predicted());
        let regret = Quantity("regret", title, 100.0);
        if self.comparison.variants.iter().all(|it| it.curve("regret", Along::Evals).is_some()) {
            self.curves("regret", "Regret, by evaluations", &regret, Along::Evals);
        }
    }

    pub(super) fn populations(&mut self) {
        let ((name, measure), predicted) = (self.headline(), self.predicted());
        let unit = if measure.is_accuracy() { " accuracy (%)" } else { "" };
        let (median, title) = (format!("median_{name}"), format!("{predicted}median {name}{unit}"));
        let median = Quantity(&median, title, measure.scale());
        self.curves("population", "The population's median", &median, Along::Generation);
        if let [only] = &self.comparison.variants[..]
            && only.results.trials.iter().any(|trial| trial.generations > 1)
        {
            let series = ["best", "median", "worst"].into_iter().filter_map(|label| {
                let curve = only.curve(&format!("{label}_fitness"), Along::Generation)?;
                Some(Series { label: label.into(), ..series(curve, 1.0, 1.0) })
            });
            let panels = vec![Panel { title: String::new(), series: series.collect() }];
            let y = Axis::new(
                format!("{predicted}fitness, as the search saw it"),
                heights(&panels, 0.0),
            );
            let x = Axis::new("generation", places(&panels)).whole();
            let title = "The population's range of fitness";
            self.chart("population-fitness", title, Chart { x, y, panels }, String::new());
        }
        let distinct = Quantity("distinct", "distinct cells in the population".into(), 1.0);
        let curves = self
            .comparison
            .variants
            .iter()
            .filter_map(|it| it.curve("distinct", Along::Generation));
        if curves.flat_map(|curve| curve.points.windows(2)).any(|pair| pair[0].1 != pair[1].1) {
            self.curves("diversity", "The population's diversity", &distinct, Along::Generation);
        }
    }

    pub(super) fn records(&mut self) {
        let names = recorded(self.comparison).into_iter().take(RECORD_FIGURES);
        for (index, (name, along)) in names.enumerate() {
            let (quantity, title) = (format!("record:{name}"), format!("Recorded: {name}"));
            let quantity = Quantity(&quantity, name.into(), 1.0);
            self.curves(&format!("record-{}", index + 1), &title, &quantity, along);
        }
    }

    /// One quantity's curve for each variant.
    fn curves(&mut self, name: &str, title: &str, quantity: &Quantity, along: Along) {
        let (&Quantity(quantity, ref y_title, scale), variants) =
            (quantity, &self.comparison.variants);
        let curves = variants.iter().filter_map(|variant| variant.curve(quantity, along));
        let end = curves.filter_map(|curve| Some(curve.points.last()?.0)).fold(0.0, f64::max);
        let (unit, unit_name) = if along == Along::Cost { time_unit(end / 2.0) } else { (1.0, "") };
        let of_the_answer = along != Along::Generation && !quantity.starts_with("record:");
        if !of_the_answer && end == 0.0 {
            let rows =
                variants.iter().zip(&self.comparison.labels).filter_map(|(variant, label)| {
                    let &(_, mean, margin) = variant.curve(quantity, along)?.points.first()?;
                    Some((label.text.clone(), Estimate { mean, margin }.scaled(scale)))
                });
            return self.intervals(name, title, y_title.clone(), rows.collect());
        }
        let panels = self.panels(|variant| {
            let curve = variant.curve(quantity, along)?;
            let mut series = series(curve, unit, scale);
            // Evenly spaced points only sample the steps, and may as well be joined directly.
            if of_the_answer && !curve.is_sampled() {
                series.line = Line::Steps;
            }
            if variants.len() == 1 && curve.trials > 1 {
                let thread = |values: &Vec<f64>| {
                    series.points.iter().zip(values).map(|(at, y)| [at.0, y * scale]).collect()
                };
                series.threads = curve.examples.iter().map(thread).collect();
            }
            Some(series)
        });

        let xs = places(&panels).chain(of_the_answer.then_some(0.0));
        let x = match along {
            Along::Evals => Axis::new("evaluations", xs).whole(),
            Along::Cost => {
                Axis::new(format!("{}training time ({unit_name})", self.predicted()), xs)
            }
            Along::Generation => Axis::new("generation", xs).whole(),
            Along::Call => Axis::new("call to record", xs).whole(),
        };
        let mut note = String::new();
        // The first answers are as bad as a random cell, and would squeeze all the rest into a line.
        let skip = if of_the_answer && quantity != "regret" { 0.04 * end / unit } else { 0.0 };
        let y = if quantity == "regret" {
            note += "Regret is the table's best validation accuracy less the answer's. The scale is \
                     logarithmic, so zero is below the axis. ";
            let band = |&(_, mean, margin): &(f64, f64, Option<f64>)| {
                let [low, high] = Estimate { mean, margin }.ends();
                [low.max(mean / 2.0), high]
            };
            Axis::logarithmic(y_title, points(&panels).flat_map(band))
        } else {
            Axis::new(y_title, heights(&panels, skip))
        };
        if let threads @ 1.. = panels[0].series[0].threads.len() {
            note += &format!("Thin lines are the first {threads} trials. ");
        }
        if of_the_answer && quantity != "fitness" {
            note +=
                "Accuracy is the table's mean at full training, which the search does not see. ";
        }
        if skip > 0.0 && points(&panels).any(|point| y.share(point.1) < -0.04) {
            note += "The first answers are below the axis.";
        }
        self.chart(name, title, Chart { x, y, panels }, note);
    }
}

fn series(curve: &Curve, x_unit: f64, y_scale: f64) -> Series {
    let scaled = |&(x, y, margin): &(f64, f64, Option<f64>)| {
        (x / x_unit, y * y_scale, margin.map(|margin| margin * y_scale))
    };
    Series { points: curve.points.iter().map(scaled).collect(), ..Series::default() }
}

/// Every height that the series reach, with their bands and threads, from `start` on.
fn heights(panels: &[Panel], start: f64) -> impl Iterator<Item = f64> {
    panels.iter().flat_map(|panel| &panel.series).flat_map(move |series| {
        let holding = series.points.partition_point(|point| point.0 <= start).saturating_sub(1);
        let later = series.points[holding..].iter();
        let bands = later.flat_map(|&(_, mean, margin)| Estimate { mean, margin }.ends());
        bands.chain(series.threads.iter().flatten().map(|point| point[1]))
    })
}
