//! `nasrhai run`.

use std::sync::Arc;

use nasrhai::{Result, Run, Script, report};

use super::flags::SearchFlags;
use super::terminal::{Display, write_json, write_out};

/// Run a search policy
#[derive(clap::Args)]
pub struct Args {
    #[arg(help = script_help())]
    script: String,

    #[command(flatten)]
    search: SearchFlags,

    /// Print the results as one JSON object; the script's own lines go to standard error
    #[arg(long)]
    json: bool,
}

fn script_help() -> String {
    format!(
        "A .rhai file, or one of: {}",
        Vec::from_iter(Script::shipped().map(|(name, _)| name)).join(", ")
    )
}

pub fn execute(args: Args) -> Result<()> {
    let run = Run::new(Script::open(&args.script)?, args.search.options())?;
    let results = run.execute(Arc::new(Display::new(args.json)))?;
    if args.json { write_json(&results) } else { write_out(&report::summary(&results)) }
}
