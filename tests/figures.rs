//! `plot`: the figures that scripts add to their reports.

mod common;

use common::*;
use nasrhai::Options;
use serde_json::{Value, json};

fn traced() -> Options {
    Options { trace: true, ..Options::default() }
}

/// The figures of a script's first trial, as they are stored.
#[track_caller]
fn plots(script: &str) -> Value {
    json!(run_with(script, traced()).trials[0].trace.as_ref().unwrap().plots)
}

#[track_caller]
fn series(script: &str) -> Value {
    plots(script)[0]["series"].clone()
}

#[test]
fn series_come_as_numbers_pairs_maps_and_named_arrays() {
    let line = json!([["", [[1.0, 5.0], [3.0, 7.5]]]]);
    assert_eq!(series(r#"plot("t", [5, (), 7.5, 1.0 / 0.0]);"#), line);
    assert_eq!(series(r#"plot("t", [[1, 5], [3, 7.5]]);"#), line);
    let items =
        r#"plot("t", [#{ a: 1, b: 10 }, #{ a: 3, b: 15 }], #{ x: "a", y: |m| m.b / 2.0 });"#;
    assert_eq!(series(items), line);
    let two = json!([["a", [[1.0, 1.0]]], ["b", [[1.0, 2.0]]]]);
    assert_eq!(series(r#"plot("t", #{ b: [2], a: [1] });"#), two);
    assert_eq!(series(r#"plot("t", || [[1], [2]], #{ names: ["a", "b"] });"#), two);
}

#[test]
fn populations_are_read_by_keys_which_title_the_axes() {
    let script = r#"
        let pop = evaluate(sample(9));
        plot("t", [pop, pop.best(2)], #{ kind: "scatter", x: "time", y_label: "mine" });
        plot("best", #{ best: pop.best() }, #{ kind: "scatter", x: "time" });"#;
    let plots = plots(script);
    assert_eq!(plots[0]["axes"], json!(["time", "mine"]));
    assert_eq!(plots[0]["count"], 11);
    assert_eq!(plots[0]["series"][1][1][0], plots[1]["series"][0][1][0]);
}

#[test]
fn a_histogram_counts_every_value() {
    let fractions = plots(r#"plot("t", [0, 0.1, 0.6, 1], #{ kind: "histogram", bins: 2 });"#);
    assert_eq!(fractions[0]["series"], json!([["", [2, 2]]]));
    let whole = plots(r#"plot("t", #{ a: [2, 2, 4], b: [3] }, #{ kind: "histogram" });"#);
    assert_eq!(whole[0]["range"], json!([1.5, 4.5]));
    assert_eq!(whole[0]["series"], json!([["a", [2, 0, 1]], ["b", [0, 1, 0]]]));
}

#[test]
fn a_heat_map_of_items_shows_the_highest_at_each_place() {
    let script = r#"plot("t", [[1, 1, 5], [1, 1, 8], [2, 3, 6]],
        #{ kind: "heatmap", x: |p| p[0], y: |p| p[1], value: |p| p[2] });"#;
    let plots = plots(script);
    assert_eq!((&plots[0]["rows"], &plots[0]["columns"]), (&json!(["3", "1"]), &json!(["1", "2"])));
    assert_eq!(plots[0]["series"], json!([["", [null, 6.0, 8.0, null]]]));
}

#[test]
fn a_title_used_again_replaces_its_figure_and_long_series_keep_their_ends() {
    let script =
        r#"plot("t", [1]); let all = []; for i in 0..20000 { all.push(i); } plot("t", all);"#;
    let plots = plots(script);
    let points = plots[0]["series"][0][1].as_array().unwrap();
    assert_eq!((plots.as_array().unwrap().len(), points.len()), (1, 6000));
    assert_eq!((&points[0][1], &points[5999][1]), (&json!(0.0), &json!(19999.0)));
}

#[test]
fn figures_never_change_a_search_and_are_made_only_for_the_first_trial_of_a_report() {
    let script = r#"plot("t", || { print("drawn"); [rand()] }); print(rand());"#;
    let plain = printed_with(script, Options { trials: 2, ..Options::default() });
    let reported = printed_with(script, Options { trials: 2, ..traced() });
    assert_eq!(reported, [&["drawn".into()], &plain[..]].concat());
    let short = r#"plot("t", || [sample(20000).len(), cluster([1], #{ k: 2 }).len()]);"#;
    assert!(run_with(short, traced()).trials[0].notes.is_empty());
    fails_with(r#"plot("t", || { record("r", 1); [1] });"#, traced(), &["cannot call `record`"]);
    fails_with(
        r#"plot("t", || evaluate(sample(2)));"#,
        traced(),
        &["`plot` cannot call `evaluate`"],
    );
}

#[test]
fn mistakes_and_limits_are_named() {
    fails(r#"plot("t", [], #{ kind: "scater" });"#, &["did you mean `scatter`"]);
    fails(r#"plot("t", [], #{ bins: 3 });"#, &["unknown option `bins`"]);
    for (script, words) in [
        (r#"plot("t", 3);"#, "an array or a population"),
        (r#"plot("t", ["a"]);"#, "a number for each item"),
        (r#"plot("t", [[1, 2, 3]]);"#, "a pair of numbers"),
        (r#"plot("t", [1, 2], #{ kind: "bars", labels: ["a"] });"#, "`labels` has 1"),
        (r#"plot("t", [[1, 2], [3]], #{ kind: "heatmap" });"#, "2 rows of 2"),
        (r#"plot("t", [1], #{ kind: "histogram", bins: 0 });"#, "from 1 to 200 bins"),
        (r#"plot("t", sample(201), #{ kind: "bars", y: "id" });"#, "at most 200 bars"),
        (
            r#"plot("t", sample(60), #{ kind: "heatmap", x: "id", y: "id", value: "id" });"#,
            "50 rows",
        ),
        (r#"plot("t", evaluate(sample(25)).map(|x| population([x])));"#, "at most 24 series"),
        (r#"let t = ""; t.pad(201, 'x'); plot(t, [1]);"#, "200 characters"),
        ("for i in 0..25 { plot(`${i}`, [1]); }", "at most 24 figures"),
        (r#"plot("t", evaluate(sample(2)), #{ y: "test" });"#, "test"),
    ] {
        fails_with(script, traced(), &[words]);
    }
}

#[test]
fn the_report_draws_every_kind_keeps_text_as_text_and_draws_them_again() {
    let sandbox = Sandbox::new();
    let script = r#"
        let odd = "<script>&";
        let pop = evaluate(sample(120));
        plot(odd, [[1, 2, 4], [-1e308, 1e308]], #{ names: [odd, "b"], x_label: odd });
        plot("dots", #{ all: pop, few: pop.best(3) }, #{ kind: "scatter", x: "time", log_x: true });
        plot("bars", #{ "<script>": 2, b: -1 }, #{ kind: "bars" });
        plot("bins", pop, #{ kind: "histogram" });
        plot("tiles", [[1, ()], [2, 3]], #{ kind: "heatmap", rows: [odd, pop[0].cell] });
        for kind in ["lines", "bars", "histogram", "heatmap"] { plot(kind + " of nothing", [], #{ kind: kind }); }"#;
    sandbox.write("mine.rhai", script);
    sandbox.ok("run mine.rhai --trials 2 --seed 7 --out out");
    let page = sandbox.read("out/report.html");
    assert_eq!(page.matches("in its first trial only (seed 7)").count(), 5);
    assert_mentions(&page, &["<h2>&lt;script&gt;&amp;</h2>", "figures/plot-5.svg"]);
    assert!(!["<script", "NaN"].iter().any(|text| without_player(&page).contains(text)));
    std::fs::remove_file(sandbox.path("out/report.html")).unwrap();
    sandbox.ok("report out");
    assert_eq!(sandbox.read("out/report.html"), page);
}
