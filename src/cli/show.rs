//! `nasrhai show`.

use nasrhai::Result;
use nasrhai::export::Subject;

use super::terminal::{write_json, write_out};

/// Draw a cell, with its facts and its metrics
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cell: CellFlags,

    /// Print it as one JSON object
    #[arg(long)]
    json: bool,
}

/// The arguments that name a cell.
#[derive(clap::Args)]
pub struct CellFlags {
    /// A cell's text, in quotes, or a run's folder for its answer
    cell: String,

    /// The benchmark to look it up on [default: the run's, or the usual one of the cell's space]
    #[arg(long, value_name = "BENCHMARK")]
    on: Option<String>,
}

impl CellFlags {
    pub fn find(&self) -> Result<Subject> {
        Subject::find(&self.cell, self.on.as_deref())
    }
}

pub fn execute(args: Args) -> Result<()> {
    let portrait = args.cell.find()?.portrait;
    if args.json { write_json(&portrait) } else { write_out(&portrait.text()) }
}
