//! The primitives' own examples run, and `docs/reference.md` is made from their own text.

mod common;

use std::fmt::Write;

use nasrhai::script::{Primitive, TOPICS};

const GENERATED: &str =
    "<!-- The rest is made from the source by `UPDATE_DOCS=1 cargo test --test reference`. -->\n";

#[test]
fn every_example_runs_and_uses_its_primitive() {
    for primitive in Primitive::all() {
        assert!(primitive.example.contains(primitive.name()) || primitive.name() == "contains");
        if let Err(error) = common::try_run(primitive.example, nasrhai::Options::default()) {
            panic!("the example of `{}` fails:\n{error}", primitive.name());
        }
    }
    common::fails("check(1 > 2, \"so an example can fail\");", &["so an example can fail"]);
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let mut page = format!("{}{GENERATED}", stored.split_once(GENERATED).unwrap().0);
    for topic in TOPICS {
        write!(page, "\n## {}\n", topic.title).unwrap();
        for Primitive { signatures, doc, example, .. } in topic.primitives {
            write!(
                page,
                "\n### `{}`\n\n{doc}\n\n```rhai\n{example}\n```\n",
                signatures.join("`, `")
            )
            .unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    } else {
        assert!(page == stored, "{GENERATED}");
    }
}
