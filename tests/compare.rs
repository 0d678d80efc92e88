//! `nasrhai compare`, and the statistics behind it.

mod common;

use common::*;
use nasrhai::report::{Comparison, Estimate, Measure};
use nasrhai::{Options, Results};
use serde_json::{Value, json};

/// A run whose answers have these validation accuracies.
fn scoring(script: &str, accuracies: impl IntoIterator<Item = f64>) -> Results {
    let mut results = Results { script: script.into(), ..run("evaluate(sample());") };
    let trial = results.trials.remove(0);
    for accuracy in accuracies {
        results.trials.push(trial.clone());
        results.trials.last_mut().unwrap().best.as_mut().unwrap().validation = Some(accuracy);
    }
    results
}

#[track_caller]
fn assert_close(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() / expected - 1.0).abs() < 1e-8, "{found:?} is not {expected}");
}

#[track_caller]
fn assert_estimate(found: Option<Estimate>, mean: f64, margin: f64) {
    assert_close(found.map(|found| found.mean), mean);
    assert_close(found.unwrap().margin, margin);
}

fn labels(output: &Value) -> Vec<&str> {
    let variants = output["variants"].as_array().unwrap();
    variants.iter().map(|variant| variant["label"].as_str().unwrap()).collect()
}

// The expected values in the next three tests are from SciPy 1.17: `ttest_1samp` and `ttest_rel`
// with their `confidence_interval`, and `linalg.lstsq`.

#[test]
fn intervals_and_tests_agree_with_scipy() {
    let runs = [
        scoring("c", [0.9101, 0.9160, 0.9050, 0.9139, 0.9071, 0.9122, 0.9125, 0.9080]),
        scoring("a", [0.9141, 0.9155, 0.9102, 0.9161, 0.9133, 0.9148, 0.9120, 0.9157]),
        scoring("b", [0.9120, 0.9155, 0.9087, 0.9131, 0.9139, 0.9101, 0.9098, 0.9135]),
    ];
    let comparison = Comparison::new(&runs, None).unwrap();
    assert_estimate(comparison.standings[0].measure, 0.9106, 0.0031095354783776674);
    assert_estimate(comparison.standings[1].measure, 0.9139625, 0.0017051181992844278);
    let (smallest, largest) = (0.014732960409554513, 0.2802224322202444);
    let expected = [
        ((1, 2), 0.0018875, 0.001387778541798215, smallest, 3.0 * smallest, true),
        ((1, 0), 0.0033625, 0.0024964660220692138, 0.015384925618099862, 3.0 * smallest, true),
        ((2, 0), 0.001475, 0.0029805892051811087, largest, largest, false),
    ];
    assert_eq!(comparison.pairs.len(), expected.len());
    for (pair, (which, mean, margin, p, adjusted, differs)) in comparison.pairs.iter().zip(expected)
    {
        assert_eq!(((pair.first, pair.second), pair.differs), (which, differs));
        assert_estimate(pair.difference, mean, margin);
        assert_close(pair.p, p);
        assert_close(pair.adjusted_p, adjusted);
    }
    assert_eq!(comparison.verdict().unwrap(), "a scores higher than every other variant.");
}

#[test]
fn they_agree_for_very_few_and_very_many_trials() {
    for (trials, mean, margin, p) in [
        (2, 0.0715404210323945, 0.9090072365497427, 0.5),
        (500, 0.008409904835143716, 0.03599665703439512, 0.6464196479688089),
        (100_000, 0.004867881582235899, 0.0025178552931429867, 0.00015114179039013714),
    ] {
        let first = scoring("a", (0..trials).map(|i| f64::from(i * 37 % 101) / 101.0));
        let second = scoring("b", (0..trials).map(|i| f64::from(i * 53 % 103) / 103.0 * 0.99));
        let comparison = Comparison::new(&[first, second], None).unwrap();
        assert_estimate(comparison.pairs[0].difference, mean, margin);
        assert_close(comparison.pairs[0].p, p);
    }
}

#[test]
fn the_best_fit_plane_agrees_with_scipy() {
    let places = [10, 20, 50].into_iter().flat_map(|x| [(x, 1), (x, 4)]);
    let runs = Vec::from_iter(places.enumerate().map(|(at, (x, y))| {
        let heights = (0..4).map(|trial| ((at * 7 + trial * 5) % 11 + x / 10) as f64);
        let params = [("x".into(), x.into()), ("a".into(), y.into())].into();
        Results { params, ..scoring("swept", heights) }
    }));
    let [plane] = &Comparison::new(&runs, None).unwrap().planes[..] else { panic!("no plane") };
    assert_eq!(plane.parameters, ["x", "a"]);
    assert_close(Some(plane.intercept), 5.085470085470086);
    assert_estimate(Some(plane.slopes[0]), 0.10096153846153832, 0.16604325311089643);
    assert_estimate(Some(plane.slopes[1]), -0.11111111111111086, 1.5879456555418008);
    assert_close(plane.r_squared, 0.7712404712404715);
}

/// Of 1,000 comparisons of a script with itself on other seeds, how many find a difference.
fn false_alarms(variants: usize, trials: usize) -> usize {
    let options =
        Options { evals: Some(10), trials: 1_000 * variants * trials, ..Options::default() };
    let mut results = run_with("evaluate(sample(10));", options);
    let all = std::mem::take(&mut results.trials);
    let runs = Vec::from_iter(
        all.chunks(trials).map(|own| Results { trials: own.into(), ..results.clone() }),
    );
    let comparisons = runs.chunks(variants).map(|runs| Comparison::new(runs, None).unwrap());
    comparisons.filter(|comparison| comparison.pairs.iter().any(|pair| pair.differs)).count()
}

#[test]
fn a_script_differs_from_itself_about_one_time_in_twenty() {
    for (variants, trials) in [(2, 30), (2, 5), (4, 20)] {
        let found = false_alarms(variants, trials);
        println!("{variants} variants of {trials} trials: {found} in 1,000");
        // At a true rate of 5%, one count in a thousand falls outside 29 to 74. Holm's is lower.
        let least = if variants == 2 { 29 } else { 15 };
        assert!((least..=74).contains(&found), "{found} of 1,000 with {variants} × {trials}");
    }
}

#[test]
fn ties_and_single_trials_are_no_evidence() {
    let sandbox = Sandbox::new();
    let twice = "compare random_search random_search --evals 5";
    let words = ["100 trials", "random_search (2)", "same in every trial", "No difference found"];
    assert_mentions(&sandbox.ok(twice), &words);
    let once = "compare random_search local_search --evals 50 --trials 1";
    assert_mentions(&sandbox.ok(once), &["Nothing was tested", "two trials"]);
    assert_eq!(sandbox.json(once)["pairs"][0]["p"], Value::Null);

    let constant = |trials| [0.9, 0.8].map(|accuracy| scoring("a", vec![accuracy; trials]));
    let differs = |trials| Comparison::new(&constant(trials), None).unwrap().pairs[0].differs;
    assert_eq!([differs(2), differs(5), differs(6)], [false, false, true]);
}

#[test]
fn a_real_difference_is_found_and_the_table_says_what_was_compared() {
    let line =
        format!("compare random_search local_search --on {SURROGATE} --evals 300 --trials 40");
    let text = Sandbox::new().ok(&format!("{line} --noise mean --allow-test"));
    assert_mentions(&text, &["(predicted; noise: mean; --allow-test)", "could see test accuracy"]);
    assert_mentions(
        &text,
        &["Measure: predicted validation accuracy", "regret", "300/300", "days"],
    );
    assert_mentions(&text, &["95% interval", "local_search scores higher than every other"]);
}

#[test]
fn each_script_gets_the_parameters_that_it_has_and_the_same_seeds() {
    let sandbox = Sandbox::new();
    let flags = "--evals 40 --trials 3 --seed 7";
    let sweeps = "--sweep tournament=2,4 --sweep size=10,20";
    let output =
        sandbox.json(&format!("compare regularized_evolution random_search {sweeps} {flags}"));
    let swept = ["2 size=10", "2 size=20", "4 size=10", "4 size=20"];
    assert_eq!(
        labels(&output)[..4],
        swept.map(|rest| format!("regularized_evolution tournament={rest}"))
    );
    assert_eq!(labels(&output)[4..], ["random_search"]);
    assert_eq!(output["pairs"].as_array().unwrap().len(), 10);
    assert_eq!(output["planes"][0]["parameters"], json!(["tournament", "size"]));
    let alone = sandbox
        .json(&format!("run regularized_evolution --set tournament=4 --set size=10 {flags}"));
    assert_eq!(output["variants"][2]["trials"], alone["trials"]);
}

#[test]
fn sweeps_take_arrays_and_computed_names() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.rhai",
        r#"let name = "sizes"; for n in param(name, [1]) { evaluate(sample(n)); }"#,
    );
    let output = sandbox.json("compare mine.rhai regularized_evolution --sweep sizes=[1,2],[4] --set size=9 --trials 2 --evals 9");
    assert_eq!(
        labels(&output),
        ["mine.rhai sizes=[1,2]", "mine.rhai sizes=[4]", "regularized_evolution"]
    );
    assert_eq!(output["variants"][0]["summary"]["evals"], 3.0);
    sandbox.refuses("compare mine.rhai --sweep size=1,2", &["unknown parameter `size`", "sizes"]);
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let sandbox = Sandbox::new();
    let eleven = "1,2,3,4,5,6,7,8,9,10,11";
    for (flags, words) in [
        ("", &["only one variant", "--sweep"][..]),
        ("--sweep sise=1,2", &["unknown parameter `sise`", "did you mean `size`"]),
        ("random_search --set rate=1", &["unknown parameter `rate`"]),
        ("--sweep size", &["NAME=A,B,C"]),
        ("--sweep size=5,,6", &["empty"]),
        ("--sweep size=5,5", &["`5` twice"]),
        ("--sweep size=5,6 --set size=7", &["`size`", "second time"]),
        ("--sweep size=5,6 --trials 0", &["trials must be from 1"]),
        ("--sweep size=5,6 --trials 600000", &["limit of 1000000 trials"]),
        ("--sweep size=5,6 --measure speed", &["unknown measure", "record:NAME"]),
        ("--sweep size=5,6 --measure record:speed", &["gives no `record:speed`"]),
        ("--sweep size=5,6 --measure population-test", &["calls `generation`"]),
        (&format!("--sweep size={eleven} --sweep tournament={eleven}"), &["121", "limit of 100"]),
    ] {
        sandbox.refuses(&format!("compare regularized_evolution {flags}"), words);
    }
}

#[test]
fn the_last_variants_mistake_is_found_before_the_first_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("late.rhai", r#"print("ran"); evaluate(sample()); param("n", 1);"#);
    let output = sandbox.call("compare late.rhai --sweep n=1,2,many --out study");
    assert_mentions(&output.err, &["late.rhai n=many", "must be a number"]);
    assert_eq!((output.code, &output.out[..]), (Some(1), ""));
    assert!(!sandbox.path("study").exists());
}

#[test]
fn unequal_terms_are_never_silent() {
    let sandbox = Sandbox::new();
    sandbox
        .write("other.rhai", r#"defaults(#{ on: "nasbench201/cifar100" }); evaluate(sample());"#);
    sandbox.refuses("compare random_search other.rhai", &["cifar10,", "cifar100", "--on"]);
    sandbox.ok("compare random_search other.rhai --on nasbench201 --trials 2");
    let words = ["1,000 evaluations", "700 evaluations", "--evals"];
    sandbox.refuses("compare random_search select_drop", &words);
    let swept = sandbox.ok("compare select_drop --sweep generations=1,2 --trials 2");
    assert_mentions(&swept, &["Warning", "budgets differ"]);

    let elsewhere = Results { benchmark: "elsewhere".into(), ..scoring("b", [0.5]) };
    let error = Comparison::new(&[scoring("a", [0.5]), elsewhere], None).err().unwrap();
    assert_mentions(error.message(), &["cannot be compared", "elsewhere"]);
}

#[test]
fn fitness_is_compared_only_where_it_means_the_same() {
    let sandbox = Sandbox::new();
    let script = r#"let scale = param("scale", 1); fitness(|m| scale * m.validation);
                    record("depth", evaluate(sample(5)).best().depth);"#;
    sandbox.write("own.rhai", script);
    let line = "compare own.rhai --sweep scale=1,100 --trials 10";
    assert_mentions(&sandbox.ok(line), &["Measure: validation", "same in every trial"]);
    sandbox.refuses(&format!("{line} --measure fitness"), &["sets its own", "record:NAME"]);
    assert_eq!(sandbox.json(&format!("{line} --measure record:depth"))["pairs"][0]["p"], 1.0);

    sandbox.write("short.rhai", r#"evaluate(sample(5), #{ epochs: param("epochs", 4) });"#);
    let line = format!("compare short.rhai --on {SURROGATE} --sweep epochs=4,12 --measure fitness");
    sandbox.refuses(&line, &["different lengths"]);
    let plain = sandbox.json("compare random_search local_search --evals 9 --measure fitness");
    assert_eq!(plain["measure"], Measure::Fitness.to_string());
}

#[test]
fn trials_without_an_answer_are_left_out_and_counted() {
    let mut runs = [scoring("a", [0.9, 0.8, 0.7]), scoring("b", [0.5, 0.5, 0.5])];
    runs[0].trials[1].best = None;
    let comparison = Comparison::new(&runs, None).unwrap();
    assert_eq!(comparison.pairs[0].trials, 2);
    assert_close(comparison.pairs[0].difference.map(|found| found.mean), 0.3);
    assert_mentions(&comparison.to_string(), &["left out: 1 of a."]);
}
