//! Several objectives: the front that a search found, the true one, and their hypervolumes.

mod common;

use common::*;

/// `a`, `b` and `c` are the true front. `lucky` looks best in one run, and its mean is beaten.
const TABLE: &str = "net,validation,time\na,0.5,10\nb,0.7,20\nc,0.9,30\nslow,0.6,25\n\
                     lucky,0.95,20\nlucky,0.25,20\n";

fn sandbox(nets: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", TABLE);
    sandbox.write("s.rhai", format!("for net in {nets} {{ evaluate(cell([net])); }}"));
    sandbox
}

fn cells(front: &serde_json::Value) -> Vec<&str> {
    front["cells"].as_array().unwrap().iter().map(|it| it["cell"].as_str().unwrap()).collect()
}

const RUN: &str = "run s.rhai --on t.csv --objectives validation,-time";

#[test]
fn the_share_is_that_of_areas_worked_out_by_hand() {
    let sandbox = sandbox(r#"["b", "slow", "b"]"#);
    let json = sandbox.json(RUN);
    assert_eq!(cells(&json["true_front"]), ["net=c", "net=b", "net=a"]);
    assert_eq!(cells(&json["trials"][0]["front"]), ["net=b"]);
    // The reference point is an accuracy of 0.46 at 32 seconds.
    let share = 0.24 * 12.0 / (0.04 * 10.0 + 0.24 * 10.0 + 0.44 * 2.0);
    assert!((json["trials"][0]["hypervolume"].as_f64().unwrap() - share).abs() < 1e-6);
    assert_mentions(&sandbox.ok(RUN), &["78.261% of the true front's", "the true front has 3"]);
}

#[test]
fn a_front_is_picked_by_what_the_search_saw_and_scored_by_the_means() {
    let sandbox = sandbox(r#"["a", "b", "c", "lucky"]"#);
    assert_eq!(sandbox.json(&format!("{RUN} --noise mean"))["trials"][0]["hypervolume"], 1.0);
    let json = sandbox.json(&format!("{RUN} --trials 8"));
    let trials = json["trials"].as_array().unwrap();
    let fooled = trials.iter().find(|trial| trial["hypervolume"] != 1.0).unwrap();
    assert_eq!(cells(&fooled["front"]), ["net=lucky", "net=a"]);
    assert!((fooled["front"]["cells"][0]["values"][0].as_f64().unwrap() - 0.6).abs() < 1e-6);
}

#[test]
fn a_true_front_of_one_cell_still_has_a_volume() {
    let json = sandbox(r#"["b"]"#).json("run s.rhai --on t.csv --objectives validation,time");
    assert_eq!(cells(&json["true_front"]), ["net=c"]);
    assert!((0.1..0.5).contains(&json["trials"][0]["hypervolume"].as_f64().unwrap()));
}

#[test]
fn nsga2s_front_beats_random_searchs() {
    let sandbox = Sandbox::new();
    let line = "compare random_search nsga2 --measure hypervolume --evals 400 --trials 10 --out o";
    let json = sandbox.json(line);
    assert!(json["pairs"][0]["first"] == 1 && json["pairs"][0]["differs"] == true, "{json}");
    assert_mentions(&sandbox.read("o/figures/front.svg"), &["true front", "nsga2 (9"]);
    assert_mentions(&sandbox.read("o/trials.csv"), &["hypervolume"]);
    assert_eq!(sandbox.json("report o")["pairs"], json["pairs"]);
}

#[test]
fn the_command_line_replaces_the_scripts_objectives() {
    let json = Sandbox::new().json("run nsga2 --objectives -params,validation,-depth --evals 200");
    assert_eq!(json["true_front"]["objectives"][0], "-params");
    assert!((0.5..=1.0).contains(&json["trials"][0]["hypervolume"].as_f64().unwrap()));
}

#[test]
fn real_training_has_a_front_and_no_share() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    let run = |names| {
        sandbox
            .json(&format!("run random_search --on p/problem.toml --evals 8 --objectives {names}"))
    };
    let json = run("accuracy,-size");
    assert!(!cells(&json["trials"][0]["front"]).is_empty() && json["true_front"].is_null());
    assert_mentions(&run("accuracy,-sise")["trials"][0]["notes"].to_string(), &["reported `sise`"]);
    let line = "compare nsga2 random_search --on p/problem.toml --measure hypervolume";
    sandbox.refuses(line, &["only a table"]);
}

#[test]
fn objectives_that_make_no_sense_are_refused() {
    let sandbox = Sandbox::new();
    for (names, words) in [
        ("validation", "from 2 to 4"),
        ("time,-time", "twice"),
        ("validation,-tim", "validation, time, params"),
        ("validation,ops", "cannot be an objective"),
        ("fitness,-time", "cannot be an objective"),
        ("test,-time", "--allow-test"),
    ] {
        sandbox.refuses(&format!("run nsga2 --objectives {names}"), &[words]);
    }
    fails(
        "evaluate(sample()); objectives([\"validation\", \"-time\"]);",
        &["before any evaluation"],
    );
    sandbox.refuses("compare random_search local_search --measure hypervolume", &["--objectives"]);
    sandbox.write("s.rhai", "objectives([\"validation\", \"-params\"]); evaluate(sample(9));");
    sandbox.refuses("compare nsga2 s.rhai --measure hypervolume", &["objectives differ"]);
}

#[test]
fn a_metric_that_the_problem_minimises_is_never_maximised() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "a,loss,time\n1,0.5,1\n2,0.2,2\n3,0.9,3");
    sandbox.write("t.toml", "table = 't.csv'\nminimize = 'loss'\ngenes = ['a']");
    sandbox.refuses("run nsga2 --on t.toml --objectives loss,-time", &["minimises", "`-loss`"]);
    let front = &sandbox.json("run nsga2 --on t.toml")["trials"][0]["front"];
    assert!(front["objectives"][0] == "-loss" && front["cells"].as_array().unwrap().len() == 2);
}
