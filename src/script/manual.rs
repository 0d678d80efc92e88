//! The reference, made from the primitives' own text and the standard library's doc comments. The
//! reference page, `nasrhai docs` and the definitions for editors all come from here.

use std::collections::BTreeSet;

use super::scan::opening_comment;
use super::source::standard_modules;
use super::{Primitive, TOPICS};

/// What `x.name` can be on the benchmarks that are built in.
const PROPERTIES: &[(&str, &str)] = &[
    (
        "id",
        "Of a cell: a whole number that equal cells share. As a map's key, write it between backticks.",
    ),
    (
        "genes",
        "Of a cell: the values of its genes, as an array that can be set. Each gene is also a property by its own name, and `c[i]` by its index.",
    ),
    ("ops", "Of a NAS-Bench cell: its ops, as an array."),
    ("edges", "Of a NAS-Bench cell: the number of edges on a path from input to output."),
    ("depth", "Of a NAS-Bench cell: the number of edges on its longest path."),
    ("vertices", "Of a NAS-Bench-101 cell: the number of its vertices after pruning."),
    ("matrix", "Of a NAS-Bench-101 cell: its adjacency matrix after pruning."),
    ("hash", "Of a NAS-Bench-101 cell: its official hash. `id` is much quicker."),
    (
        "params",
        "The number of trainable parameters. A NAS-Bench-101 or Pong cell has it before it is evaluated.",
    ),
    ("multiply_adds", "Of a Pong cell: the multiply-adds of one forward pass."),
    ("cell", "Of an individual: its cell, as a copy that can be changed."),
    (
        "fitness",
        "Of an individual: what the search maximises. Negative infinity if its training failed.",
    ),
    ("parents", "Of an individual: the population of those that it was bred from."),
    ("index", "Of an individual: its place in the run, from 0."),
    ("failed", "Of an individual: whether its training failed."),
    ("epochs", "Of an individual: the length of its training schedule."),
    ("halfway", "Of an individual: whether it was trained for half of that schedule."),
    (
        "validation",
        "Of an individual: its validation accuracy, from 0 to 1, or else what its problem maximises. Any other metric of the benchmark is a property too.",
    ),
    (
        "test",
        "Of an individual: its test accuracy, which is hidden unless the run has `--allow-test`.",
    ),
    ("train", "Of a NAS-Bench-101 individual: its accuracy on the training set."),
    ("time", "Of an individual: its training time in seconds."),
    (
        "latency",
        "Of a NAS-Bench-201 individual: the latency that the table records for its network.",
    ),
    ("score", "Of a Pong individual: its score, from -21 to 21."),
];

/// A topic of primitives, the properties, or a module of the standard library.
#[derive(Debug, Clone)]
pub struct Section {
    /// Its heading. A module's is its path, such as `std/select`.
    pub title: String,
    /// What it is about, in Markdown. It may be empty.
    pub introduction: String,
    /// Its functions or properties.
    pub entries: Vec<Entry>,
}

/// A function or a property.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Its name. A module's function has the module's name before it, as in `select::greedy`.
    pub name: String,
    /// The ways to write it, such as `sample(n)` or `x.time`.
    pub signatures: Vec<String>,
    /// What it does, in Markdown, with any examples in `rhai` blocks.
    pub text: String,
}

impl Section {
    /// The whole reference.
    pub fn all() -> Vec<Self> {
        let primitive = |primitive: &Primitive| Entry {
            name: primitive.name().into(),
            signatures: primitive.signatures.iter().map(|&signature| signature.into()).collect(),
            text: format!("{}\n\n```rhai\n{}\n```", primitive.doc, primitive.example),
        };
        let property = |&(name, text): &(&str, &str)| Entry {
            name: name.into(),
            signatures: vec![format!("x.{name}")],
            text: text.into(),
        };
        let plain = |title: &str, entries| Self {
            title: title.into(),
            introduction: String::new(),
            entries,
        };
        let topics =
            TOPICS.iter().map(|it| plain(it.title, it.primitives.iter().map(primitive).collect()));
        let modules = standard_modules().map(|(name, text)| Self {
            title: format!("std/{name}"),
            introduction: format!(
                "`import \"std/{name}\" as {name};`\n\n{}",
                opening_comment(text)
            ),
            entries: functions(name, text),
        });
        let properties = plain("Properties", PROPERTIES.iter().map(property).collect());
        topics.chain([properties]).chain(modules).collect()
    }

    /// The name of its module, if it is one.
    pub fn module(&self) -> Option<&str> {
        self.title.strip_prefix("std/")
    }

    /// As a part of the reference page.
    pub fn markdown(&self) -> String {
        let mut page = format!("\n## {}\n", self.title);
        if !self.introduction.is_empty() {
            page += &format!("\n{}\n", self.introduction.trim_end());
        }
        if self.entries.iter().all(Entry::is_property) {
            page += "\n| Property | What it is |\n|---|---|\n";
        }
        for entry in &self.entries {
            let (signatures, text) = (entry.signatures.join("`, `"), &entry.text);
            page += &match entry.is_property() {
                true => format!("| `{signatures}` | {text} |\n"),
                false => format!("\n### `{signatures}`\n\n{text}\n"),
            };
        }
        page
    }
}

impl Entry {
    fn is_property(&self) -> bool {
        self.signatures[0].starts_with("x.")
    }

    /// A declaration for each number of arguments that it takes.
    fn declarations(&self) -> String {
        let comment =
            self.text.lines().map(|line| format!("/// {line}").trim_end().to_owned() + "\n");
        let comment = String::from_iter(comment);
        let name = self.name.rsplit("::").next().unwrap_or_default();
        if self.is_property() {
            return format!("\n{comment}fn get {name}(x: ?) -> ?;\n");
        }
        let (mut arities, mut text) = (BTreeSet::new(), String::new());
        for signature in &self.signatures {
            let typed = super::primitives::parameters(signature).map(|name| format!("{name}: ?"));
            let typed = Vec::from_iter(typed);
            if arities.insert(typed.len()) {
                text += &format!("\n{comment}fn {name}({}) -> ?;\n", typed.join(", "));
            }
        }
        text
    }
}

/// The public functions of a module. Those without a comment of their own share that of the
/// function before, if they have its name.
fn functions(module: &str, source: &str) -> Vec<Entry> {
    let (mut entries, mut comment): (Vec<Entry>, Vec<&str>) = Default::default();
    for line in source.lines() {
        if let Some(text) = line.strip_prefix("///") {
            comment.push(text.strip_prefix(' ').unwrap_or(text));
            continue;
        }
        let text = std::mem::take(&mut comment).join("\n");
        let Some((head, _)) = line.strip_prefix("fn ").and_then(|rest| rest.split_once(')')) else {
            continue;
        };
        let signature = format!("{module}::{head})");
        let name = signature.split('(').next().unwrap_or_default().to_owned();
        match entries.last_mut().filter(|last| last.name == name && text.is_empty()) {
            Some(last) => last.signatures.push(signature),
            None => entries.push(Entry { name, signatures: vec![signature], text }),
        }
    }
    entries
}

/// The names and texts of the `.d.rhai` files that tell an editor about the whole reference.
pub fn definitions() -> Vec<(String, String)> {
    let mut files = vec![("nasrhai.d.rhai".to_owned(), "module static;\n".to_owned())];
    for section in Section::all() {
        let text = String::from_iter(section.entries.iter().map(Entry::declarations));
        match section.module() {
            Some(name) => {
                files.push((format!("std-{name}.d.rhai"), format!("module {name};\n{text}")))
            }
            None => files[0].1 += &text,
        }
    }
    files
}
