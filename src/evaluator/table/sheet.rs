//! The rows of a CSV file as people save it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read, Take};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder};
use flate2::read::MultiGzDecoder;

use super::notation::Mark;
use crate::{Error, Result, files};

/// The header must stand within this many lines of the top.
const HEADER_LINES: usize = 30;
/// The longest row, and the part of the file that shows how it is written.
const MAX_ROW_BYTES: u64 = 1 << 20;
pub const MAX_COLUMNS: usize = 2_000;
/// The most rows times columns. All of NAS-Bench-101 has about 70 million.
const MAX_FIELDS: u64 = 200_000_000;

/// A CSV file, read up to the end of its header.
pub struct Sheet {
    /// The columns' names as written, without the space around them.
    pub columns: Vec<String>,
    /// The decimal mark of its numbers.
    pub mark: Mark,
    reader: csv::Reader<Take<Lines>>,
    row: ByteRecord,
    rows: u64,
    /// The number of lines above the first that `reader` reads.
    skipped: u64,
}

/// A column's name without its letter case and its choice of word separator.
pub fn plain_name(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

fn reader<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(source)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    error!("cannot read it: {cause}")
}

/// Text in which every line ends in one `\n`, the only ending that the CSV reader counts.
struct Lines {
    source: Box<dyn Read>,
    after_return: bool,
    has_ended: bool,
}

impl Lines {
    fn new(source: impl Read + 'static) -> Self {
        Self { source: Box::new(source.chain(&b"\n"[..])), after_return: false, has_ended: false }
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.has_ended = count == 0;
        if count == 0 || !self.after_return && !buffer[..count].contains(&b'\r') {
            return Ok(count);
        }
        let mut kept = 0;
        for at in 0..count {
            let byte = buffer[at];
            buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(!(self.after_return && byte == b'\n'));
            self.after_return = byte == b'\r';
        }
        if kept == 0 { self.read(buffer) } else { Ok(kept) }
    }
}

/// Why the top of a file has no header.
fn headless(top: &[u8], key: &str) -> Error {
    if top.starts_with(b"PK\x03\x04") || top.starts_with(b"\xd0\xcf\x11\xe0") {
        return error!("it is a workbook or a zip archive").hint("save the sheet as \"CSV UTF-8\"");
    }
    let mut lines = top.split(|byte| matches!(byte, b'\n' | b'\r'));
    let Some(first) = lines.find(|line| !line.trim_ascii().is_empty()) else {
        return error!("it is empty");
    };
    let first: String = String::from_utf8_lossy(first).chars().take(120).collect();
    error!("it has no column named `{key}`").hint(format!(
        "it begins with `{first}`\n\
         a TOML file with `table`, `maximize` or `minimize`, and `genes` can name another column"
    ))
}

impl Sheet {
    /// Opens the file. Its header is the first line that has a column named `key`.
    pub fn open(path: &Path, key: &str) -> Result<Self> {
        let file = File::open(path).map_err(|cause| error!("cannot open it: {cause}"))?;
        let mut text = files::decoded(match files::has_extension(path, "gz") {
            true => Box::new(MultiGzDecoder::new(file)) as Box<dyn Read>,
            false => Box::new(file),
        });
        let mut top = Vec::new();
        (&mut text).take(MAX_ROW_BYTES).read_to_end(&mut top).map_err(unreadable)?;

        let is_key = |name: &[u8]| plain_name(&String::from_utf8_lossy(name)) == plain_name(key);
        let rows =
            |delimiter| reader(Lines::new(Cursor::new(top.clone())), delimiter).into_byte_records();
        let headers = b",;\t|".iter().filter_map(|&delimiter| {
            let mut rows = rows(delimiter).flatten();
            let is_header = |row: &ByteRecord| row.len() > 1 && row.iter().any(is_key);
            Some((rows.by_ref().take(HEADER_LINES).find(is_header)?, delimiter, rows))
        });
        let (header, delimiter, below) =
            headers.max_by_key(|found| found.0.len()).ok_or_else(|| headless(&top, key))?;
        if header.len() > MAX_COLUMNS {
            bail!("it has {} columns, and the limit is {MAX_COLUMNS}", header.len());
        }
        let at = header.iter().position(is_key).unwrap_or_default();
        let shown = below.filter_map(|row| Mark::shown_by(row.get(at)?)).next();
        let mark = shown.unwrap_or(if delimiter == b',' { Mark::Point } else { Mark::Comma });

        let (start, skipped) = header.position().map_or((0, 0), |at| (at.byte(), at.line() - 1));
        let mut lines = Lines::new(Cursor::new(top).chain(text));
        io::copy(&mut (&mut lines).take(start), &mut io::sink()).map_err(unreadable)?;
        let names = header.iter().map(|name| String::from_utf8_lossy(name).trim().into());
        let mut sheet = Self {
            columns: names.collect(),
            mark,
            reader: reader(lines.take(0), delimiter),
            row: ByteRecord::new(),
            rows: 0,
            skipped,
        };
        sheet.read_row()?;
        Ok(sheet)
    }

    fn read_row(&mut self) -> Result<bool> {
        self.reader.get_mut().set_limit(MAX_ROW_BYTES);
        let found = self.reader.read_byte_record(&mut self.row).map_err(unreadable)?;
        // A whole row ends at its line break, before the reader looks for more.
        let source = self.reader.get_ref();
        let (is_cut, is_open) = (source.limit() == 0, found && source.get_ref().has_ended);
        if is_cut || is_open {
            let line = self.line() + u64::from(found);
            return Err(match is_cut {
                true => error!("the row at line {line} is longer than 1 MB, which is the limit"),
                false => error!("a quote in the row at line {line} is never closed"),
            }
            .hint("a field that begins with a quote goes on until the next quote"));
        }
        self.rows += 1;
        if self.rows * self.columns.len() as u64 > MAX_FIELDS {
            bail!("its rows times its columns are more than {MAX_FIELDS}, which is the limit");
        }
        Ok(found)
    }

    /// Moves to the next row, past those that are empty or repeat the header. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_row()? {
            let filled = |field: &[u8]| !field.trim_ascii().is_empty();
            if self.row.iter().skip(self.columns.len()).any(filled) {
                let (line, fields, columns) = (self.line(), self.row.len(), self.columns.len());
                return Err(error!(
                    "line {line} has {fields} fields, but the header has {columns}"
                )
                .hint("a field that holds the separator needs quotes around it"));
            }
            let is_header = (0..self.columns.len()).all(|at| self.text(at) == self.columns[at]);
            if self.row.iter().any(filled) && !is_header {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The line at which the current row starts. The row's own position would be that of any
    /// blank lines above it.
    pub fn line(&self) -> u64 {
        let within = self.row.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        self.skipped + self.reader.position().line() - 1 - within as u64
    }

    /// A field of the current row.
    pub fn text(&self, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.row.get(column).unwrap_or_default().trim_ascii())
    }

    /// A field as a number: NaN if it is missing, and a fraction if it ends in `%`.
    pub fn number(&self, column: usize) -> Result<f64> {
        self.mark.read(&self.text(column), &self.columns[column])
    }
}
