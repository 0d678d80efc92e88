//! What an evaluation prints: a log of bounded size, its progress, and its last line.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// The name of the log in an evaluation's folder.
pub const LOG: &str = "log.txt";
/// A log keeps this much from the start of the output, and this much from its end.
const HEAD_BYTES: usize = 4 << 20;
const TAIL_BYTES: usize = 256 << 10;
/// The longest last line.
const MAX_LINE: usize = 1 << 20;
/// How much of the end of the output an error quotes.
const QUOTED_LINES: usize = 12;
const QUOTED_BYTES: usize = 2_000;

/// The last line with something on it. A carriage return ends a line too, as progress bars use it.
#[derive(Default)]
pub struct LastLine {
    finished: Vec<u8>,
    current: Vec<u8>,
}

impl LastLine {
    fn push(&mut self, bytes: &[u8]) {
        for (index, piece) in bytes.split(|byte| matches!(byte, b'\n' | b'\r')).enumerate() {
            if index > 0 {
                if !self.current.trim_ascii().is_empty() {
                    std::mem::swap(&mut self.finished, &mut self.current);
                }
                self.current.clear();
            }
            self.current.extend(&piece[..piece.len().min(MAX_LINE - self.current.len())]);
        }
    }

    pub fn text(&self) -> String {
        let line =
            if self.current.trim_ascii().is_empty() { &self.finished } else { &self.current };
        String::from_utf8_lossy(line.trim_ascii()).into_owned()
    }
}

/// One attempt's standard output and standard error.
pub struct Output {
    file: File,
    total: usize,
    tail: VecDeque<u8>,
    pub stdout: LastLine,
    pub stderr: LastLine,
}

impl Output {
    /// Adds to the log, which may hold an earlier attempt.
    pub fn create(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let file = File::options().create(true).append(true).open(folder.join(LOG))?;
        Ok(Self {
            file,
            total: 0,
            tail: VecDeque::new(),
            stdout: LastLine::default(),
            stderr: LastLine::default(),
        })
    }

    pub fn push(&mut self, bytes: &[u8], is_stdout: bool) -> io::Result<()> {
        if is_stdout { &mut self.stdout } else { &mut self.stderr }.push(bytes);
        self.file.write_all(&bytes[..bytes.len().min(HEAD_BYTES.saturating_sub(self.total))])?;
        self.total += bytes.len();
        self.tail.extend(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        Ok(())
    }

    /// Completes the log, and gives the last few lines for an error to quote.
    pub fn finish(&mut self) -> io::Result<String> {
        let tail = self.tail.make_contiguous();
        let unwritten = self.total.saturating_sub(HEAD_BYTES);
        if unwritten > tail.len() {
            write!(self.file, "\n[{} bytes left out]\n", unwritten - tail.len())?;
        }
        self.file.write_all(&tail[tail.len().saturating_sub(unwritten)..])?;
        Ok(last_lines(tail))
    }
}

pub fn last_lines(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(QUOTED_BYTES)..]);
    let lines: Vec<String> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| quotable(line, QUOTED_BYTES))
        .collect();
    lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n")
}

/// The start of a line, without anything that would steer a terminal.
pub fn quotable(line: &str, length: usize) -> String {
    anstream::adapter::strip_str(line)
        .flat_map(str::chars)
        .filter(|letter| !letter.is_control())
        .take(length)
        .collect()
}
