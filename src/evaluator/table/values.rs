//! One metric's values while a table is being collected, kept small.

use bytes::Bytes;
use foldhash::HashMap;

use super::column::Numbers;

/// A value for each run, or NaN. It is cut short after the last that is known.
#[derive(Clone)]
pub enum Values {
    /// While they are few, as accuracies on a fixed set of images are: codes into a palette, whose
    /// first entry is NaN.
    Coded {
        codes: Vec<u16>,
        palette: Vec<f64>,
        known: HashMap<u64, u16>,
    },
    Plain(Vec<f64>),
}

impl Default for Values {
    fn default() -> Self {
        Self::Coded { codes: Vec::new(), palette: vec![f64::NAN], known: HashMap::default() }
    }
}

fn bytes<const N: usize>(items: impl Iterator<Item = [u8; N]>) -> Bytes {
    Vec::from_iter(items).into_flattened().into()
}

impl Values {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Coded { codes, .. } if codes.is_empty())
    }

    /// Sets the value of a run that comes after all others.
    pub fn set(&mut self, run: usize, value: f64) {
        if let Self::Coded { codes, palette, known } = self {
            if let Ok(next) = u16::try_from(palette.len()) {
                let code = *known.entry(value.to_bits()).or_insert(next);
                palette.extend((code == next).then_some(value));
                codes.resize(run, 0);
                return codes.push(code);
            }
            *self = Self::Plain(codes.iter().map(|&code| palette[usize::from(code)]).collect());
        }
        if let Self::Plain(values) = self {
            values.resize(run, f64::NAN);
            values.push(value);
        }
    }

    pub fn get(&self, run: usize) -> f64 {
        match self {
            Self::Coded { codes, palette, .. } => {
                palette[codes.get(run).map_or(0, |&code| code.into())]
            }
            Self::Plain(values) => values.get(run).copied().unwrap_or(f64::NAN),
        }
    }

    /// The values of these runs, exactly, in a small form that does not depend on their arrival.
    pub fn gather(&self, runs: impl ExactSizeIterator<Item = usize> + Clone) -> Numbers {
        if let Self::Coded { codes, palette, .. } = self
            && 4 * palette.len() < runs.len()
        {
            let mut sorted = palette.clone();
            sorted.sort_by(f64::total_cmp);
            let place =
                |value: &f64| sorted.partition_point(|other| other.total_cmp(value).is_lt()) as u16;
            let recoded: Vec<u16> = palette.iter().map(place).collect();
            let codes = runs
                .map(|run| recoded[codes.get(run).map_or(0, |&code| code.into())].to_le_bytes());
            return Numbers::Codes16(
                bytes(codes),
                bytes(sorted.iter().map(|value| value.to_le_bytes())),
            );
        }
        let values = runs.map(|run| self.get(run));
        match values.clone().all(|value| value.is_nan() || f64::from(value as f32) == value) {
            true => Numbers::Singles(bytes(values.map(|value| (value as f32).to_le_bytes()))),
            false => Numbers::Doubles(bytes(values.map(f64::to_le_bytes))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_keeps_the_values_and_the_gaps() {
        for (distinct, unit) in [(7, 0.1), (70_000, 0.5), (70_000, 0.1)] {
            let value = |run: usize| {
                (run % 5 != 1 && run < 99_990).then(|| (run % distinct) as f64 * unit - 0.5)
            };
            let mut values = Values::default();
            (0..100_000)
                .filter_map(|run| Some((run, value(run)?)))
                .for_each(|(run, value)| values.set(run, value));
            let numbers = values.gather((0..100_000).rev());
            assert!((0..100_000).all(|run| {
                Some(numbers.get(99_999 - run)).filter(|got| !got.is_nan()) == value(run)
            }));
        }
    }
}
