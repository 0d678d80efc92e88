//! The journal of one trial: a line of JSON for each thing that happened, in order.
//! `docs/formats.md` describes it.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Budget;
use crate::evaluator::workers::{Report, Settings};
use crate::{Error, Result, files};

const VERSION: u64 = 1;
const NAME: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// The first line: the version of the format.
    Journal(u64),
    /// A process takes the trial up.
    Start { conditions: Conditions, settings: Settings },
    /// The script asks for an evaluation. Tickets count these lines from 0.
    Submit(Request),
    /// An evaluation has ended. The script gets results in the order of these lines.
    Result { ticket: u32, report: Report },
    /// The process lets the trial go.
    Stop { reason: String, complete: bool },
}

/// What a script can see of a run that may differ from one `resume` to the next.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// What `progress()` is a share of.
    pub budget: Budget,
    /// What `workers()` gives.
    pub workers: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Request {
    pub cell: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epochs: Option<u32>,
}

/// All that a journal says.
#[derive(Default)]
pub(super) struct Past {
    pub requests: Vec<Request>,
    /// The results, in the order in which they came.
    pub results: Vec<(u32, Report)>,
    /// For each process, the number of requests by its end, and its conditions.
    pub conditions: Vec<(usize, Conditions)>,
    pub settings: Option<Settings>,
    /// Whether the last process saw the trial to its end.
    pub complete: bool,
    /// Why the last process stopped, if it could say.
    pub stop: Option<String>,
    /// The length of the whole lines.
    bytes: usize,
}

impl Past {
    pub fn has_worked(&self) -> bool {
        self.results.iter().any(|result| result.1.failure.is_none())
    }

    /// Reads the journal in a trial's folder, if there is one. It may be growing meanwhile.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            result => result.map_err(Error::io("read", &path))?,
        };
        let mut past = Self::default();
        let mut answered = Vec::new();
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').enumerate();
        while let Some((index, line)) = lines.next() {
            let damaged = || {
                error!("{} is damaged at line {}", path.display(), index + 1).hint(
                    "remove that line and those after it, to go on from the results before it",
                )
            };
            let Some(entry) = parse(line) else {
                // A crash can tear what was written after the last durable result, and nothing else.
                if lines.any(|(_, later)| matches!(parse(later), Some(Entry::Result { .. }))) {
                    return Err(damaged());
                }
                break;
            };
            (past.stop, past.complete) = (None, false);
            match (index, entry) {
                (0, Entry::Journal(VERSION)) => {}
                (0, Entry::Journal(version)) => {
                    return Err(Error::format_version(path.display(), version, VERSION));
                }
                (0, _) | (_, Entry::Journal(_)) => return Err(damaged()),
                (_, Entry::Start { conditions, settings }) => {
                    past.conditions.push((past.requests.len(), conditions));
                    past.settings =
                        Some(settings).filter(|_| past.results.is_empty()).or(past.settings);
                }
                (_, Entry::Submit(request)) => {
                    past.conditions.last_mut().ok_or_else(damaged)?.0 += 1;
                    past.requests.push(request);
                    answered.push(false);
                }
                (_, Entry::Result { ticket, report }) => {
                    *answered
                        .get_mut(ticket as usize)
                        .filter(|answered| !**answered)
                        .ok_or_else(damaged)? = true;
                    past.results.push((ticket, report));
                }
                (_, Entry::Stop { reason, complete }) => {
                    (past.stop, past.complete) = (Some(reason), complete)
                }
            }
            past.bytes += line.len();
        }
        Ok(past)
    }
}

fn aside(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("failed-start-{number}.jsonl"))
}

/// How many journals [`set_aside`] has put away in this folder.
pub(super) fn count_set_aside(folder: &Path) -> usize {
    (1..).take_while(|&number| aside(folder, number).exists()).count()
}

/// Keeps the journal under another name, so that the trial starts afresh.
pub(super) fn set_aside(folder: &Path) -> Result<()> {
    let path = folder.join(NAME);
    std::fs::rename(&path, aside(folder, count_set_aside(folder) + 1))
        .map_err(Error::io("rename", &path))
}

fn parse(line: &[u8]) -> Option<Entry> {
    serde_json::from_slice(line.strip_suffix(b"\n")?).ok()
}

/// Adds to a journal.
pub(super) struct Writer {
    file: File,
    path: PathBuf,
    unwritten: Vec<u8>,
    /// Set after a failed write, which may have left half a line.
    broken: bool,
}

impl Writer {
    /// Goes on after `past`, which is cut free of any torn line.
    pub fn open(folder: &Path, past: &Past) -> Result<Self> {
        let path = folder.join(NAME);
        let open = || {
            std::fs::create_dir_all(folder)?;
            File::options()
                .create(true)
                .truncate(false)
                .write(true)
                .open(&path)?
                .set_len(past.bytes as u64)?;
            folder.ancestors().take(3).for_each(files::sync_folder);
            File::options().append(true).open(&path)
        };
        let file = open().map_err(Error::io("write", &path))?;
        let mut writer = Self { file, path, unwritten: Vec::new(), broken: false };
        if past.bytes == 0 {
            writer.add(&Entry::Journal(VERSION));
        }
        Ok(writer)
    }

    /// Adds an entry, which [`Writer::commit`] will write.
    pub fn add(&mut self, entry: &Entry) {
        serde_json::to_writer(&mut self.unwritten, entry).expect("an entry has only text as keys");
        self.unwritten.push(b'\n');
    }

    /// Writes what was added, which then survives this process.
    pub fn write(&mut self) -> Result<()> {
        let bytes = std::mem::take(&mut self.unwritten);
        self.attempt(|mut file| file.write_all(&bytes))
    }

    /// Writes what was added, which then survives a power cut.
    pub fn commit(&mut self) -> Result<()> {
        self.write().and_then(|()| self.attempt(File::sync_data))
    }

    fn attempt(&mut self, action: impl FnOnce(&File) -> std::io::Result<()>) -> Result<()> {
        if self.broken {
            bail!("cannot write {} after an earlier failure", self.path.display());
        }
        action(&self.file)
            .inspect_err(|_| self.broken = true)
            .map_err(Error::io("write", &self.path))
    }
}
