//! `nasrhai new`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use nasrhai::{Error, Result, Script, files};

use super::terminal::write_out;

const STARTER: &str = include_str!("starter.rhai");

/// Start a script of your own; it never overwrites a file
#[derive(clap::Args)]
pub struct Args {
    /// The file to write; `.rhai` is added if it is missing
    name: PathBuf,

    /// Copy this shipped script, in place of the commented starter; `nasrhai scripts` lists them
    #[arg(long, value_name = "SCRIPT")]
    from: Option<String>,
}

pub fn execute(Args { name: mut path, from }: Args) -> Result<()> {
    let shipped = |from: String| {
        Script::shipped_text(from.trim_end_matches(".rhai"))
            .ok_or_else(|| Error::unknown("script", &from, Script::shipped_names()))
    };
    let text = from.map_or(Ok(STARTER), shipped)?;
    if path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(Error::new(format!("`{}` names no file", path.display())));
    }
    if path.extension().is_none_or(|extension| extension != "rhai") {
        path.add_extension("rhai");
    }
    let folder = files::parent(&path);
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => Error::new(format!("{} exists already", path.display()))
            .hint("it is left as it is: choose another name"),
        _ => Error::io("write", &path)(cause),
    })?;
    let path = path.to_string_lossy();
    let quoted = shlex::try_quote(&path).unwrap_or_default();
    write_out(&format!(
        "Wrote {path}. Edit it, and then:\n  nasrhai check {quoted}\n  nasrhai run {quoted}\n  \
         nasrhai compare {quoted} random_search --evals 200\n"
    ))
}
