//! Which figures a report has, and what each shows. One without data is left out.

mod course;
mod front;
mod scripted;
mod training;

pub use course::{RECORD_FIGURES, recorded};
pub use scripted::PLOTTED_VARIANTS;

use super::comparison::Comparison;
use super::figure::{
    Axis, Chart, Drawing, Figure, HeatMap, Line, Panel, STYLES, Series, Tile, graph, intervals,
};
use super::interval::Estimate;
use super::labels::Grid;
use super::measure::predicted;
use super::units::{count, time_unit};
use super::variant::Variant;

/// The most characters that the parameters get in a footnote.
const MAX_SETTINGS: usize = 300;

pub fn figures(comparison: &Comparison) -> Vec<Figure> {
    let mut plots = Plots { comparison, notes: comparison.notes(), figures: Vec::new() };
    plots.ranking();
    plots.sweeps();
    plots.fronts();
    plots.answers();
    plots.spread();
    plots.populations();
    plots.records();
    plots.scripted();
    plots.trade_off();
    plots.learning_curves();
    plots.size_and_score();
    plots.best_cell();
    plots.figures
}

struct Plots<'a> {
    comparison: &'a Comparison,
    notes: Vec<String>,
    figures: Vec<Figure>,
}

impl Plots<'_> {
    fn add(&mut self, name: &str, title: &str, drawing: Drawing, note: String) {
        let all = self.comparison;
        let mut origin = format!("{} on {}; {}", all.subject(), all.origin(), all.effort());
        if let [[script, fixed]] = &all.settings()[..]
            && all.variants.iter().all(|variant| variant.results.script == *script)
        {
            origin += &format!("; {fixed:.MAX_SETTINGS$}");
        }
        let footnotes = [&[note, origin + "."], &all.warnings[..], &self.notes].concat();
        self.figures.push(Figure::new(name, title, drawing, &footnotes));
    }

    fn predicted(&self) -> &'static str {
        predicted(self.comparison.shared().source)
    }

    /// A series for each variant. Too many for one panel are split: by a sweep, if that is possible.
    fn panels(&self, series: impl Fn(&Variant) -> Option<Series>) -> Vec<Panel> {
        let Comparison { variants, labels, .. } = self.comparison;
        let (all, most) = (Vec::from_iter(0..variants.len()), STYLES.len());
        let grid = Grid::of(labels, all.clone());
        let grid = grid.filter(|grid| all.len() > 4 && grid.columns.len() <= most);
        let even = all.len().div_ceil(all.len().div_ceil(most));
        let size = grid.as_ref().map_or(even, |grid| grid.columns.len());
        let label = |at: usize| match &grid {
            Some(grid) => grid.columns[at % size].clone(),
            None if all.len() == 1 => String::new(),
            None => labels[at].text.clone(),
        };
        let labelled =
            |&at: &usize| Series { label: label(at), ..series(&variants[at]).unwrap_or_default() };
        let panels = all.chunks(size).enumerate().map(|(row, members)| Panel {
            title: grid.as_ref().map(|grid| grid.rows[row].clone()).unwrap_or_default(),
            series: members.iter().map(labelled).collect(),
        });
        panels.collect()
    }

    fn ranking(&mut self) {
        let Comparison { order, labels, standings, measure, pairs, .. } = self.comparison;
        let rows = order.iter().filter_map(|&at| {
            Some((labels[at].text.clone(), standings[at].measure?.scaled(measure.scale())))
        });
        if !pairs.is_empty() {
            let axis = self.comparison.measure_name();
            self.intervals("ranking", "The variants, ranked", axis, rows.collect());
        }
    }

    fn intervals(&mut self, name: &str, title: &str, axis: String, rows: Vec<(String, Estimate)>) {
        if !rows.is_empty() {
            let barred = rows.iter().any(|(_, estimate)| estimate.margin.is_some());
            let note = "Dots are means over the trials, and bars their 95% intervals. Bars that \
                        overlap may still differ in a paired test.";
            self.add(name, title, intervals(axis, &rows), if barred { note } else { "" }.into());
        }
    }

    fn sweeps(&mut self) {
        let all @ Comparison { measure, standings, planes, .. } = self.comparison;
        let tile = |value, margin: Option<f64>| Tile {
            value,
            lines: (measure.show(value), margin.map(|it| format!("± {}", measure.show(it)))),
        };
        let grids = Grid::by_script(&all.labels).into_iter().filter(|_| !all.pairs.is_empty());
        for (index, Grid { rows, columns, members }) in grids.enumerate() {
            let means = members.iter().map(|&at| standings[at].measure);
            let tiles = means.map(|found| found.map(|found| tile(found.mean, found.margin)));
            let mut grids = vec![(all.measure_name(), tiles.collect())];
            let heights = members.iter().filter_map(|&at| Some(standings[at].measure?.mean));
            let [low, high] = [f64::min, f64::max].map(|end| {
                heights.clone().reduce(end).map(|end| measure.show(end)).unwrap_or_default()
            });
            let mut note = format!(
                "Means over the trials ± their 95% intervals, from {low} (dark) to {high} (light)."
            );
            if let Some(plane) = planes.iter().find(|plane| plane.variants == members) {
                let tiles = plane.fitted.iter().map(|&height| Some(tile(height, None)));
                grids.push(("best-fit plane".into(), tiles.collect()));
                note += &format!(" {}", all.describe_plane(plane));
            }
            let drawing = HeatMap { rows: &rows, columns: &columns, grids }.draw();
            let title = format!("The sweep of {}", all.variants[members[0]].results.script);
            self.add(&format!("sweep-{}", index + 1), &title, drawing, note);
        }
    }

    fn chart(&mut self, name: &str, title: &str, chart: Chart, note: String) {
        if points(&chart.panels).next().is_some() {
            let banded = points(&chart.panels).any(|point| point.2.is_some());
            let bands =
                "Lines are means over the trials, and bands their 95% intervals at each point. ";
            let drawing = Chart { y: chart.y.padded(), ..chart }.draw(name);
            self.add(name, title, drawing, format!("{}{note}", if banded { bands } else { "" }));
        }
    }

    fn spread(&mut self) {
        let Comparison { measure, standings, pairs, .. } = self.comparison;
        if standings.iter().all(|it| it.trials < 5) || (standings.len() > 1 && pairs.is_empty()) {
            return;
        }
        let panels = self.panels(|variant| {
            let mut values = measure.found(variant);
            values.sort_by(f64::total_cmp);
            let (all, stride) = (values.len(), values.len().div_ceil(250).max(1));
            let below = (0..all).step_by(stride).chain(all.checked_sub(1));
            let step = |below: usize, left: usize| {
                (values[below] * measure.scale(), 100.0 * left as f64 / all as f64, None)
            };
            let start = (all > 0).then(|| step(0, all));
            let points = start.into_iter().chain(below.map(|below| step(below, all - below - 1)));
            Some(Series { line: Line::Steps, points: points.collect(), ..Series::default() })
        });
        let x = Axis::new(self.comparison.measure_name(), places(&panels)).padded();
        let y = Axis::new("trials that did better (%)", [0.0, 100.0]);
        let note = "For each value, the share of the trials that ended above it.";
        self.chart("spread", "How the trials vary", Chart { x, y, panels }, note.into());
    }

    fn trade_off(&mut self) {
        let all = || self.comparison.variants.iter().map(|variant| &variant.cells);
        let dots = Vec::from_iter(all().flat_map(|cells| cells.dots.iter().chain(&cells.front)));
        let (unit, unit_name) = time_unit(dots.iter().map(|dot| dot[0]).fold(0.0, f64::max) / 4.0);
        let (quality, scale) = match all().any(|cells| cells.by_accuracy) {
            true => ("validation accuracy (%)", 100.0),
            false => ("fitness", 1.0),
        };
        let scaled = |&[time, quality]: &[f64; 2]| [time / unit, quality * scale];
        let panels = self.panels(|Variant { cells, .. }| {
            let points = cells.front.iter().map(scaled).map(|[x, y]| (x, y, None)).collect();
            let dots = cells.dots.iter().map(scaled).collect();
            Some(Series { line: Line::MarkedSteps, points, dots, ..Series::default() })
        });
        let mut ys = Vec::from_iter(dots.iter().map(|dot| dot[1] * scale));
        ys.sort_by(f64::total_cmp);
        let (cut, predicted) = (if ys.len() < 100 { 0 } else { ys.len() / 20 }, self.predicted());
        let y = Axis::new(format!("{predicted}{quality}"), ys.split_off(cut));
        let x_title = format!("{predicted}training time of one cell ({unit_name}, logarithmic)");
        let x = Axis::logarithmic(x_title, dots.iter().map(|dot| dot[0] / unit)).padded();
        let shown: usize = all().map(|it| it.dots.len()).sum();
        let found = all().map(|it| it.count).fold(0, usize::saturating_add);
        let share = if shown < found { format!("{} of ", count(shown)) } else { String::new() };
        let note = format!(
            "Dots are {share}the {} cells listed for the first trial{}. A line is the Pareto front \
             of one trial: the cells that no other beats in both.{}",
            count(found),
            if all().count() > 1 { " of each variant" } else { "" },
            if cut > 0 { " The axis leaves out up to the worst 5%." } else { "" },
        );
        self.chart("pareto", "Quality against cost", Chart { x, y, panels }, note);
    }

    fn best_cell(&mut self) {
        let Comparison { variants, labels, order, .. } = self.comparison;
        let leader = &variants[order[0]];
        let Some((seed, answer)) = leader.results.fittest() else { return };
        let accuracies = [("validation", answer.validation), ("test", answer.test)];
        let accuracies = accuracies.into_iter().filter_map(|(name, accuracy)| {
            Some(format!("; {}{name} accuracy {:.2}%", self.predicted(), accuracy? * 100.0))
        });
        let (label, accuracies) = (&labels[order[0]].text, String::from_iter(accuracies));
        let note = format!("The fittest answer of {label}, from seed {seed}{accuracies}.");
        self.add("cell", "The best cell", graph(&leader.diagram), note);
    }
}

fn points(panels: &[Panel]) -> impl Iterator<Item = &(f64, f64, Option<f64>)> {
    panels.iter().flat_map(|panel| &panel.series).flat_map(|series| &series.points)
}

fn places(panels: &[Panel]) -> impl Iterator<Item = f64> {
    points(panels).map(|point| point.0)
}
