//! The report as one HTML page, which loads nothing. Its only script is the player.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::comparison::Comparison;
use super::figure::Figure;
use super::player::{self, player};
use super::plots::{PLOTTED_VARIANTS, RECORD_FIGURES, recorded};
use super::units::printable;
use super::wording::Table;
use crate::evaluator::Source;

const NO_PLAYER: &str = "There is no search to play: nothing was evaluated, or the version that \
                         stored these results did not keep their steps.";

pub fn page(comparison: &Comparison, figures: &[Figure], omissions: &[String]) -> Markup {
    let title =
        format!("{} on {}", comparison.subject(), printable(&comparison.shared().benchmark));
    let policy = format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src {}",
        player::script_source()
    );
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(player::STYLE)) }
            }
            body {
                h1 { (title) }
                p.origin { (comparison.origin()) "; " (comparison.effort()) }
                @if comparison.shared().source == Source::Predicted {
                    p.warning { "Every number here is predicted by a model, and is not for published results." }
                }
                @for warning in &comparison.warnings { p.warning { (warning) } }
                (findings(comparison))
                @if let Some(player) = player(comparison) { (player) } @else { p.key.screen { (NO_PLAYER) } }
                @for figure in figures {
                    figure id=(figure.name) {
                        figcaption { h2 { (figure.title) } code { "figures/" (figure.file_name()) } }
                        (figure.svg)
                    }
                }
                (details(comparison, omissions))
            }
        }
    }
}

fn findings(comparison: &Comparison) -> Markup {
    html! {
        @if let Some(verdict) = comparison.verdict() { p.verdict { (verdict) } }
        section #results {
            h2 { "Results" }
            p { "Measure: " (comparison.measure_name()) }
            (table(&comparison.ranking()))
            p.key { (comparison.key()) }
        }
        @if let Some(gaps) = comparison.gaps() {
            section #tests {
                h2 { "Against the highest" }
                (table(&gaps))
                p.key { (comparison.method()) }
            }
        }
    }
}

fn table(table: &Table) -> Markup {
    let mut rows = table.rows();
    html! {
        div.wide {
            table.numbers {
                thead { tr { @for heading in rows.next().unwrap_or_default() { th { (heading) } } } }
                tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
            }
        }
    }
}

fn details(comparison: &Comparison, omissions: &[String]) -> Markup {
    let Comparison { variants, order, .. } = comparison;
    html! {
        section #details {
            h2 { "Details" }
            dl {
                @if let Some((_, answer)) = variants[order[0]].results.fittest() {
                    dt { "The best cell" }
                    dd { code { (printable(&answer.cell)) } }
                }
                @for [script, fixed] in comparison.settings() {
                    dt { "Parameters of " (script) }
                    dd { code { (fixed) } }
                }
                @for note in comparison.notes() { dt { "Note" } dd { (note) } }
                dt { "Data" }
                dd {
                    "The CSV and JSON files beside this page hold the numbers. Means and tests use every trial."
                    @for omission in omissions { " " (omission) }
                    @if recorded(comparison).len() > RECORD_FIGURES {
                        " Only the first " (RECORD_FIGURES) " recorded names have a figure; curves.csv has all."
                    }
                    @if variants.iter().filter(|variant| !variant.plots.is_empty()).count() > PLOTTED_VARIANTS {
                        " Scripts' own figures are drawn for the first " (PLOTTED_VARIANTS) " variants that have any; results.json has all."
                    }
                }
            }
            p.key { "Drawn by nasrhai " (env!("CARGO_PKG_VERSION")) "." }
        }
    }
}
