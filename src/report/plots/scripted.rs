//! The figures that scripts ask for with `plot`.

use super::{Plots, places, points};
use crate::report::figure::{Axis, Chart, Drawing, HeatMap, Line, Panel, STYLES, Series, Tile};
use crate::report::units::{count, rounded};
use crate::search::plot::{Marks, Named, Plot, Points};

/// The most variants whose scripts' figures are drawn.
pub const PLOTTED_VARIANTS: usize = 6;

impl Plots<'_> {
    pub(super) fn scripted(&mut self) {
        let all = self.comparison;
        let plotting = all.variants.iter().zip(&all.labels).filter(|(it, _)| !it.plots.is_empty());
        let plots = plotting
            .take(PLOTTED_VARIANTS)
            .flat_map(|(variant, label)| variant.plots.iter().map(move |it| (variant, label, it)));
        for (index, (variant, label, plot)) in plots.enumerate() {
            let name = format!("plot-{}", index + 1);
            let (Some((drawing, note)), Some(first)) =
                (draw(plot, &name), variant.results.trials.first())
            else {
                continue;
            };
            let title = match all.variants.len() {
                1 => plot.title.clone(),
                _ => format!("{} ({})", plot.title, label.text),
            };
            let source =
                format!("Drawn by the script, in its first trial only (seed {}).", first.seed);
            self.add(&name, &title, drawing, source + note.as_str());
        }
    }
}

/// The drawing and what to say below it, unless there is nothing to draw.
fn draw(plot: &Plot, name: &str) -> Option<(Drawing, String)> {
    plot.check().ok()?;
    let (chart, note) = match &plot.marks {
        Marks::Lines(points) => of_points(plot, points, Line::Straight),
        Marks::Scatter(points) => of_points(plot, points, Line::Dots),
        Marks::Bars { labels, series } => (bars(plot, labels, series), String::new()),
        Marks::Histogram { range, series } => (histogram(plot, *range, series), String::new()),
        Marks::HeatMap { rows, columns, series } => return heat_map(plot, rows, columns, series),
    };
    points(&chart.panels).next()?;
    Some((chart.draw(name), note))
}

/// The series, in as few panels as there are styles for. `draw` also gets a series' place in its
/// panel, and the number of series there.
fn panels<T>(
    series: &[Named<T>],
    draw: impl Fn(&T, usize, usize) -> (Line, Vec<[f64; 2]>),
) -> Vec<Panel> {
    let panel = |members: &[Named<T>]| {
        let series = members.iter().enumerate().map(|(index, (name, data))| {
            let (line, points) = draw(data, index, members.len());
            let points = points.into_iter().map(|[x, y]| (x, y, None)).collect();
            Series { label: name.clone(), line, points, ..Series::default() }
        });
        Panel { title: String::new(), series: series.collect() }
    };
    series.chunks(STYLES.len()).map(panel).collect()
}

fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Axis {
    let values = Vec::from_iter(values);
    let is_whole = values.iter().all(|value| value.fract() == 0.0);
    let axis = Axis::new(title, values);
    if is_whole { axis.whole() } else { axis }
}

fn of_points(plot: &Plot, Points { count: all, series }: &Points, line: Line) -> (Chart, String) {
    let has_place =
        |point: &&[f64; 2]| (0..2).all(|axis| point[axis] > 0.0 || !plot.logarithmic[axis]);
    let panels =
        panels(series, |data, _, _| (line, data.iter().filter(has_place).copied().collect()));
    let [x, y] = [0, 1].map(|axis| {
        let (title, values) = (&plot.axes[axis], points(&panels).map(|it| [it.0, it.1][axis]));
        match plot.logarithmic[axis] {
            true => Axis::logarithmic(format!("{title} (logarithmic)"), values).padded(),
            false => linear(title, values).padded(),
        }
    });
    let shown = points(&panels).count();
    let note =
        (shown < *all).then(|| format!(" It shows {} of {} points.", count(shown), count(*all)));
    (Chart { x, y, panels }, note.unwrap_or_default())
}

/// An axis for bars, which start from zero.
fn heights(title: &str, panels: &[Panel]) -> Axis {
    linear(title, points(panels).map(|point| point.1).chain([0.0]))
}

fn bars(plot: &Plot, labels: &[String], series: &[Named<Vec<Option<f64>>>]) -> Chart {
    let panels = panels(series, |heights, index, among| {
        let width = 0.8 / among as f64;
        let bar = |(place, height): (usize, &Option<f64>)| {
            Some([place as f64 - 0.4 + width * (index as f64 + 0.5), (*height)?])
        };
        (Line::Bars { width, opacity: 1.0 }, heights.iter().enumerate().filter_map(bar).collect())
    });
    Chart { x: Axis::named(&plot.axes[0], labels), y: heights(&plot.axes[1], &panels), panels }
}

fn histogram(plot: &Plot, range @ [low, high]: [f64; 2], series: &[Named<Vec<usize>>]) -> Chart {
    let panels = panels(series, |counts, _, among| {
        let width = (high - low) / counts.len() as f64;
        let filled = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
        let bars = filled.map(|(bin, &count)| [low + width * (bin as f64 + 0.5), count as f64]);
        (Line::Bars { width, opacity: if among > 1 { 0.4 } else { 0.8 } }, bars.collect())
    });
    let x = Axis::new(&plot.axes[0], range).padded();
    let x = if places(&panels).all(|place| place.fract() == 0.0) { x.whole() } else { x };
    let title = if plot.axes[1].is_empty() { "count" } else { &plot.axes[1] };
    Chart { x, y: heights(title, &panels), panels }
}

fn heat_map(
    plot: &Plot,
    rows: &[String],
    columns: &[String],
    series: &[Named<Vec<Option<f64>>>],
) -> Option<(Drawing, String)> {
    let values = || series.iter().flat_map(|(_, tiles)| tiles).flatten().copied();
    let [low, high] = [values().reduce(f64::min)?, values().reduce(f64::max)?];
    // Enough digits to tell the tiles apart, and no more.
    let size = low.abs().max(high.abs());
    let spread = if high > low { high - low } else { size };
    let decimals = (1.0 - (spread / 2.0).log10().floor()).clamp(0.0, 8.0) as usize;
    let is_whole = values().all(|value| value.fract() == 0.0);
    let show = |value: f64| match size {
        0.0 | 1e-4..1e7 => format!("{value:.*}", if is_whole { 0 } else { decimals }),
        _ => rounded(value, 3),
    };
    let tile = |value: &Option<f64>| value.map(|value| Tile { value, lines: (show(value), None) });
    let grids = series.iter().map(|(name, tiles)| (name.clone(), tiles.iter().map(tile).collect()));
    let map = HeatMap { rows, columns, grids: grids.collect() };
    let axes =
        ["Columns", "Rows"].into_iter().zip(&plot.axes).filter(|(_, title)| !title.is_empty());
    let axes = String::from_iter(axes.map(|(axis, title)| format!(" {axis}: {title}.")));
    let note = format!("{axes} Colours run from {} (dark) to {} (light).", show(low), show(high));
    (!columns.is_empty()).then(|| (map.draw_side_by_side(), note))
}
