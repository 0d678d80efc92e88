//! The figures that a script adds to its report, as plain data.

use serde::{Deserialize, Serialize};

use super::Search;
use crate::Result;

/// The most figures in a trial.
const MAX_PLOTS: usize = 24;
/// The most series in a figure.
const MAX_SERIES: usize = 24;
/// The most bars in a series, and bins in a histogram.
const MAX_BARS: usize = 200;
/// The most rows of a heat map, and the most columns.
const MAX_TILES: usize = 50;
/// The most characters in a title or a label.
const MAX_TEXT: usize = 200;
/// The most points that are kept of a figure's lines or dots.
const KEPT_POINTS: usize = 6_000;

/// One figure. `results.json` holds it, so a new field needs a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// Its title, which no other figure of the trial has.
    pub title: String,
    /// The titles of the horizontal and the vertical axis.
    pub axes: [String; 2],
    /// Whether each axis of lines or dots is logarithmic.
    pub logarithmic: [bool; 2],
    /// What is drawn.
    #[serde(flatten)]
    pub marks: Marks,
}

/// A series with its name, which may be empty.
pub type Named<T> = (String, T);

/// The kinds of figure, with their data. Every number is finite.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Marks {
    /// Points that are joined in their order.
    Lines(Points),
    /// Points that are not.
    Scatter(Points),
    /// A bar of each series for each label.
    Bars {
        /// What stands below the bars.
        labels: Vec<String>,
        /// The heights.
        series: Vec<Named<Vec<Option<f64>>>>,
    },
    /// Bins of equal width.
    Histogram {
        /// Where the first bin starts and the last ends.
        range: [f64; 2],
        /// The count in each bin.
        series: Vec<Named<Vec<usize>>>,
    },
    /// Grids with one colour scale.
    HeatMap {
        /// The rows' headings, from the top down.
        rows: Vec<String>,
        /// The columns' headings.
        columns: Vec<String>,
        /// Each grid's tiles, row by row.
        series: Vec<Named<Vec<Option<f64>>>>,
    },
}

/// The series of a figure of lines or dots.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Points {
    /// How many points there were. `series` may have only some.
    pub count: usize,
    /// Each point's x and y.
    pub series: Vec<Named<Vec<[f64; 2]>>>,
}

impl Points {
    /// Keeps the finite points, and of a long series only evenly spaced ones and the last.
    pub fn new(mut series: Vec<Named<Vec<[f64; 2]>>>) -> Self {
        let (mut count, most) = (0, KEPT_POINTS / series.len().clamp(1, MAX_SERIES));
        for (_, points) in &mut series {
            points.retain(|point| point.iter().all(|value| value.is_finite()));
            count += points.len();
            if let Some(last) = points.len().checked_sub(1).filter(|&last| last >= most) {
                *points = (0..most).map(|at| points[at * last / (most - 1)]).collect();
            }
        }
        Self { count, series }
    }
}

impl Marks {
    /// Counts the finite values in `bins` bins. Whole numbers get a bin each, if those are no more.
    pub fn histogram(mut series: Vec<Named<Vec<f64>>>, bins: usize) -> Result<Self> {
        if !(1..=MAX_BARS).contains(&bins) {
            bail!("a histogram has from 1 to {MAX_BARS} bins, not {bins}");
        }
        series.iter_mut().for_each(|(_, values)| values.retain(|value| value.is_finite()));
        let all = || series.iter().flat_map(|(_, values)| values).copied();
        let [low, high] = [f64::min, f64::max].map(|end| all().reduce(end).unwrap_or(0.0));
        let is_whole = all().all(|value| value.fract() == 0.0);
        let (bins, range) = match low == high || is_whole && high - low < bins as f64 {
            true => ((high - low) as usize + 1, [low - 0.5, high + 0.5]),
            false => (bins, [low, high]),
        };
        let count = |(name, values): Named<Vec<f64>>| {
            let mut counts = vec![0; bins];
            for value in values {
                let bin = (value - range[0]) / (range[1] - range[0]) * bins as f64;
                counts[(bin as usize).min(bins - 1)] += 1;
            }
            (name, counts)
        };
        Ok(Self::Histogram { range, series: series.into_iter().map(count).collect() })
    }

    /// Refuses a heat map of this size if it is too large.
    pub fn check_grid(rows: usize, columns: usize) -> Result<()> {
        within(rows, MAX_TILES, "rows")?;
        within(columns, MAX_TILES, "columns")
    }

    /// Refuses so many series if they are too many.
    pub fn check_series(count: usize) -> Result<()> {
        within(count, MAX_SERIES, "series")
    }
}

fn within(count: usize, most: usize, what: &str) -> Result<()> {
    if count > most {
        bail!("a figure may have at most {most} {what}, not {count}");
    }
    Ok(())
}

impl Plot {
    /// Refuses a figure that is past a limit.
    pub fn check(&self) -> Result<()> {
        fn names<T>(series: &[Named<T>]) -> Vec<&String> {
            series.iter().map(|(name, _)| name).collect()
        }
        let (names, labels) = match &self.marks {
            Marks::Lines(points) | Marks::Scatter(points) => (names(&points.series), Vec::new()),
            Marks::Histogram { series, .. } => (names(series), Vec::new()),
            Marks::Bars { labels, series } => {
                within(labels.len(), MAX_BARS, "bars in a series")?;
                (names(series), labels.iter().collect())
            }
            Marks::HeatMap { rows, columns, series } => {
                Marks::check_grid(rows.len(), columns.len())?;
                (names(series), rows.iter().chain(columns).collect())
            }
        };
        Marks::check_series(names.len())?;
        let texts = names.into_iter().chain(labels).chain(&self.axes).chain([&self.title]);
        let longest = texts.map(|text| text.chars().count()).max();
        within(longest.unwrap_or(0), MAX_TEXT, "characters in a title or a label")
    }
}

impl Search {
    /// Whether a report will show this trial's figures.
    pub fn keeps_plots(&self) -> bool {
        self.settings.plots
    }

    /// Keeps a figure, in place of an earlier one with its title.
    pub fn plot(&mut self, plot: Plot) -> Result<()> {
        plot.check()?;
        let plots = &mut self.log.trace.plots;
        match plots.iter().position(|known| known.title == plot.title) {
            Some(at) => plots[at] = plot,
            None if plots.len() < MAX_PLOTS => plots.push(plot),
            None => {
                return Err(error!("a script may draw at most {MAX_PLOTS} figures")
                    .hint("a figure with the title of an earlier one takes its place"));
            }
        }
        Ok(())
    }
}
