//! How series are told apart: by colour, and for grey print by dashes and markers as well.

use maud::{Markup, html};

use super::px;

pub struct Style {
    pub colour: &'static str,
    dashes: Option<&'static str>,
    /// A path around the origin.
    marker: &'static str,
    hollow: bool,
}

const CIRCLE: &str = "M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0z";
const SQUARE: &str = "M-2.9-2.9h5.8v5.8h-5.8z";
const TRIANGLE: &str = "M0-3.8l3.6 6.4h-7.2z";
const DIAMOND: &str = "M0-4l3.7 4l-3.7 4l-3.7-4z";

/// The colours are from Okabe and Ito's palette for colour-blind readers.
pub const STYLES: [Style; 6] = [
    Style { colour: "#0072b2", dashes: None, marker: CIRCLE, hollow: false },
    Style { colour: "#d55e00", dashes: Some("7 3"), marker: SQUARE, hollow: true },
    Style { colour: "#009e73", dashes: Some("2 2"), marker: TRIANGLE, hollow: false },
    Style { colour: "#222222", dashes: Some("8 2 2 2"), marker: DIAMOND, hollow: true },
    Style { colour: "#cc79a7", dashes: Some("4 4"), marker: SQUARE, hollow: false },
    Style { colour: "#e69f00", dashes: None, marker: TRIANGLE, hollow: true },
];

impl Style {
    pub fn line(&self, path: &str) -> Markup {
        html! {
            path d=(path) fill="none" stroke=(self.colour) stroke-width="1.6"
                stroke-linejoin="round" stroke-dasharray=[self.dashes] {}
        }
    }

    pub fn area(&self, path: &str, opacity: f64) -> Markup {
        html! {
            path d=(path) fill=(self.colour) fill-opacity=(opacity) stroke=(self.colour)
                stroke-width="0.8" stroke-dasharray=[self.dashes.filter(|_| opacity < 1.0)] {}
        }
    }

    pub fn marker(&self, [x, y]: [f64; 2]) -> Markup {
        html! {
            path d=(self.marker) transform={ "translate(" (px(x)) " " (px(y)) ")" }
                fill=(if self.hollow { "#ffffff" } else { self.colour })
                stroke=(self.colour) stroke-width="1.2" {}
        }
    }
}
