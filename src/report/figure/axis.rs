//! An axis: its range, and round numbers to mark along it.

use super::text;

#[derive(Debug, Clone)]
pub struct Axis {
    pub title: String,
    /// The ends, as logarithms if the axis is logarithmic.
    ends: [f64; 2],
    logarithmic: bool,
    whole: bool,
    /// What stands at 0, 1, 2 and so on, in place of numbers.
    names: Vec<String>,
}

impl Axis {
    /// An axis that just holds these values. One value alone gets some room around it.
    pub fn new(title: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [low, high] = ends.unwrap_or([0.0, 1.0]);
        let room = match low.abs().max(high.abs()) {
            size if high - low > size * 1e-9 => 0.0,
            0.0 => 1.0,
            size => size * 0.01,
        };
        Self {
            title: title.into(),
            ends: [low - room, high + room],
            logarithmic: false,
            whole: false,
            names: Vec::new(),
        }
    }

    /// Holds the positive ones among the values.
    pub fn logarithmic(title: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self { logarithmic: true, ..Self::new(title, values.into_iter().map(f64::log10)) }
    }

    /// With these names at 0, 1, 2 and so on.
    pub fn named(title: impl Into<String>, names: &[String]) -> Self {
        Self { names: names.into(), ..Self::new(title, [-0.6, names.len() as f64 - 0.4]) }
    }

    /// The marks along an axis `length` pixels long, each with its share, its text and the room for that.
    pub fn marks(&self, length: f64) -> Vec<(f64, String, f64)> {
        if self.names.is_empty() {
            let ticks = self.ticks((length / 64.0).max(4.0) as usize).into_iter();
            return ticks.map(|(share, text)| (share, text, length)).collect();
        }
        // Crowded names are shortened to a point, and past that only some are written.
        let each = length * (self.share(1.0) - self.share(0.0));
        let stride = ((text::widest(&self.names).min(40.0) + 6.0) / each).ceil().max(1.0);
        let shown = self.names.iter().enumerate().step_by(stride as usize);
        shown.map(|(at, name)| (self.share(at as f64), name.clone(), each * stride - 4.0)).collect()
    }

    /// Marked at whole numbers only.
    pub fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    /// With a little room at both ends.
    pub fn padded(self) -> Self {
        let [low, high] = self.ends;
        Self { ends: [low - (high - low) * 0.04, high + (high - low) * 0.04], ..self }
    }

    /// How far along a value is, from 0 to 1 if the axis holds it, and never absurdly far.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.max(0.0).log10() } else { value };
        let share = (value - self.ends[0]) / (self.ends[1] - self.ends[0]);
        if share.is_nan() { 0.0 } else { share.clamp(-20.0, 20.0) }
    }

    /// Up to about `most` marks, each with its share and its text.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let [low, high] = self.ends;
        let ticks = match self.logarithmic {
            true if high - low >= 0.8 => powers(low, high, most),
            true => steps(10_f64.powf(low), 10_f64.powf(high), most, false),
            false => steps(low, high, most, self.whole),
        };
        let placed =
            ticks.into_iter().map(|(value, text)| (self.share(value), text.replace('-', "−")));
        placed.filter(|(share, _)| (-1e-9..=1.0 + 1e-9).contains(share)).collect()
    }
}

/// The multiples of one, two or five times a power of ten.
fn steps(low: f64, high: f64, most: usize, whole: bool) -> Vec<(f64, String)> {
    let least = ((high - low) / most as f64).max(if whole { 1.0 } else { 0.0 });
    let unit = 10_f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|times| times * unit).into_iter().find(|&step| step >= least);
    let step = step.unwrap_or(10.0 * unit);
    let last_digit = (step.log10() + 1e-9).floor();
    let first_digit = low.abs().max(high.abs()).log10().floor();
    let values = (0..=most + 1).map(|index| ((low / step).floor() + index as f64) * step + 0.0);
    let written = values.filter(|value| value.is_finite()).map(|value| match first_digit {
        -4.0..6.0 => (value, format!("{value:.*}", (-last_digit).max(0.0) as usize)),
        _ if value == 0.0 => (value, "0".into()),
        _ => (value, format!("{value:.*e}", (first_digit - last_digit).clamp(0.0, 12.0) as usize)),
    });
    written.collect()
}

/// Powers of ten between two logarithms and, where there is room, round numbers between those.
fn powers(low: f64, high: f64, most: usize) -> Vec<(f64, String)> {
    let room = most as f64 / (high - low);
    let digits: &[u8] = match room {
        2.5.. => &[1, 2, 5],
        1.7.. => &[1, 3],
        _ => &[1],
    };
    let decades =
        (low.floor() as i32..=high.ceil() as i32).step_by(room.recip().ceil().max(1.0) as usize);
    let ticks = decades.flat_map(|power| {
        digits.iter().map(move |&digit| {
            let value = f64::from(digit) * 10_f64.powi(power);
            match power {
                -4..6 => (value, format!("{value:.*}", (-power).max(0) as usize)),
                _ => (value, format!("{digit}e{power}")),
            }
        })
    });
    ticks.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(axis: Axis) -> String {
        Vec::from_iter(axis.ticks(6).into_iter().map(|(_, text)| text)).join(" ")
    }

    #[test]
    fn marks_are_round_at_any_scale() {
        assert_eq!(marks(Axis::new("", [93.1, 94.05])), "93.2 93.4 93.6 93.8 94.0");
        assert_eq!(marks(Axis::new("", [-3e12, 1e12])), "−3e12 −2e12 −1e12 0 1e12");
        assert_eq!(marks(Axis::new("", [1e-9, 2e-9])), "1.0e−9 1.2e−9 1.4e−9 1.6e−9 1.8e−9 2.0e−9");
        assert_eq!(marks(Axis::new("", [0.0, 2.0]).whole()), "0 1 2");
        assert_eq!(marks(Axis::new("", [0.0, f64::NEG_INFINITY])), "−1.0 −0.5 0.0 0.5 1.0");
        assert_eq!(marks(Axis::logarithmic("", [0.0, 0.04, 3.0])), "0.05 0.1 0.2 0.5 1 2");
    }
}
