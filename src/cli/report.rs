//! `nasrhai report`.

use std::path::{Path, PathBuf};

use nasrhai::folder::{self, Manifest, Plan};
use nasrhai::{Result, report};

use super::out::{announce, replay};

/// Draw a folder's figures and page again, also while its run is going on
#[derive(clap::Args)]
pub struct Args {
    /// A folder that --out made
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Print the statistics as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args) -> Result<()> {
    let path = &args.folder;
    folder::refuse_session(path)?;
    let report = match unfinished_plans(path)? {
        Some(plans) => report::write(
            path,
            &replay(path, &folder::reopen(plans, None)?)?,
            report::stored_measure(path),
        )?,
        None => report::rebuild(path)?,
    };
    super::compare::print(&report.comparison, args.json)?;
    announce(&report);
    Ok(())
}

/// The folder's plans, if its journals may hold more than its results.
fn unfinished_plans(path: &Path) -> Result<Option<Vec<Plan>>> {
    if !folder::has_journals(path) {
        return Ok(None);
    }
    let plans = Manifest::read(path)?.runs;
    let mut finished = report::exists(path);
    for (index, Plan { options, .. }) in plans.iter().enumerate() {
        let site = folder::site(path, index, None);
        for seed in (options.seed..=u64::MAX).take(options.trials) {
            finished = finished && site.is_complete(seed)?;
        }
    }
    Ok((!finished).then_some(plans))
}
