//! Lines with bands, dots or bars, in one or more panels that share their axes.

use maud::{Markup, html};

use super::text::{self, SIZE, Text};
use super::{Axis, Drawing, FAINT, INK, RULE, STYLES, WIDTH, px, rule, through};

/// How a series' points are joined and marked.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Line {
    #[default]
    Straight,
    /// Each value holds until the next.
    Steps,
    /// Likewise, with a marker on every point.
    MarkedSteps,
    /// Markers alone.
    Dots,
    /// A bar from zero to each point, as wide as this along the horizontal axis.
    Bars { width: f64, opacity: f64 },
}

#[derive(Default)]
pub struct Series {
    pub label: String,
    pub line: Line,
    /// Each x and y, with the half-height of the band.
    pub points: Vec<(f64, f64, Option<f64>)>,
    /// Thin lines behind it.
    pub threads: Vec<Vec<[f64; 2]>>,
    /// Faint dots behind it.
    pub dots: Vec<[f64; 2]>,
}

/// At most as many series as there are styles.
pub struct Panel {
    pub title: String,
    pub series: Vec<Series>,
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub panels: Vec<Panel>,
}

/// Where a panel's data go.
#[derive(Clone, Copy)]
struct Area {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
}

const GAP: f64 = 22.0;
const KEY_WIDTH: f64 = 38.0;
/// The markers on a line that does not mark every point.
const MARKERS: usize = 5;
/// The most dots of a series that are drawn as markers. More are drawn small and faint, and behind.
const MARKED_DOTS: usize = 100;

impl Chart {
    /// `name` must differ from that of every other chart on a page.
    pub fn draw(&self, name: &str) -> Drawing {
        let labels =
            |panel: &'_ Panel| Vec::from_iter(panel.series.iter().map(|it| it.label.clone()));
        let one_legend = self.panels.windows(2).all(|pair| labels(&pair[0]) == labels(&pair[1]));
        let (columns, height) = match self.panels.len() {
            1 => (1, 290.0),
            _ if !one_legend => (1, 220.0),
            2 => (2, 260.0),
            3 => (3, 260.0),
            4 => (2, 190.0),
            _ => (3, 190.0),
        };
        let y_ticks = self.y.ticks((height / 30.0) as usize);
        let y_title = text::wrap(&self.y.title, height + 20.0, SIZE);
        let y_title = &y_title[..y_title.len().min(3)];
        let left =
            16.0 + 15.0 * y_title.len() as f64 + text::widest(y_ticks.iter().map(|it| &it.1));
        let across = WIDTH - left - 18.0;
        let width = (across + GAP) / columns as f64 - GAP;

        let (mut marks, mut top) = (Vec::new(), 8.0);
        for (row, panels) in self.panels.chunks(columns).enumerate() {
            if row == 0 || !one_legend {
                marks.push(legend(&panels[0].series, left, &mut top));
            }
            top += if panels[0].title.is_empty() { 0.0 } else { 20.0 };
            for (column, panel) in panels.iter().enumerate() {
                let area = Area { left: left + (width + GAP) * column as f64, top, width, height };
                marks.push(self.frame(area, &y_ticks, column == 0));
                marks.push(self.panel(panel, area, &format!("{name}-{row}-{column}")));
            }
            marks.push(html! {
                @for (number, line) in y_title.iter().enumerate() {
                    (Text::new(line, 14.0 + 15.0 * number as f64, top + height / 2.0).centred().upright())
                }
            });
            top += height + 28.0;
        }
        let x_title = Text::new(&self.x.title, left + across / 2.0, top + 8.0).centred();
        let marks = html! { @for mark in marks { (mark) } (x_title.within(across)) };
        Drawing { height: top + 16.0, marks }
    }

    fn frame(&self, area: Area, y_ticks: &[(f64, String)], numbered: bool) -> Markup {
        let Area { left, top, width, height } = area;
        let (right, bottom) = (left + width, top + height);
        html! {
            @for (share, number) in y_ticks {
                @let y = bottom - share * height;
                (rule([left, y], [right, y], RULE))
                @if numbered { (Text::new(number, left - 6.0, y + 4.0).size(11.0).ending()) }
            }
            @for (share, number, room) in self.x.marks(width) {
                @let x = left + share * width;
                (rule([x, bottom], [x, bottom + 4.0], INK))
                (Text::new(&number, x, bottom + 16.0).size(11.0).centred().within(room))
            }
            path d=(through([[left, top], [left, bottom], [right, bottom]])) fill="none" stroke=(INK) {}
        }
    }

    fn panel(&self, panel: &Panel, area: Area, id: &str) -> Markup {
        let Area { left, top, width, height } = area;
        let place = |&[x, y]: &[f64; 2]| {
            [left + self.x.share(x) * width, top + (1.0 - self.y.share(y)) * height]
        };
        // `side` is 0 for the line itself, and 1 or -1 for an edge of its band.
        let course = |series: &Series, side: f64| {
            let mut course: Vec<[f64; 2]> = Vec::new();
            for &(x, y, margin) in &series.points {
                let next = place(&[x, y + side * margin.unwrap_or(0.0)]);
                let held = course.last().filter(|_| series.line != Line::Straight);
                course.extend(held.map(|last| [next[0], last[1]]).into_iter().chain([next]));
            }
            course
        };
        let inside = |&[_, y]: &[f64; 2]| (top..=top + height).contains(&y);
        // Bands that lie on top of each other must not hide the lines.
        let shade = (45 / panel.series.len().max(1)).min(20) as f64 / 100.0;
        let styled = || panel.series.iter().zip(&STYLES);
        html! {
            @if !panel.title.is_empty() {
                (Text::new(&panel.title, left + width / 2.0, top - 7.0).centred().bold().within(width))
            }
            clipPath id=(id) { rect x=(px(left)) y=(px(top)) width=(px(width)) height=(px(height)) {} }
            g clip-path={ "url(#" (id) ")" } {
                @for (series, style) in styled() {
                    @if !series.dots.is_empty() {
                        @let (opacity, size) = if series.dots.len() < 100 { (0.8, 6) } else { (0.3, 3) };
                        (dots(series.dots.iter().map(place).filter(inside), FAINT, opacity, size))
                    }
                    @for thread in &series.threads {
                        path d=(through(thread.iter().map(place))) fill="none" stroke=(FAINT)
                            stroke-opacity="0.6" stroke-width="0.7" {}
                    }
                    @if series.points.iter().any(|point| point.2.is_some()) {
                        @let back = course(series, -1.0).into_iter().rev();
                        // The band of a single point has no area, and shows as a bar.
                        path d=(through(course(series, 1.0).into_iter().chain(back)))
                            fill=(style.colour) fill-opacity=(shade)
                            stroke=[(series.points.len() == 1).then_some(style.colour)] {}
                    }
                }
                @for (series, style) in styled() {
                    @match series.line {
                        Line::Dots => {
                            @if series.points.len() > MARKED_DOTS {
                                (dots(series.points.iter().map(|&(x, y, _)| place(&[x, y])), style.colour, 0.45, 4))
                            }
                        }
                        Line::Bars { width, opacity } => {
                            @let bar = |&(x, y, _): &(f64, f64, _)| {
                                let corners = [[-0.5, 0.0], [-0.5, y], [0.5, y], [0.5, 0.0]];
                                through(corners.map(|[side, y]| place(&[x + side * width, y])))
                            };
                            (style.area(&String::from_iter(series.points.iter().map(bar)), opacity))
                        }
                        _ => (style.line(&through(course(series, 0.0)))),
                    }
                }
            }
            @for (index, (series, style)) in styled().enumerate() {
                @let marked = marked(series, index, panel.series.len());
                @for point in marked.iter().map(place).filter(inside) { (style.marker(point)) }
            }
        }
    }
}

fn dots(places: impl Iterator<Item = [f64; 2]>, colour: &str, opacity: f64, size: u8) -> Markup {
    html! {
        path d=(String::from_iter(places.map(|dot| through([dot]) + "h.1")))
            stroke=(colour) stroke-opacity=(opacity) stroke-width=(size) stroke-linecap="round" {}
    }
}

/// The points that get a marker. Those of a panel's series take turns, so that none hides another.
fn marked(series: &Series, index: usize, among: usize) -> Vec<[f64; 2]> {
    let points = Vec::from_iter(series.points.iter().map(|&(x, y, _)| [x, y]));
    match series.line {
        Line::Dots if points.len() > MARKED_DOTS => return Vec::new(),
        Line::Bars { .. } => return Vec::new(),
        Line::Dots | Line::MarkedSteps => return points,
        _ if points.len() <= MARKERS => return points,
        _ => {}
    }
    let (start, end) = (points[0][0], points[points.len() - 1][0]);
    let turns = (0..MARKERS).filter(|_| among > 1).map(|turn| {
        let x = start
            + (end - start) * ((turn * among + index) as f64 + 0.5) / (MARKERS * among) as f64;
        let before = points[points.partition_point(|point| point[0] <= x).saturating_sub(1)];
        if series.line == Line::Steps { [x, before[1]] } else { before }
    });
    turns.collect()
}

/// Draws the labels in rows from `top` down, and moves `top` past them.
fn legend(series: &[Series], left: f64, top: &mut f64) -> Markup {
    if series.iter().all(|series| series.label.is_empty()) {
        return html! {};
    }
    let (mut x, mut entries) = (left, Vec::new());
    for (Series { label, line, .. }, style) in series.iter().zip(&STYLES) {
        let width = text::width(label, SIZE).min(WIDTH - left - KEY_WIDTH);
        if x > left && x + KEY_WIDTH + width > WIDTH {
            (x, *top) = (left, *top + 18.0);
        }
        let y = *top + 6.0;
        entries.push(html! {
            @match *line {
                Line::Dots => (style.marker([x + 26.0, y])),
                Line::Bars { opacity, .. } => {
                    (style.area(&format!("M{} {}h16v10h-16z", px(x + 16.0), px(y - 5.0)), opacity))
                }
                _ => {
                    (style.line(&through([[x, y], [x + 32.0, y]])))
                    (style.marker([x + 16.0, y]))
                }
            }
            (Text::new(label, x + KEY_WIDTH, y + 4.0).within(width))
        });
        x += KEY_WIDTH + width + 16.0;
    }
    *top += 24.0;
    html! { @for entry in entries { (entry) } }
}
