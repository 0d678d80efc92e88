//! Rows and numbers from a CSV file as people save it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::Result;

/// The header must stand within this many lines and bytes of the top.
const HEADER_LINES: usize = 30;
const HEADER_BYTES: u64 = 1 << 20;
/// How spreadsheets, R and pandas write a missing number.
const MISSING: [&str; 7] = ["", "nan", "na", "n/a", "#n/a", "null", "none"];

/// A CSV file, read up to the end of its header.
pub struct Sheet {
    /// The columns' names as written, without the space around them.
    pub columns: Vec<String>,
    reader: csv::Reader<Box<dyn Read>>,
    row: ByteRecord,
    /// The number of lines above the first that `reader` reads.
    skipped: u64,
    /// Whether a comma in a number is a decimal mark, as it is where fields have another separator.
    pub decimal_comma: bool,
}

/// A column's name without its letter case and its choice of word separator.
pub fn plain_name(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

fn reader<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(source)
}

impl Sheet {
    /// Opens the file. Its header is the first line that has a column named `key`.
    pub fn open(path: &Path, key: &str) -> Result<Self> {
        let file = File::open(path).map_err(|cause| error!("cannot open it: {cause}"))?;
        let zipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        let bytes: Box<dyn Read> =
            if zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut text = BufReader::new(
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes),
        );
        let mut top = Vec::new();
        (&mut text)
            .take(HEADER_BYTES)
            .read_to_end(&mut top)
            .map_err(|cause| error!("cannot read it: {cause}"))?;

        let header = b",;\t|".iter().filter_map(|&delimiter| {
            let rows = reader(&top[..], delimiter).into_byte_records().take(HEADER_LINES);
            let is_key =
                |name: &[u8]| plain_name(&String::from_utf8_lossy(name)) == plain_name(key);
            Some((rows.flatten().find(|row| row.len() > 1 && row.iter().any(is_key))?, delimiter))
        });
        let Some((header, delimiter)) = header.max_by_key(|(row, _)| row.len()) else {
            let first =
                top.lines().map_while(|line| line.ok()).find(|line| !line.trim().is_empty());
            let first: String = first.unwrap_or_default().chars().take(120).collect();
            return Err(
                error!("it has no column named `{key}`").hint(format!("it begins with `{first}`"))
            );
        };
        let (start, skipped) = header.position().map_or((0, 0), |at| (at.byte(), at.line() - 1));
        let mut top = Cursor::new(top);
        top.set_position(start);
        let mut sheet = Self {
            columns: header
                .iter()
                .map(|name| String::from_utf8_lossy(name).trim().into())
                .collect(),
            reader: reader(Box::new(top.chain(text)), delimiter),
            row: ByteRecord::new(),
            skipped,
            decimal_comma: delimiter != b',',
        };
        sheet.advance()?;
        Ok(sheet)
    }

    /// Moves to the next row that is not empty. False at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        while self
            .reader
            .read_byte_record(&mut self.row)
            .map_err(|cause| error!("cannot read it: {cause}"))?
        {
            let filled = |field: &[u8]| !field.trim_ascii().is_empty();
            if self.row.iter().skip(self.columns.len()).any(filled) {
                let (line, fields, columns) = (self.line(), self.row.len(), self.columns.len());
                return Err(error!(
                    "line {line} has {fields} fields, but the header has {columns}"
                )
                .hint("a field that holds the separator needs quotes around it"));
            }
            if self.row.iter().any(filled) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The line at which the current row starts.
    pub fn line(&self) -> u64 {
        self.skipped + self.row.position().map_or(0, csv::Position::line)
    }

    /// A field of the current row.
    pub fn text(&self, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.row.get(column).unwrap_or_default().trim_ascii())
    }

    /// A field as a number: NaN if it is missing, and a fraction if it ends in `%`.
    pub fn number(&self, column: usize) -> Result<f64> {
        let text = self.text(column);
        if let Some(number) = text.parse().ok().filter(|number: &f64| number.is_finite()) {
            return Ok(number);
        }
        if MISSING.iter().any(|word| word.eq_ignore_ascii_case(&text)) {
            return Ok(f64::NAN);
        }
        let name = &self.columns[column];
        // With a comma between fields, 1,234 may be either. Elsewhere the comma is a decimal mark.
        let grouped =
            text.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
        if grouped && !self.decimal_comma {
            return Err(error!("`{text}` in the column `{name}` has a comma that may group thousands or mark decimals")
                .hint("write numbers with a decimal point and no grouping"));
        }
        let plain = text.replace(',', ".");
        let number = match plain.strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(from_percent),
            None => plain.parse(),
        };
        number
            .ok()
            .filter(|number| number.is_finite())
            .ok_or_else(|| error!("`{text}` in the column `{name}` is not a number"))
    }
}

/// The fraction that the same digits would give with the point moved, free of rounding error.
pub fn from_percent(percent: f64) -> f64 {
    format!("{percent}e-2").parse().unwrap_or(f64::NAN)
}
