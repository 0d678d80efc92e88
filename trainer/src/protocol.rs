//! The worker protocol: a JSON request in, and the metrics or an error on the last line out.

use std::panic::catch_unwind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::architecture::Genes;
use crate::evaluation::{Metrics, evaluate};
use crate::machine::Machine;
use crate::settings::Settings;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with genes, seed and settings")]
struct Request {
    genes: Genes,
    seed: u32,
    #[serde(default)]
    settings: Settings,
}

/// A request that is known to be sound.
struct Job {
    request: Request,
    machine: Machine,
    output: Option<PathBuf>,
}

/// Prints the answer to `request`, and returns the exit status.
pub fn serve(request: &str) -> u8 {
    let (answer, status) = match Job::new(request).map(Job::run) {
        Ok(Ok(metrics)) => (json!(metrics), 0),
        Ok(Err(error)) => (json!({ "error": format!("{error:#}") }), 1),
        // No other net would get further, so the host stops its search.
        Err(error) => (json!({ "error": format!("{error:#}"), "fatal": true }), 2),
    };
    println!("{answer}");
    status
}

impl Job {
    fn new(text: &str) -> Result<Self> {
        let json: serde_json::Value =
            serde_json::from_str(text).context("standard input must be one JSON object")?;
        let request: Request = serde_path_to_error::deserialize(json)?;
        request.settings.check()?;
        let machine = Machine::choose(&request.settings)?;
        let output = std::env::var_os("NASRHAI_OUTPUT").map(PathBuf::from);
        if let Some(folder) = &output {
            ensure!(folder.is_dir(), "NASRHAI_OUTPUT is not a folder: {}", folder.display());
        }
        Ok(Self { request, machine, output })
    }

    fn run(self) -> Result<Metrics> {
        let Request { genes, seed, settings } = &self.request;
        // tch panics on libtorch's errors, such as a GPU that runs out of memory.
        catch_unwind(|| evaluate(genes, *seed, settings, self.machine, self.output.as_deref()))
            .unwrap_or_else(|panic| {
                let message = panic.downcast_ref::<String>().map_or("", String::as_str);
                // A C++ backtrace follows the first line, whose line breaks are escaped.
                Err(anyhow!("training crashed: {}", message.split("\\n").next().unwrap_or(message)))
            })
    }
}
