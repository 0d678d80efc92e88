//! A comparison in words and tables, for the terminal and the page alike.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::comparison::{Comparison, Pair};
use super::interval::Estimate;
use super::measure::Measure;
use super::plane::Plane;
use super::significance::LEVEL;
use super::trials;
use super::units::{budget, count, duration, printable, rounded};

/// Columns of text, each with its heading first. The second names the variant.
pub struct Table(Vec<Vec<String>>);

impl Table {
    /// Columns with nothing in them are left out.
    fn new<const N: usize>(headings: [&str; N], rows: Vec<[Option<String>; N]>) -> Self {
        let filled = (0..N).filter(|&column| rows.iter().any(|row| row[column].is_some()));
        let column = |at: usize| {
            let cells = rows.iter().map(|row| row[at].clone().unwrap_or("–".into()));
            std::iter::once(headings[at].to_owned()).chain(cells).collect()
        };
        Self(filled.map(column).collect())
    }

    /// The headings, and then each row.
    pub fn rows(&self) -> impl Iterator<Item = Vec<&str>> {
        let row = |at: usize| self.0.iter().map(|column| column[at].as_str()).collect();
        (0..self.0.first().map_or(0, Vec::len)).map(row)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column: &Vec<String>| column.iter().map(|cell| cell.width()).max();
        let widths = Vec::from_iter(self.0.iter().filter_map(widest));
        for row in self.rows() {
            let mut line = String::new();
            for (column, cell) in row.into_iter().enumerate() {
                let gap = " ".repeat(widths[column] - cell.width());
                line.extend(if column == 1 { ["  ", cell, &gap] } else { ["  ", &gap, cell] });
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

impl Comparison {
    pub(super) fn measure_name(&self) -> String {
        printable(&self.measure.describe(self.shared().source))
    }

    /// The script, or the number of variants.
    pub(super) fn subject(&self) -> String {
        match (&self.labels[..], &self.labels[0].script) {
            ([only], _) => only.text.clone(),
            (all, None) => {
                format!("{} variants of {}", all.len(), printable(&self.shared().script))
            }
            (all, Some(_)) => format!("{} variants", all.len()),
        }
    }

    /// The trials and, if all variants share it, the budget.
    pub(super) fn effort(&self) -> String {
        let first = self.shared();
        let runs = || self.variants.iter().map(|variant| &variant.results);
        let most = runs().map(|run| run.trials.len()).max().unwrap_or(0);
        let bound = if runs().all(|run| run.trials.len() == most) { "" } else { "up to " };
        let mut text = format!("{bound}{} trial{}", count(most), if most == 1 { "" } else { "s" });
        if runs().all(|run| run.budget == first.budget) {
            text += &format!(" of {}", budget(first.budget));
        }
        let seed = first.trials.first().map(|trial| format!(", from seed {}", trial.seed));
        text + seed.as_deref().unwrap_or_default()
    }

    /// Each script that has parameters which were not swept, and their values.
    pub(super) fn settings(&self) -> Vec<[String; 2]> {
        let mut settings =
            Vec::from_iter(self.variants.iter().zip(&self.labels).map(|(variant, label)| {
                let swept = |name: &String| label.swept.iter().any(|(swept, _)| swept == name);
                let fixed = variant.results.params.iter().filter(|(name, _)| !swept(name));
                let fixed = Vec::from_iter(fixed.map(|(name, value)| format!("{name}={value}")));
                [variant.results.script.clone(), fixed.join(" ")].map(|text| printable(&text))
            }));
        settings.dedup();
        settings.retain(|[_, fixed]| !fixed.is_empty());
        settings
    }

    /// A variant's place in the ranking, from 1.
    fn rank(&self, variant: usize) -> usize {
        self.order.iter().take_while(|&&other| other != variant).count() + 1
    }

    pub(super) fn ranking(&self) -> Table {
        let rows = self.order.iter().map(|&variant| {
            let standing = &self.standings[variant];
            let whole = |mean: Option<f64>| mean.map(|mean| count(mean.round() as usize));
            let beaten = self.pairs.iter().filter(|pair| pair.first == variant && pair.differs);
            let beaten = Vec::from_iter(beaten.map(|pair| self.rank(pair.second)));
            let test = standing.test.filter(|_| self.measure == Measure::Validation);
            [
                Some(self.rank(variant).to_string()),
                Some(self.labels[variant].text.clone()),
                standing.measure.map(|found| self.estimate(found)),
                (!beaten.is_empty()).then(|| ranges(&beaten)),
                test.map(|found| self.estimate(found)),
                standing.median_regret.map(|regret| Measure::Validation.show(regret)),
                whole(standing.unique).zip(whole(standing.evals)).map(|(a, b)| format!("{a}/{b}")),
                standing.cost.map(duration),
            ]
        });
        let measure = printable(&self.measure.to_string());
        let headings =
            ["#", "variant", &measure, "above", "test", "regret", "unique/evals", "training"];
        Table::new(headings, rows.collect())
    }

    /// What the ranking's columns mean.
    pub(super) fn key(&self) -> String {
        let mut key = Vec::new();
        if self.standings.iter().any(|standing| standing.trials > 1) {
            key.push("± is the 95% interval of the mean over the trials.");
        }
        if self.pairs.iter().any(|pair| pair.differs) {
            key.push("“above” lists the variants found to be lower.");
        }
        if self.standings.iter().any(|standing| standing.median_regret.is_some()) {
            key.push("Regret is the answers' median, in points below the table's best validation accuracy.");
        }
        key.join("\n")
    }

    /// The first few of the ways in which scripts got something other than what they asked for.
    pub(super) fn notes(&self) -> Vec<String> {
        trials::notes(self.variants.iter().flat_map(|variant| &variant.results.trials))
    }

    fn estimate(&self, estimate: Estimate) -> String {
        estimate.show(|value| self.measure.show(value))
    }

    fn leaders_pairs(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| pair.first == self.order[0] && pair.p.is_some())
    }

    /// How far each variant is behind the first, unless nothing was tested.
    pub(super) fn gaps(&self) -> Option<Table> {
        let rows = Vec::from_iter(self.leaders_pairs().map(|pair| {
            let same = pair.difference == Some(Estimate { mean: 0.0, margin: Some(0.0) });
            let finding = match (pair.differs, same) {
                (true, _) => "lower",
                (false, true) => "same in every trial",
                (false, false) => "no difference found",
            };
            [
                Some(self.rank(pair.second).to_string()),
                Some(self.labels[pair.second].text.clone()),
                pair.difference.map(|found| self.estimate(found)),
                pair.adjusted_p.map(|p| if p < 1e-4 { "< 0.0001".into() } else { rounded(p, 3) }),
                Some(finding.into()),
            ]
        }));
        let headings = ["#", "variant", "behind #1 by", "adjusted p", "finding"];
        (!rows.is_empty()).then(|| Table::new(headings, rows))
    }

    pub(super) fn method(&self) -> String {
        let tests = self.pairs.iter().filter(|pair| pair.p.is_some()).count();
        let level = LEVEL * 100.0;
        match tests {
            1 => format!("A paired t-test on shared seeds, at the {level}% level."),
            _ => format!(
                "Paired t-tests on shared seeds, with Holm's correction for all {} pairs, at the \
                 {level}% level.",
                count(tests)
            ),
        }
    }

    /// The outcome of the tests in a sentence or two, if there is more than one variant.
    pub fn verdict(&self) -> Option<String> {
        let leader = &self.labels[self.order[0]].text;
        let rivals = self.pairs.iter().filter(|pair| pair.first == self.order[0] && !pair.differs);
        let rivals = Vec::from_iter(rivals.map(|pair| self.rank(pair.second)));
        (self.variants.len() > 1).then(|| match &rivals[..] {
            _ if self.pairs.is_empty() => "Nothing was tested.".into(),
            _ if self.pairs.iter().all(|pair| pair.p.is_none()) => {
                "Nothing was tested: that takes at least two trials of each variant.".into()
            }
            _ if self.pairs.iter().all(|pair| !pair.differs) => {
                "No difference found. More trials may find a small one.".into()
            }
            [] => format!("{leader} scores higher than every other variant."),
            rivals => format!(
                "{leader} has the highest mean, but no difference was found between it and #{}.",
                ranges(rivals)
            ),
        })
    }

    pub(super) fn describe_plane(&self, plane: &Plane) -> String {
        let unit = if self.measure.is_accuracy() { " points" } else { "" };
        let [first, second] = [0, 1].map(|axis| {
            let slope = plane.slopes[axis].show(|slope| rounded(slope * self.measure.scale(), 2));
            format!("{slope}{unit} for each unit of {}", printable(&plane.parameters[axis]))
        });
        let fit = plane.r_squared.map(|share| format!("; R² = {share:.2}")).unwrap_or_default();
        let script = printable(&self.variants[plane.variants[0]].results.script);
        format!("Best-fit plane for {script}: {first}, and {second}{fit}.")
    }
}

/// Ascending numbers, with each run of them as a range: `2, 4–6`.
fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    });
    Vec::from_iter(runs).join(", ")
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} on {}\n{}", self.subject(), self.origin(), self.effort())?;
        writeln!(f, "Measure: {}\n\n{}\n{}", self.measure_name(), self.ranking(), self.key())?;
        if let Some(gaps) = self.gaps() {
            writeln!(f, "\n{gaps}\n{}", self.method())?;
        }
        let planes = self.planes.iter().map(|plane| self.describe_plane(plane));
        let warnings = self.warnings.iter().map(|warning| format!("Warning: {warning}"));
        let notes = self.notes().into_iter().map(|note| format!("Note: {note}"));
        let mut lines = planes.chain(notes).chain(warnings).chain(self.verdict());
        lines.try_for_each(|line| writeln!(f, "\n{line}"))
    }
}
