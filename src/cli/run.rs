//! `nasrhai run`.

use std::path::PathBuf;
use std::sync::Arc;

use nasrhai::{Result, Results, Run, Script, report};

use super::flags::SearchFlags;
use super::out::{announce, run_into};
use super::terminal::{Display, write_json, write_out};

/// Run a search policy
#[derive(clap::Args)]
pub struct Args {
    #[arg(help = script_help())]
    script: String,

    #[command(flatten)]
    search: SearchFlags,

    /// Write tables, figures and report.html into this new folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print the results as one JSON object; the script's own lines go to standard error
    #[arg(long)]
    json: bool,
}

pub fn script_help() -> String {
    format!(
        "A .rhai file, or one of: {}",
        Vec::from_iter(Script::shipped().map(|(name, _)| name)).join(", ")
    )
}

pub fn execute(args: Args) -> Result<()> {
    let run = Run::new(Script::open(&args.script)?, args.search.options())?;
    let execute = |run: &Run| run.execute(Arc::new(Display::new(args.json)));
    let print = |results: &Results| match args.json {
        true => write_json(results),
        false => write_out(&report::summary(results)),
    };
    let Some(path) = &args.out else { return print(&execute(&run)?) };
    let (results, report) =
        run_into(path, &[run], None, |runs| runs.iter().map(execute).collect())?;
    print(&results[0]).map(|()| announce(&report))
}
