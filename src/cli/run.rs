//! `nasrhai run`.

use std::path::PathBuf;

use nasrhai::{Result, Results, Run, Script, report};

use super::flags::SearchFlags;
use super::out::{self, Session};
use super::terminal::{write_json, write_out};

/// Run a search policy
#[derive(clap::Args)]
pub struct Args {
    #[arg(help = script_help())]
    script: String,

    #[command(flatten)]
    search: SearchFlags,

    /// Write tables, figures and report.html into this new folder [real training: runs/SCRIPT-N]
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
    let runs = [Run::new(Script::open(&args.script)?, args.search.options())?];
    let Some(path) = out::choose_folder(args.out, &runs) else {
        return print(&out::execute(&runs, &[], None, args.json)?[0], args.json);
    };
    let session = Session { runs: &runs, names: &[], measure: None, json: args.json };
    session.begin(&path, |results, _| print(&results[0], args.json))
}

pub fn print(results: &Results, json: bool) -> Result<()> {
    if json { write_json(results) } else { write_out(&report::summary(results)) }
}
