//! `--out`: running into a folder.

use std::path::Path;

use nasrhai::folder::Folder;
use nasrhai::report::{self, Measure, Report};
use nasrhai::{Options, Result, Results, Run};

/// The same run with other options.
pub fn changed(run: &Run, change: impl FnOnce(&mut Options)) -> Result<Run> {
    let mut options = run.options().clone();
    change(&mut options);
    Run::on(run.benchmark().clone(), run.script().clone(), options)
}

/// Makes the folder, has `execute` do the runs with their traces on, and writes the report.
pub fn run_into(
    path: &Path,
    runs: &[Run],
    measure: Option<Measure>,
    execute: impl FnOnce(&[Run]) -> Result<Vec<Results>>,
) -> Result<(Vec<Results>, Report)> {
    let traced = |run: &Run| {
        let listed = report::listed_evaluations(runs.len(), run.options().trials, run.budget());
        changed(run, |options| (options.trace, options.traced_evaluations) = (true, listed))
    };
    let runs: Vec<Run> = runs.iter().map(traced).collect::<Result<_>>()?;
    let folder = Folder::create(path, &runs)?;
    match execute(&runs) {
        Ok(results) => report::write(path, &results, measure).map(|report| (results, report)),
        Err(error) => {
            folder.discard();
            Err(error)
        }
    }
}

/// Says where the report is, on standard error, which leaves standard output to `--json`.
pub fn announce(report: &Report) {
    anstream::eprintln!("\nThe report is {}", report.page.display());
    for omission in &report.omissions {
        anstream::eprintln!("  {omission}");
    }
}
