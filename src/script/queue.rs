//! The trials of a run, as threads take them and as an observer hears of them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::host::Event;
use crate::search::Trial;
use crate::space::Value;
use crate::{Error, Result};

/// Follows a run as it goes.
pub trait Observer: Send + Sync {
    /// A line that the script printed. Lines come in the order of the trials.
    fn print(&self, _line: &str) {}

    /// The share of the run that is done, and the best fitness if there is only one trial.
    fn progress(&self, _done: f64, _best: Option<f64>) {}
}

/// An [`Observer`] that ignores everything.
pub struct Silent;

impl Observer for Silent {}

type Finished = (Trial, BTreeMap<String, Value>);

/// Hands out trials, and puts what comes of them back in order.
pub(super) struct Queue {
    observer: Arc<dyn Observer>,
    trials: usize,
    next: AtomicUsize,
    done: Mutex<Done>,
}

#[derive(Default)]
pub(super) struct Done {
    pub trials: Vec<Trial>,
    pub params: BTreeMap<String, Value>,
    pub failure: Option<Error>,
    /// The lines and the results of trials that are ahead of an earlier one.
    lines: BTreeMap<usize, Vec<String>>,
    results: BTreeMap<usize, Result<Finished>>,
}

impl Queue {
    pub fn new(observer: Arc<dyn Observer>, trials: usize) -> Self {
        Self { observer, trials, next: 0.into(), done: Mutex::default() }
    }

    /// All that has come of the trials.
    pub fn done(&self) -> Done {
        std::mem::take(&mut *self.done.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < self.trials)
    }

    /// Hands out no more.
    pub fn close(&self) {
        self.next.store(self.trials, Ordering::Relaxed);
    }

    pub fn hear(&self, trial: usize, event: Event) {
        match event {
            Event::Progress(done, best) if self.trials == 1 => {
                self.observer.progress(done, Some(best))
            }
            Event::Progress(..) => {}
            Event::Print(line) => {
                let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
                match trial == done.trials.len() {
                    true => self.observer.print(line),
                    false => done.lines.entry(trial).or_default().push(line.into()),
                }
            }
        }
    }

    pub fn finish(&self, trial: usize, result: Result<Finished>) {
        if result.is_err() {
            self.close();
        }
        let done = &mut *self.done.lock().unwrap_or_else(PoisonError::into_inner);
        done.results.insert(trial, result);
        while let Some(result) = done.results.remove(&done.trials.len()) {
            match result {
                Ok((trial, params)) => {
                    done.trials.push(trial);
                    params
                        .into_iter()
                        .for_each(|(name, value)| _ = done.params.entry(name).or_insert(value));
                    done.lines
                        .remove(&done.trials.len())
                        .iter()
                        .flatten()
                        .for_each(|line| self.observer.print(line));
                }
                Err(error) => done.failure = Some(error),
            }
        }
        if self.trials > 1 {
            self.observer.progress(
                (done.trials.len() + done.results.len()) as f64 / self.trials as f64,
                None,
            );
        }
    }
}
