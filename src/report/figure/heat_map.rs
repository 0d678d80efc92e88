//! Grids of tiles, each coloured by its value and with that value written on it.

use maud::html;

use super::text::{self, Text};
use super::{Axis, Drawing, INK, WIDTH, px};

const ROW: f64 = 34.0;

pub struct Tile {
    pub value: f64,
    /// The value as text, and a smaller line to go below it.
    pub lines: (String, Option<String>),
}

/// One or more grids with the same rows, columns and colour scale.
pub struct HeatMap<'a> {
    pub rows: &'a [String],
    pub columns: &'a [String],
    /// Each grid's title, and its tiles row by row.
    pub grids: Vec<(String, Vec<Option<Tile>>)>,
}

impl HeatMap<'_> {
    /// The grids one below another.
    pub fn draw(&self) -> Drawing {
        self.draw_in(1)
    }

    /// As many grids in a row as leave room for their numbers.
    pub fn draw_side_by_side(&self) -> Drawing {
        let tiles = self.grids.iter().flat_map(|(_, tiles)| tiles).flatten();
        let tile = text::widest(tiles.map(|tile| &tile.lines.0)).max(24.0) + 4.0;
        let grid = text::widest(self.rows) + 18.0 + tile * self.columns.len() as f64;
        self.draw_in(((WIDTH / grid) as usize).min(self.grids.len()).max(1))
    }

    fn draw_in(&self, across: usize) -> Drawing {
        let span = WIDTH / across as f64;
        let tiles = || self.grids.iter().flat_map(|(_, tiles)| tiles).flatten();
        let scale = Axis::new("", tiles().map(|tile| tile.value));
        let room = text::widest(self.rows).min(span * 0.4);
        let left = room + 14.0;
        let width = (span - left - 4.0) / self.columns.len() as f64;
        // Crowded columns get their headings upright, and their tiles no numbers.
        let headings = text::widest(self.columns);
        let upright = headings > width - 4.0;
        let numbered = text::widest(tiles().map(|tile| &tile.lines.0)) < width - 2.0;
        let head = 32.0 + if upright { headings.min(160.0) } else { 12.0 };
        let height = head + ROW * self.rows.len() as f64 + 10.0;

        let marks = html! {
            @for (index, (title, tiles)) in self.grids.iter().enumerate() {
                @let top = height * (index / across) as f64 + head;
                @let start = span * (index % across) as f64;
                @let centre = |column: usize| start + left + width * (column as f64 + 0.5);
                (Text::new(title, start + 4.0, top - head + 16.0).bold().within(span - 8.0))
                @for (column, heading) in self.columns.iter().enumerate() {
                    @let text = Text::new(heading, centre(column), top - 6.0);
                    (if upright { text.upright().within(160.0) } else { text.centred() })
                }
                @for (row, (heading, tiles)) in self.rows.iter().zip(tiles.chunks(self.columns.len())).enumerate() {
                    @let y = top + ROW * row as f64;
                    (Text::new(heading, start + left - 8.0, y + ROW / 2.0 + 4.0).ending().within(room))
                    @for (column, tile) in tiles.iter().enumerate() {
                        @if let Some(Tile { value, lines: (number, below) }) = tile {
                            @let share = scale.share(*value);
                            @let ink = if share < 0.55 { "#ffffff" } else { INK };
                            @let baseline = y + if below.is_some() { 15.0 } else { 21.0 };
                            rect x=(px(centre(column) - width / 2.0)) y=(y) width=(px(width)) height=(ROW)
                                fill=(format!("#{:x}", colorous::VIRIDIS.eval_continuous(share))) stroke="#ffffff" {}
                            @if numbered {
                                (Text::new(number, centre(column), baseline).centred().fill(ink))
                                @if let Some(below) = below {
                                    (Text::new(below, centre(column), y + 28.0).size(10.0).centred().fill(ink).within(width))
                                }
                            }
                        }
                    }
                }
            }
        };
        Drawing { height: height * self.grids.len().div_ceil(across) as f64 - 4.0, marks }
    }
}
