//! Imports point one way, as `docs/architecture.md` says, and only `script` knows Rhai.

use std::path::{Path, PathBuf};

/// From the top down. A module may use those on the lines below its own.
const LAYERS: &[&[&str]] = &[
    &["cli", "main"],
    &["export"],
    &["folder"],
    &["report", "script"],
    &["search"],
    &["evaluator", "model"],
    &["space"],
    &["files", "decay"],
    &["error"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module))
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|it| it == "rs")).collect()
}

fn code(file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n")
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The names right after each `prefix`: one, or the first of each path in a group in braces.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let first_word = |path: &'a str| path.trim_start().split(|it| !is_word(it)).next().unwrap();
    let mut names = Vec::new();
    for (at, _) in code.match_indices(prefix).filter(|&(at, _)| !code[..at].ends_with(is_word)) {
        let rest = &code[at + prefix.len()..];
        let Some(group) = rest.strip_prefix('{') else {
            names.push(first_word(rest));
            continue;
        };
        let mut depth = 0;
        let is_between_paths = |letter| {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            letter == ',' && depth == 0
        };
        names.extend(group.split(';').next().unwrap().split(is_between_paths).map(first_word));
    }
    names
}

/// The modules that code uses, also through the names that `lib.rs` exports. `depth` is the number
/// of times that `super` leads from it to the crate's root.
fn modules_used(code: &str, depth: usize) -> Vec<&'static str> {
    let root = include_str!("../src/lib.rs");
    let prefixes = ["crate::".to_owned(), "super::".repeat(depth)];
    let names = Vec::from_iter(prefixes.iter().flat_map(|prefix| names_after(code, prefix)));
    let is_used = |module: &&str| {
        let exported = names_after(root, &format!("pub use {module}::"));
        names.iter().any(|name| name == module || exported.contains(name))
    };
    LAYERS.concat().into_iter().filter(is_used).collect()
}

#[test]
fn imports_point_down_and_only_script_knows_rhai() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in sources(&root).into_iter().filter(|file| *file != root.join("lib.rs")) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let parts =
            Vec::from_iter(path.iter().flat_map(|it| it.to_str()).filter(|&it| it != "mod"));
        let (own, code, file) = (parts[0], code(&file), file.display());
        assert!(layer(own).is_some(), "`{own}` needs a place among the layers");
        for used in modules_used(&code, parts.len()) {
            assert!(used == own || layer(used) > layer(own), "{file} uses `{used}`");
        }
        assert!(own == "script" || names_after(&code, "rhai::").is_empty(), "{file} uses Rhai");
    }
}

#[test]
fn every_way_to_write_an_import_is_seen() {
    for (code, used) in [
        ("use crate::{\n    report::{self, space},\n    Run,\n};", &["report", "script"][..]),
        ("let all = crate::search::fronts(&points);", &["search"]),
        ("use super::super::model; use super::files;", &["model"]),
    ] {
        assert_eq!(modules_used(code, 2), used);
    }
}
