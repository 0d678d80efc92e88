//! Text in a figure. SVG neither wraps nor shortens it, so its width is estimated here.

use maud::{Markup, Render, html};
use unicode_width::UnicodeWidthChar;

use super::px;
use crate::report::units::printable;

/// The usual font size, which is 9 points on paper.
pub const SIZE: f64 = 12.0;

/// Roughly the width in Helvetica, and rarely less.
pub fn width(text: &str, size: f64) -> f64 {
    let ems = text.chars().map(|c| match c {
        ' ' | 'i' | 'j' | 'l' | 'f' | 't' | '.' | ',' | ':' | ';' | '|' | '/' | '\'' => 0.29,
        'r' | '(' | ')' | '-' | '[' | ']' => 0.35,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.92,
        'A'..='Z' => 0.72,
        _ if c.is_ascii() => 0.58,
        _ => 0.3 + 0.4 * c.width().unwrap_or(1) as f64,
    });
    ems.sum::<f64>() * size
}

pub fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| width(text, SIZE)).fold(0.0, f64::max)
}

/// How many of these characters fit into `room`.
fn fitting(characters: impl Iterator<Item = char>, room: f64, size: f64) -> usize {
    let mut used = 0.0;
    let fits = |c: &char| {
        used += width(c.encode_utf8(&mut [0; 4]), size);
        used <= room
    };
    characters.take_while(fits).count()
}

/// Lines that fit into `room`, broken between words where that can be done.
pub fn wrap(text: &str, room: f64, size: f64) -> Vec<String> {
    let characters = Vec::from_iter(text.chars());
    let (mut rest, mut lines) = (&characters[..], Vec::new());
    while !rest.is_empty() {
        let most = fitting(rest.iter().copied(), room, size).max(1);
        let space = rest.get(..=most).and_then(|line| line.iter().rposition(|&c| c == ' '));
        let (line, after) = rest.split_at(space.map_or(most, |space| space + 1));
        lines.push(String::from_iter(line).trim_end().into());
        rest = after;
    }
    lines
}

/// A line of text, placed by its baseline.
pub struct Text {
    text: String,
    place: [f64; 2],
    size: f64,
    anchor: Option<&'static str>,
    fill: Option<&'static str>,
    bold: bool,
    upright: bool,
}

impl Text {
    pub fn new(text: &str, x: f64, y: f64) -> Self {
        let (text, place) = (printable(text), [x, y].map(px));
        Self { text, place, size: SIZE, anchor: None, fill: None, bold: false, upright: false }
    }

    pub fn size(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub fn fill(self, colour: &'static str) -> Self {
        Self { fill: Some(colour), ..self }
    }

    pub fn centred(self) -> Self {
        Self { anchor: Some("middle"), ..self }
    }

    pub fn ending(self) -> Self {
        Self { anchor: Some("end"), ..self }
    }

    pub fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    /// Turned to read upwards.
    pub fn upright(self) -> Self {
        Self { upright: true, ..self }
    }

    /// Shortened in the middle if need be: labels tend to differ at their ends.
    pub fn within(self, room: f64) -> Self {
        let size = self.size * if self.bold { 1.06 } else { 1.0 };
        if width(&self.text, size) <= room + 0.01 {
            return self;
        }
        let (all, half) = (Vec::from_iter(self.text.chars()), (room - size) / 2.0);
        let head = &all[..fitting(all.iter().copied(), half, size)];
        let tail = &all[all.len() - fitting(all.iter().rev().copied(), half, size)..];
        Self { text: head.iter().chain(&['…']).chain(tail).collect(), ..self }
    }
}

impl Render for Text {
    fn render(&self) -> Markup {
        let [x, y] = self.place;
        let turn = self.upright.then(|| format!("rotate(-90 {x} {y})"));
        html! {
            text x=(x) y=(y) font-size=(self.size) text-anchor=[self.anchor] fill=[self.fill]
                font-weight=[self.bold.then_some("bold")] transform=[turn] { (self.text) }
        }
    }
}
