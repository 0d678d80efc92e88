//! `nasrhai docs` and `nasrhai scripts`.

use nasrhai::script::{Entry, Section};
use nasrhai::{Error, Result, Script, closest};

use super::terminal::{columns, write_out};

/// The pages of the manual that a script's author needs at hand.
const GUIDES: [(&str, &str); 6] = [
    ("authoring", include_str!("../../docs/authoring.md")),
    ("scripts", include_str!("../../docs/scripts.md")),
    ("python", include_str!("../../docs/python.md")),
    ("benchmarks", include_str!("../../docs/benchmarks.md")),
    ("training", include_str!("../../docs/training.md")),
    ("limits", include_str!("../../docs/limits.md")),
];

/// Explain a primitive, topic, property, library function or shipped script, or list them all
#[derive(clap::Args)]
pub struct Args {
    /// Such as mutate, selection, validation, select::greedy, local_search or python
    name: Vec<String>,
}

pub fn execute(args: Args) -> Result<()> {
    write_out(&text(&args.name.join(" "))?)
}

pub fn list_scripts() -> Result<()> {
    write_out(&format!(
        "{}\n`nasrhai run SCRIPT --help` shows a script's parameters, and `nasrhai docs SCRIPT` its text.\n",
        columns(Script::summaries(), "")
    ))
}

/// Every name that [`text`] explains.
pub fn names() -> Vec<String> {
    let mut names = Vec::from_iter(pages().into_iter().map(|(name, _)| name));
    names.sort_unstable();
    names.dedup();
    names
}

/// All that goes by a name or, for no name, the index.
pub fn text(asked: &str) -> Result<String> {
    if asked.is_empty() {
        return Ok(index());
    }
    let name = key(asked.trim_start_matches("x.").trim_matches(['.', '(', ')']));
    let name = name.trim_end_matches(".rhai");
    let pages = pages();
    let with = |fits: &dyn Fn(&(String, String)) -> bool| {
        Vec::from_iter(pages.iter().filter(|&page| fits(page)))
    };
    let mut found = with(&|page| page.0 == name);
    found.extend(with(&|page| page.0.rsplit_once([':', '/']).is_some_and(|it| it.1 == name)));
    if !found.is_empty() {
        return Ok(Vec::from_iter(found.iter().map(|page| &page.1[..])).join("\n"));
    }
    let is_guide = |name: &str| GUIDES.iter().any(|guide| guide.0 == name);
    let mentions = with(&|page| !is_guide(&page.0) && key(&page.1).contains(name));
    let mentions = Vec::from_iter(mentions.iter().map(|page| &page.0[..]).take(12));
    let near = closest(name, pages.iter().map(|page| &page.0[..]));
    let hints = [
        near.map(|near| format!("did you mean `{near}`?")),
        (!mentions.is_empty()).then(|| format!("it is mentioned under {}", mentions.join(", "))),
        Some(
            "`nasrhai docs` lists everything, and https://rhai.rs/book has Rhai's own functions"
                .into(),
        ),
    ];
    Err(Error::new(format!("nothing is documented as `{asked}`"))
        .hint(Vec::from_iter(hints.into_iter().flatten()).join("\n")))
}

/// A title as one word for the command line.
fn key(title: &str) -> String {
    title.to_lowercase().replace(' ', "-")
}

/// Each name with its text. A name may stand more than once.
fn pages() -> Vec<(String, String)> {
    let mut pages = Vec::new();
    for Section { title, introduction, entries } in Section::all() {
        let rows = entries.iter().map(|entry| (&entry.name, first_sentence(entry)));
        let heading = format!("{title}\n{introduction}");
        pages.push((key(&title), format!("{}\n\n{}", heading.trim_end(), columns(rows, "  "))));
        pages.extend(entries.iter().map(|entry| (entry.name.clone(), explain(entry))));
    }
    let whole = Script::shipped().chain(GUIDES);
    pages.extend(whole.map(|(name, text)| (name.into(), text.into())));
    pages
}

fn first_sentence(entry: &Entry) -> String {
    let paragraph = entry.text.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end().into()
}

fn explain(entry: &Entry) -> String {
    let (mut text, mut in_example) = (entry.signatures.join("\n") + "\n\n", false);
    for line in entry.text.lines() {
        match line.starts_with("```") {
            true => in_example = !in_example,
            false => text.extend([if in_example { "    " } else { "" }, line, "\n"]),
        }
    }
    text
}

fn index() -> String {
    let list = |names: Vec<&str>| names.join(" ");
    let mut rows = Vec::from_iter(Section::all().iter().map(|section| {
        (key(&section.title), list(section.entries.iter().map(|it| &it.name[..]).collect()))
    }));
    rows.push(("(shipped)".into(), list(Script::shipped_names().collect())));
    rows.push(("(guides)".into(), list(GUIDES.iter().map(|guide| guide.0).collect())));
    format!("{}\n`nasrhai docs NAME` explains any of these, or a whole topic.\n", columns(rows, ""))
}
