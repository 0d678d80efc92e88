//! Drawing in SVG. Nothing here knows what the numbers mean.
//!
//! A figure stands alone: it uses presentation attributes and no style sheet, which converters to
//! PDF often lack, and it carries its own footnotes.

mod axis;
mod chart;
mod graph;
mod heat_map;
mod intervals;
mod list;
mod style;
mod text;

use maud::{Markup, html};

pub use axis::Axis;
pub use chart::{Chart, Line, Panel, Series};
pub use graph::{Stop, graph, lay_out};
pub use heat_map::{HeatMap, Tile};
pub use intervals::intervals;
pub use style::STYLES;
use text::Text;

/// The width of every figure in pixels: 18 cm, which is two columns of a paper.
const WIDTH: f64 = 680.0;
const INK: &str = "#1a1a1a";
const FAINT: &str = "#555555";
const RULE: &str = "#e4e4e4";
const PLAIN_FILL: &str = "#eeeeee";

/// The part of a figure above its footnotes.
pub struct Drawing {
    height: f64,
    marks: Markup,
}

/// A whole SVG document.
pub struct Figure {
    pub name: String,
    pub title: String,
    pub svg: Markup,
}

impl Figure {
    pub fn new(name: &str, title: &str, drawing: Drawing, footnotes: &[String]) -> Self {
        const SIZE: f64 = 10.5;
        let lines = footnotes.iter().flat_map(|note| text::wrap(note, WIDTH - 8.0, SIZE));
        let lines = Vec::from_iter(lines);
        let baseline = |line: usize| drawing.height + 16.0 + 14.0 * line as f64;
        let height = (baseline(lines.len()) - 8.0).ceil();
        let title = super::units::printable(title);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height)
                viewBox={ "0 0 " (WIDTH) " " (height) } role="img" fill=(INK)
                font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" {
                title { (title) }
                rect width=(WIDTH) height=(height) fill="#ffffff" {}
                (drawing.marks)
                @for (number, line) in lines.iter().enumerate() {
                    (Text::new(line, 4.0, baseline(number)).size(SIZE).fill(FAINT))
                }
            }
        };
        Self { name: name.into(), title, svg }
    }

    pub fn file_name(&self) -> String {
        format!("{}.svg", self.name)
    }
}

/// A coordinate, to a tenth of a pixel.
fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// The path through these points.
fn through(points: impl IntoIterator<Item = [f64; 2]>) -> String {
    let mut points = Vec::from_iter(points.into_iter().map(|point| point.map(px)));
    points.dedup();
    let commands = std::iter::once('M').chain(std::iter::repeat('L'));
    points.iter().zip(commands).map(|([x, y], command)| format!("{command}{x} {y}")).collect()
}

fn rule(from: [f64; 2], to: [f64; 2], colour: &str) -> Markup {
    html! { path d=(through([from, to])) stroke=(colour) fill="none" {} }
}
