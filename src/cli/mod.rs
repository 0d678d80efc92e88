//! The command line: a file for each subcommand, on top of the library.

mod compare;
mod data;
mod display;
mod flags;
mod out;
mod report;
mod resume;
mod run;
mod terminal;
mod variants;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Neural architecture search in short Rhai scripts.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Compare(compare::Args),
    Resume(resume::Args),
    Report(report::Args),
    Data(data::Args),
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Run(args) => run::execute(args),
        Command::Data(args) => data::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Resume(args) => resume::execute(args),
        Command::Report(args) => report::execute(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::tell(&error.styled());
            ExitCode::FAILURE
        }
    }
}
