//! The page's player, which shows each variant's first trial step by step. This file makes its
//! markup and packs its data; the JavaScript beside it draws.

use std::io::{BufWriter, Write};

use flate2::write::GzEncoder;
use maud::{Markup, PreEscaped, html};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::comparison::Comparison;
use super::figure::{Stop, lay_out};
use super::measure::predicted;
use super::units::count;
use crate::evaluator::Source;
use crate::evaluator::table::ACCURACIES;
use crate::search::{Pace, Reel};
use crate::space::Diagram;

pub const STYLE: &str = include_str!("player.css");

/// One module, whose parts each use only those before them.
const SCRIPT: &str = concat!(
    include_str!("trial.js"),
    include_str!("scales.js"),
    include_str!("marks.js"),
    include_str!("charts.js"),
    include_str!("card.js"),
    include_str!("side.js"),
    include_str!("player.js"),
);

/// Steps a second.
const SPEEDS: [usize; 7] = [1, 3, 10, 30, 100, 1_000, 10_000];

const KEYS: [[&str; 2]; 6] = [
    ["Space", "plays and pauses"],
    ["← →", "step (with Shift, by ten)"],
    ["Home End", "jump"],
    ["+ −", "change the speed"],
    ["A", "draws the answer"],
    ["F", "fills the screen"],
];

#[derive(Serialize)]
struct Data<'a> {
    /// What goes before the name of a metric.
    predicted: &'a str,
    /// The metrics that are fractions.
    accuracies: &'a [&'a str],
    trials: Vec<Trial<'a>>,
}

#[derive(Serialize)]
struct Trial<'a> {
    label: &'a str,
    seed: u64,
    /// What a viewer must know about what is shown.
    note: String,
    /// For each of the reel's shapes, where its nodes go.
    layouts: Vec<Vec<Stop>>,
    reel: &'a Reel,
}

/// The source expression by which a content security policy allows the script, and no other.
pub fn script_source() -> String {
    format!("'sha256-{}'", base64_simd::STANDARD.encode_to_string(Sha256::digest(SCRIPT)))
}

/// The player, unless no variant has a reel.
pub fn player(comparison: &Comparison) -> Option<Markup> {
    let trials = Vec::from_iter(comparison.order.iter().filter_map(|&at| {
        let variant = &comparison.variants[at];
        let (reel, first) = (variant.reel.as_ref()?, variant.results.trials.first()?);
        let (label, note) = (&comparison.labels[at].text, note(reel, first.evals));
        Some(Trial { label, seed: first.seed, note, layouts: layouts(reel), reel })
    }));
    let (source, several) = (comparison.shared().source, trials.len() > 1);
    trials.first()?;
    let data = packed(&Data { predicted: predicted(source), accuracies: &ACCURACIES, trials });
    Some(html! {
        section #player tabindex="0" aria-label="The search, step by step" hidden {
            header {
                h2 { "The search, step by step" }
                p.source.predicted[source == Source::Predicted] { (comparison.origin()) }
                label { "Up " select name="y" {} }
                label { "Across " select name="x" {} }
                label { input type="checkbox" name="zoom"; " Zoom in" }
            }
            div.sides { (side("First variant")) @if several { (side("Second variant")) } }
            ul.legend {}
            div.controls {
                button name="play" type="button" { "Play" }
                input type="range" name="step" min="0" value="0" aria-label="Step";
                output {}
                select name="speed" aria-label="Speed" {
                    @for speed in SPEEDS { option value=(speed) { (count(speed)) " a second" } }
                }
                button name="screen" type="button" { "Full screen" }
            }
        }
        p.key.screen {
            b #needs { "The player needs JavaScript, in a browser of 2024 or later. " }
            "The player shows one trial of each variant, with the numbers that the search saw. "
            "Point at a mark to see its cell. Once you have clicked in it: "
            @for (at, [key, effect]) in KEYS.iter().enumerate() {
                @if at > 0 { ", " }
                kbd { (key) } " " (effect)
            }
            "."
        }
        script #reels type="application/gzip" { (data) }
        script type="module" { (PreEscaped(SCRIPT)) }
    })
}

fn side(name: &str) -> Markup {
    html! {
        div.side {
            div.heading { select aria-label=(name) {} " " b.answer {} p.status {} p.note {} }
            @for (class, shows) in [
                ("plane", "The population, by quality and cost"),
                ("ancestry", "The winner's ancestry"),
                ("diversity", "Diversity over time"),
            ] {
                div class=(class) { canvas role="img" aria-label=(shows) {} }
            }
            div.card role="tooltip" hidden {}
        }
    }
}

fn note(reel: &Reel, evals: usize) -> String {
    let pace = match reel.pace {
        Pace::Generation => "",
        Pace::Drop => "No generations are marked, so each drop is a step.",
        Pace::Evaluation => "No generations are marked, so the latest evaluations stand in.",
    };
    let (steps, held, evals) = (count(reel.evals.len()), count(reel.cell.len()), count(evals));
    let cut = format!(
        "Too long to play whole: this is the first {held} of {evals} evaluations, in {steps} steps."
    );
    format!("{pace} {}", if reel.cut { &cut } else { "" }).trim().into()
}

/// Any label may stand at any node of a shape, so each node gets room for the longest.
fn layouts(Reel { cells, .. }: &Reel) -> Vec<Vec<Stop>> {
    let longest = cells.labels.iter().max_by_key(|label| label.len()).cloned().unwrap_or_default();
    let most = cells.nodes.iter().map(Vec::len).max().unwrap_or(0);
    let layout = |edges: &Vec<(usize, usize)>| {
        let nodes = edges.iter().map(|edge| edge.1.saturating_add(1).min(most)).max().unwrap_or(0);
        lay_out(&Diagram { nodes: vec![longest.clone(); nodes], edges: edges.clone() })
    };
    cells.shapes.iter().map(layout).collect()
}

/// JSON, zipped and in base 64, in which no text of the user's can be taken for markup.
fn packed(data: &Data) -> String {
    let zipped = || {
        let mut writer = BufWriter::new(GzEncoder::new(Vec::new(), flate2::Compression::new(3)));
        serde_json::to_writer(&mut writer, data)?;
        writer.flush()?;
        writer.into_inner()?.finish()
    };
    base64_simd::STANDARD.encode_to_string(zipped().expect("writing to memory does not fail"))
}
