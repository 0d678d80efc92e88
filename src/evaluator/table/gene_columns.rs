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

/// The rows that agree in some columns.
pub struct Groups {
    /// Each row's group. They are numbered as they first appear.
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Groups {
    pub fn by<'a>(columns: impl IntoIterator<Item = &'a GeneColumn>, rows: usize) -> Self {
        let all = Self { of_row: vec![0; rows], count: 1 };
        columns.into_iter().fold(all, |groups, column| groups.split_by(column))
    }

    /// The first row of each group.
    pub fn first_rows(&self) -> impl Iterator<Item = usize> {
        let mut rows = self.of_row.iter().enumerate();
        (0..self.count as u32).filter_map(move |group| Some(rows.find(|row| *row.1 == group)?.0))
    }

    pub fn split_by(&self, column: &GeneColumn) -> Self {
        let (mut known, mut last) = (HashMap::default(), None);
        let group = |(&group, &code): (&u32, &u32)| {
            // The runs of a cell mostly stand together.
            let (key, next) = (u64::from(group) << 32 | u64::from(code), known.len() as u32);
            let found = last.filter(|&(before, _)| before == key);
            last.insert(found.unwrap_or_else(|| (key, *known.entry(key).or_insert(next)))).1
        };
        let of_row = Vec::from_iter(self.of_row.iter().zip(&column.codes).map(group));
        Self { of_row, count: known.len() }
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
    let codes = |row: usize| Vec::from_iter(columns.iter().map(|column| column.codes[row]));
    let mut cells = Vec::from_iter(groups.first_rows().map(codes).zip(0..));
    cells.sort_unstable();
    let mut ids = vec![0; cells.len()];
    (0..).zip(&cells).for_each(|(id, cell)| ids[cell.1] = id);
    let genes = columns.into_iter().map(|column| Gene::choice(column.name, column.choices));
    let cells = cells.into_iter().map(|cell| cell.0.into_iter().map(f64::from).collect());
    let space = GeneSpace::new(name, genes.collect())?.limited_to(cells.collect());
    Ok((space, groups.of_row.iter().map(|&group| ids[group as usize]).collect()))
}
