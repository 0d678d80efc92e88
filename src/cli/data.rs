//! `nasrhai data`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::write::GzEncoder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nasrhai::evaluator::store::{self, Remote, Stage, Store};
use nasrhai::evaluator::table::Table;
use nasrhai::report::TableStats;
use nasrhai::{Benchmark, Error, Noise, Result, files};
use serde_json::json;

use super::flags::noise;
use super::terminal::{tell, write_json, write_out, write_with};

/// Download, import, list, describe or export tables
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Download the official NAS-Bench-101 file (523 MB), check it, and convert it once
    Get {
        #[arg(value_parser = [store::NAME])]
        benchmark: String,
        /// Get all four training budgets (2.1 GB), not only 108 epochs
        #[arg(long)]
        full: bool,
        /// Get the file from a mirror
        #[arg(long)]
        url: Option<String>,
        /// The file's SHA-256, if the mirror's is not an official one
        #[arg(long, requires = "url", value_name = "HEX")]
        sha256: Option<String>,
        /// Replace the table that is there, whatever it is
        #[arg(long)]
        force: bool,
    },
    /// Convert a .tfrecord or .csv file of NAS-Bench-101 runs, for `--on nasbench101`
    Import {
        file: PathBuf,
        /// Replace the table that is there, even an official one
        #[arg(long)]
        force: bool,
    },
    /// List the tables that have names
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the minimum, maximum, median, mean and SD of each metric
    Stats {
        /// A table's name or path
        #[arg(default_value = Benchmark::DEFAULT)]
        table: String,
        /// The training budget [default: the longest]
        #[arg(long, value_name = "N")]
        epochs: Option<u32>,
        /// At the halfway point of training
        #[arg(long)]
        halfway: bool,
        /// Over each cell's mean (mean), or over every training run (repeat)
        #[arg(long, value_name = "MODE", default_value = "mean", value_parser = noise)]
        noise: Noise,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a table as CSV that --on reads back
    Export {
        /// A table's name or path
        table: String,
        /// A new .csv or .csv.gz file [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

pub fn execute(args: Args) -> Result<()> {
    match args.command {
        Command::Get { full, url, sha256, force, .. } => {
            let official = Remote::official(full);
            let remote = Remote {
                url: url.unwrap_or(official.url),
                sha256: sha256.unwrap_or(official.sha256),
            };
            install(|store, tell| store.get(&remote, force, tell))
        }
        Command::Import { file, force } => install(|store, tell| store.import(&file, force, tell)),
        Command::List { json } => list(json),
        Command::Stats { table, epochs, halfway, noise, json } => {
            let benchmark = Benchmark::open(&table)?;
            let stats =
                TableStats::new(table_of(&benchmark)?, benchmark.level(epochs, halfway)?, noise);
            if json { write_json(&stats) } else { write_out(&stats.text()) }
        }
        Command::Export { table, out } => {
            export(table_of(&Benchmark::open(&table)?)?, out.as_deref())
        }
    }
}

fn table_of(benchmark: &Benchmark) -> Result<&Table> {
    benchmark
        .table()
        .map(|table| &**table)
        .ok_or_else(|| Error::new(format!("{} really trains, and has no table", benchmark.name())))
}

fn install(work: impl FnOnce(&Store, &dyn Fn(Stage)) -> Result<Table>) -> Result<()> {
    let style =
        |template| ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    let downloading =
        style("{wide_bar} {decimal_bytes}/{decimal_total_bytes} {decimal_bytes_per_sec} {eta}");
    let store = Store::locate()?;
    let table = work(&store, &|stage| match stage {
        Stage::Downloading(done, total) => {
            bar.set_style(downloading.clone());
            bar.set_length(total.unwrap_or(done));
            bar.set_position(done);
        }
        Stage::Waiting => bar.suspend(|| tell("waiting for another process that writes the cache")),
        Stage::Converting => {
            bar.set_style(style("{spinner} {msg}"));
            bar.set_message("checking and converting");
        }
    })?;
    drop(bar);
    write_out(&format!(
        "`--on {}` is ready, in {}\n{}\n",
        table.name(),
        store.path().display(),
        describe(&table)
    ))
}

fn describe(table: &Table) -> String {
    let fidelities = Vec::from_iter(table.fidelities().iter().map(ToString::to_string)).join(", ");
    let facts = format!(
        "{} cells, {}, at {fidelities}",
        indicatif::HumanCount(table.entries().len() as u64),
        table.source()
    );
    let lines = [facts, table.credit().into()]
        .into_iter()
        .chain(table.notes())
        .filter(|line| !line.is_empty());
    Vec::from_iter(lines.map(|line| format!("  {line}"))).join("\n")
}

fn list(json: bool) -> Result<()> {
    let (mut text, mut entries) = (String::new(), Vec::new());
    for name in Benchmark::table_names() {
        let benchmark = Benchmark::named(name);
        let table = benchmark.as_ref().map_err(Clone::clone).and_then(table_of);
        let about = table.as_ref().map_or_else(
            |error| {
                format!(
                    "  {}\n  {}",
                    error.message(),
                    error.advice().unwrap_or_default().replace('\n', "\n  ")
                )
            },
            |table| describe(table),
        );
        text += &format!("{name}\n{about}\n");
        entries.push(match table {
            Ok(table) => json!({
                "name": name, "ready": true, "cells": table.entries().len(), "source": table.source(),
                "fidelities": table.fidelities(), "metrics": table.metrics(), "notes": table.notes(),
            }),
            Err(error) => json!({ "name": name, "ready": false, "why": error.message() }),
        });
    }
    if json { write_json(&json!({ "tables": entries })) } else { write_out(&text) }
}

fn export(table: &Table, out: Option<&Path>) -> Result<()> {
    let Some(path) = out else { return write_with(|out| table.export(out)) };
    if path.exists() {
        return Err(Error::new(format!("{} exists already", path.display()))
            .hint("choose another --out, or remove it"));
    }
    files::replace(path, |file| {
        if !files::has_extension(path, "gz") {
            return table.export(file);
        }
        let mut zipped = GzEncoder::new(file, flate2::Compression::fast());
        table.export(&mut zipped)?;
        zipped.try_finish()
    })
}
