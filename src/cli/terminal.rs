//! Writing to the terminal or a pipe.

use std::io::{ErrorKind, Write};

use nasrhai::{Error, Result};

/// Writes to standard output. If the reader has gone, as `head` does, the program ends quietly.
pub fn write_out(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        result => result.map_err(|cause| Error::new(format!("cannot write the output: {cause}"))),
    }
}

pub fn write_json(value: &impl serde::Serialize) -> Result<()> {
    write_out(
        &(serde_json::to_string(value).map_err(|cause| Error::new(cause.to_string()))? + "\n"),
    )
}
