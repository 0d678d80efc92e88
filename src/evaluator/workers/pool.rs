//! Workers that take evaluations off one queue, and see each through to a result.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::local::{Local, spawn};
use super::output::{LOG, Output, quotable};
use super::protocol::{self, Fault};
use super::ray::Ray;
use super::{Event, Launcher, Monitor, Program, Report, Request, Resources, Status};
use crate::{Error, Result};

/// How often a wait looks up, for a time limit, a stop or the display.
const TICK: Duration = Duration::from_millis(50);
/// The attempts at an evaluation whose worker is lost or killed.
const ATTEMPTS: usize = 4;
/// Hang-up, interrupt, kill and terminate, which come from outside the program: as signals, and
/// as the statuses with which a shell reports them.
const KILLED: [i32; 8] = [-1, -2, -9, -15, 129, 130, 137, 143];

/// The end of one evaluation.
pub struct Finished {
    pub ticket: u32,
    /// An error suspends the run.
    pub verdict: Result<Verdict>,
}

pub struct Verdict {
    pub report: Report,
    /// Whether it ended well and yet did not name the objective.
    pub lacks_objective: bool,
    /// The end of its output, as a hint for an error.
    pub quote: String,
}

/// What the workers share.
struct Shared {
    launcher: Box<dyn Launcher>,
    program: Program,
    objective: String,
    monitor: Arc<dyn Monitor>,
    queue: Mutex<Receiver<Request>>,
    closed: AtomicBool,
}

/// The workers of one trial.
pub struct Pool {
    shared: Arc<Shared>,
    queue: Option<Sender<Request>>,
    results: (Sender<Finished>, Receiver<Finished>),
    threads: Vec<JoinHandle<()>>,
    workers: usize,
    outstanding: usize,
}

impl Pool {
    /// `folder` is the one that holds all of the run's files.
    pub fn start(
        program: &Program,
        objective: &str,
        workers: usize,
        resources: &Resources,
        folder: &Path,
        monitor: Arc<dyn Monitor>,
    ) -> Result<Self> {
        let launcher: Box<dyn Launcher> = match &resources.ray {
            Some(address) => {
                Box::new(Ray::connect(address, program, resources, folder, monitor.clone())?)
            }
            None => Box::new(Local::new(program, workers, resources.cpus)),
        };
        let program =
            Program { timeout: resources.timeout.unwrap_or(program.timeout), ..program.clone() };
        let (queue, requests) = mpsc::channel();
        let shared = Shared {
            launcher,
            program,
            objective: objective.into(),
            monitor,
            queue: requests.into(),
            closed: false.into(),
        };
        Ok(Self {
            shared: shared.into(),
            queue: Some(queue),
            results: mpsc::channel(),
            threads: Vec::new(),
            workers,
            outstanding: 0,
        })
    }

    /// Queues an evaluation for the next free worker.
    pub fn submit(&mut self, request: Request) -> Result<()> {
        self.outstanding += 1;
        if self.threads.len() < self.outstanding.min(self.workers) {
            let (shared, results, slot) =
                (self.shared.clone(), self.results.0.clone(), self.threads.len());
            self.threads.push(spawn(move || shared.work(slot, &results))?);
        }
        _ = self.queue.as_ref().map(|queue| queue.send(request));
        Ok(())
    }

    /// The evaluations that have ended. With `wait`, it waits a moment for the first.
    pub fn finished(&mut self, wait: bool) -> Vec<Finished> {
        let first = wait.then(|| self.results.1.recv_timeout(TICK).ok()).flatten();
        let finished = Vec::from_iter(first.into_iter().chain(self.results.1.try_iter()));
        self.outstanding -= finished.len();
        finished
    }

    /// Ends every evaluation that is still running, and waits until their processes are gone.
    pub fn close(&mut self) {
        self.shared.closed.store(true, Ordering::Relaxed);
        self.queue = None;
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.close();
    }
}

enum Ending {
    Exited(i32),
    TimedOut,
    Lost(String),
    Cancelled,
}

impl Shared {
    fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed) || self.monitor.should_stop()
    }

    fn work(&self, slot: usize, results: &Sender<Finished>) {
        while let Some(request) = self.next_request() {
            let verdict = self.evaluate(&request, slot).transpose();
            self.monitor.worker(slot, None);
            _ = verdict.map(|verdict| results.send(Finished { ticket: request.ticket, verdict }));
        }
    }

    fn next_request(&self) -> Option<Request> {
        self.queue.lock().ok()?.recv().ok().filter(|_| !self.is_closed())
    }

    /// `None` if the run stopped first.
    fn evaluate(&self, request: &Request, slot: usize) -> Result<Option<Verdict>> {
        let (ticket, log) = (request.ticket, request.folder.join(LOG));
        for attempt in 1.. {
            let mut output = Output::create(&request.folder).map_err(Error::io("write", &log))?;
            let (ending, seconds) = self.attempt(request, slot, &mut output)?;
            let quote = match output.finish().map_err(Error::io("write", &log))? {
                lines if lines.is_empty() => "it printed nothing".into(),
                lines => format!("its output ends:\n{lines}"),
            };
            let trouble = match ending {
                Ending::Cancelled => break,
                // A shutdown signals every process, and that is no failure of the cell.
                Ending::Exited(status) if status != 0 && self.is_closed() => break,
                Ending::Lost(why) if attempt == ATTEMPTS => {
                    bail!("evaluation {ticket} lost its worker {ATTEMPTS} times: {why}")
                }
                Ending::Lost(why) => {
                    self.monitor.warn(&format!(
                        "evaluation {ticket} lost its worker, and starts again: {why}"
                    ));
                    continue;
                }
                Ending::Exited(status) if KILLED.contains(&status) && attempt < ATTEMPTS => {
                    self.monitor.warn(&format!(
                        "evaluation {ticket} was killed by signal {}, and starts again",
                        status.abs() % 128
                    ));
                    continue;
                }
                // Killed each time, the cell itself is the likely cause, and must not block the run.
                Ending::Exited(status) if KILLED.contains(&status) => Some(format!(
                    "it was killed {ATTEMPTS} times, by signal {}; it may need too much memory",
                    status.abs() % 128
                )),
                Ending::Exited(0) => None,
                Ending::Exited(status @ ..0) => Some(format!("it crashed with signal {}", -status)),
                Ending::Exited(status) => {
                    let last_words = quotable(&output.stderr.text(), 300);
                    Some(format!(
                        "it exited with status {status}{}{last_words}",
                        if last_words.is_empty() { "" } else { ": " }
                    ))
                }
                Ending::TimedOut => Some(format!(
                    "it passed the time limit of {} s (--timeout)",
                    self.program.timeout
                )),
            };
            let (report, fault) =
                protocol::report(&output.stdout.text(), trouble, &self.objective, seconds);
            if let Some(Fault::Fatal(why)) = fault {
                bail!("`{}` cannot work: {why}", self.program.command.join(" "));
            }
            return Ok(Some(Verdict {
                report,
                lacks_objective: matches!(fault, Some(Fault::NoObjective(_))),
                quote,
            }));
        }
        Ok(None)
    }

    /// Runs the program once. Gives how it ended, and the seconds that it ran.
    fn attempt(
        &self,
        request: &Request,
        slot: usize,
        output: &mut Output,
    ) -> Result<(Ending, f64)> {
        let show = |progress, text: &str| {
            self.monitor.worker(slot, Some(Status { ticket: request.ticket, progress, text }))
        };
        show(None, "waiting to start");
        let (sender, events) = mpsc::sync_channel(16);
        let process = self.launcher.launch(request, slot, sender)?;
        let (mut started, mut shown) = (None, Instant::now());
        let seconds = |started: Option<Instant>| {
            started.map_or(0.0, |started| started.elapsed().as_secs_f64())
        };
        // Whether the newest line is on standard output, if it has not been shown.
        let mut news = None;
        let ending = loop {
            let mut keep = |bytes: &[u8], is_stdout| {
                news = Some(is_stdout);
                output
                    .push(bytes, is_stdout)
                    .map_err(|cause| Error::io("write", &request.folder.join(LOG))(cause))
            };
            match events.recv_timeout(TICK) {
                Ok(Event::Started) => {
                    started = Some(Instant::now());
                    show(None, "started");
                }
                Ok(Event::Stdout(bytes)) => keep(&bytes, true)?,
                Ok(Event::Stderr(bytes)) => keep(&bytes, false)?,
                Ok(Event::Exited(status)) => break Ending::Exited(status),
                Ok(Event::Lost(why)) => break Ending::Lost(why),
                Ok(Event::CannotStart(why)) => {
                    let error = error!("cannot start `{}`: {why}", self.program.command[0]);
                    return Err(error.hint(
                        self.program.how_to_install.unwrap_or("check `command` in the TOML file"),
                    ));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    break Ending::Lost("the link to it broke".into());
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.is_closed() {
                break Ending::Cancelled;
            }
            if seconds(started) > self.program.timeout {
                break Ending::TimedOut;
            }
            if let Some(is_stdout) = news.take_if(|_| shown.elapsed() >= TICK) {
                let (progress, text) = protocol::progress(
                    &if is_stdout { &output.stdout } else { &output.stderr }.text(),
                );
                show(progress, &text);
                shown = Instant::now();
            }
        };
        let seconds = seconds(started);
        // First, so that nobody stays blocked on sending to us.
        drop(events);
        drop(process);
        Ok((ending, seconds))
    }
}
