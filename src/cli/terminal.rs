//! Writing to the terminal or a pipe.

use std::io::{self, ErrorKind, StdoutLock, Write};

use nasrhai::{Error, Result};

/// Writes to standard output. That the reader has gone, as `head` does, is no error.
pub fn write_out(text: &str) -> Result<()> {
    write_with(|out| out.write_all(text.as_bytes())).map(drop)
}

/// Lets `write` write to standard output, and says whether that still has a reader.
pub fn write_with(write: impl FnOnce(&mut StdoutLock) -> io::Result<()>) -> Result<bool> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(cause) => Err(Error::new(format!("cannot write the output: {cause}"))),
    }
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
