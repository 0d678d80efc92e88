//! `nasrhai run`, as a user meets it.

mod common;

use std::io::Read;
use std::process::Stdio;

use common::*;

#[test]
fn the_summary_says_what_was_run_spent_and_found() {
    let output = Sandbox::new().call("run regularized_evolution --evals 300 --seed 4");
    let words = [
        "nasbench201/cifar10",
        "measured",
        "noise: repeat",
        "seed 4",
        "size=50",
        "300, of ",
        "unique cells",
    ];
    assert_mentions(&output.out, &words);
    assert_mentions(
        &output.out,
        &["regularized_evolution.rhai:6", "regret", "● input", "● output"],
    );
    assert_eq!(output.err, "", "a pipe gets no progress bar");
}

#[test]
fn predictions_and_leaks_are_labelled() {
    let sandbox = Sandbox::new();
    let line = "run random_search --evals 5 --on nasbench101-surrogate --allow-test --noise mean";
    assert_mentions(
        &sandbox.ok(line),
        &["(predicted; noise: mean", "predicted mean", "--allow-test"],
    );
    let json = sandbox.json(line);
    assert!(json["source"] == "predicted" && json["used_test"] == true && json["noise"] == "mean");
}

#[test]
fn json_is_alone_on_standard_output() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.rhai",
        "print(\"hello\"); debug(1); record(\"x\", 2); loop { evaluate(sample()); }",
    );
    let output = sandbox.call("run s.rhai --evals 150 --trials 2 --seed 7 --json");
    assert_eq!(output.err, "hello\n1\nhello\n1\n");
    let json: serde_json::Value = serde_json::from_str(&output.out).unwrap();
    assert!(
        json["benchmark"] == "nasbench201/cifar10"
            && json["source"] == "measured"
            && json["used_test"] == false
    );
    let (trial, best) = (&json["trials"][1], &json["trials"][1]["best"]);
    assert!(
        trial["seed"] == 8
            && trial["evals"] == 150
            && trial["unique"].is_u64()
            && trial["cost"].is_f64()
    );
    assert!(
        best["cell"].is_string()
            && best["fitness"].is_f64()
            && best["test"].is_null()
            && trial["records"]["x"] == 2.0
    );
    assert!(
        (best["validation"].as_f64().unwrap() + best["regret"].as_f64().unwrap() - 0.91607).abs()
            < 1e-5
    );
}

#[test]
fn parameters_take_the_type_of_their_default() {
    let sandbox = Sandbox::new();
    sandbox.write("s.rhai", r#"print([param("n", 1), param("k", 2), param("p", 0.5), param("on", false), param("s", ""), param("a", [])]);"#);
    let out = sandbox
        .ok("run s.rhai --set n=3 --set k=2.5 --set p=1 --set on=True --set s=007 --set a=[1,2]");
    assert_mentions(&out, &["[3, 2.5, 1.0, true, \"007\", [1, 2]]", "evaluated nothing"]);
    sandbox.refuses("run s.rhai --set n=many", &["`n` must be a number", "s.rhai:1"]);
}

#[test]
fn a_mistake_on_the_command_line_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("computed.rhai", "param(\"a\" + \"b\", 1);");
    sandbox.refuses("run regularised_evolution", &["did you mean `regularized_evolution`"]);
    sandbox.refuses("run computed", &["did you mean `computed.rhai`"]);
    sandbox.refuses("run missing.rhai", &["cannot open missing.rhai"]);
    sandbox.refuses("run regularized_evolution --set sise=5", &["did you mean `size`"]);
    sandbox.refuses("run computed.rhai --set b=5", &["unknown parameter `b`"]);
    sandbox.refuses("run select_drop --set drop=old", &["`old`", "oldest"]);
    sandbox.refuses("run random_search --set size", &["NAME=VALUE"]);
    sandbox.refuses(
        "run random_search --on nasbench201/cifar1000",
        &["did you mean `nasbench201/cifar100`"],
    );
    sandbox.refuses("run random_search --on missing.csv", &["missing.csv", "cannot open"]);
    sandbox.refuses("run random_search --time soon", &["30d"]);
    sandbox.refuses("run random_search --noise avg", &["repeat, mean"]);
    sandbox.refuses("run random_search --evals 0", &["from 1 to 100000000"]);
    sandbox.refuses("run random_search --trials 0", &["from 1 to 1000000"]);
    sandbox.refuses("run random_search --trials 2 --seed 18446744073709551615", &["seed"]);
}

#[test]
fn time_is_read_with_its_unit() {
    let sandbox = Sandbox::new();
    for (text, seconds) in [("30d", 2_592_000.0), ("1.5h", 5_400.0), ("90", 90.0)] {
        assert_eq!(
            sandbox.json(&format!("run random_search --time {text}"))["budget"]["time"],
            seconds
        );
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write("s.rhai", "loop { print(evaluate(sample())); }");
    let mut command = sandbox.command("run s.rhai --evals 1000000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
