//! Running into a folder: `--out`, and any run that really trains.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nasrhai::folder::{self, Folder};
use nasrhai::report::{self, Measure, Report};
use nasrhai::{Error, Options, Result, Results, Run, Silent};

use super::display::{Display, Part};
use super::terminal::tell;

/// The status of a run that the user stopped, as shells have it for Ctrl-C.
pub const INTERRUPTED: i32 = 130;

/// The same run with other options.
pub fn changed(run: &Run, change: impl FnOnce(&mut Options)) -> Result<Run> {
    let mut options = run.options().clone();
    change(&mut options);
    Run::on(run.benchmark().clone(), run.script().clone(), options)
}

pub fn really_train(runs: &[Run]) -> bool {
    runs.iter().any(|run| run.benchmark().program().is_some())
}

/// The folder that was asked for or, for real training, the first free `runs/SCRIPT-N`.
pub fn choose_folder(out: Option<PathBuf>, runs: &[Run]) -> Option<PathBuf> {
    let script =
        Path::new(runs[0].script().name()).file_stem().unwrap_or_default().to_string_lossy();
    let numbered = (1..).map(|number| Path::new("runs").join(format!("{script}-{number}")));
    out.or_else(|| really_train(runs).then(|| numbered.into_iter().find(|path| !path.exists()))?)
}

/// Does the runs one after another. Errors get the `names`, if there are any.
pub fn execute(
    runs: &[Run],
    names: &[String],
    folder: Option<&Path>,
    json: bool,
) -> Result<Vec<Results>> {
    let display = Arc::new(Display::new(json, really_train(runs), folder.is_some()));
    let results = runs.iter().enumerate().map(|(index, run)| {
        let site = folder.map(|folder| folder::site(folder, index, Some(display.clone())));
        let part = Part { display: display.clone(), index, count: runs.len() };
        run.execute_at(site.as_ref(), Arc::new(part))
            .map_err(|error| names.iter().skip(index).take(1).fold(error, Error::within))
    });
    results.collect()
}

/// What the journals hold so far. Nothing is trained or written.
pub fn replay(folder: &Path, runs: &[Run]) -> Result<Vec<Results>> {
    let site = |index| folder::site(folder, index, None);
    runs.iter()
        .enumerate()
        .map(|(index, run)| run.execute_at(Some(&site(index)), Arc::new(Silent)))
        .collect()
}

/// The runs with their traces on.
pub fn traced(runs: &[Run]) -> Result<Vec<Run>> {
    let traced = |run: &Run| {
        let listed = report::listed_evaluations(runs.len(), run.options().trials, run.budget());
        changed(run, |options| (options.trace, options.traced_evaluations) = (true, listed))
    };
    runs.iter().map(traced).collect()
}

/// Runs in a folder that is ours.
pub struct FolderRun<'a> {
    pub runs: &'a [Run],
    pub names: &'a [String],
    pub measure: Option<Measure>,
    pub json: bool,
}

impl FolderRun<'_> {
    /// Makes the folder, and goes on as [`FolderRun::go_on`].
    pub fn begin(
        self,
        path: &Path,
        print: impl FnOnce(&[Results], &Report) -> Result<()>,
    ) -> Result<()> {
        let runs = traced(self.runs)?;
        let folder = Folder::create(path, &runs)?;
        if really_train(&runs) {
            tell(&format!("This run is kept in {}", path.display()));
        }
        let outcome = FolderRun { runs: &runs, ..self }.go_on(&folder, print);
        // Only if nothing was paid for, so that the same command can be tried again.
        if outcome.is_err() && !report::exists(path) && !folder.holds_training() {
            folder.discard();
        }
        outcome
    }

    /// Does the runs, or the rest of them, and writes the report.
    pub fn go_on(
        self,
        folder: &Folder,
        print: impl FnOnce(&[Results], &Report) -> Result<()>,
    ) -> Result<()> {
        let path = folder.path();
        let resume = format!(
            "nasrhai resume {}",
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default()
        );
        let resumable = |error: Error| {
            if !folder.holds_training() {
                return error;
            }
            error.further_hint(format_args!("no result is lost: mend the cause, and go on with `{resume}` (add `--script FILE` for a mended script)"))
        };
        let results = execute(self.runs, self.names, Some(path), self.json).map_err(resumable)?;
        let report = report::write(path, &results, self.measure).map_err(resumable)?;
        print(&results, &report)?;
        announce(&report);
        if results.iter().any(report::is_unfinished) {
            tell(&format!("Stopped. To go on: {resume}"));
            std::process::exit(INTERRUPTED);
        }
        Ok(())
    }
}

/// Says where the report is, on standard error, which leaves standard output to `--json`.
pub fn announce(report: &Report) {
    tell(&format!("\nThe report is {}", report.page.display()));
    for omission in &report.omissions {
        tell(&format!("  {omission}"));
    }
}
