//! `--out` and `nasrhai report`: the folder's tables, figures and page.

mod common;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use common::*;
use nasrhai::{Options, Results, report};

/// Breeds, marks generations and records, so that it gets every kind of figure.
const EVOLUTION: &str = r#"
    let pop = evaluate(sample(param("size", 4)));
    loop {
        generation(pop);
        record("depth", pop.mean("depth"));
        pop.add(evaluate(mutate(pop.random(param("k", 2)).best())));
        pop.drop(pop.oldest());
    }"#;

/// Every file but the manifest and the lock, by its path within the folder.
fn outputs(folder: &Path) -> BTreeMap<String, String> {
    let entries =
        ["", "figures"].into_iter().flat_map(|inner| fs::read_dir(folder.join(inner)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some() && !path.ends_with("run.json"));
    let name =
        |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
}

fn figures(outputs: &BTreeMap<String, String>) -> String {
    let names =
        outputs.keys().filter_map(|name| name.strip_prefix("figures/")?.strip_suffix(".svg"));
    Vec::from_iter(names).join(" ")
}

fn rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(|row| row.unwrap()).collect()
}

fn number(row: &HashMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn study(flags: &str) -> (Sandbox, BTreeMap<String, String>) {
    let sandbox = Sandbox::new();
    sandbox.write("mine.rhai", EVOLUTION);
    let sweeps = "--sweep size=4,6 --sweep k=2,3 --trials 6 --evals 20";
    sandbox.ok(&format!("compare mine.rhai {sweeps} {flags} --out study"));
    let outputs = outputs(&sandbox.path("study"));
    (sandbox, outputs)
}

#[test]
fn every_output_says_where_its_numbers_come_from() {
    let (_, outputs) = study(&format!("--on {SURROGATE} --noise mean --allow-test"));
    let all = "answer-evals answer-time cell diversity pareto population ranking record-1 regret spread sweep-1";
    assert_eq!(figures(&outputs), all);
    assert_eq!(outputs.len(), 24);
    for (name, text) in &outputs {
        match name.rsplit('.').next().unwrap() {
            "csv" => {
                assert!(text.ends_with(&format!("{SURROGATE},predicted,mean,true\n")), "{name}")
            }
            "json" => {
                assert_mentions(text, &[r#""source":"predicted","noise":"mean","used_test":true"#])
            }
            _ => assert_mentions(text, &["(predicted; noise: mean; --allow-test)"]),
        }
    }
}

#[test]
fn the_tables_agree_with_each_other() {
    let (_, outputs) = study("");
    let [trials, evaluations, curves, summary] = ["trials", "evaluations", "curves", "summary"]
        .map(|name| rows(&outputs[&format!("{name}.csv")]));
    assert_eq!((trials.len(), evaluations.len(), summary.len()), (24, 24 * 20, 4));
    assert_eq!(rows(&outputs["generations.csv"]).len(), 12 * 17 + 12 * 15);
    assert_eq!([&trials[6]["variant"], &trials[6]["param_k"]], ["size=4 k=3", "3"]);

    // The answer after ten evaluations, worked out again from the evaluations themselves.
    let answers = evaluations[..6 * 20].chunks(20).map(|trial| {
        let by_fitness = trial[..10].iter().rev().map(|row| (number(row, "fitness"), row));
        number(by_fitness.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1, "validation")
    });
    let curve = Vec::from_iter(curves.iter().filter(|row| {
        [&row["variant"], &row["quantity"], &row["along"]] == ["size=4 k=2", "validation", "evals"]
    }));
    let at_ten = curve.iter().rfind(|row| number(row, "x") <= 10.0).unwrap();
    assert!((number(at_ten, "mean") - answers.sum::<f64>() / 6.0).abs() < 1e-12);
    for end in ["mean", "low", "high"] {
        assert_eq!(curve.last().unwrap()[end], summary[0][&format!("validation_{end}")]);
    }
}

#[test]
fn run_writes_a_folder_and_prints_what_it_would_without() {
    let sandbox = Sandbox::new();
    let line = "run select_drop --evals 150 --json";
    let output = sandbox.call(&format!("{line} --out deep/one"));
    assert_eq!(output.out, sandbox.ok(line));
    assert_mentions(&output.err, &["report.html"]);
    let all = "answer-evals answer-time cell pareto population-fitness population regret";
    assert_eq!(figures(&outputs(&sandbox.path("deep/one"))), all);
}

#[test]
fn a_folder_is_never_overwritten_and_a_failed_run_leaves_none() {
    let (sandbox, before) = study("");
    sandbox.refuses("run random_search --out study", &["study is not empty"]);
    assert_eq!(outputs(&sandbox.path("study")), before);
    sandbox.write("bad.rhai", "evaluate(sample()); check(false);");
    sandbox.refuses("run bad.rhai --out again", &["check failed"]);
    assert!(!sandbox.path("again").exists());
}

#[test]
fn the_outputs_do_not_depend_on_the_number_of_threads() {
    assert_eq!(study("--jobs 1").1, study("--jobs 3").1);
}

#[test]
fn report_draws_the_same_again_without_the_table_or_the_script() {
    let tables = Sandbox::new();
    let table = tables.write("small.tfrecord", small_tfrecord());
    tables.write("mine.rhai", r#"generation(evaluate(sample(param("n", 1))));"#);
    let text = tables.ok("compare mine.rhai --sweep n=1,2 --on small.tfrecord --out study");
    let before = outputs(&tables.path("study"));
    for file in [table, tables.path("mine.rhai"), tables.path("study/report.html")] {
        fs::remove_file(file).unwrap();
    }
    fs::remove_dir_all(tables.path("study/figures")).unwrap();
    assert_eq!(tables.ok("report study"), text);
    assert_eq!(outputs(&tables.path("study")), before);
}

#[test]
fn a_folder_of_version_1_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("old/results.json", include_str!("stored/version-1-results.json"));
    assert_mentions(
        &sandbox.ok("report old"),
        &["4 variants of mine.rhai", "size=4 k=3", "89.349 ± 6.497"],
    );
    let all = "answer-evals answer-time cell pareto population ranking record-1 regret sweep-1";
    assert_eq!(figures(&outputs(&sandbox.path("old"))), all);
    assert_mentions(&sandbox.read("old/report.html"), &["There is no search to play"]);
}

#[test]
fn report_names_what_is_wrong_with_a_folder() {
    let sandbox = Sandbox::new();
    sandbox.refuses("report nowhere", &["nowhere holds no results", "--out"]);
    for (text, words) in [
        (r#"{"version": 1, "measure": "#, ["results.json", "damaged"]),
        (r#"{"version": 99}"#, ["version 99", "upgrade"]),
        (
            r#"{"version":1,"measure":"test","omissions":[],"variants":[]}"#,
            ["results.json", "no results"],
        ),
    ] {
        sandbox.write("odd/results.json", text);
        sandbox.refuses("report odd", &words);
    }
}

#[test]
fn a_users_text_stays_text() {
    let traced = Options { trace: true, traced_evaluations: 9, trials: 2, ..Options::default() };
    let script = r#"param("=1+1", "@cell"); record("-<b>\x07", -1.5); evaluate(sample(3));"#;
    let mut results = run_with(script, traced);
    results.trials[1].notes.push("<b>a caveat".into());
    let runs = ["<script>", "=1+1"].map(|name| Results { script: name.into(), ..results.clone() });
    let sandbox = Sandbox::new();
    report::write(&sandbox.path(""), &runs, None).unwrap();
    let outputs = outputs(&sandbox.path(""));
    for (name, text) in &outputs {
        if name.ends_with(".csv") {
            let fields = rows(text).into_iter().flatten().flat_map(<[String; 2]>::from);
            for field in fields.filter(|field| field.starts_with(['=', '+', '-', '@'])) {
                assert!(field.parse::<f64>().is_ok(), "{name} has the formula {field}");
            }
        } else if !name.ends_with(".json") {
            let text = without_player(text);
            assert!(
                !["<script", "<b>", "\x07"].iter().any(|markup| text.contains(markup)),
                "{name}"
            );
        }
    }
    assert_mentions(&outputs["figures/ranking.svg"], &[">&lt;script&gt;<", ">=1+1<", "a caveat"]);
    let last = rows(&outputs["trials.csv"]).pop().unwrap();
    assert_eq!(
        [&last["script"], &last["param_=1+1"], &last["record_-<b>\x07"]],
        ["'=1+1", "'@cell", "-1.5"]
    );
}

#[test]
fn a_large_study_lists_its_first_trials_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("long.rhai", r#"loop { record("n", 1); evaluate(sample()); }"#);
    let output = sandbox.call("run long.rhai --trials 201 --out large");
    let words = ["lists 5,000 of the 201,000 evaluations", "records.csv lists each variant"];
    assert_mentions(&output.err, &words);
    assert_mentions(&sandbox.read("large/report.html"), &words);
    assert_eq!(rows(&sandbox.read("large/evaluations.csv")).len(), 5_000);
    let trials = rows(&sandbox.read("large/trials.csv"));
    assert_eq!([&trials[4]["listed_evals"], &trials[5]["listed_evals"]], ["1000", "0"]);
    assert!(rows(&sandbox.read("large/curves.csv")).iter().all(|point| point["trials"] == "201"));
}

/// A run as real training gives it: only fitness, a failure, and a trial that has not begun.
fn trained(scale: f64) -> Results {
    let options = Options {
        trace: true,
        traced_evaluations: 99,
        trials: 3,
        evals: Some(20),
        ..Options::default()
    };
    let mut results =
        run_with(&format!("fitness(|m| {scale:?} / m.validation); {EVOLUTION}"), options);
    for trial in &mut results.trials {
        let (answer, trace) = (trial.best.as_mut().unwrap(), trial.trace.as_mut().unwrap());
        (trial.cost, answer.validation, answer.test) = (None, None, None);
        answer.diagram.nodes = vec!["a long label ".repeat(20); 3];
        answer.diagram.edges = vec![(0, 1), (1, 2)];
        for step in &mut trace.improvements {
            (step.cost, step.validation, step.test) = (None, None, None);
        }
        for each in &mut trace.evaluations {
            (each.validation, each.test, each.time) = (None, None, None);
        }
        trace.evaluations[0].fitness = f64::NEG_INFINITY;
        trace.improvements[0].fitness = Some(f64::NEG_INFINITY);
        trace.generations[0].worst = Some(f64::NEG_INFINITY);
    }
    results.trials.extend(run("").trials);
    results
}

#[test]
fn fitness_of_any_scale_is_plotted_where_there_is_no_accuracy() {
    let sandbox = Sandbox::new();
    for scale in [-1e-9, -21.0, 0.0, 3e15] {
        let written = report::write(&sandbox.path(""), &[trained(scale)], None).unwrap();
        assert_mentions(&written.comparison.to_string(), &["Measure: fitness", "left out: 1 of"]);
        let before = outputs(&sandbox.path(""));
        assert_mentions(&figures(&before), &["answer-evals cell", "pareto population-fitness"]);
        assert_mentions(&before["figures/answer-evals.svg"], &["fitness of the answer"]);
        for (name, text) in &before {
            let text = without_player(text);
            assert!(!text.contains("NaN") && !text.contains("inf"), "{name} at {scale}");
        }
        report::rebuild(&sandbox.path("")).unwrap();
        assert_eq!(outputs(&sandbox.path("")), before);
    }
    let both = report::write(&sandbox.path(""), &[trained(1.0), trained(2.0)], None).unwrap();
    assert!(both.comparison.pairs.is_empty());
    assert_mentions(
        &sandbox.read("report.html"),
        &["Fitness is not compared", "Nothing was tested"],
    );
}

#[test]
fn a_run_that_has_found_nothing_still_gets_a_page() {
    let sandbox = Sandbox::new();
    sandbox.write("idle.rhai", "");
    sandbox.ok("run idle.rhai --out idle");
    assert_mentions(&sandbox.read("idle/report.html"), &["idle.rhai", "left out"]);
    let unstarted = Results { trials: Vec::new(), ..run("") };
    let written = report::write(&sandbox.path(""), &[unstarted.clone(), unstarted], None).unwrap();
    assert_mentions(&written.comparison.to_string(), &["0 trials", "Nothing was tested"]);
}

#[test]
fn notes_that_are_not_shown_are_counted() {
    let mut results = run("evaluate(sample());");
    results.trials[0].notes = (0..7).map(|number| format!("remark {number}")).collect();
    assert_mentions(&nasrhai::report::summary(&results), &["remark 4", "5 of 7 notes"]);
}
