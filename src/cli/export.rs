//! `nasrhai export`.

use std::path::PathBuf;

use nasrhai::export::Format;
use nasrhai::{Error, Result, files};

use super::flags::plain;
use super::show::CellFlags;
use super::terminal::write_out;

/// Write a cell's network as a PyTorch module, or the cell as JSON, DOT or SVG
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cell: CellFlags,

    /// pytorch, json, dot or svg [default: by the extension of --out, or pytorch]
    #[arg(long, value_parser = |text: &str| text.parse::<Format>().map_err(plain))]
    format: Option<Format>,

    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace that file if it exists
    #[arg(long, requires = "out")]
    force: bool,
}

pub fn execute(Args { cell, format, out, force }: Args) -> Result<()> {
    let Some(path) = out else {
        return write_out(&format.unwrap_or(Format::PyTorch).write(&cell.find()?)?);
    };
    let text = format.map_or_else(|| Format::of_file(&path), Ok)?.write(&cell.find()?)?;
    match path.symlink_metadata() {
        Ok(found) if !force || !found.is_file() => {
            let way = if found.is_file() { ", or replace it with --force" } else { "" };
            Err(Error::new(format!("{} exists already", path.display()))
                .hint(format!("choose another --out{way}")))
        }
        _ => files::replace_text(&path, &text),
    }
}
