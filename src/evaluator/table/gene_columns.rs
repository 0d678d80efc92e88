//! The columns of a user's table that together name a cell, and the space that they make.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::sheet::Sheet;
use crate::Result;
use crate::space::{FORMULA_STARTS, Gene, GeneSpace, Value};

/// Collects the genes of row after row.
pub struct GeneColumns {
    columns: Vec<GeneColumn>,
    /// Each distinct row, as an index into each column's texts, with the order of its arrival.
    cells: HashMap<Vec<u32>, u32>,
}

struct GeneColumn {
    name: String,
    column: usize,
    /// Each distinct text, with an index into `values`.
    texts: HashMap<String, u32>,
    values: Vec<Value>,
}

/// What a field means: `3` and `3.0` are one value, and so are `TRUE` and `true`.
fn value(sheet: &Sheet, column: usize) -> Value {
    let text = sheet.text(column);
    match (text.to_lowercase().parse(), sheet.number(column)) {
        (Ok(flag), _) => Value::Bool(flag),
        // Between commas, a quoted `64,32` is a list of sizes and not a decimal.
        (_, Ok(number)) if !number.is_nan() && (sheet.decimal_comma || !text.contains(',')) => {
            let exact = number.fract() == 0.0 && number.abs() < 1e15;
            text.parse().map_or(
                if exact { Value::Int(number as i64) } else { Value::Float(number) },
                Value::Int,
            )
        }
        _ => text
            .strip_prefix('\'')
            .filter(|rest| rest.starts_with(FORMULA_STARTS))
            .unwrap_or(&text)
            .into(),
    }
}

/// Numbers by size, and then the rest by their text.
fn order(a: &Value, b: &Value) -> Ordering {
    let size = |value: &Value| value.number().unwrap_or(f64::INFINITY);
    size(a).total_cmp(&size(b)).then_with(|| a.to_string().cmp(&b.to_string()))
}

impl GeneColumns {
    pub fn new(columns: impl Iterator<Item = (String, usize)>) -> Self {
        let columns = columns.map(|(name, column)| GeneColumn {
            name,
            column,
            texts: HashMap::default(),
            values: Vec::new(),
        });
        Self { columns: columns.collect(), cells: HashMap::default() }
    }

    /// A number for the current row's cell, which [`GeneColumns::finish`] turns into its identity.
    pub fn read(&mut self, sheet: &Sheet) -> u64 {
        let cell = self.columns.iter_mut().map(|gene| {
            let text = sheet.text(gene.column);
            gene.texts.get(&*text).copied().unwrap_or_else(|| {
                gene.values.push(value(sheet, gene.column));
                *gene.texts.entry(text.into()).or_insert(gene.values.len() as u32 - 1)
            })
        });
        let next = self.cells.len() as u32;
        (*self.cells.entry(cell.collect()).or_insert(next)).into()
    }

    /// Notes on words among numbers, which may be meant, as `auto` is, or be a row of totals.
    pub fn doubts(&self) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for GeneColumn { name, values, .. } in &self.columns {
            let mut words = Vec::from_iter(
                values.iter().filter(|value| value.number().is_none()).map(Value::to_string),
            );
            words.sort_by_key(|word| word.to_lowercase());
            if let Some([one, other]) =
                words.array_windows().find(|[a, b]| a != b && a.to_lowercase() == b.to_lowercase())
            {
                return Err(error!("the column `{name}` has both `{one}` and `{other}`")
                    .hint("spell one value in one way"));
            }
            if (1..values.len()).contains(&words.len()) {
                notes.push(format!(
                    "the gene {name} has text among its numbers, such as \"{}\"",
                    words[0]
                ));
            }
        }
        Ok(notes)
    }

    /// The space, which does not depend on the order of the rows, and the identity for each number.
    pub fn finish(self, name: &str) -> Result<(GeneSpace, Vec<u64>)> {
        let (mut genes, mut codes) = (Vec::new(), Vec::new());
        for column in self.columns {
            let mut choices = column.values.clone();
            choices.sort_by(order);
            choices.dedup();
            let code =
                |value| choices.partition_point(|choice| order(choice, value).is_lt()) as u32;
            codes.push(Vec::from_iter(column.values.iter().map(code)));
            genes.push(Gene::choice(column.name, choices));
        }
        let mut cells: Vec<(Vec<u32>, u32)> = self.cells.into_iter().collect();
        for (cell, _) in &mut cells {
            cell.iter_mut().zip(&codes).for_each(|(value, codes)| *value = codes[*value as usize]);
        }
        cells.sort_unstable();
        let (mut ids, mut distinct) = (vec![0; cells.len()], Vec::new());
        for twins in cells.chunk_by(|a, b| a.0 == b.0) {
            twins.iter().for_each(|&(_, number)| ids[number as usize] = distinct.len() as u64);
            distinct.push(twins[0].0.iter().map(|&code| code.into()).collect());
        }
        Ok((GeneSpace::new(name, genes)?.limited_to(distinct), ids))
    }
}
