//! `nasrhai completions` and `nasrhai definitions`: what shells and editors need to know.

use std::path::PathBuf;

use clap::{Arg, Command};
use clap_complete::Shell;
use nasrhai::{Benchmark, Error, Result, Script, files, script};

use super::terminal::write_out;

/// Print the completions for a shell, as in `source <(nasrhai completions bash)`
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

/// Write the .d.rhai files that give an editor completion and help for the primitives
#[derive(clap::Args)]
pub struct Definitions {
    /// The folder for them; those of an earlier version are replaced
    #[arg(value_name = "DIR", default_value = ".rhai/definitions")]
    folder: PathBuf,
}

pub fn completions(Completions { shell }: Completions, command: Command) -> Result<()> {
    let scripts = Vec::from_iter(Script::shipped_names());
    let benchmarks = Vec::from_iter([Benchmark::DEFAULT].into_iter().chain(Benchmark::names()));
    // Shells treat a colon specially, and a library function is also found without its module.
    let names = super::docs::names().leak().iter().filter_map(|name| name.rsplit(':').next());
    let names = Vec::from_iter(names);
    let mut command = command.mut_subcommands(|subcommand| {
        let explains = subcommand.get_name() == "docs";
        subcommand.mut_args(|argument: Arg| match argument.get_id().as_str() {
            "script" | "scripts" | "from" => argument.value_parser(scripts.clone()),
            "on" => argument.value_parser(benchmarks.clone()),
            "name" if explains => argument.value_parser(names.clone()),
            _ => argument,
        })
    });
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut command, "nasrhai", &mut text);
    let mut text = String::from_utf8_lossy(&text).into_owned();

    // The generator offers either names or files, and a script or a benchmark may be both.
    let (scripts, benchmarks) = (scripts.join(" "), benchmarks.join(" "));
    match shell {
        Shell::Zsh => {
            for names in [scripts, benchmarks] {
                text =
                    text.replace(&format!(":({names})"), &format!(":{{compadd {names}; _files}}"));
            }
        }
        Shell::Fish => {
            text += &format!(
                "complete -c nasrhai -n '__fish_seen_subcommand_from run compare check' -a '{scripts}'\n\
                 complete -c nasrhai -n '__fish_seen_subcommand_from docs' -f -a '{}'\n\
                 complete -c nasrhai -l on -r -F\n",
                names.join(" ")
            );
        }
        _ => {}
    }
    write_out(&text)
}

pub fn definitions(Definitions { folder }: Definitions) -> Result<()> {
    std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    for (name, text) in script::definitions() {
        let path = folder.join(name);
        files::replace_text(&path, &text)?;
        write_out(&format!("{}\n", path.display()))?;
    }
    Ok(())
}
