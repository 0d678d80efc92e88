//! The command line: a file for each subcommand, on top of the library.

mod compare;
mod data;
mod flags;
mod out;
mod report;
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
    Data(data::Args),
    Compare(compare::Args),
    Report(report::Args),
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Run(args) => run::execute(args),
        Command::Data(args) => data::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Report(args) => report::execute(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            anstream::eprintln!("{}", error.styled());
            ExitCode::FAILURE
        }
    }
}
