//! `nasrhai compare`.

use std::num::NonZero;
use std::sync::Arc;

use nasrhai::report::{Comparison, Measure};
use nasrhai::{Error, Options, Result, Results, Run, Script, Silent};
use rayon::prelude::*;

use super::flags::{OutputFlags, SearchFlags, TrialFlags, plain};
use super::out::{self, FolderRun, changed};
use super::terminal::{write_json, write_out};
use super::variants::{self, Sweep, Variant};

/// The trials of each variant unless the user says otherwise: on a table, and in real training.
const TABLE_TRIALS: usize = 100;
const REAL_TRIALS: usize = 5;

/// Run several scripts or settings on the same seeds, and test their differences
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "SCRIPT", help = super::run::SCRIPT_HELP)]
    scripts: Vec<String>,

    /// Try each of these values for a parameter; repeat for every combination
    #[arg(long, value_name = "NAME=A,B,C", value_parser = Sweep::parse)]
    sweep: Vec<Sweep>,

    /// What to compare: validation, test, fitness, population-validation, population-test,
    /// hypervolume or record:NAME [default: validation on a table, else fitness]
    #[arg(long, value_parser = |text: &str| text.parse::<Measure>().map_err(plain))]
    measure: Option<Measure>,

    #[command(flatten)]
    search: SearchFlags,

    #[command(flatten)]
    trials: TrialFlags,

    #[command(flatten)]
    output: OutputFlags,
}

pub fn execute(Args { scripts, sweep, measure, search, trials, output }: Args) -> Result<()> {
    let OutputFlags { out, json } = output;
    let scripts: Vec<Script> =
        scripts.iter().map(|name| Script::open(name)).collect::<Result<_>>()?;
    let mut variants = variants::plan(&scripts, &sweep, &trials.options(search))?;
    let on_table = variants[0].run.benchmark().table().is_some();
    let trials = trials.trials.unwrap_or(if on_table { TABLE_TRIALS } else { REAL_TRIALS });
    if trials * variants.len() > Options::MAX_TRIALS {
        return Err(Error::new(format!(
            "{} variants of {trials} trials each are more than the limit of {} trials in all",
            variants.len(),
            Options::MAX_TRIALS
        )));
    }
    let trace = !on_table || measure.as_ref().is_some_and(Measure::needs_trace);
    if measure == Some(Measure::Hypervolume) {
        if !on_table {
            return Err(Error::new("`hypervolume` needs the true front, which only a table knows")
                .hint("`record` the value of `hypervolume(pop, keys, reference)`, and pass --measure record:NAME"));
        }
        share_objectives(&mut variants)?;
    }
    let settled = |it: &Variant| changed(&it.run, |to| (to.trials, to.trace) = (trials, trace));
    let runs: Vec<Run> = variants.iter().map(settled).collect::<Result<_>>()?;

    if on_table {
        Comparison::new(&rehearse(&variants, trace)?, measure.clone())?;
    }
    let names = Vec::from_iter(variants.into_iter().map(|variant| variant.name));
    match out::choose_folder(out, &runs) {
        None => print(&Comparison::new(&out::execute(&runs, &names, None, json)?, measure)?, json),
        Some(path) => FolderRun { runs: &runs, names: &names, measure, json }
            .begin(&path, |_, report| print(&report.comparison, json)),
    }
}

pub fn print(comparison: &Comparison, json: bool) -> Result<()> {
    if json { write_json(&comparison.json()) } else { write_out(&comparison.to_string()) }
}

/// A script without objectives, such as a baseline, is judged by those of the first that has some.
fn share_objectives(variants: &mut [Variant]) -> Result<()> {
    let truths = Vec::from_iter(rehearse(variants, false)?.into_iter().map(|run| run.true_front));
    let Some(shared) = truths.iter().flatten().next() else { return Ok(()) };
    for (variant, _) in variants.iter_mut().zip(&truths).filter(|(_, own)| own.is_none()) {
        variant.run = changed(&variant.run, |to| to.objectives = shared.front.objectives.clone())?;
    }
    Ok(())
}

/// One silent trial of each variant. A script checks a parameter only when it reads it, and the
/// last variant's mistake should not wait for all the trials of the others.
fn rehearse(variants: &[Variant], trace: bool) -> Result<Vec<Results>> {
    let first_trial = |Variant { name, run }: &Variant| {
        let once = changed(run, |options| (options.trials, options.trace) = (1, trace))?;
        once.execute(Arc::new(Silent)).map_err(|error| error.within(name))
    };
    let jobs = variants[0].run.options().jobs.map_or(0, NonZero::get).min(variants.len());
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
    let threads = threads.map_err(|cause| Error::new(format!("cannot start a thread: {cause}")))?;
    // All are collected first, so that the error is the first variant's however the threads ran.
    let results: Vec<_> = threads.install(|| variants.par_iter().map(first_trial).collect());
    results.into_iter().collect()
}
