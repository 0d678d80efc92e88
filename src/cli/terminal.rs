//! Writing to the terminal or a pipe.

use std::io::{self, ErrorKind, StdoutLock, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use nasrhai::{Error, Result};
use unicode_width::UnicodeWidthStr;

static HAS_READER: AtomicBool = AtomicBool::new(true);

/// Writes to standard output. That the reader has gone, as `head` does, is no error.
pub fn write_out(text: &str) -> Result<()> {
    write_with(|out| out.write_all(text.as_bytes()))
}

/// Like [`write_out`], for output that is made piece by piece.
pub fn write_with(write: impl FnOnce(&mut StdoutLock) -> io::Result<()>) -> Result<()> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => {
            HAS_READER.store(false, Ordering::Relaxed);
            Ok(())
        }
        result => result.map_err(|cause| Error::new(format!("cannot write the output: {cause}"))),
    }
}

/// False once a write has found the reader of standard output gone.
pub fn has_reader() -> bool {
    HAS_READER.load(Ordering::Relaxed)
}

/// Writes a line to standard error, in colour only where that is wanted. A failure has nowhere to go.
pub fn tell(line: &str) {
    _ = writeln!(anstream::stderr().lock(), "{line}");
}

pub fn write_json(value: &impl serde::Serialize) -> Result<()> {
    write_out(
        &(serde_json::to_string(value).map_err(|cause| Error::new(cause.to_string()))? + "\n"),
    )
}

/// Names, each with its text wrapped beside it.
pub fn columns(
    rows: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    indent: &str,
) -> String {
    const WIDTH: usize = 100;
    let rows = Vec::from_iter(rows);
    let longest = rows.iter().map(|row| row.0.as_ref().width()).max().unwrap_or(0).min(WIDTH / 3);
    let mut text = String::new();
    for (name, words) in &rows {
        let mut line = format!("{indent}{:longest$} ", name.as_ref());
        for word in words.as_ref().split_whitespace() {
            if line.width() + 1 + word.width() > WIDTH {
                text.extend([line.trim_end(), "\n"]);
                line = format!("{indent}{:longest$} ", "");
            }
            line.extend([" ", word]);
        }
        text.extend([line.trim_end(), "\n"]);
    }
    text
}
