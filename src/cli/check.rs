//! `nasrhai check`.

use std::time::Duration;

use nasrhai::script::DryRun;
use nasrhai::search::Ending;
use nasrhai::{Error, Options, Result, Script};

use super::flags::SearchFlags;
use super::terminal::{tell, write_out};

/// How long a script that is slow between its evaluations is followed.
const PATIENCE: Duration = Duration::from_secs(3);

/// Find a script's mistakes without paying for training
///
/// After the checks that need no run, it runs one short trial. A benchmark that really trains is
/// replaced by made-up numbers, and no program is started. It takes the search flags of `run`.
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "SCRIPT", help = super::run::SCRIPT_HELP)]
    scripts: Vec<String>,

    #[command(flatten)]
    search: SearchFlags,
}

pub fn execute(Args { scripts, search }: Args) -> Result<()> {
    let options = search.options();
    let opened = Vec::from_iter(scripts.iter().map(|name| Script::open(name)));
    let reads = |script: &Script, name: &String| script.params().is_none_or(|it| it.contains(name));
    let mut failures = 0;
    for (name, script) in scripts.iter().zip(opened.clone()) {
        let tried = script.and_then(|script| {
            // As in `compare`, a parameter goes to the scripts that read it.
            let is_anothers = |name: &String| opened.iter().flatten().any(|it| reads(it, name));
            let mut params = options.params.clone();
            params.retain(|name, _| reads(&script, name) || !is_anothers(name));
            DryRun::new(script, Options { params, ..options.clone() }, PATIENCE)
        });
        match tried {
            Ok(dry_run) => print(name, &dry_run)?,
            Err(error) if scripts.len() == 1 => return Err(error),
            Err(error) => {
                tell(&error.within(name).styled());
                failures += 1;
            }
        }
    }
    match failures {
        0 => Ok(()),
        _ => Err(Error::new(format!("{failures} of {} scripts failed the check", scripts.len()))),
    }
}

fn print(name: &str, dry_run: &DryRun) -> Result<()> {
    let DryRun { benchmark, made_up, evals, stop, assumed, warnings } = dry_run;
    warnings.iter().for_each(|warning| tell(&warning.styled_as_warning()));
    let verdict = match warnings.len() {
        0 => "ok".to_owned(),
        1 => "1 warning".to_owned(),
        count => format!("{count} warnings"),
    };
    let plural = if *evals == 1 { "" } else { "s" };
    let mut text =
        format!("{name}: {verdict} in a dry run of {evals} evaluation{plural} on {benchmark}");
    text.extend(stop.at.iter().map(|at| format!(", which ended at {at}")));
    text += "\n";
    if stop.reason == Ending::Unfinished {
        text +=
            &format!("  It was cut short after {PATIENCE:?}; with --evals it goes all the way.\n");
    }
    if *made_up {
        text += "  Nothing was trained: the script got made-up numbers.\n";
    }
    if !assumed.is_empty() {
        text += &format!("  Make sure that the program reports `{}`.\n", assumed.join("`, `"));
    }
    write_out(&text)
}
