//! The fronts that searches with several objectives found, against the table's own.

use super::Plots;
use crate::evaluator::table::ACCURACIES;
use crate::report::figure::{Axis, Chart, Line, Panel, STYLES, Series};
use crate::report::units::printable;
use crate::search::{Front, front};

/// An objective as an axis shows it.
struct Quantity {
    title: String,
    /// Takes the sign off, and makes percentages of accuracies.
    factor: f64,
}

impl Plots<'_> {
    fn quantity(&self, objective: &str) -> Quantity {
        let name = objective.strip_prefix('-').unwrap_or(objective);
        let (sign, better) = if name == objective { (1.0, "higher") } else { (-1.0, "lower") };
        let is_accuracy = ACCURACIES.contains(&name) && self.comparison.shared().noise.is_some();
        let (predicted, unit, scale) = match name {
            _ if is_accuracy => (self.predicted(), " accuracy (%)", 100.0),
            "time" => (self.predicted(), " (seconds)", 1.0),
            _ => ("", "", 1.0),
        };
        let title = format!("{predicted}{}{unit}; {better} is better", printable(name));
        Quantity { title, factor: sign * scale }
    }

    pub(super) fn fronts(&mut self) {
        let all = self.comparison;
        let found = all.order.iter().filter_map(|&at| {
            let trial = all.variants[at].results.trials.first()?;
            let share = trial.hypervolume.map(|share| format!(" ({:.1}%)", 100.0 * share));
            let label = all.labels[at].text.clone() + share.as_deref().unwrap_or_default();
            Some((label, trial.front.as_ref()?, &all.variants[at].results.true_front))
        });
        let mut found = Vec::from_iter(found);
        let Some(&(_, Front { objectives, .. }, truth)) = found.first() else { return };
        let [first, second, ..] = &objectives[..] else { return };
        found.retain(|(_, front, _)| front.objectives == *objectives);

        let (y, x) = (self.quantity(first), self.quantity(second));
        let series = |label: &str, cells: &Front, line| {
            let pairs = cells.cells.iter().filter_map(|cell| cell.values.get(..2));
            let mut points = front(pairs.map(|pair| ((), pair.to_vec())));
            points.sort_by(|a, b| b.1[1].total_cmp(&a.1[1]));
            let points = points.iter().map(|(_, at)| (at[1] * x.factor, at[0] * y.factor, None));
            Series { label: label.into(), line, points: points.collect(), ..Series::default() }
        };
        let panel = |some: &[(String, &Front, _)]| {
            let truth = truth.iter().map(|it| series("true front", &it.front, Line::MarkedSteps));
            let found =
                some.iter().map(|(label, front, _)| series(label, front, Line::MarkedSteps));
            Panel { title: String::new(), series: truth.chain(found).collect() }
        };
        let panels = Vec::from_iter(found.chunks(STYLES.len() - 1).map(panel));

        let mut note =
            "The cells of the first trial that no other beat, as the search saw them.".to_owned();
        if truth.is_some() {
            note += " They are drawn at the table's means. In brackets is their hypervolume, as a \
                     share of that of the true front of all the table's cells.";
        }
        if objectives.len() > 2 {
            note += " Only the first two objectives are drawn.";
        }
        // A cell below the reference point adds nothing, and would squeeze the rest.
        let floor = truth.as_ref().and_then(|it| it.reference.first()).unwrap_or(&f64::MIN);
        let heights = || super::points(&panels).map(|point| point.1);
        let counts = |height: &f64| height / y.factor >= *floor;
        if !heights().all(|height| counts(&height)) {
            note += " The axis leaves out cells that add no hypervolume.";
        }
        let y = Axis::new(y.title, heights().filter(counts));
        let places = || super::places(&panels);
        let x = match x.factor < 0.0 && places().all(|cost| cost > 0.0) {
            true => Axis::logarithmic(x.title + "; logarithmic", places()).padded(),
            false => Axis::new(x.title, places()).padded(),
        };
        self.chart("front", "The Pareto front", Chart { x, y, panels }, note);
    }
}
