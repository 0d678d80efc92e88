//! The results in a run's folder, and the figures and the page that are made from them.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::measure::Measure;
use super::page::page;
use super::plots::figures;
use super::portrait::Portrait;
use super::sheets::Sheets;
use super::variant::Variant;
use crate::search::Results;
use crate::{Error, Result, files};

/// The version of `results.json`. Every earlier one must stay readable.
const VERSION: u64 = 1;
const RESULTS: &str = "results.json";

/// All that the figures and the page show.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    version: u64,
    measure: Measure,
    omissions: Cow<'a, [String]>,
    variants: Cow<'a, [Variant]>,
}

/// What is in a folder once it is written.
pub struct Report {
    /// The statistics.
    pub comparison: Comparison,
    /// A sentence for each table that lists only some of the trials.
    pub omissions: Vec<String>,
    /// The HTML page.
    pub page: PathBuf,
}

/// Writes the tables, the figures and the page for these runs into a folder that exists, replacing
/// each file atomically. The runs may be unfinished; without traces there are no curves. `measure`
/// is as for [`Comparison::new`], but one that cannot be compared is a warning and no error.
pub fn write(folder: &Path, runs: &[Results], measure: Option<Measure>) -> Result<Report> {
    let comparison = Comparison::of(Variant::all(runs), measure)?;
    let omissions = Sheets::write(folder, &comparison, runs)?;
    let stored = Stored {
        version: VERSION,
        measure: comparison.measure.clone(),
        omissions: Cow::Borrowed(&omissions),
        variants: Cow::Borrowed(&comparison.variants),
    };
    files::replace(&folder.join(RESULTS), |file| Ok(serde_json::to_writer(file, &stored)?))?;
    draw(folder, comparison, omissions)
}

/// Whether results have been written into a folder.
pub fn exists(folder: &Path) -> bool {
    folder.join(RESULTS).exists()
}

/// What a folder's results were last compared by.
pub fn stored_measure(folder: &Path) -> Option<Measure> {
    #[derive(Deserialize)]
    struct Measured {
        measure: Measure,
    }

    serde_json::from_slice(&fs::read(folder.join(RESULTS)).ok()?)
        .ok()
        .map(|Measured { measure }| measure)
}

/// Makes a folder's figures and page again, from its `results.json` alone.
pub fn rebuild(folder: &Path) -> Result<Report> {
    let (comparison, omissions) = read(folder)?;
    draw(folder, comparison, omissions)
}

/// The cell that a folder's report names as the best, as far as its `results.json` knows it.
pub fn stored_answer(folder: &Path) -> Result<Portrait> {
    Portrait::of_best(&read(folder)?.0).ok_or_else(|| {
        error!("{} holds no answer: its run evaluated nothing that worked", folder.display())
    })
}

/// A folder's comparison, and its omissions.
fn read(folder: &Path) -> Result<(Comparison, Vec<String>)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    let path = folder.join(RESULTS);
    if !path.exists() {
        return Err(error!("{} holds no results: it has no {RESULTS}", folder.display())
            .hint("`run` and `compare` write them with `--out DIR`"));
    }
    let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
    let damaged = |cause| error!("{} is damaged: {cause}", path.display());
    let Versioned { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if version > VERSION {
        return Err(Error::format_version(path.display(), version, VERSION));
    }
    let stored: Stored = serde_json::from_slice(&bytes).map_err(damaged)?;
    let comparison = Comparison::of(stored.variants.into_owned(), Some(stored.measure))
        .map_err(|error| error.within(path.display()))?;
    Ok((comparison, stored.omissions.into_owned()))
}

fn draw(folder: &Path, comparison: Comparison, omissions: Vec<String>) -> Result<Report> {
    let (figures, within) = (figures(&comparison), folder.join("figures"));
    fs::create_dir_all(&within).map_err(Error::io("create", &within))?;
    figures.par_iter().try_for_each(|figure| {
        files::replace_text(&within.join(figure.file_name()), &figure.svg.0)
    })?;
    let path = folder.join("report.html");
    files::replace_text(&path, &page(&comparison, &figures, &omissions).0)?;
    Ok(Report { comparison, omissions, page: path })
}
