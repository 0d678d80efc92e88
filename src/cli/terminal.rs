//! Writing to the terminal or a pipe.

use std::io::{ErrorKind, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nasrhai::{Error, Observer, Result};

/// The steps of the progress bar.
const LENGTH: u64 = 10_000;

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

/// A progress bar on standard error, if that is a terminal, and the script's printed lines.
pub struct Display {
    bar: ProgressBar,
    /// Whether standard output is kept for JSON.
    json: bool,
}

impl Display {
    pub fn new(json: bool) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed:>3} {msg}");
        let bar = ProgressBar::new(LENGTH).with_style(style.expect("the template is well formed"));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), json }
    }
}

impl Observer for Display {
    fn print(&self, line: &str) {
        // A full disk shows again, as an error, when the results are written.
        self.bar.suspend(|| match self.json {
            true => _ = writeln!(std::io::stderr(), "{line}"),
            false => _ = write_out(&format!("{line}\n")),
        });
    }

    fn progress(&self, done: f64, best: Option<f64>) {
        if self.bar.is_hidden() {
            return;
        }
        if let Some(best) = best {
            self.bar.set_message(format!("best fitness {best:.5}"));
        }
        self.bar.set_position((done * LENGTH as f64) as u64);
    }
}
