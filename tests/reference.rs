//! The manual's examples run, and `docs/reference.md` is made from the source's own text.

mod common;

use common::*;
use nasrhai::script::{Primitive, Section};
use nasrhai::search::Property;
use nasrhai::{Benchmark, Options};

const GENERATED: &str =
    "<!-- The rest is made from the source by `UPDATE_DOCS=1 cargo test --test reference`. -->\n";

/// Runs each `rhai` block of some Markdown, and counts them.
fn run_examples(markdown: &str) -> usize {
    let blocks = markdown.split("```rhai").skip(1).filter_map(|rest| rest.split("```").next());
    let run = |example: &&str| {
        if let Err(error) = try_run(example, Options::default()) {
            panic!("this example fails:{example}\n{error}");
        }
    };
    blocks.inspect(run).count()
}

#[test]
fn every_example_runs_and_uses_its_primitive() {
    for primitive in Primitive::all() {
        assert!(primitive.example.contains(primitive.name()) || primitive.name() == "contains");
    }
    let examples: usize = Section::all().iter().map(|it| run_examples(&it.markdown())).sum();
    assert!(examples >= Primitive::all().count());
    assert!(run_examples(include_str!("../docs/authoring.md")) > 0);
    assert!(run_examples(include_str!("../docs/python.md")) > 0);
    assert!(run_examples(include_str!("../docs/models.md")) > 0);
    assert!(run_examples(include_str!("../docs/clusters.md")) > 0);
    fails("check(1 > 2, \"so an example can fail\");", &["so an example can fail"]);
}

#[test]
fn each_python_habit_is_shown_its_rhai_form_which_runs() {
    let table = include_str!("../docs/python.md").lines().filter(|line| line.starts_with("| `"));
    let rows = Vec::from_iter(table.map(|row| {
        row.split(" | ")
            .map(|cell| cell.trim_matches(['|', ' ']).trim_matches('`').replace("\\|", "|"))
    }));
    assert!(rows.len() > 20);
    for mut row in rows {
        let (python, rhai) = (row.next().unwrap(), row.next().unwrap());
        run(&rhai);
        let error = try_run(&python, Options::default()).expect_err(&python);
        let hint = error.advice().unwrap_or_default();
        assert!(hint.contains('`') && !hint.contains("may lack"), "{python}\n{error}");
    }
}

#[test]
fn every_library_function_and_built_in_property_has_its_text() {
    let entries = Vec::from_iter(Section::all().into_iter().flat_map(|section| section.entries));
    assert!(entries.iter().any(|entry| entry.signatures == ["select::tournament(pop, k, n)"]));
    for entry in &entries {
        assert!(!entry.text.is_empty(), "`{}` needs a `///` comment, or `private`", entry.name);
    }
    for benchmark in ["nasbench201", SURROGATE, "pong"].map(|it| Benchmark::named(it).unwrap()) {
        for (name, property) in Property::all(&benchmark, benchmark.metrics()) {
            let is_listed = entries.iter().any(|entry| entry.signatures == [format!("x.{name}")]);
            assert!(is_listed || matches!(property, Property::Gene(_)), "{name}");
        }
    }
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let mut page = format!("{}{GENERATED}", stored.split_once(GENERATED).unwrap().0);
    page.extend(Section::all().iter().map(Section::markdown));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    } else {
        assert!(page == stored, "{GENERATED}");
    }
}
