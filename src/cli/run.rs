//! `nasrhai run`.

use clap::CommandFactory;
use nasrhai::script::{Parameter, Synopsis};
use nasrhai::{Options, Result, Results, Run, Script, report};

use super::flags::{OutputFlags, SearchFlags, TrialFlags};
use super::out::{self, FolderRun};
use super::terminal::{columns, write_json, write_out};

pub const SCRIPT_HELP: &str = "A .rhai file, or a shipped script: `nasrhai scripts` lists them";

/// Run a search policy
#[derive(clap::Args)]
#[command(disable_help_flag = true, override_usage = "nasrhai run [OPTIONS] <SCRIPT>")]
pub struct Args {
    #[arg(required_unless_present = "help", help = SCRIPT_HELP)]
    script: Option<String>,

    #[command(flatten)]
    search: SearchFlags,

    #[command(flatten)]
    trials: TrialFlags,

    #[command(flatten)]
    output: OutputFlags,

    /// Print this help or, after a script, that script's own
    #[arg(short, long)]
    help: bool,
}

pub fn execute(Args { script, help, search, trials, output }: Args) -> Result<()> {
    let OutputFlags { out, json } = output;
    let Some(script) = script else { return general_help() };
    let (script, options) = (Script::open(&script)?, trials.options(search));
    if help {
        return script_help(&script, &options);
    }
    let runs = [Run::new(script, options)?];
    let Some(path) = out::choose_folder(out, &runs) else {
        return print(&out::execute(&runs, &[], None, json)?[0], json);
    };
    let work = FolderRun { runs: &runs, names: &[], measure: None, json };
    work.begin(&path, |results, _| print(&results[0], json))
}

fn general_help() -> Result<()> {
    let mut all = super::Cli::command();
    all.build();
    let command = all.find_subcommand_mut("run").expect("this is that subcommand");
    _ = command.print_help();
    write_out(&format!("\nShipped scripts:\n{}", columns(Script::summaries(), "  ")))
}

fn script_help(script: &Script, options: &Options) -> Result<()> {
    let Synopsis { description, on, budget, parameters } = script.synopsis(options)?;
    let name = shlex::try_quote(script.name()).unwrap_or_default();
    let mut text = if description.is_empty() { description } else { description + "\n\n" };
    text += &format!("Usage: nasrhai run {name} [--set NAME=VALUE]... [OPTIONS]\n\n");
    text += &format!("By default it runs on {on}, with {}.\n\n", report::budget(budget));
    let rows = parameters.iter().map(|Parameter { name, default, choices, comment }| {
        let default: String = serde_json::from_str(default).unwrap_or_else(|_| default.clone());
        let choices = choices.as_ref().map(|choices| format!("one of {choices}"));
        (
            format!("{name}={default}"),
            Vec::from_iter(comment.clone().into_iter().chain(choices)).join("; "),
        )
    });
    text += &match parameters.is_empty() {
        true => "It names no parameters.\n".into(),
        false => format!("Parameters, with their defaults:\n{}", columns(rows, "  ")),
    };
    write_out(&(text + "\n`nasrhai run --help` lists the options.\n"))
}

pub fn print(results: &Results, json: bool) -> Result<()> {
    if json { write_json(results) } else { write_out(&report::summary(results)) }
}
