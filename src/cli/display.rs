//! What a run shows as it goes: its progress, its workers and the script's own lines.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use nasrhai::Observer;
use nasrhai::evaluator::workers::{Monitor, Status};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::out::INTERRUPTED;
use super::terminal::{has_reader, write_with};

/// The steps of the progress bar.
const LENGTH: u64 = 10_000;

/// Bars on standard error, if that is a terminal.
pub struct Display {
    bars: MultiProgress,
    total: ProgressBar,
    /// For each worker, its line and the evaluation that the line's clock is running for.
    workers: Mutex<BTreeMap<usize, (ProgressBar, Option<u32>)>>,
    /// Whether standard output is kept for JSON.
    json: bool,
    /// Whether the run has a folder, and so goes on though nobody reads its output.
    is_kept: bool,
    stop: Arc<AtomicBool>,
}

fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    ProgressBar::new(LENGTH).with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Display {
    /// If the run `trains`, Ctrl-C from now on asks it to stop, and a second one ends the program.
    pub fn new(json: bool, trains: bool, is_kept: bool) -> Self {
        let bars = MultiProgress::new();
        let total = bars.add(bar("{wide_bar} {percent:>3}% {elapsed:>3} {msg}"));
        let stop = Arc::default();
        if trains {
            total.enable_steady_tick(Duration::from_secs(1));
            // Not the hang-up signal, which `nohup` must stay free to ignore.
            for signal in [SIGINT, SIGTERM] {
                _ = flag::register_conditional_shutdown(signal, INTERRUPTED, Arc::clone(&stop));
                _ = flag::register(signal, Arc::clone(&stop));
            }
        }
        Self { bars, total, workers: Mutex::default(), json, is_kept, stop }
    }

    fn complain(&self, line: &str) {
        self.bars.suspend(|| _ = writeln!(std::io::stderr(), "{line}"));
    }
}

impl Monitor for Display {
    fn worker(&self, slot: usize, status: Option<Status>) {
        if self.bars.is_hidden() {
            return;
        }
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        let before = workers.range(..slot).count();
        let (line, ticket) = workers.entry(slot).or_insert_with(|| {
            (
                self.bars
                    .insert(1 + before, bar("  {prefix:<20} {bar:20} {elapsed:>3} {wide_msg}")),
                None,
            )
        });
        if std::mem::replace(ticket, status.map(|status| status.ticket)) != *ticket {
            line.reset();
        }
        line.set_prefix(
            ticket.map_or(format!("worker {slot}"), |ticket| format!("worker {slot}, #{ticket}")),
        );
        if let Some(done) = status.and_then(|status| status.progress) {
            line.set_position((done * LENGTH as f64) as u64);
        }
        line.set_message(status.map_or("idle", |status| status.text).to_owned());
    }

    fn warn(&self, message: &str) {
        self.complain(&format!("warning: {message}"));
    }

    fn should_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

/// Shows one run's progress as its part of the whole.
pub struct Part {
    pub display: Arc<Display>,
    pub index: usize,
    pub count: usize,
}

impl Observer for Part {
    fn print(&self, line: &str) {
        let display = &self.display;
        if display.json {
            return display.complain(line);
        }
        // A full disk shows again when the results are written.
        _ = display.bars.suspend(|| write_with(|out| writeln!(out, "{line}")));
        if !has_reader() && !display.is_kept {
            std::process::exit(0);
        }
    }

    fn progress(&self, done: f64, best: Option<f64>) {
        let total = &self.display.total;
        if total.is_hidden() {
            return;
        }
        if let Some(best) = best {
            total.set_message(format!("best fitness {best:.5}"));
        }
        total.set_position(((self.index as f64 + done) / self.count as f64 * LENGTH as f64) as u64);
    }
}
