//! Encodings, Gaussian processes, trees and what they suggest.

mod common;

use common::*;
use nasrhai::search::Ending;
use nasrhai::{Noise, Options, Script};

const KINDS: &str = r#"["genes", "onehot", "raw", "adjacency", "paths", "counts", "wl"]"#;
const CLOSE: &str = "fn close(a, b) { abs(a.mean - b.mean) < 1e-9 && abs(a.sd - b.sd) < 1e-9 }";
const MODELS: [&str; 4] = [
    "fit_gp(DATA)",
    "fit_gp(DATA, #{ targets: \"raw\", tune: true })",
    "fit_gp(DATA, #{ kernel: \"matern12 + linear\", noise: 0 })",
    "fit_trees(DATA)",
];

fn evals(count: u64) -> Options {
    Options { evals: Some(count), ..Options::default() }
}

/// A table of two genes with `side` values each, whose best cell is at (2, 1).
fn grid(sandbox: &Sandbox, side: i32) -> Options {
    let row = |(a, b): (i32, i32)| {
        format!("{a},{b},{}\n", 0.9 - f64::from((a - 2).pow(2) + (b - 1).pow(2)) / 4000.0)
    };
    let rows: String = (0..side * side).map(|at| row((at / side, at % side))).collect();
    on(sandbox.write("grid.csv", format!("depth,width,validation\n{rows}")))
}

fn mean_regret(script: &str, options: Options) -> f64 {
    let trials = execute(Script::open(script).unwrap(), options).unwrap().0.trials;
    let regrets = trials.iter().map(|trial| trial.best.as_ref().unwrap().regret.unwrap());
    100.0 * regrets.sum::<f64>() / trials.len() as f64
}

#[test]
fn every_encoding_serves_every_space_with_one_length() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    let script = format!(
        "for kind in {KINDS} {{
            let rows = encode(sample(16), kind);
            check(all(rows, |row| row.len() == rows[0].len()) && some(rows, |row| row != rows[0]), kind);
            let c = sample();
            check(encode(c, kind) == encode([sample(), c], kind)[1], kind);
        }}"
    );
    let spaces = [on("nasbench201"), on(SURROGATE), grid(&sandbox, 4)];
    spaces.into_iter().for_each(|options| _ = run_with(&script, options));
    sandbox.write("s.rhai", &script);
    sandbox.ok("run s.rhai --on p/problem.toml");
    fails_with("encode(sample(), \"size\");", grid(&sandbox, 4), &["no `size`"]);
    fails("encode(sample(), \"one-hot\");", &["onehot"]);
}

#[test]
fn encodings_read_the_network_and_not_how_it_is_written() {
    let same = |a: &str, b: &str| {
        format!(
            "for k in {KINDS} + [\"size\"] {{ check(encode(cell(\"{a}\"), k) == encode(cell(\"{b}\"), k), k); }}"
        )
    };
    let renumbered = same(
        "conv3x3,maxpool3x3/0-1,0-2,1-3,2-3",
        "maxpool3x3,conv1x1,conv3x3/0-1,0-2,0-3,1-4,3-4",
    );
    run_with(&renumbered, on(SURROGATE));
    let dead = |op: &str| format!("|{op}~0|+|none~0|none~1|+|nor_conv_1x1~0|none~1|none~2|");
    run(&same(&dead("none"), &dead("nor_conv_3x3")));

    // Paths: skip; 3x3 then skip; 3x3, 1x1 and pool.
    let script = "let c = cell(\"|nor_conv_3x3~0|+|none~0|nor_conv_1x1~1|+|skip_connect~0|skip_connect~1|avg_pool_3x3~2|\");
        let paths = encode(c, \"paths\");
        print([paths.len(), paths.sum(), paths[0], paths[2]]);
        print(encode(c, \"counts\"));";
    assert_eq!(
        printed(script),
        ["[40, 3.0, 1.0, 1.0]", "[1.0, 1.0, 1.0, 2.0, 1.0, 1.0, 0.0, 1.0, 3.0]"]
    );
    let script = "let c = cell(\"conv3x3/0-1,0-2,1-2\"); let m = encode(c, \"adjacency\");
        check(m.len() == 49 && m.sum() == 3 && m[1] + m[6] + m[13] == 3 && encode(c, \"paths\").len() == 364);";
    run_with(script, on(SURROGATE));
}

#[test]
fn a_cells_free_parameter_count_is_the_tables() {
    for table in ["cifar10", "cifar100", "imagenet16"] {
        let options = Options { evals: Some(15_625), ..on(format!("nasbench201/{table}")) };
        run_with("for x in evaluate(unseen()) { check(x.params == x.cell.params); }", options);
    }
}

#[test]
fn refitting_a_growing_history_gives_the_numbers_of_a_fresh_fit() {
    // A kernel that is asked for in other words shares nothing with the earlier fits.
    for (options, anew) in [("", ", noise: 0.05"), (", tune: true", ", tune: true, constant: 1")] {
        run(&format!(
            "{CLOSE}
            let pool = sample(100);
            evaluate(sample(5));
            let early; let then;
            for step in 0..40 {{
                let gp = fit_gp(history(), #{{ minimize: false {options} }});
                if step == 30 {{ early = gp; then = gp.predict(pool); }} else {{ gp.predict(pool); }}
                evaluate(gp.suggest(pool, 1 + step % 2 * step / 3));
            }}
            let grown = fit_gp(history(), #{{ minimize: false {options} }}).predict(pool);
            let fresh = fit_gp(history(), #{{ minimize: false {anew} }}).predict(pool);
            let still = early.predict(pool);
            for i in 0..100 {{ check(close(grown[i], fresh[i]) && close(then[i], still[i])); }}"
        ));
    }
}

#[test]
fn a_suggestion_from_the_whole_space_is_the_top_of_its_predictions() {
    run("evaluate(sample(8));
        for step in 0..6 {
            let gp = fit_gp(history(), #{ targets: \"raw\" });
            let next = gp.suggest(unseen(), #{ acquisition: \"ucb\", kappa: 2 });
            let bound = |p| p.mean + 2 * p.sd;
            check(abs(bound.call(gp.predict(next)) - gp.predict(unseen()).max(bound)) < 1e-9);
            evaluate(next);
        }");
}

#[test]
fn each_acquisition_does_what_its_name_says() {
    let script = "let xs = [0, 1, 2, 3, 4]; let ys = [0, 3, 4, 3, 0]; let offers = [-0.1, 2.1, 30];
        let fixed = #{ kernel: \"rbf\", length: 1, variance: 1, noise: 1e-6 };
        let pick = |gp, rule| gp.suggest(offers, #{ acquisition: rule });
        let high = fit_gp(xs, ys, fixed);
        print([\"mean\", \"ucb\", \"lcb\", \"ei\", \"pi\"].map(|rule| pick.call(high, rule)));
        let low = fit_gp(xs, ys, fixed + #{ minimize: true });
        print([\"mean\", \"ucb\", \"lcb\"].map(|rule| pick.call(low, rule)));
        check(abs(low.predict(2).mean - 4) < 1e-4);
        let far = 0;
        for i in 0..1000 { if pick.call(high, \"thompson\") == 30 { far += 1; } }
        print(far);";
    let lines = printed(script);
    assert_eq!(lines[..2], ["[2.1, 30, 2.1, 30, 2.1]", "[-0.1, -0.1, 30]"]);
    // Far away the prior holds, with a mean of 2 and an SD of 1.67: it beats 4 in 11.6% of draws.
    assert!((85..150).contains(&lines[2].parse::<u32>().unwrap()), "{}", lines[2]);
}

#[test]
fn a_batch_spreads_out_and_keeps_away_from_pending_cells() {
    run("let grid = []; for i in 0..=2000 { grid.push(i / 200.0); }
        let gp = fit_gp([0, 5, 10], [0, 1, 0], #{ kernel: \"rbf\", length: 1, noise: 1e-4 });
        let batch = gp.suggest(grid, 4, #{ acquisition: \"ucb\" });
        batch.sort();
        for i in 1..4 { check(batch[i] - batch[i - 1] > 0.5, `${batch}`); }");
    let sandbox = Sandbox::new();
    let script = "let gp = fit_gp(evaluate([cell([20, 20]), cell([22, 20])]), #{ kernel: \"rbf\", length: 1 });
        let rule = #{ acquisition: \"ucb\", kappa: 50 };
        let first = gp.suggest(unseen(), rule);
        submit(first);
        let second = gp.suggest(unseen(), rule);
        check(abs(first.depth - second.depth) + abs(first.width - second.width) > 10);";
    run_with(script, grid(&sandbox, 40));
}

#[test]
fn tuning_finds_the_noise_and_the_length() {
    let script = "let xs = []; for i in 0..128 { xs.push(10 * rand()); }
        let ys = xs.map(|x| sin(3 * x) + 0.1 * rand_normal());
        let gp = fit_gp(xs, ys, #{ kernel: \"rbf\" });
        let found = gp.hyperparameters();
        check(abs(sqrt(found.noise) * ys.sd() - 0.1) < 0.02 && abs(found.kernel[0].length[0] - 0.8) < 0.3, `${found}`);
        check(abs(gp.predict(4.2).mean - sin(12.6)) < 0.1);
        check(close(fit_gp(xs, ys, found).predict(4.2), gp.predict(4.2)));
        check(fit_gp(xs, ys, #{ noise: 0.5 }).hyperparameters().noise == 0.5);";
    run(&format!("{CLOSE}{script}"));
}

#[test]
fn every_kernel_and_the_trees_rank_new_cells() {
    let kernels = [
        "rbf",
        "matern",
        "matern32",
        "laplace",
        "hamming",
        "linear",
        "wl",
        "paths",
        "wl + hamming",
    ];
    let fits = kernels.map(|kernel| format!("fit_gp(seen, #{{ kernel: \"{kernel}\" }})"));
    for table in ["nasbench201", SURROGATE] {
        let checks = fits.iter().map(String::as_str).chain(["fit_gp(seen)", "fit_trees(seen)"]).map(|fit| {
            format!("check(evaluate({fit}.suggest(offers, 10, #{{ acquisition: \"mean\" }})).median() > seen.median() + 0.005, {fit:?});")
        });
        let start = "let seen = evaluate(sample(100)); let offers = unseen().random(400);";
        run_with(&format!("{start}{}", String::from_iter(checks)), on(table));
    }
}

#[test]
fn twins_and_nearly_equal_points_fit() {
    for model in MODELS {
        let fit = |data: &str| model.replace("DATA", data);
        run(&format!(
            "let c = sample(); let other = sample();
            let p = {}.predict(c);
            check(abs(p.mean - 0.91) <= 0.0101 && p.sd < 0.02, `${{p}}`);
            let p = {}.predict(1);
            check(abs(p.mean - 1.5) <= 0.6 && p.sd < 1, `${{p}}`);",
            fit("[c, c, other], [0.90, 0.92, 0.91]"),
            fit("[1, 1 + 1e-13, 2, 3], [1, 2, 3, 4]"),
        ));
    }
}

#[test]
fn odd_results_give_finite_and_sensible_predictions() {
    for model in MODELS {
        let fit = |data: &str| model.replace("DATA", data);
        run(&format!(
            "let cells = sample(12); let others = sample(20);
            for p in {}.predict(others) {{ check(p.mean == 0.9 && p.sd >= 0 && p.sd < 0.3, `one: ${{p}}`); }}
            for p in {}.predict(others) {{ check(p.mean == -3 && p.sd >= 0 && p.sd < 1, `same: ${{p}}`); }}
            for p in {}.predict(others) {{ check(p.mean < -50 && p.mean > -150 && p.sd < 50, `negative: ${{p}}`); }}",
            fit("[cells[0]], [0.9]"),
            fit("cells, cells.map(|c| -3)"),
            fit("cells, cells.map(|c| -100 - rand())"),
        ));
    }
    // One cell at 10% among 93s leaves the others' predictions near 93.
    let script = "fitness(|m| if m.index == 0 { 0.1 } else { 0.93 + 0.001 * (m.index % 5) });
        let pop = evaluate(sample(30));
        for model in [fit_gp(pop), fit_trees(pop)] {
            let means = model.predict(sample(200)).map(|p| p.mean);
            check(abs(means.median() - 0.932) < 0.002 && means.max() < 0.94 && means.min() > 0.05);
        }";
    run(script);
}

#[test]
fn suggestions_from_unseen_are_new_and_a_small_space_ends_cleanly() {
    let sandbox = Sandbox::new();
    for (model, rule) in MODELS.into_iter().zip(["ei", "mean", "pi", "thompson"]) {
        for batch in ["", ", 3"] {
            let script = format!(
                "evaluate(sample(2));
                loop {{ evaluate({}.suggest(unseen(){batch}, #{{ acquisition: \"{rule}\" }})); }}",
                model.replace("DATA", "history()")
            );
            let trial = &run_with(&script, grid(&sandbox, 4)).trials[0];
            assert_eq!((trial.evals, trial.unique, trial.stop.reason), (16, 16, Ending::Exhausted));
        }
    }
    let script = "evaluate(sample(2)); loop { evaluate(fit_gp(history()).suggest(unseen(), #{ pool: 50 })); }";
    assert_eq!(run_with(script, Options { evals: Some(60), ..on(SURROGATE) }).trials[0].unique, 60);
    assert_eq!(run_with(script, grid(&sandbox, 4)).trials[0].unique, 16);
}

#[test]
fn failed_individuals_are_left_out() {
    let sandbox = Sandbox::new();
    sandbox.problem_that_fails_on_gelu();
    sandbox.write(
        "s.rhai",
        "evaluate(sample().with_gene(\"activation\", \"relu\")); evaluate(sample(9));
        let good = history().filter(|x| !x.failed).len();
        check(good < 10 && `${fit_gp(history())}` == `Gaussian process on ${good} points`);
        evaluate(fit_trees(history(), #{ key: \"-time\" }).suggest(unseen(), 2));",
    );
    assert_eq!(sandbox.json("run s.rhai --on p/problem.toml")["trials"][0]["evals"], 12);
}

#[test]
fn suggestions_leave_a_region_that_always_fails() {
    let sandbox = Sandbox::new();
    sandbox.problem_that_fails_on_gelu();
    for script in ["recommended", "gp_bo"] {
        let line = format!("run {script} --on p/problem.toml --evals 60 --out {script}-out");
        // Half of the space fails.
        assert!(sandbox.json(&line)["trials"][0]["failed"].as_u64().unwrap() < 15, "{script}");
    }
}

#[test]
fn a_kernel_is_tuned_anew_when_the_latest_points_contradict_it() {
    run("let xs = []; for i in 0..63 { xs.push(i); }
        let p = fit_gp(xs, xs.map(|x| if x < 60 { 0.1 * x } else { 20.0 })).predict(60);
        check(p.sd > 0.1, `${p}`);");
}

#[test]
fn mistakes_with_models_are_named() {
    let gp = "let gp = fit_gp(evaluate(sample(5)));";
    for (script, words) in [
        ("fit_gp(history());".into(), &["at least one result"][..]),
        ("fit_gp(sample(5));".into(), &["evaluate it first"]),
        ("fit_gp([1, 2]);".into(), &["second array"]),
        ("fit_gp([1, 2], [1]);".into(), &["2 points", "1 results"]),
        ("fit_gp([[1, 2], [1]], [1, 2]);".into(), &["have 2 numbers", "has 1"]),
        ("fit_gp([1, 2], [1, 0.0 / 0.0]);".into(), &["NaN"]),
        ("fit_gp([1, 1.0 / 0.0], [1, 2]);".into(), &["finite"]),
        ("fit_gp([1, 2], [1, 2], #{ kernel: \"wl\" });".into(), &["needs cells"]),
        ("fit_gp([1, 2], [1, 2], #{ kernel: \"rbf + matren\" });".into(), &["matern"]),
        ("fit_gp([1, 2], [1, 2], #{ length: 0 });".into(), &["positive"]),
        ("fit_gp([1, 2], [1, 2], #{ lenght: 1 });".into(), &["length"]),
        ("fit_gp(evaluate(sample(5)), #{ key: \"test\" });".into(), &["--allow-test"]),
        ("let xs = []; xs.pad(5001, 1); fit_gp(xs, xs);".into(), &["5000", "limit"]),
        (format!("{gp} gp.suggest([]);"), &["no valid candidate"]),
        (format!("{gp} gp.suggest(sample());"), &["several"]),
        (format!("{gp} gp.predict(3);"), &["a cell"]),
        (format!("{gp} gp.suggest(unseen(), #{{ kappa: 3 }});"), &["no effect", "ucb"]),
        (format!("{gp} gp.suggest(unseen(), 1001);"), &["1000"]),
        (format!("{gp} loop {{ gp.suggest(unseen()); }}"), &["steps without an evaluation"]),
    ] {
        fails(&script, words);
    }
    let mixed = "evaluate(sample(3), #{ epochs: 4 }); evaluate(sample(3)); fit_gp(history());";
    fails_with(mixed, on(SURROGATE), &["different lengths"]);
}

#[test]
fn trials_with_models_do_not_depend_on_their_threads() {
    for script in ["recommended", "bananas"] {
        let [one, two] = [1, 2].map(|jobs| {
            let options = Options { trials: 4, jobs: std::num::NonZero::new(jobs), ..evals(20) };
            serde_json::to_string(
                &execute(Script::open(script).unwrap(), options).unwrap().0.trials,
            )
            .unwrap()
        });
        assert_eq!(one, two);
    }
}

#[test]
fn the_model_based_scripts_beat_random_search() {
    let options = |count, trials| Options { trials, noise: Noise::Mean, ..evals(count) };
    assert!(mean_regret("recommended", options(25, 30)) < 0.212);
    assert!(mean_regret("largest_first", options(25, 30)) < 0.1);
    // Random search has 0.80.
    assert!(mean_regret("gp_bo", options(50, 8)) < 0.4);
    assert!(mean_regret("bananas", options(50, 8)) < 0.4);
    let sandbox = Sandbox::new();
    let bowl = Options { evals: Some(30), trials: 5, ..grid(&sandbox, 40) };
    assert_eq!(mean_regret("recommended", bowl), 0.0);
}

#[test]
fn recommended_races_its_best_cells_only_under_noise() {
    let options =
        |noise| Options { trials: 10, noise, evals: Some(100), ..on("nasbench201/imagenet16") };
    let unique = |noise| {
        execute(Script::open("recommended").unwrap(), options(noise)).unwrap().0.trials[0].unique
    };
    assert_eq!([unique(Noise::Mean), unique(Noise::Repeat)], [100, 80]);
    let [raced, lucky] =
        ["recommended", "largest_first"].map(|it| mean_regret(it, options(Noise::Repeat)));
    assert!(raced < lucky, "{raced} against {lucky}");
    let sandbox = Sandbox::new();
    let table = sandbox.write("t.csv", "a,validation\n1,0.9\n1,0.1\n2,0.7\n2,0.7\n3,0.2\n3,0.3");
    assert_eq!(mean_regret("recommended", Options { trials: 10, ..on(table) }), 0.0);
    run_with("check(!is_noisy());", grid(&Sandbox::new(), 4));
}

#[test]
fn recommended_outlasts_failures_and_uses_every_worker() {
    let sandbox = Sandbox::new();
    sandbox.problem_that_fails_on_gelu();
    let trial =
        &sandbox.json("run recommended --on p/problem.toml --workers 4 --evals 120")["trials"][0];
    assert!(
        trial["evals"] == 120
            && trial["failed"].as_u64() > Some(0)
            && trial["best"]["fitness"].is_f64()
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_contracts_loop_runs_as_written() {
    let (sandbox, script) = (Sandbox::new(), shared("policies/bo.rhai"));
    let tables = [
        on("nasbench201"),
        on(SURROGATE),
        on(shared("data/nasbench101/runs.csv.gz")),
        grid(&sandbox, 10),
    ];
    for table in tables {
        let options = Options { evals: Some(60), ..table };
        let results = execute(Script::open(script.to_str().unwrap()).unwrap(), options).unwrap().0;
        assert_eq!(results.trials[0].unique, 60);
        assert!(results.trials[0].best.as_ref().unwrap().validation.unwrap() > 0.89);
    }
}
