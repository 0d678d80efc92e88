//! Real training, with a few lines of `sh` as the program.
#![cfg(unix)]

mod common;

use std::process::{Command, Stdio};

use common::*;

const ON: &str = "--on p/problem.toml --out out";

fn is_running(pid: &str) -> bool {
    let state = output(Command::new("ps").args(["-o", "stat=", "-p", pid])).out;
    !state.trim().is_empty() && !state.starts_with('Z')
}

#[test]
fn the_program_gets_its_genes_a_seed_and_its_settings_in_its_own_folder() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("printf %s \"$input\" > input.json; echo hello >&2; echo kept > \"$NASRHAI_OUTPUT/model\"; {REPORT}"));
    let toml = sandbox
        .read("p/problem.toml")
        .replace("[genes]", "epochs = [1, 9]\nsettings = { a = 1, b = 1, c = 1 }\n[genes]");
    sandbox.write("p/problem.toml", toml);
    let script = r#"defaults(#{ train: #{ b: 2, c: 2 } });
        let x = evaluate(cell([3, "gelu", 64, 0.01]), #{ epochs: 1 });
        check(x.fitness == x.accuracy && x.validation == x.accuracy && x.size < 1000 && x.width == 64 && !x.failed);"#;
    sandbox.write("s.rhai", script);
    let json = sandbox.json("run s.rhai --on p/problem.toml --train c=three");
    let mut input: serde_json::Value = serde_json::from_str(&sandbox.read("p/input.json")).unwrap();
    assert!(input["seed"].take().as_u64().unwrap() < 1 << 31);
    let genes = serde_json::json!({ "depth": 3, "activation": "gelu", "width": 64, "rate": 0.01 });
    assert_eq!(
        input,
        serde_json::json!({ "genes": genes, "seed": null, "epochs": 1, "settings": { "a": 1, "b": 2, "c": "three" } })
    );
    let (trial, files) = (&json["trials"][0], format!("runs/s-1/{TRIAL}/000000"));
    assert!(
        json["source"] == "measured"
            && json["noise"].is_null()
            && trial["cost"] == trial["best"]["metrics"]["time"]
    );
    assert!(trial["best"]["files"].as_str().unwrap().ends_with(&files));
    assert_eq!(sandbox.read(&format!("{files}/model")), "kept\n");
    assert_mentions(&sandbox.read(&format!("{files}/log.txt")), &["hello", "accuracy"]);
    assert_mentions(&sandbox.read("runs/s-1/evaluations.csv"), &["metric_size", "gene_activation"]);
    assert_mentions(
        &sandbox.ok("run s.rhai --on p/problem.toml"),
        &["real training", "runs/s-2", "size="],
    );
}

#[test]
fn a_gene_reaches_the_program_as_text() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("printf '%s\\n' \"$input\" >> inputs; {REPORT}"));
    sandbox.write("p/x", "");
    let values = ["; rm -rf x", "$(rm x)", "`rm x`", "\"; rm x; \"", "=cmd()"];
    sandbox.write(
        "p/problem.toml",
        format!("command = ['sh', 'train.sh']\nmaximize = 'accuracy'\ngenes.g = {values:?}"),
    );
    sandbox.ok(&format!("run random_search {ON}"));
    let inputs = sandbox.read("p/inputs");
    assert!(
        values.iter().all(|value| inputs.contains(&format!("\"g\":{value:?}")))
            && sandbox.path("p/x").exists()
    );
    assert_mentions(&sandbox.read("out/evaluations.csv"), &[",'=cmd()"]);
}

#[test]
fn workers_run_side_by_side_each_with_its_gpu_and_threads() {
    let sandbox = Sandbox::new();
    // None ends before all four have begun.
    sandbox.problem(&format!("echo \"$CUDA_VISIBLE_DEVICES $OMP_NUM_THREADS\" >> seen; until [ $(wc -l < seen) -ge 4 ]; do sleep 0.01; done; {REPORT}"));
    let mut command = sandbox
        .command(&format!("run async_evolution {ON} --evals 4 --workers 4 --cpus 3 --timeout 60"));
    assert_eq!(output(command.env("CUDA_VISIBLE_DEVICES", "5,7")).code, Some(0));
    let mut seen = Vec::from_iter(sandbox.read("p/seen").lines().map(String::from));
    seen.sort();
    assert_eq!(seen, ["5 3", "5 3", "7 3", "7 3"]);
}

#[test]
fn a_synchronous_search_does_not_depend_on_the_number_of_workers() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("sleep 0.0$((n % 3)); {REPORT}"));
    sandbox.write("s.rhai", "let pop = evaluate(sample(6)); loop { pop = evaluate(mutate(pop.best(3)) + [pop[0], pop[0]], #{ cached: true }); }");
    for budget in ["--evals 22", "--time 61"] {
        let [one, five] = [1, 5].map(|workers| {
            let mut trial =
                sandbox
                    .json(&format!("run s.rhai --on p/problem.toml {budget} --workers {workers}"))
                    ["trials"][0]
                    .take();
            trial["best"]["files"].take();
            trial
        });
        assert_eq!(one, five);
        assert!(one["evals"] == 22 || (61.0..70.0).contains(&one["cost"].as_f64().unwrap()));
    }
}

#[test]
fn a_training_that_goes_wrong_is_a_failed_individual() {
    let cases = [
        ("echo boom >&2; exit 3", "status 3: boom"),
        ("kill -s SEGV $$", "signal 11"),
        ("kill -s KILL $$", "killed 4 times"),
        ("sleep 600", "time limit"),
        ("echo '{\"accuracy\": 0.9}'; echo Done!", "not a JSON object: Done!"),
        ("head -c 3000000 /dev/urandom; printf '\\n\\377{{{{'", "not a JSON object"),
        ("echo '{\"accuracy\": NaN}'", "not a finite number"),
        ("echo '{\"accuracy\": -Infinity}'", "not a finite number"),
        ("echo '{\"loss\": 1}'", "no `accuracy`, only: loss"),
        ("echo '{\"error\": \"diverged\"}'", "diverged"),
        ("true", "printed nothing"),
    ];
    let script = r#"fitness(|m| m.accuracy - 2);
        let good = evaluate(cell([2, "relu", 8, 0.1])); let bad = evaluate(cell([3, "relu", 8, 0.1]));
        let pop = history();
        check(bad.failed && !good.failed && bad.accuracy.is_nan() && bad.time >= 0 && pop.sum("failed") == 1);
        check(pop.worst().failed && pop.top(1, "-accuracy")[0].index == 0 && pop.pareto(["accuracy", "-time"]).len() == 1);
        check(pop.mean("accuracy") == good.accuracy && pop.min() == good.fitness && pop.mean(|x| x.size) == good.size);
        record("accuracy", bad.accuracy); generation(pop);"#;
    for (trouble, reason) in cases {
        let sandbox = Sandbox::new();
        sandbox.problem(&format!("case $input in *'\"depth\":3'*) {trouble};; *) {REPORT};; esac"));
        sandbox.write("s.rhai", script);
        let limit = if trouble.starts_with("sleep") { 1 } else { 60 };
        let trial = &sandbox.json(&format!("run s.rhai {ON} --timeout {limit}"))["trials"][0];
        assert!(
            trial["evals"] == 2
                && trial["failed"] == 1
                && trial["best"]["cell"].as_str().unwrap().starts_with("depth=2")
        );
        assert_mentions(
            sandbox.entries("out", "result")[1]["report"]["failure"].as_str().unwrap(),
            &[reason],
        );
    }
}

#[test]
fn a_hundred_megabytes_of_output_leave_a_small_log_and_a_result() {
    let sandbox = Sandbox::new();
    let result =
        r#"printf '\r50%%\r{"accuracy": 0.5, "loss": NaN, "ok": true, "curve": [0.1, 0.5]}\r\n\n'"#;
    sandbox.problem(&format!("echo first; yes 'a line of the log' | head -c 50000000 >&2; head -c 50000000 /dev/zero; {result}"));
    let metrics =
        &sandbox.json(&format!("run random_search {ON} --evals 1"))["trials"][0]["best"]["metrics"];
    assert!(metrics["accuracy"] == 0.5 && metrics["ok"] == 1.0 && metrics["loss"].is_null());
    let log = sandbox.read(&format!("out/{TRIAL}/000000/log.txt"));
    assert!(
        log.len() < 5 << 20
            && log.contains("first\n")
            && log.contains("bytes left out")
            && log.contains("accuracy")
    );
}

#[test]
fn a_worker_that_is_killed_from_outside_is_retried_free() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("[ -e once ] || {{ touch once; kill -s KILL $$; }}; [ -e twice ] || {{ touch twice; exit 143; }}; {REPORT}"));
    let output = sandbox.call(&format!("run random_search {ON} --evals 2"));
    assert_mentions(&output.err, &["starts again"]);
    assert!(output.out.contains("2, of 2 unique") && !output.out.contains("failed"));
}

#[test]
fn a_command_that_can_never_work_is_reported_at_once() {
    for (body, most, words) in [
        (
            "echo 'No module named torch' >&2; exit 1",
            8,
            &["never worked", "No module named torch", "nasrhai resume out"][..],
        ),
        (
            "echo 'using the CPU' >&2; echo '{\"acc\": 0.9}'",
            0,
            &["no `accuracy`, only: acc", "using the CPU"],
        ),
        (
            "echo '{\"error\": \"no such data set\", \"fatal\": true}'",
            0,
            &["cannot work", "no such data set"],
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.problem(body);
        sandbox.refuses(&format!("run regularized_evolution {ON}"), words);
        assert!(sandbox.entries("out", "result").len() <= most);
        sandbox.problem(REPORT);
        let mut resume = sandbox.command("resume out").stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| {
            sandbox
                .entries("out", "result")
                .iter()
                .any(|result| result["report"]["failure"].is_null())
        });
        resume.kill().and_then(|()| resume.wait()).unwrap();
        assert!(sandbox.entries("out", "result")[0]["report"]["failure"].is_null());
    }
    let sandbox = Sandbox::new();
    sandbox.problem("echo oops; exit 1");
    sandbox.refuses("run random_search --on p/problem.toml --evals 2", &["never worked", "oops"]);
    sandbox.refuses("resume runs/random_search-1", &["never worked", "oops"]);
    sandbox.refuses("resume runs/random_search-1 --evals 99", &["never worked in 20 tries"]);
    sandbox.write(
        "p/problem.toml",
        sandbox.read("p/problem.toml").replace("'sh'", "'no-such-program'"),
    );
    sandbox.refuses(&format!("run random_search {ON}"), &["cannot start `no-such-program`"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_command_that_stops_working_suspends_the_run_whatever_the_script_catches() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("[ -e worked ] && exit 1; touch worked; {REPORT}"));
    sandbox.write("s.rhai", "loop { try { [1].map(|i| evaluate(sample())); } catch { } }");
    sandbox
        .refuses(&format!("run s.rhai {ON}"), &["25 evaluations in a row", "nasrhai resume out"]);
    assert_eq!(sandbox.entries("out", "result").len(), 26);
}

#[test]
fn no_process_outlives_the_run() {
    for ending in ["finish", "timeout", "INT", "TERM", "KILL"] {
        let sandbox = Sandbox::new();
        let wait = if ending == "finish" { REPORT } else { "wait" };
        sandbox.problem(&format!(
            "trap '' TERM INT HUP; sleep 600 & echo $$ $! > pids.new; mv pids.new pids; {wait}"
        ));
        let limit = if ending == "timeout" { 1 } else { 600 };
        let mut command =
            sandbox.command(&format!("run random_search {ON} --evals 1 --timeout {limit}"));
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| sandbox.path("p/pids").exists());
        if ending.starts_with(char::is_uppercase) {
            output(Command::new("kill").args(["-s", ending, &run.id().to_string()]));
        }
        run.wait().unwrap();
        wait_until(|| !sandbox.read("p/pids").split_whitespace().any(is_running));
    }
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    sandbox.refuses("run random_search --timeout 1h", &["--timeout is for real training"]);
    sandbox.refuses("run random_search --workers 0", &["from 1 to 2000"]);
    sandbox.refuses(&format!("run random_search {ON} --noise mean"), &["for tables"]);
    sandbox.refuses(&format!("run random_search {ON} --gpus 1"), &["CUDA_VISIBLE_DEVICES"]);
    sandbox.refuses(&format!("run random_search {ON} --ray auto"), &["--workers"]);
    sandbox.refuses("data stats p/problem.toml", &["really trains"]);
}

#[test]
fn every_shipped_script_that_needs_no_particular_space_trains_and_can_be_compared() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    let scripts = "random_search regularized_evolution local_search select_drop async_evolution";
    let json = sandbox.json(&format!(
        "compare {scripts} {ON} --evals 25 --trials 2 --workers 2 --set size=12 --set tournament=5"
    ));
    assert!(
        json["variants"]
            .as_array()
            .unwrap()
            .iter()
            .all(|variant| variant["trials"][1]["evals"] == 25),
        "{json}"
    );
    assert_eq!(sandbox.json("resume out")["pairs"], json["pairs"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_contracts_policies_run_as_written_on_a_command() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    for policy in ["regularized", "select_drop", "custom", "bo"] {
        sandbox.write("s.rhai", std::fs::read(shared(&format!("policies/{policy}.rhai"))).unwrap());
        assert_eq!(
            sandbox.json("run s.rhai --on p/problem.toml --evals 120 --workers 2")["trials"][0]["evals"],
            120
        );
    }
}

#[test]
fn workers_that_a_script_cannot_use_are_noted() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    let notes = |script| {
        let line = format!("run {script} --on p/problem.toml --workers 3 --evals 14");
        sandbox.json(&line)["trials"][0]["notes"].to_string()
    };
    assert_mentions(&notes("local_search"), &["one of the 3 workers"]);
    assert_eq!(notes("gp_bo"), "[]");
}
