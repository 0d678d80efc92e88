//! `nasrhai resume`.

use std::path::PathBuf;

use nasrhai::folder::{Folder, Plan, reopen};
use nasrhai::{Error, Result, Script, report};

use super::flags::{WorkerFlags, time};
use super::out::{FolderRun, really_train, replay, traced};

/// Go on with a run from its folder, training nothing that it has a result for
#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// A larger number of evaluations; this or --time replaces the whole budget
    #[arg(long, value_name = "N")]
    evals: Option<u64>,

    /// A longer training time
    #[arg(long, value_parser = time)]
    time: Option<f64>,

    /// A mended script, which must repeat the evaluations made so far
    #[arg(long, value_name = "FILE")]
    script: Option<String>,

    /// Where the problem's file is now, if it has moved
    #[arg(long, value_name = "FILE")]
    on: Option<String>,

    #[command(flatten)]
    workers: WorkerFlags,

    /// Train on this machine, though the run used Ray
    #[arg(long, conflicts_with = "ray")]
    local: bool,

    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args) -> Result<()> {
    let (folder, manifest) = Folder::open(&args.folder)?;
    let mut plans = manifest.runs;
    let script = args.script.as_deref().map(Script::open).transpose()?;
    if script.is_some() && plans.iter().any(|plan| plan.script != plans[0].script) {
        return Err(Error::new("--script cannot replace the several scripts of this folder"));
    }
    let mut may_differ = script.is_some();
    for Plan { script: stored, options, .. } in &mut plans {
        if args.evals.zip(options.evals).is_some_and(|(new, old)| new < old)
            || args.time.zip(options.time).is_some_and(|(new, old)| new < old)
        {
            return Err(Error::new("the budget can grow, but not shrink"));
        }
        if args.evals.is_some() || args.time.is_some() {
            // A limit of a new kind may lie below what is spent already.
            may_differ |= args.evals.is_some() && options.evals.is_none()
                || args.time.is_some() && options.time.is_none();
            (options.evals, options.time) = (args.evals, args.time);
        }
        if args.local {
            (
                options.resources.ray,
                options.resources.gpus,
                options.resources.cpus,
                options.workers,
            ) = Default::default();
        }
        args.workers.apply(options);
        script.iter().for_each(|script| stored.clone_from(script));
    }
    let runs = traced(&reopen(plans, args.on.as_deref())?)?;
    if !really_train(&runs) && script.is_some() {
        return Err(Error::new("a run on a table has no journal for another script to repeat")
            .hint("run that script with a new --out"));
    }
    // The folder keeps its old plan unless the new one repeats the journal.
    if really_train(&runs) && may_differ {
        replay(folder.path(), &runs)?;
    }
    folder.write_manifest(&runs)?;
    let work = FolderRun {
        runs: &runs,
        names: &[],
        measure: report::stored_measure(folder.path()),
        json: args.json,
    };
    work.go_on(&folder, |results, report| match results {
        [only] => super::run::print(only, args.json),
        _ => super::compare::print(&report.comparison, args.json),
    })
}
