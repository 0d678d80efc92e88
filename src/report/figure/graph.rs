//! A cell as boxes and arrows, in layers from the top down.

use maud::html;

use super::list::list;
use super::text::{self, SIZE, Text};
use super::{Drawing, FAINT, PLAIN_FILL, WIDTH, px, through};
use crate::search::statistics::mean;
use crate::space::Diagram;

const BOX: f64 = 26.0;
const PITCH: f64 = 56.0;
const GAP: f64 = 22.0;
/// Light enough to carry black text. The labels, not the colours, say what a node is.
const FILLS: [&str; 5] = ["#cfe6f5", "#fbe3c4", "#cdeee0", "#f3dbe9", "#f8f4c0"];

/// A node, or a place where an edge passes through a layer.
#[derive(serde::Serialize)]
pub struct Stop {
    layer: usize,
    /// The stops in the layer above that lead here.
    sources: Vec<usize>,
    width: f64,
    x: f64,
}

/// Without edges, it is a plain list.
pub fn graph(diagram: &Diagram) -> Drawing {
    if diagram.edges.is_empty() {
        return list(&diagram.nodes);
    }
    let (nodes, stops) = (&diagram.nodes, lay_out(diagram));
    let top = |stop: &Stop| 8.0 + PITCH * stop.layer as f64;
    let mut kinds = Vec::from_iter(nodes.get(1..nodes.len().saturating_sub(1)).unwrap_or_default());
    kinds.sort();
    kinds.dedup();
    let fill = |label| kinds.binary_search(&label).map_or(PLAIN_FILL, |at| FILLS[at % FILLS.len()]);

    let mut edges = String::new();
    let mut arrows = String::new();
    for (index, stop) in stops.iter().enumerate() {
        let mut sources = Vec::from_iter(stop.sources.iter().map(|&source| &stops[source]));
        sources.sort_by(|a, b| a.x.total_cmp(&b.x));
        let spacing = (stop.width / sources.len() as f64).min(14.0);
        for (order, source) in sources.iter().enumerate() {
            let x = px(stop.x + spacing * (order as f64 - (sources.len() - 1) as f64 / 2.0));
            let (from, start, end) = (px(source.x), top(source) + BOX, top(stop));
            let is_node = index < nodes.len();
            let (bend, last) = if is_node { (end - 6.0, end - 2.0) } else { (end, end + BOX) };
            let middle = start.midpoint(bend);
            edges += &format!("M{from} {start}C{from} {middle} {x} {middle} {x} {bend}V{last}");
            if is_node {
                arrows += &(through([[x - 3.5, end - 7.0], [x + 3.5, end - 7.0], [x, end]]) + "z");
            }
        }
    }
    let marks = html! {
        path d=(edges) fill="none" stroke=(FAINT) stroke-width="1.2" {}
        path d=(arrows) fill=(FAINT) {}
        @for (label, stop) in nodes.iter().zip(&stops) {
            rect x=(px(stop.x - stop.width / 2.0)) y=(top(stop)) width=(px(stop.width)) height=(BOX)
                rx="5" fill=(fill(label)) stroke=(FAINT) {}
            (Text::new(label, stop.x, top(stop) + 17.0).centred().within(stop.width - 8.0))
        }
    };
    Drawing { height: stops.iter().map(top).fold(0.0, f64::max) + BOX + 8.0, marks }
}

/// The nodes, and after them the stops that keep long edges clear of the boxes.
pub fn lay_out(Diagram { nodes, edges }: &Diagram) -> Vec<Stop> {
    let stop = |layer, sources, width| Stop { layer, sources, width, x: 0.0 };
    let width = |label| text::width(label, SIZE) + 24.0;
    let mut stops = Vec::from_iter(nodes.iter().map(|label| stop(0, Vec::new(), width(label))));
    for node in 0..nodes.len() {
        let inputs = edges.iter().filter(|&&(from, to)| to == node && from < to).map(|edge| edge.0);
        let layer = inputs.clone().map(|input| stops[input].layer + 1).max().unwrap_or(0);
        stops[node].layer = layer;
        for mut source in inputs {
            for passed in stops[source].layer + 1..layer {
                stops.push(stop(passed, vec![source], 0.0));
                source = stops.len() - 1;
            }
            stops[node].sources.push(source);
        }
    }
    // Each layer is centred, with its stops in the order of where their sources are.
    for layer in 0..nodes.len() {
        let pull =
            |at: usize| mean(&Vec::from_iter(stops[at].sources.iter().map(|&it| stops[it].x)));
        let members = (0..stops.len()).filter(|&at| stops[at].layer == layer);
        let mut members = Vec::from_iter(members.map(|at| (pull(at).unwrap_or(0.0), at)));
        members.sort_by(|a, b| a.0.total_cmp(&b.0));
        let needed: f64 = members.iter().map(|&(_, at)| stops[at].width + GAP).sum();
        let squeeze = (WIDTH / needed).min(1.0);
        let mut left = (WIDTH - needed * squeeze) / 2.0;
        for (_, at) in members {
            let room = (stops[at].width + GAP) * squeeze;
            stops[at].width *= squeeze;
            stops[at].x = left + room / 2.0;
            left += room;
        }
    }
    stops
}
