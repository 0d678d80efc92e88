//! What a script says about itself: its opening comment, its defaults and its parameters.

use super::scan::{Scan, is_word, opening_comment};
use super::{Options, Script, run};
use crate::search::Budget;
use crate::{Benchmark, Result};

/// A script as its user needs to know it.
#[derive(Debug, Clone)]
pub struct Synopsis {
    /// Its opening comment.
    pub description: String,
    /// The benchmark that it runs on unless told otherwise.
    pub on: String,
    /// Its budget unless it is given another.
    pub budget: Budget,
    /// The parameters that it names in plain quotes, in the order of its text.
    pub parameters: Vec<Parameter>,
}

/// A call to `param`.
#[derive(Debug, Clone)]
pub struct Parameter {
    /// What `--set` calls it.
    pub name: String,
    /// Its default, as the script writes it.
    pub default: String,
    /// The values allowed, if the script lists them in the call.
    pub choices: Option<String>,
    /// The comment at the end of its line.
    pub comment: Option<String>,
}

impl Script {
    /// Describes it. It runs only as far as its `defaults`, with the parameters in `options`.
    pub fn synopsis(&self, options: &Options) -> Result<Synopsis> {
        let defaults = run::defaults(self, options)?;
        let mut all: Vec<Parameter> = Vec::new();
        for found in self.files.iter().flat_map(|file| parameters(&Scan::new(&file.text))) {
            match all.iter_mut().find(|known| known.name == found.name) {
                Some(known) => known.comment = known.comment.take().or(found.comment),
                None => all.push(found),
            }
        }
        Ok(Synopsis {
            description: opening_comment(&self.files[0].text),
            on: defaults.on.unwrap_or(Benchmark::DEFAULT.into()),
            budget: defaults.budget.unwrap_or_default(),
            parameters: all,
        })
    }

    /// The name of each script that is built in, and the first line of its opening comment.
    pub fn summaries() -> impl Iterator<Item = (&'static str, String)> {
        let first_line = |text| opening_comment(text).lines().next().unwrap_or_default().into();
        Self::shipped().map(move |(name, text)| (name, first_line(text)))
    }
}

fn parameters(scan: &Scan) -> Vec<Parameter> {
    let one_line = |text: &&str| Vec::from_iter(text.lines().map(str::trim)).join(" ");
    let (mut found, mut start) = (Vec::new(), 0);
    for line in scan.lines() {
        for (at, call) in line.code.match_indices("param(") {
            let arguments = scan.arguments(start + at + call.len());
            if let [name, default, choices @ ..] = &arguments[..]
                && let Ok(name) = serde_json::from_str(name)
                && !line.code[..at].ends_with(is_word)
            {
                found.push(Parameter {
                    name,
                    default: one_line(default),
                    choices: choices.first().filter(|list| list.starts_with('[')).map(one_line),
                    comment: line.comment().map(String::from),
                });
            }
        }
        start += line.text.len() + 1;
    }
    found
}
