//! The evaluator that really trains. It answers from the journal as far as that goes, and from
//! workers after it, and the script gets no result before the journal has it on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal::{self, Conditions, Entry, Past, Request, Writer};
use crate::evaluator::workers::{
    self, Finished, LOG, Monitor, Pool, Program, Report, Resources, Settings, Verdict,
};
use crate::evaluator::{Benchmark, Evaluator, Job, Outcome};
use crate::{Error, Result};

/// The failures in a row that suspend a run: before anything has worked, and after.
const FAILURES_AT_FIRST: usize = 5;
const FAILURES_LATER: usize = 25;
/// The journal's reason for a stop that was not meant.
pub(super) const ERROR: &str = "error";

/// Where a run that really trains keeps its journals, and who watches its workers.
#[derive(Clone)]
pub struct Site {
    /// The folder for this run's trials.
    pub folder: PathBuf,
    /// Without one, the journals are only replayed, and nothing is trained or written.
    pub monitor: Option<Arc<dyn Monitor>>,
}

impl Site {
    fn trial(&self, seed: u64) -> PathBuf {
        self.folder.join(format!("seed-{seed}"))
    }

    /// Whether the trial with this seed has come to its end.
    pub fn is_complete(&self, seed: u64) -> Result<bool> {
        Past::read(&self.trial(seed)).map(|past| past.complete)
    }
}

/// What only a process that trains has.
struct Live {
    journal: Writer,
    monitor: Arc<dyn Monitor>,
    resources: Resources,
    workers: usize,
    /// Started when it is first needed, so that a replay needs no program and no cluster.
    pool: Option<Pool>,
    /// The evaluations that were submitted and have not gone to the pool.
    waiting: Vec<workers::Request>,
    /// The tickets that went to the pool, ascending, each with its failure if it has failed.
    started: Vec<(u32, Option<Error>)>,
}

/// One trial's evaluator.
pub struct Training {
    benchmark: Arc<Benchmark>,
    program: Program,
    folder: PathBuf,
    live: Option<Live>,
    /// The requests that the script must make again.
    replayed: Vec<Request>,
    submitted: u32,
    /// Each result with its ticket, in the order in which they came.
    results: Vec<(u32, Report)>,
    /// For each ticket, an index into `results`.
    places: Vec<Option<u32>>,
    /// The places of the results that the script has asked for and not yet got.
    ready: BTreeSet<u32>,
    metrics: Vec<String>,
    has_worked: bool,
    /// The failures that suspend the run while nothing has worked.
    patience: usize,
}

impl Training {
    /// Also gives the conditions of earlier processes, each with the requests made by its end.
    pub fn open(
        benchmark: Arc<Benchmark>,
        site: &Site,
        seed: u64,
        conditions: Conditions,
        resources: &Resources,
        settings: &Settings,
    ) -> Result<(Self, Vec<(usize, Conditions)>)> {
        let mut program = benchmark
            .program()
            .cloned()
            .ok_or_else(|| error!("{} is a table", benchmark.name()))?;
        program.settings.extend(settings.clone());
        let folder =
            std::path::absolute(site.trial(seed)).map_err(Error::io("open", &site.folder))?;
        let mut past = Past::read(&folder)?;
        // Failures of a command that never worked say nothing about their cells, so they are not charged.
        if site.monitor.is_some()
            && past.stop.as_deref() == Some(ERROR)
            && !past.has_worked()
            && !past.results.is_empty()
        {
            journal::set_aside(&folder)?;
            past = Past::default();
        }
        if let Some(old) = past
            .settings
            .as_ref()
            .filter(|old| !past.results.is_empty() && **old != program.settings)
        {
            let [old, new] = [old, &program.settings].map(|settings| serde_json::json!(settings));
            bail!(
                "the results so far were trained with the settings {old}, and now they would be {new}"
            );
        }
        let live = site.monitor.clone().map(|monitor| -> Result<Live> {
            let mut journal = Writer::open(&folder, &past)?;
            journal.add(&Entry::Start { conditions, settings: program.settings.clone() });
            journal.commit()?;
            let (resources, workers) = (resources.clone(), conditions.workers);
            Ok(Live {
                journal,
                monitor,
                resources,
                workers,
                pool: None,
                waiting: Vec::new(),
                started: Vec::new(),
            })
        });
        let mut places = vec![None; past.requests.len()];
        past.results
            .iter()
            .zip(0..)
            .for_each(|(result, place)| places[result.0 as usize] = Some(place));
        let training = Self {
            live: live.transpose()?,
            metrics: benchmark.metrics().into(),
            has_worked: past.has_worked(),
            // Doubled at each new start, in case most cells do fail.
            patience: FAILURES_AT_FIRST << journal::count_set_aside(&folder).min(20),
            benchmark,
            program,
            folder,
            replayed: past.requests,
            submitted: 0,
            results: past.results,
            places,
            ready: BTreeSet::new(),
        };
        Ok((training, past.conditions))
    }

    fn dispatch(&mut self) -> Result<()> {
        let Some(live) = self.live.as_mut().filter(|live| !live.waiting.is_empty()) else {
            return Ok(());
        };
        let pool = match &mut live.pool {
            Some(pool) => pool,
            none => {
                let (objective, monitor) =
                    (&self.benchmark.objective().metric, live.monitor.clone());
                none.insert(Pool::start(
                    &self.program,
                    objective,
                    live.workers,
                    &live.resources,
                    &self.folder,
                    monitor,
                )?)
            }
        };
        live.started.extend(live.waiting.iter().map(|request| (request.ticket, None)));
        live.waiting.drain(..).try_for_each(|request| pool.submit(request))
    }

    /// Journals the evaluations that have ended, with `wait` after a moment's wait. False if the run
    /// must stop.
    fn collect(&mut self, wait: bool) -> Result<bool> {
        let Some(Live { pool: Some(pool), journal, monitor, started, .. }) = &mut self.live else {
            return Ok(false);
        };
        let (stopping, before, mut fault) = (monitor.should_stop(), self.results.len(), None);
        for Finished { ticket, verdict } in pool.finished(wait) {
            let explain = |verdict: &Verdict| {
                let (why, log) = (
                    verdict.report.failure.as_ref()?,
                    evaluation_folder(&self.folder, ticket).join(LOG),
                );
                Some(error!("evaluation {ticket} failed: {why}").hint(format!(
                    "{}\nits log is {}",
                    verdict.quote,
                    log.display()
                )))
            };
            let (failure, report) = match verdict.map(|verdict| (explain(&verdict), verdict)) {
                Ok((Some(failure), verdict)) if verdict.lacks_objective && !self.has_worked => {
                    fault = fault.or(Some(
                        failure.within("the command does not report what is searched for"),
                    ));
                    continue;
                }
                Ok((failure, verdict)) => (failure, verdict.report),
                Err(error) => {
                    fault = fault.or(Some(error));
                    continue;
                }
            };
            self.has_worked |= failure.is_none();
            if let Some(failure) = failure {
                monitor.warn(failure.message());
                let at = started.partition_point(|job| job.0 < ticket);
                started[at].1 = Some(failure);
                fault = fault.or(too_many_failures(
                    started,
                    at,
                    (!self.has_worked).then_some(self.patience),
                ));
            }
            journal.add(&Entry::Result { ticket, report: report.clone() });
            self.results.push((ticket, report));
        }
        if self.results.len() > before {
            journal.commit()?;
        }
        for place in before..self.results.len() {
            self.places[self.results[place].0 as usize] = Some(place as u32);
            self.ready.insert(place as u32);
        }
        fault.map_or(Ok(!stopping || self.results.len() > before), Err)
    }
}

fn evaluation_folder(trial: &Path, ticket: u32) -> PathBuf {
    trial.join(format!("{ticket:06}"))
}

/// Counts in the order of submission, since failures that are quick would crowd the order of arrival.
/// `patience` is given while nothing has worked.
fn too_many_failures(
    started: &[(u32, Option<Error>)],
    at: usize,
    patience: Option<usize>,
) -> Option<Error> {
    let has_failed = |job: &&(u32, Option<Error>)| job.1.is_some();
    let before = started[..at].iter().rev().take_while(has_failed).count();
    let count = before + started[at..].iter().take_while(has_failed).count();
    let failure = started[at].1.clone()?;
    if before == at && patience.is_some_and(|patience| count >= patience) {
        return Some(failure.within(format_args!("the command has never worked in {count} tries")));
    }
    (count >= FAILURES_LATER)
        .then(|| failure.within(format_args!("{count} evaluations in a row have failed")))
}

impl Evaluator for Training {
    fn check(&self, _job: Job) -> Result<()> {
        Ok(())
    }

    fn submit(&mut self, job: Job) -> Result<u32> {
        let (space, ticket) = (self.benchmark.domain().space(), self.submitted);
        let request = Request {
            cell: space.text(job.cell.genome()),
            epochs: self.benchmark.fidelities()[job.level].epochs,
        };
        let is_new = ticket as usize >= self.replayed.len();
        if let Some(old) = self.replayed.get(ticket as usize).filter(|old| **old != request) {
            let [old, new] = [old, &request].map(|request| serde_json::json!(request));
            return Err(error!("the replay differs at evaluation {ticket}: the journal has {old}, and the script now asks for {new}")
                .hint("the script must repeat what it did; this run may need the script or the version of nasrhai that made it"));
        }
        self.submitted += 1;
        self.places.resize(self.places.len().max(self.submitted as usize), None);
        match (self.places[ticket as usize], &mut self.live) {
            (Some(place), _) => _ = self.ready.insert(place),
            (None, Some(live)) => {
                let input = workers::input(space, job, request.epochs, &self.program.settings);
                live.waiting.push(workers::Request {
                    ticket,
                    input,
                    folder: evaluation_folder(&self.folder, ticket),
                });
                // What an earlier process left unfinished waits until the replay has proved right.
                if is_new {
                    // A power cut can lose a request, and leave its files under the number.
                    _ = std::fs::remove_dir_all(evaluation_folder(&self.folder, ticket));
                    live.journal.add(&Entry::Submit(request));
                    live.journal.write()?;
                    self.dispatch()?;
                    self.collect(false)?;
                }
            }
            (None, None) => {}
        }
        Ok(ticket)
    }

    fn receive(&mut self, ticket: Option<u32>) -> Result<Option<(u32, Outcome)>> {
        let place = loop {
            let place =
                ticket.map_or(self.ready.first().copied(), |ticket| self.places[ticket as usize]);
            match place {
                Some(place) => break place,
                None if self.dispatch().and_then(|()| self.collect(true))? => {}
                None => return Ok(None),
            }
        };
        self.ready.remove(&place);
        let (ticket, report) = &self.results[place as usize];
        for name in report.metrics.keys() {
            if !self.metrics.contains(name) {
                self.metrics.push(name.clone());
            }
        }
        Ok(Some((*ticket, Outcome { entry: place, repeat: 0 })))
    }

    fn metrics(&self) -> &[String] {
        &self.metrics
    }

    fn metric(&self, outcome: Outcome, _level: usize, metric: usize) -> f64 {
        self.results[outcome.entry as usize]
            .1
            .metrics
            .get(&self.metrics[metric])
            .copied()
            .unwrap_or(f64::NAN)
    }

    fn report(&self, outcome: Outcome) -> Option<&Report> {
        Some(&self.results[outcome.entry as usize].1)
    }

    fn files(&self, outcome: Outcome) -> Option<PathBuf> {
        Some(evaluation_folder(&self.folder, self.results[outcome.entry as usize].0))
    }

    fn release(&mut self, outcome: Outcome) {
        let folder = (self.program.keep_best_only && self.live.is_some())
            .then(|| self.files(outcome))
            .flatten();
        let files = folder
            .and_then(|folder| std::fs::read_dir(folder).ok())
            .into_iter()
            .flatten()
            .flatten();
        files
            .filter(|file| file.file_name() != LOG)
            .for_each(|file| _ = std::fs::remove_file(file.path()));
    }

    fn finish(&mut self, reason: &str, complete: bool) -> Result<()> {
        if complete && (self.submitted as usize) < self.replayed.len() {
            bail!(
                "the replay differs: the script ended after {} of the journal's {} evaluations",
                self.submitted,
                self.replayed.len()
            );
        }
        // What has ended is kept, though the script never came to ask for it.
        self.live.iter_mut().flat_map(|live| &mut live.pool).for_each(Pool::close);
        _ = self.collect(false);
        let Some(mut live) = self.live.take() else { return Ok(()) };
        let failure =
            live.started.into_iter().find_map(|job| job.1).filter(|_| complete && !self.has_worked);
        let (reason, complete) =
            if failure.is_some() { (ERROR, false) } else { (reason, complete) };
        live.journal.add(&Entry::Stop { reason: reason.into(), complete });
        live.journal.commit()?;
        failure.map_or(Ok(()), |failure| Err(failure.within("the command never worked")))
    }
}
