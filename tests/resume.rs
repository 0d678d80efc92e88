//! The journal: killing, interrupting, resuming and watching a run that really trains.
#![cfg(unix)]

mod common;

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::process::{Child, Command};
use std::time::Duration;

use common::*;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

const ON: &str = "--on p/problem.toml --out out";
/// Batches and single evaluations, a fitness of its own, failures and a parameter.
const SYNCHRONOUS: &str = r#"fitness(|m| m.accuracy - 0.001 * m.time);
    let pop = evaluate(sample(param("size", 6)));
    loop {
        pop.add(evaluate(mutate(pop.random(6).best(4))));
        pop.add(evaluate(crossover(pop.best(), pop.random())));
        pop.drop(pop.oldest(5));
    }"#;
/// Notes each start under its evaluation's number, takes a while, and fails one time in seven.
fn slow_program() -> String {
    format!(
        "echo ${{NASRHAI_OUTPUT##*/}} >> started; sleep 0.0$((1 + n % 4)); [ $((n % 7)) = 0 ] && echo '{{\"error\": \"x\", \"time\": 1}}' || {REPORT}"
    )
}

fn start(sandbox: &Sandbox, line: &str) -> Child {
    let log = File::create(sandbox.path("printed")).unwrap();
    sandbox
        .command(line)
        .stdout(log)
        .stderr(File::create(sandbox.path("errors")).unwrap())
        .spawn()
        .unwrap()
}

fn trial(mut results: Value) -> Value {
    results["trials"][0]["best"]["files"].take();
    results["trials"][0].take()
}

fn journal_path(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.path(&format!("out/{TRIAL}/journal.jsonl"))
}

/// Kills the run at random moments and resumes it, calling `after` with the number of each kill.
fn kill_again_and_again(
    sandbox: &Sandbox,
    first: &str,
    kills: usize,
    mut after: impl FnMut(usize),
) {
    let random = &mut nasrhai::space::Random::seed_from_u64(0);
    for kill in 0..kills {
        let results = sandbox.entries("out", "result").len();
        let mut run = start(sandbox, if kill == 0 { first } else { "resume out" });
        // Every other kill comes while it starts up and replays.
        wait_until(|| {
            assert!(run.try_wait().unwrap().is_none(), "{}", sandbox.read("errors"));
            kill % 2 == 1 || sandbox.entries("out", "result").len() > results
        });
        std::thread::sleep(Duration::from_micros(random.random_range(0..20_000)));
        assert!(run.try_wait().unwrap().is_none(), "{}", sandbox.read("errors"));
        run.kill().and_then(|()| run.wait()).unwrap();
        after(kill);
    }
}

#[test]
fn a_synchronous_search_killed_fifty_times_ends_as_an_undisturbed_one() {
    let [calm, killed] = [(); 2].map(|()| Sandbox::new());
    for sandbox in [&calm, &killed] {
        sandbox.problem(&slow_program());
        sandbox.write("s.rhai", SYNCHRONOUS);
    }
    let line = format!("run s.rhai {ON} --evals 250 --workers 3 --set size=8");
    let expected = trial(calm.json(&line));

    let starts = || {
        let mut counts = HashMap::new();
        killed
            .read("p/started")
            .lines()
            .for_each(|ticket| *counts.entry(ticket.parse::<u64>().unwrap()).or_insert(0) += 1);
        counts
    };
    let mut starts_when_journalled = HashMap::new();
    kill_again_and_again(&killed, &line, 50, |kill| {
        let mut journal = File::options().append(true).open(journal_path(&killed)).unwrap();
        match kill % 10 {
            2 => journal.write_all(br#"{"result":{"ticket":3,"report":{"metr"#).unwrap(),
            6 => journal.write_all(b"{\"submit\0\0\0\0\n\0\0").unwrap(),
            _ => {}
        }
        let starts = starts();
        for ticket in
            killed.entries("out", "result").iter().map(|result| result["ticket"].as_u64().unwrap())
        {
            starts_when_journalled.entry(ticket).or_insert(starts[&ticket]);
        }
    });
    std::fs::remove_file(killed.path("s.rhai")).unwrap();
    assert_eq!(trial(killed.json("resume out")), expected);
    assert!(expected["evals"] == 250 && expected["failed"].as_u64() > Some(10));
    let starts = starts();
    assert!(
        starts_when_journalled.len() >= 25
            && starts_when_journalled.iter().all(|(ticket, count)| starts[ticket] == *count)
    );
    // All but the last columns, which name the problem's file.
    let rows = |sandbox: &Sandbox| {
        Vec::from_iter(
            sandbox
                .read("out/evaluations.csv")
                .lines()
                .map(|row| row.rsplitn(5, ',').last().unwrap().to_owned()),
        )
    };
    assert_eq!(rows(&killed), rows(&calm));
}

#[test]
fn an_asynchronous_search_replays_exactly_up_to_each_kill() {
    let sandbox = Sandbox::new();
    sandbox.problem(&slow_program());
    let script = "loop {
        while pending() < workers() { submit(if history().len() < 4 { sample() } else { mutate(history().random(3).best()) }); }
        print(`${receive()} ${progress()} ${rand()}`);
    }";
    sandbox.write("s.rhai", script);
    let mut lives = Vec::new();
    kill_again_and_again(&sandbox, &format!("run s.rhai {ON} --evals 250 --workers 4"), 20, |_| {
        lives.push(sandbox.read("printed"))
    });
    let whole = sandbox.ok("resume out");
    assert!(lives.iter().all(|life| whole.starts_with(life)) && lives[18].lines().count() >= 8);
    // `progress()` and `workers()` answer in a replay as they did at the time.
    let longer = sandbox.ok("resume out --workers 7 --evals 300");
    assert!(longer.lines().take(246).eq(whole.lines().take(246)) && longer.contains("300, of"));
    assert_eq!(sandbox.ok("resume out --workers 2"), longer);
}

#[test]
fn a_larger_budget_goes_on_as_if_it_had_been_given_at_first() {
    let sandbox = Sandbox::new();
    sandbox.problem(&slow_program());
    sandbox.write("s.rhai", SYNCHRONOUS);
    sandbox.ok(&format!("run s.rhai {ON} --evals 9 --workers 4"));
    sandbox.refuses("resume out --evals 5", &["not shrink"]);
    let mut elsewhere = sandbox.command("resume ../out --evals 16 --json");
    let resumed =
        trial(serde_json::from_str(&output(elsewhere.current_dir(sandbox.path("p"))).out).unwrap());
    assert_eq!(sandbox.read("p/started").lines().count(), 16);
    assert_eq!(resumed, trial(sandbox.json("run s.rhai --on p/problem.toml --evals 16")));

    sandbox.ok("run regularized_evolution --evals 60 --out table");
    assert_eq!(
        sandbox.json("resume table --evals 90"),
        sandbox.json("run regularized_evolution --evals 90")
    );
}

#[test]
fn a_replay_stops_at_the_first_request_that_differs() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    sandbox.write(
        "s.rhai",
        "let pop = evaluate(sample(3)); print(pop[0].sise); loop { evaluate(sample()); }",
    );
    sandbox
        .refuses(&format!("run s.rhai {ON} --evals 5"), &["did you mean `size`", "--script FILE"]);
    sandbox.write("other.rhai", "evaluate(sample(2)); rand(); loop { evaluate(sample()); }");
    sandbox.refuses("resume out --script other.rhai", &["differs at evaluation 2"]);
    sandbox.write("short.rhai", "evaluate(sample(2));");
    sandbox.refuses("resume out --script short.rhai", &["after 2 of the journal's 3"]);
    sandbox.write("settings.rhai", "defaults(#{ train: #{ a: 1 } }); evaluate(sample(3));");
    sandbox.refuses("resume out --script settings.rhai", &["settings"]);
    sandbox.write("s.rhai", sandbox.read("s.rhai").replace("sise", "size"));
    assert_eq!(sandbox.json("resume out --script s.rhai")["trials"][0]["evals"], 5);
    sandbox.write("p/problem.toml", sandbox.read("p/problem.toml").replace("2, 3, 4", "2, 3"));
    sandbox.refuses("resume out", &["has changed"]);
    assert_mentions(&sandbox.ok("report out"), &["s.rhai"]);
}

#[test]
fn results_that_a_failing_script_never_received_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    sandbox.write("s.rhai", "submit(sample(2)); loop { }");
    sandbox.refuses(&format!("run s.rhai {ON} --workers 2 --max-steps 300000000"), &["steps"]);
    assert_eq!(sandbox.entries("out", "result").len(), 2);
}

#[test]
fn damage_in_the_middle_of_the_journal_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    sandbox.ok(&format!("run random_search {ON} --evals 3"));
    let journal = std::fs::read_to_string(journal_path(&sandbox)).unwrap();
    for (damaged, words) in [
        (journal.replacen("submit", "submat", 1), "damaged at line 3"),
        (journal.replacen(":1}", ":9}", 1), "format version 9"),
    ] {
        std::fs::write(journal_path(&sandbox), &damaged).unwrap();
        sandbox.refuses("resume out", &[words]);
        assert_eq!(std::fs::read_to_string(journal_path(&sandbox)).unwrap(), damaged);
    }
}

#[test]
fn a_running_run_can_be_reported_on_but_not_written_and_stops_cleanly() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("echo >> started; [ $(wc -l < started) = 4 ] && sleep 600; {REPORT}"));
    let mut run = start(&sandbox, &format!("run random_search {ON} --evals 6"));
    wait_until(|| {
        sandbox.entries("out", "result").len() == 3 && sandbox.read("p/started").len() == 4
    });
    sandbox.refuses("resume out", &["another process"]);
    sandbox.refuses(&format!("run random_search {ON}"), &["never overwrites"]);
    assert_eq!(sandbox.json("report out")["variants"][0]["trials"][0]["evals"], 3);
    assert_mentions(&sandbox.read("out/report.html"), &["unfinished"]);

    output(Command::new("kill").args(["-s", "INT", &run.id().to_string()]));
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_mentions(&sandbox.read("errors"), &["nasrhai resume out"]);
    assert_mentions(&sandbox.read("printed"), &["3, of 3 unique", "unfinished"]);
    assert_eq!(sandbox.json("resume out")["trials"][0]["evals"], 6);
    assert!(!sandbox.read("out/report.html").contains("unfinished"));
}

#[test]
fn a_journal_that_cannot_grow_stops_the_run_and_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    // A limit on the size of files fails a write half way, as a full disk does.
    let mut limited = Command::new("sh");
    let line =
        format!("trap '' XFSZ; ulimit -f 16; exec \"$0\" run random_search {ON} --evals 150");
    let stopped = output(
        limited.args(["-c", &line, env!("CARGO_BIN_EXE_nasrhai")]).current_dir(sandbox.path("")),
    );
    assert_mentions(&stopped.err, &["cannot write", "journal.jsonl", "nasrhai resume out"]);
    assert_eq!(
        trial(sandbox.json("resume out")),
        trial(sandbox.json("run random_search --on p/problem.toml --evals 150"))
    );
}

#[test]
fn a_folder_of_format_version_1_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("echo >> started; {REPORT}"));
    sandbox.write("out/run.json", include_str!("stored/version-1-run.json"));
    sandbox.write(
        &format!("out/{TRIAL}/journal.jsonl"),
        include_str!("stored/version-1-journal.jsonl"),
    );
    assert_eq!(sandbox.json("resume out --on p/problem.toml --evals 20")["trials"][0]["evals"], 20);
    assert_eq!(sandbox.read("p/started").len(), 20 - 16);
}
