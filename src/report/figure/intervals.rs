//! Estimates one above the other, each a dot on a bar.

use maud::html;

use super::text::{self, Text};
use super::{Axis, Drawing, INK, RULE, STYLES, WIDTH, rule, through};
use crate::report::Estimate;

const ROW: f64 = 21.0;

pub fn intervals(title: String, rows: &[(String, Estimate)]) -> Drawing {
    let axis = Axis::new(title, rows.iter().flat_map(|(_, estimate)| estimate.ends())).padded();
    let room = text::widest(rows.iter().map(|(label, _)| label)).min(WIDTH / 2.0);
    let (left, right, bottom) = (room + 14.0, WIDTH - 24.0, 10.0 + ROW * rows.len() as f64);
    let across = |share: f64| left + share * (right - left);
    let style = &STYLES[0];
    let marks = html! {
        @for (share, number) in axis.ticks(((right - left) / 60.0) as usize) {
            (rule([across(share), 6.0], [across(share), bottom], RULE))
            (Text::new(&number, across(share), bottom + 15.0).size(11.0).centred())
        }
        (rule([left, bottom], [right, bottom], INK))
        @for (row, (label, estimate)) in rows.iter().enumerate() {
            @let y = 8.0 + ROW * (row as f64 + 0.5);
            @let ends = estimate.ends().map(|end| across(axis.share(end)));
            (Text::new(label, left - 10.0, y + 4.0).ending().within(room))
            (rule([left, y], [right, y], RULE))
            (style.line(&through(ends.map(|x| [x, y]))))
            @for x in ends { (rule([x, y - 5.0], [x, y + 5.0], style.colour)) }
            (style.marker([across(axis.share(estimate.mean)), y]))
        }
        (Text::new(&axis.title, right, bottom + 35.0).ending().within(right))
    };
    Drawing { height: bottom + 43.0, marks }
}
