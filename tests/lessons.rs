//! Each lesson's own command is run, and must show what the lesson says to look for.

mod common;

use std::path::Path;

use common::*;
use serde_json::Value;

fn folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples"))
}

/// The decimal numbers in a text, as they are written.
fn figures(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains('.'))
}

/// What a lesson's command gave.
struct Lesson {
    sandbox: Sandbox,
    out: String,
    json: Value,
}

impl Lesson {
    /// Runs the command, and checks that each figure that the lesson quotes is in its output.
    fn run(name: &str) -> Self {
        let text = std::fs::read_to_string(folder().join(format!("{name}.rhai"))).unwrap();
        let command = text.lines().find_map(|line| line.strip_prefix("//   nasrhai ")).unwrap();
        let sandbox = Sandbox::new();
        sandbox.write(&format!("examples/{name}.rhai"), &text);
        let table = sandbox.ok(command);
        let claims = text.split_once("Look for:").unwrap().1.split_once("Exercise:").unwrap().0;
        for quoted in figures(claims) {
            let digits = quoted.split_once('.').unwrap().1.len() as i32;
            let gap = |found: &str| found.parse::<f64>().unwrap() - quoted.parse::<f64>().unwrap();
            let rounds_to_it = |found| gap(found).abs() <= 0.5001 * 0.1_f64.powi(digits);
            assert!(figures(&table).any(rounds_to_it), "{quoted} is not in:\n{table}");
        }
        let out = command.split_once("--out ").unwrap().1.to_owned();
        Self { json: sandbox.json(&format!("report {out}")), sandbox, out }
    }

    fn index(&self, label: &str) -> usize {
        let variants = self.json["variants"].as_array().unwrap();
        variants.iter().position(|variant| variant["label"] == label).expect(label)
    }

    fn summary(&self, label: &str, pointer: &str) -> f64 {
        let summary = &self.json["variants"][self.index(label)]["summary"];
        summary.pointer(pointer).unwrap().as_f64().unwrap()
    }

    /// Each variant scores higher than the next, by more than chance.
    #[track_caller]
    fn assert_ranks(&self, labels: &[&str]) {
        for pair in labels.windows(2) {
            let [first, second] = [0, 1].map(|at| self.index(pair[at]));
            let is_it = |it: &&Value| it["first"] == first && it["second"] == second;
            let test = self.json["pairs"].as_array().unwrap().iter().find(is_it);
            assert!(test.is_some_and(|test| test["differs"] == true), "{pair:?}: {test:?}");
        }
    }

    fn has_figure(&self, name: &str) -> bool {
        self.sandbox.path(&format!("{}/figures/{name}.svg", self.out)).exists()
    }
}

#[test]
fn every_lesson_is_whole_short_listed_and_tested() {
    let files = std::fs::read_dir(folder()).unwrap().map(|file| file.unwrap().path());
    let lessons = Vec::from_iter(files.filter(|path| path.extension() == Some("rhai".as_ref())));
    let numbered = lessons.iter().map(|path| (path, path.file_stem().unwrap().to_str().unwrap()));
    let numbered = Vec::from_iter(numbered.filter(|(_, name)| name.starts_with(char::is_numeric)));
    assert!(numbered.len() >= 10);
    for (path, name) in numbered {
        let text = std::fs::read_to_string(path).unwrap();
        assert_mentions(&text, &["// Question: ", "// Look for: ", "// Exercise: "]);
        assert!(text.split_once("\n\n").unwrap().1.lines().count() <= 30, "{name} is too long");
        assert_mentions(include_str!("../examples/README.md"), &[&format!("({name}.rhai)")]);
        assert_mentions(include_str!("lessons.rs"), &[&format!("run(\"{name}\")")]);
    }
}

#[test]
fn more_guesses_do_better() {
    Lesson::run("01_random_search").assert_ranks(&["budget=1000", "budget=100", "budget=10"]);
}

#[test]
fn small_mutations_beat_large_ones() {
    let lesson = Lesson::run("02_mutation");
    lesson.assert_ranks(&["edits=1", "edits=20"]);
    assert_eq!(lesson.summary("edits=1", "/unique").round(), 56.0);
}

#[test]
fn middling_pressure_wins() {
    let lesson = Lesson::run("03_selection_pressure");
    lesson.assert_ranks(&["tournament=10", "tournament=2", "tournament=1"]);
    lesson.assert_ranks(&["tournament=10", "tournament=50"]);
    assert!(lesson.has_figure("population"));
}

#[test]
fn higher_pressure_takes_over_sooner() {
    let lesson = Lesson::run("04_diversity");
    lesson.assert_ranks(&["tournament=1", "tournament=2", "tournament=10"]);
    assert!(lesson.has_figure("diversity"));
}

#[test]
fn the_winner_of_more_cells_was_luckier() {
    let lesson = Lesson::run("05_noise");
    lesson.assert_ranks(&["cells=1000", "cells=30", "cells=1"]);
    let [mean, margin] =
        ["mean", "margin"].map(|it| lesson.summary("cells=1", &format!("/measure/{it}")));
    assert!(mean.abs() < margin);
}

#[test]
fn ageing_helps_under_noise() {
    let lesson = Lesson::run("06_ageing");
    let noisy = ["dies=oldest noise=3.0", "dies=worst noise=3.0"];
    lesson.assert_ranks(&noisy);
    assert_eq!(noisy.map(|label| lesson.summary(label, "/unique").round()), [729.0, 276.0]);
}

#[test]
fn the_set_that_chooses_is_flattered() {
    let lesson = Lesson::run("07_hidden_test");
    lesson.assert_ranks(&["choose_by=validation", "choose_by=test"]);
    let test = |label| lesson.summary(label, "/test/mean");
    assert!(test("choose_by=test") > test("choose_by=validation"));
    lesson.sandbox.refuses("run examples/07_hidden_test.rhai --set choose_by=test", &["leaks"]);
}

#[test]
fn a_middling_screening_wins() {
    let lesson = Lesson::run("08_short_training");
    lesson.assert_ranks(&["epochs=12", "epochs=4"]);
    lesson.assert_ranks(&["epochs=36", "epochs=108"]);
    assert_eq!(
        ["epochs=4", "epochs=108"].map(|it| lesson.summary(it, "/unique").round()),
        [970.0, 37.0]
    );
}

#[test]
fn breeding_from_the_front_covers_more_of_it() {
    let lesson = Lesson::run("09_two_objectives");
    lesson.assert_ranks(&["parents=front", "parents=best"]);
    assert!(lesson.has_figure("front"));
}

#[test]
fn a_true_belief_helps_an_operator_and_a_false_one_harms_it() {
    Lesson::run("10_own_operator").assert_ranks(&["bias=10", "bias=1", "bias=0.1"]);
}

#[test]
fn a_model_that_weighs_its_doubt_beats_its_mean_and_chance() {
    let lesson = Lesson::run("11_bayesian_optimisation");
    let [ei, mean] =
        ["ei", "mean"].map(|it| format!("examples/11_bayesian_optimisation.rhai acquisition={it}"));
    lesson.assert_ranks(&[&ei, &mean]);
    lesson.assert_ranks(&[&ei, "random_search"]);
    let guessing = Lesson::run("01_random_search").summary("budget=1000", "/measure/mean");
    assert!(lesson.summary(&ei, "/measure/mean") > guessing);
}
