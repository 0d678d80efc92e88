//! Names for variants, made of what sets them apart.

use super::units::printable;
use super::variant::Variant;
use crate::space::Value;

/// A variant's script, and those of its parameters that differ among that script's variants.
pub struct Label {
    /// Left out where all variants share it and their parameters tell them apart.
    pub script: Option<String>,
    /// The one that changes most often from variant to variant comes last.
    pub swept: Vec<(String, Value)>,
    /// The whole label, which no other variant has.
    pub text: String,
}

impl Label {
    pub fn all(variants: &[Variant]) -> Vec<Self> {
        let mut labels: Vec<Self> = Vec::new();
        for Variant { results, .. } in variants {
            let kin = variants.iter().map(|other| &other.results);
            let kin = Vec::from_iter(kin.filter(|other| other.script == results.script));
            let changes = |name: &String| {
                let values = Vec::from_iter(kin.iter().filter_map(|other| other.params.get(name)));
                values.windows(2).filter(|pair| pair[0] != pair[1]).count()
            };
            let mut swept = Vec::from_iter(results.params.clone());
            swept.retain(|(name, _)| changes(name) > 0);
            swept.sort_by_cached_key(|(name, _)| changes(name));
            let named = kin.len() < variants.len() || swept.is_empty();
            let script = named.then(|| results.script.clone());
            let mut label = Self { script, swept, text: String::new() };
            let plain = label.parts().join(" ");
            let numbered = (2..).map(|number| format!("{plain} ({number})"));
            let mut texts = std::iter::once(plain.clone()).chain(numbered);
            let free = texts.find(|text| labels.iter().all(|taken| taken.text != *text));
            label.text = free.unwrap_or_default();
            labels.push(label);
        }
        labels
    }

    /// The script, and `name=value` for each swept parameter.
    pub fn parts(&self) -> Vec<String> {
        let swept = self.swept.iter().map(|(name, value)| format!("{name}={value}"));
        self.script.iter().cloned().chain(swept).map(|part| printable(&part)).collect()
    }
}

/// Variants that make a full grid: the last part of a label is its column, and the rest its row.
pub struct Grid {
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// The variants' indices, row by row.
    pub members: Vec<usize>,
}

impl Grid {
    /// `None` unless these members fill at least two rows and two columns, in order.
    pub fn of(labels: &[Label], members: Vec<usize>) -> Option<Self> {
        let place = |&member: &usize| {
            let mut parts = labels[member].parts();
            parts.pop().map(|column| (parts.join(" "), column))
        };
        let places: Vec<(String, String)> = members.iter().map(place).collect::<Option<_>>()?;
        let lines = Vec::from_iter(places.chunk_by(|a, b| a.0 == b.0));
        let columns = Vec::from_iter(lines.first()?.iter().map(|place| place.1.clone()));
        let full = lines.iter().all(|line| line.iter().map(|place| &place.1).eq(&columns));
        let rows = Vec::from_iter(lines.iter().map(|line| line[0].0.clone()));
        (full && rows.len() > 1 && columns.len() > 1).then_some(Self { rows, columns, members })
    }

    /// The grid of each script that was swept over two or more parameters.
    pub fn by_script(labels: &[Label]) -> Vec<Self> {
        let indices = Vec::from_iter(0..labels.len());
        let scripts = indices.chunk_by(|&a, &b| labels[a].script == labels[b].script);
        scripts.filter_map(|members| Self::of(labels, members.into())).collect()
    }
}
