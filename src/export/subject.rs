//! The cell that a user means: one given as text, or the answer in a run's folder.

use std::path::Path;

use crate::evaluator::store::{self, Store};
use crate::folder::{self, Manifest};
use crate::report::{self, Portrait};
use crate::space::Cell;
use crate::{Benchmark, Result};

/// A cell, and all that is known of it.
pub struct Subject {
    /// Its facts, its metrics and its drawing.
    pub portrait: Portrait,
    /// The cell with a benchmark of its space. A run's own problem may no longer be there.
    pub(super) cell: Option<(Benchmark, Cell)>,
}

impl Subject {
    /// `what` is a cell's text or a run's folder. Without `on`, a text is looked up on the usual
    /// benchmark of its space, and a run's answer has the metrics that the run stored.
    pub fn find(what: &str, on: Option<&str>) -> Result<Self> {
        let folder = Path::new(what);
        if !folder.is_dir() {
            return Self::on(on.map_or_else(|| usual_benchmark(what), Benchmark::open)?, what);
        }
        folder::refuse_session(folder)?;
        if !report::exists(folder) && folder::has_journals(folder) {
            return Err(error!("{what} holds no results yet")
                .hint("`nasrhai report` writes those that its journals hold so far"));
        }
        let stored = report::stored_answer(folder)?;
        if let Some(on) = on {
            let mut subject = Self::on(Benchmark::open(on)?, &stored.cell)?;
            subject.portrait.answer_of = stored.answer_of;
            return Ok(subject);
        }
        let own = own_benchmark(folder);
        let is_own = own.is_some();
        let benchmark = own.or_else(|| usual_benchmark(&stored.cell).ok());
        let Some(Self { portrait, cell }) =
            benchmark.and_then(|it| Self::on(it, &stored.cell).ok())
        else {
            return Ok(Self { portrait: stored, cell: None });
        };
        let Portrait { space, facts, genes, rank, .. } = portrait;
        let portrait = Portrait { space, facts, genes, rank: rank.filter(|_| is_own), ..stored };
        Ok(Self { portrait, cell })
    }

    fn on(benchmark: Benchmark, text: &str) -> Result<Self> {
        let space = benchmark.domain().space();
        let cell = Cell::new(space, space.parse(text.trim())?);
        if cell.id().is_none() {
            bail!("the cell {text} is not valid: {}", space.flaw(cell.genome()));
        }
        // A space may write the same genome at more length, with its spare vertices.
        let portrait = Portrait { cell: text.trim().into(), ..Portrait::new(&benchmark, &cell) };
        Ok(Self { portrait, cell: Some((benchmark, cell)) })
    }
}

/// The benchmark that a folder's runs were made on, if it is still there and unchanged.
fn own_benchmark(folder: &Path) -> Option<Benchmark> {
    let plan = Manifest::read(folder).ok()?.runs.into_iter().next()?;
    Benchmark::open(&plan.options.on?).ok().filter(|benchmark| benchmark.digest() == plan.digest)
}

/// The benchmark of the space that a cell's text is written for.
fn usual_benchmark(text: &str) -> Result<Benchmark> {
    let lists_edges = |(_, edges): (&str, &str)| {
        edges.contains('-') && edges.chars().all(|c| c.is_ascii_digit() || "-, \n".contains(c))
    };
    let name = if text.contains("channels1") && text.contains("kernel1") {
        if text.contains("stride1") { "pong" } else { "pong/thesis" }
    } else if text.contains(['=', '{']) {
        return Err(error!("cannot tell which problem the genes `{text}` belong to")
            .hint("name its .toml or .csv file with --on"));
    } else if text.contains('|') || text.contains("~0") {
        Benchmark::DEFAULT
    } else if text.split_once('/').is_some_and(lists_edges) {
        let is_installed = Store::locate().is_ok_and(|store| store.path().exists());
        if is_installed { store::NAME } else { "nasbench101-surrogate" }
    } else {
        return Err(error!("`{text}` is neither a cell nor a run's folder").hint(
            "give the `best cell` that a run prints, in quotes, or the folder that --out made",
        ));
    };
    Benchmark::named(name)
}
