//! The columns of a user's table that together name a cell, and the space that they make.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::notation::{Mark, is_missing};
use super::sheet::Sheet;
use crate::Result;
use crate::space::{Gene, GeneSpace, Value};

/// A column that is a gene, or may be one.
pub struct GeneColumn {
    pub name: String,
    pub column: usize,
    /// For each row, an index into `choices`.
    pub codes: Vec<u32>,
    /// Once it is settled: each value once, the numbers by size and then the rest by their text.
    pub choices: Vec<Value>,
    /// While it is read: the code of each text.
    texts: HashMap<String, u32>,
}

/// The rows that agree in some settled columns.
pub struct Groups {
    /// Each row's group. They are numbered in the order of their codes, the first column's first.
    pub of_row: Vec<u32>,
    /// The first row of each group.
    pub first_rows: Vec<u32>,
}

impl Groups {
    pub fn by<'a>(columns: impl IntoIterator<Item = &'a GeneColumn>, rows: usize) -> Self {
        Self { of_row: vec![0; rows], first_rows: vec![0] }.split_by(columns)
    }

    pub fn count(&self) -> usize {
        self.first_rows.len()
    }

    /// Each row's key has its codes as digits, and becomes its group's number before it overflows.
    pub fn split_by<'a>(&self, columns: impl IntoIterator<Item = &'a GeneColumn>) -> Self {
        let start = |groups: &Self| {
            (Vec::from_iter(groups.of_row.iter().map(|&it| u64::from(it))), groups.count() as u64)
        };
        let (mut keys, mut bound) = start(self);
        for column in columns {
            let base = column.choices.len() as u64;
            if bound.checked_mul(base).is_none() {
                (keys, bound) = start(&Self::of_keys(keys));
            }
            keys.iter_mut()
                .zip(&column.codes)
                .for_each(|(key, &it)| *key = *key * base + u64::from(it));
            bound *= base;
        }
        Self::of_keys(keys)
    }

    fn of_keys(keys: Vec<u64>) -> Self {
        let mut order = Vec::from_iter(keys.into_iter().zip(0u32..));
        order.sort_unstable();
        let (mut of_row, mut first_rows) = (vec![0; order.len()], Vec::new());
        for (group, rows) in (0..).zip(order.chunk_by(|a, b| a.0 == b.0)) {
            rows.iter().for_each(|&(_, row)| of_row[row as usize] = group);
            first_rows.push(rows[0].1);
        }
        Self { of_row, first_rows }
    }
}

/// How often each number below `count` occurs.
pub fn tally(codes: &[u32], count: usize) -> Vec<usize> {
    let mut tally = vec![0; count];
    codes.iter().for_each(|&code| tally[code as usize] += 1);
    tally
}

/// What a field means: `3` and `3.0` are one value, and so are `TRUE` and `true`.
fn value(sheet: &Sheet, column: usize) -> Value {
    let text = sheet.text(column);
    // Among decimal points, `64,32` is a list of sizes.
    let is_list = sheet.mark == Mark::Point && text.contains(',');
    match (text.to_lowercase().parse(), sheet.number(column)) {
        (Ok(flag), _) => Value::Bool(flag),
        (_, Ok(number)) if !number.is_nan() && !is_list => {
            let exact = number.fract() == 0.0 && number.abs() < 1e15;
            text.parse().map_or(
                if exact { Value::Int(number as i64) } else { Value::Float(number) },
                Value::Int,
            )
        }
        _ => Value::from_field(&text),
    }
}

fn order(a: &Value, b: &Value) -> Ordering {
    let size = |value: &Value| value.number().unwrap_or(f64::INFINITY);
    size(a).total_cmp(&size(b)).then_with(|| a.to_string().cmp(&b.to_string()))
}

impl GeneColumn {
    pub fn new(name: String, column: usize) -> Self {
        Self { name, column, codes: Vec::new(), choices: Vec::new(), texts: HashMap::default() }
    }

    /// Takes its field of the current row.
    pub fn read(&mut self, sheet: &Sheet) {
        let text = sheet.text(self.column);
        let code = self.texts.get(&*text).copied().unwrap_or_else(|| {
            self.choices.push(value(sheet, self.column));
            *self.texts.entry(text.into()).or_insert(self.choices.len() as u32 - 1)
        });
        self.codes.push(code);
    }

    /// After the last row, makes its choices independent of the rows' order and of their spelling.
    pub fn settle(&mut self) {
        self.texts = HashMap::default();
        let mut values = Vec::from_iter(self.choices.drain(..).enumerate());
        values.sort_by(|a, b| order(&a.1, &b.1));
        let mut places = vec![0; values.len()];
        for (code, value) in values {
            if self.choices.last() != Some(&value) {
                self.choices.push(value);
            }
            places[code] = self.choices.len() as u32 - 1;
        }
        self.codes.iter_mut().for_each(|code| *code = places[*code as usize]);
    }

    /// How many of its choices are numbers, and how many others are not merely missing.
    pub fn numbers_and_words(&self) -> (usize, usize) {
        let count = |test: fn(&&Value) -> bool| self.choices.iter().filter(test).count();
        let numbers = count(|value| matches!(value, Value::Int(_) | Value::Float(_)));
        let missing = count(|value| matches!(value, Value::Text(text) if is_missing(text)));
        (numbers, self.choices.len() - numbers - missing)
    }

    /// Refuses a value that is misspelt for certain, and gives a note on one that may be: a word
    /// among numbers may be meant, as `auto` is, or be a row of totals.
    pub fn doubt(&self, line: impl Fn(usize) -> u64) -> Result<Option<String>> {
        let Self { name, codes, choices, .. } = self;
        let first = |test: &dyn Fn(usize) -> bool| {
            let row = codes.iter().position(|&code| test(code as usize))?;
            Some((choices[codes[row] as usize].to_string(), line(row)))
        };
        let is_text = |code: usize| choices[code].number().is_none();
        let is_garbled =
            |code| matches!(&choices[code], Value::Text(it) if it.contains('\u{fffd}'));
        if let Some((text, line)) = first(&is_garbled) {
            return Err(error!("line {line}: `{text}` in the column `{name}` is not UTF-8")
                .hint("save the sheet as \"CSV UTF-8\""));
        }
        let words = choices.iter().filter(|value| value.number().is_none());
        let mut words = Vec::from_iter(words.map(Value::to_string));
        words.sort_by_cached_key(|word| word.to_lowercase());
        if let Some([one, other]) =
            words.array_windows().find(|[a, b]| a.to_lowercase() == b.to_lowercase())
        {
            return Err(error!("the column `{name}` has both `{one}` and `{other}`")
                .hint("spell one value in one way"));
        }
        let rows = tally(codes, choices.len());
        let is_stray = |code| rows[code] == 1 && codes.len() >= 4 * choices.len();
        let note = |test: &dyn Fn(usize) -> bool, what: &str| {
            let (text, line) = first(&|code| is_text(code) && test(code))?;
            Some(format!("the gene {name} has {what}: {text:?} at line {line}"))
        };
        Ok(note(&|_| words.len() < choices.len(), "text among its numbers")
            .or_else(|| note(&|code| choices[code] == "".into(), "empty fields, taken as a value"))
            .or_else(|| note(&is_stray, "a value that only one row has")))
    }
}

/// The space of the rows' cells, and each row's identity in it.
pub fn space(name: &str, columns: Vec<GeneColumn>, rows: usize) -> Result<(GeneSpace, Vec<u64>)> {
    let groups = Groups::by(&columns, rows);
    let code = |column: &GeneColumn, row: u32| f64::from(column.codes[row as usize]);
    let codes = |&row: &u32| columns.iter().map(|column| code(column, row)).collect();
    let cells = groups.first_rows.iter().map(codes).collect();
    let genes = columns.into_iter().map(|column| Gene::choice(column.name, column.choices));
    let space = GeneSpace::new(name, genes.collect())?.limited_to(cells);
    Ok((space, groups.of_row.into_iter().map(u64::from).collect()))
}
