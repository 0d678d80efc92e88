//! Labels without a graph, such as a cell's genes, as boxes that read down and then across.

use maud::html;

use super::text::{self, SIZE, Text};
use super::{Drawing, FAINT, PLAIN_FILL, WIDTH, px};

const LINE: f64 = 15.0;
const PADDING: f64 = 10.0;
const GAP: f64 = 6.0;
/// The rows that a column may have before another is begun, if there is room for one.
const ROWS: usize = 8;
/// The lines of a label, past which it is shortened.
const MAX_LINES: usize = 3;

pub fn list(labels: &[String]) -> Drawing {
    let width = (text::widest(labels) + 2.0 * PADDING).min(WIDTH - 2.0 * GAP);
    let room = width - 2.0 * PADDING;
    let fitting = ((WIDTH - GAP) / (width + GAP)) as usize;
    let rows = labels.len().div_ceil(labels.len().div_ceil(ROWS).min(fitting).max(1)).max(1);
    let left = (WIDTH + GAP - (width + GAP) * labels.len().div_ceil(rows) as f64) / 2.0;

    let (mut boxes, mut bottom) = (Vec::new(), 0.0_f64);
    for (column, labels) in labels.chunks(rows).enumerate() {
        let (x, mut y) = (left + (width + GAP) * column as f64, 8.0);
        for label in labels {
            let lines = lines(label, room);
            let height = LINE * lines.len() as f64 + PADDING;
            boxes.push(html! {
                rect x=(px(x)) y=(y) width=(px(width)) height=(height) rx="5" fill=(PLAIN_FILL) stroke=(FAINT) {}
                @for (number, line) in lines.iter().enumerate() {
                    (Text::new(line, x + PADDING, y + 17.0 + LINE * number as f64).within(room))
                }
            });
            y += height + GAP;
        }
        bottom = bottom.max(y);
    }
    Drawing { height: bottom + 2.0, marks: html! { @for each in boxes { (each) } } }
}

/// A label's lines, of which the last holds all that is left.
fn lines(label: &str, room: f64) -> Vec<String> {
    // With a margin, so that rounding does not break the label that set the width.
    let mut lines = text::wrap(label, room + 0.01, SIZE);
    if lines.len() > MAX_LINES {
        let rest = lines.split_off(MAX_LINES - 1);
        lines.push(rest.join(" "));
    }
    lines
}
