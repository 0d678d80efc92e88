//! `nasrhai report`.

use std::path::PathBuf;

use nasrhai::{Result, report};

use super::out::announce;

/// Draw a folder's figures and page again from the results that it holds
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
    let report = report::rebuild(&args.folder)?;
    super::compare::print(&report.comparison, args.json)?;
    announce(&report);
    Ok(())
}
