//! The command line: a file for each subcommand, on top of the library.

mod check;
mod compare;
mod completions;
mod data;
mod display;
mod docs;
mod export;
mod flags;
mod new;
mod out;
mod repl;
mod report;
mod resume;
mod run;
mod show;
mod terminal;
mod variants;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Neural architecture search in short Rhai scripts.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    New(new::Args),
    Check(check::Args),
    Run(run::Args),
    Compare(compare::Args),
    Resume(resume::Args),
    Report(report::Args),
    Show(show::Args),
    Export(export::Args),
    Data(data::Args),
    Repl(repl::Args),
    Docs(docs::Args),
    /// List the shipped scripts
    Scripts,
    Completions(completions::Completions),
    Definitions(completions::Definitions),
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::New(args) => new::execute(args),
        Command::Check(args) => check::execute(args),
        Command::Repl(args) => repl::execute(args),
        Command::Docs(args) => docs::execute(args),
        Command::Scripts => docs::list_scripts(),
        Command::Completions(args) => completions::completions(args, Cli::command()),
        Command::Definitions(args) => completions::definitions(args),
        Command::Run(args) => run::execute(args),
        Command::Data(args) => data::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Resume(args) => resume::execute(args),
        Command::Report(args) => report::execute(args),
        Command::Show(args) => show::execute(args),
        Command::Export(args) => export::execute(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::tell(&error.styled());
            ExitCode::FAILURE
        }
    }
}
