//! Rows of numbers, most of which may be zero.

/// A column and its value.
pub type Entry = (u32, f64);

/// A sparse matrix, row by row.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Features {
    width: usize,
    ends: Vec<usize>,
    entries: Vec<Entry>,
}

impl Features {
    /// No rows yet, each of `width` columns.
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    pub(super) fn set_width(&mut self, width: usize) {
        self.width = width;
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    fn start(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    /// Adds `value` to a column of the row that [`Features::end_row`] will complete.
    #[inline]
    pub fn add(&mut self, column: usize, value: f64) {
        if value != 0.0 {
            self.entries.push((column as u32, value));
        }
    }

    /// Completes a row.
    #[inline]
    pub fn end_row(&mut self) {
        let start = self.start(self.len());
        if !self.entries[start..].is_sorted_by(|a, b| a.0 < b.0) {
            self.entries[start..].sort_unstable_by_key(|entry| entry.0);
            let mut last = start;
            for at in start + 1..self.entries.len() {
                let entry = self.entries[at];
                if entry.0 == self.entries[last].0 {
                    self.entries[last].1 += entry.1;
                } else {
                    last += 1;
                    self.entries[last] = entry;
                }
            }
            self.entries.truncate(last + 1);
        }
        self.ends.push(self.entries.len());
    }

    /// Adds a row of all its columns' values.
    pub fn push(&mut self, values: impl IntoIterator<Item = f64>) {
        values.into_iter().enumerate().for_each(|(column, value)| self.add(column, value));
        self.end_row();
    }

    /// Adds the rows of another matrix.
    pub fn append(&mut self, other: &Self) {
        self.width = other.width;
        self.ends.extend(other.ends.iter().map(|end| end + self.entries.len()));
        self.entries.extend_from_slice(&other.entries);
    }

    /// The entries of a row that are not zero, by ascending column.
    #[inline]
    pub fn row(&self, row: usize) -> &[Entry] {
        &self.entries[self.start(row)..self.ends[row]]
    }

    /// Every row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Entry]> + Clone {
        (0..self.len()).map(|row| self.row(row))
    }

    /// A row with its zeros.
    pub fn dense(&self, row: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.width];
        self.row(row).iter().for_each(|&(column, value)| values[column as usize] = value);
        values
    }

    /// The columns in which the rows differ.
    pub fn varying(&self) -> Vec<usize> {
        let first = if self.is_empty() { Vec::new() } else { self.dense(0) };
        let (mut like_first, mut varies) = (vec![0; self.width], vec![false; self.width]);
        for &(column, value) in &self.entries {
            let column = column as usize;
            like_first[column] += usize::from(value == first[column]);
            varies[column] |= value != first[column];
        }
        let lacks_some = |column: usize| (1..self.len()).contains(&like_first[column]);
        (0..self.width).filter(|&column| varies[column] || lacks_some(column)).collect()
    }

    /// The values in these columns, zeros included, row after row.
    pub fn select(&self, columns: &[usize]) -> Vec<f64> {
        let mut places = vec![None; self.width];
        columns.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));
        let mut values = vec![0.0; self.len() * columns.len()];
        for (row, entries) in self.rows().enumerate() {
            for &(column, value) in entries {
                if let Some(place) = places[column as usize] {
                    values[row * columns.len() + place] = value;
                }
            }
        }
        values
    }

    /// The mean of each column.
    pub fn mean(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        self.entries.iter().for_each(|&(column, value)| sums[column as usize] += value);
        sums.into_iter().map(|sum| sum / self.len().max(1) as f64).collect()
    }
}
