//! The user's own problem: a TOML file with genes, and a table of their own.

mod common;

use common::*;
use nasrhai::search::Ending;
use nasrhai::space::{Mutation, Random, Sampler};
use nasrhai::{Benchmark, Noise, Options, Script};
use rand::SeedableRng;

const START: &str = "command = ['true']\nmaximize = 'accuracy'\n";

fn open(text: &str) -> nasrhai::Result<Benchmark> {
    Benchmark::open(Sandbox::new().write("p.toml", text).to_str().unwrap())
}

#[track_caller]
fn refused(text: &str, words: &[&str]) {
    let Err(error) = open(text) else { panic!("it was read") };
    assert_mentions(&error.to_string(), words);
    assert_mentions(&error.to_string(), &["p.toml"]);
}

#[test]
fn ranges_are_drawn_evenly_on_their_scale_and_mutated_nearby() {
    let genes = "[genes]\nrate = { min = 1e-4, max = 1, log = true }\nlayers = { min = 1, max = 4 }\nshare = { min = -1.0, max = 1.0 }";
    let benchmark = open(&format!("{START}{genes}")).unwrap();
    let (domain, random) = (benchmark.domain(), &mut Random::seed_from_u64(0));
    let space = domain.space();
    let cells = domain.sample(4000, Sampler::Uniform, random, |_| true);
    let share = |gene, test: fn(f64) -> bool| {
        cells.iter().filter(|cell| test(space.get(cell.genome(), gene))).count() as f64 / 4000.0
    };
    for quarter in [
        share(0, |rate| rate < 1e-3),
        share(1, |layers| layers == 1.0),
        share(1, |layers| layers == 4.0),
        share(2, |share| share > 0.5),
    ] {
        assert!((quarter - 0.25).abs() < 0.025, "{quarter}");
    }
    let mut moved = Vec::new();
    for parent in &cells {
        let child = domain.mutate(parent, Mutation::Edits(1), random, |_| true).unwrap();
        assert_eq!(domain.distance(parent, &child), 1);
        // Reading the text checks each value against its range.
        assert_eq!(&space.parse(&space.text(child.genome())).unwrap(), child.genome());
        moved.extend(
            Some((space.get(child.genome(), 2) - space.get(parent.genome(), 2)).abs())
                .filter(|step| *step > 0.0),
        );
    }
    assert!((0.15..0.25).contains(&(moved.iter().sum::<f64>() / moved.len() as f64)));
    assert!(domain.neighbors(&cells[0]).len() >= 5 && domain.cells().is_err());
}

#[test]
fn any_choice_reads_back_from_a_cells_text() {
    let genes = r#"[genes]
        a = ["x,y=z", " padded", "{", "", "$(x)", "é\n", "[1]"]
        "b c" = [true, 7, 0.5, [64, 32], "007"]"#;
    let benchmark =
        open(&format!("\u{feff}{}", format!("{START}{genes}").replace("\n ", "\r\n "))).unwrap();
    let space = benchmark.domain().space();
    assert_eq!(benchmark.domain().size(), Some(35));
    for cell in benchmark.domain().cells().unwrap() {
        assert_eq!(space.identify(&space.parse(&space.text(cell.genome())).unwrap()), cell.id());
    }
}

#[test]
fn a_mistake_in_the_file_is_named() {
    refused("command = 'python train.py'\nmaximize = 'a'\n[genes]\nx = [1]", &["without a shell"]);
    refused("command = ['x']\nmaximise = 'a'\n[genes]\nx = [1]", &["maximise", "p.toml:2", "^"]);
    refused("command = ['x']\n[genes]\nx = [1]", &["`maximize` or `minimize`"]);
    refused("maximize = 'a'\n[genes]\nx = [1]", &["`command` or a `table`"]);
    for (genes, words) in [
        ("", &["from 1 to 1000 genes"][..]),
        ("x = []", &["`x`", "array of choices"]),
        ("x = [1]\ntimeout = '1h'", &["`timeout`", "above [genes]"]),
        ("x = [1, 2, 1.0]", &["1 twice"]),
        ("x = { min = 0, max = 1 }", &["min = 0.0"]),
        ("x = { min = 2, max = 1 }", &["below `max`"]),
        ("x = { min = 0.0, max = 1.0, log = true }", &["above 0"]),
        ("x = { min = 0.0, max = inf }", &["must be numbers"]),
        ("x = { low = 0.0, max = 1.0 }", &["low"]),
        ("fitness = [1, 2]", &["cannot be named `fitness`"]),
    ] {
        refused(&format!("{START}[genes]\n{genes}"), words);
    }
}

/// Sixteen cells, trained twice each. Accuracy grows with depth and with rate.
fn grid() -> String {
    let mut text = "depth,Learning Rate,norm,repeat,validation,time\n".to_owned();
    for cell in 0..32 {
        let (depth, rate, norm, repeat) =
            (1 + cell % 4, [0.001, 0.1][cell / 4 % 2], ["None", "batch"][cell / 8 % 2], cell / 16);
        text += &format!(
            "{depth},{rate},{norm},{repeat},{},{}\n",
            (500 + 100 * depth + 10 * (cell / 4 % 2) + 2 * repeat + cell / 8 % 2) as f64 / 1000.0,
            depth * 10
        );
    }
    text
}

#[test]
fn the_other_columns_of_a_csv_are_its_genes() {
    let sandbox = Sandbox::new();
    let table = sandbox.write("t.csv", grid());
    let script = r#"let x = evaluate(cell(#{ depth: 4, learning_rate: 0.1, norm: "None" }));
        check(x.depth == 4 && x.time == 40 && genes()[1].choices == [0.001, 0.1] && neighbors(x).len() == 5);
        check(x == cell("depth=4, norm=None, learning_rate=1e-1") && unseen().len() == 15);"#;
    let trial = &run_with(script, Options { noise: Noise::Mean, ..on(&table) }).trials[0];
    let best = trial.best.as_ref().unwrap();
    assert_eq!(best.cell, "depth=4,learning_rate=0.1,norm=None");
    assert!(
        (best.validation.unwrap() - 0.911).abs() < 1e-9
            && (best.regret.unwrap() - 0.001).abs() < 1e-9
    );
    assert_mentions(&trial.notes[0], &["depth, learning_rate, norm"]);
    fails_with("cell(\"depth=5,learning_rate=0.1,norm=None\");", on(&table), &["1, 2, 3, 4"]);
}

#[test]
fn every_shipped_script_that_needs_no_particular_space_runs_on_a_csv() {
    let sandbox = Sandbox::new();
    let table = sandbox.write("t.csv", grid());
    // These need several fidelities, and `tests/family.rs` gives them some.
    // And a table of genes has no sizes before training.
    let fits = |text: &str| !text.contains("rungs(") && !text.contains("cells have `params`");
    for (name, _) in
        Script::shipped().filter(|(name, text)| !name.starts_with("pong") && fits(text))
    {
        // It needs NAS-Bench-101, and `tests/clusters.rs` checks that it says so.
        if name == "cluster_bo" {
            continue;
        }
        let options = Options { noise: Noise::Mean, workers: Some(3), ..on(&table) };
        let results = execute(Script::open(name).unwrap(), options)
            .unwrap_or_else(|error| panic!("{name}: {error}"))
            .0;
        let trial = &results.trials[0];
        // One that may evaluate a cell again can converge before it has seen them all.
        let converges =
            ["mu_plus_lambda", "mu_comma_lambda", "simulated_annealing", "reinforce", "eda"];
        assert!(trial.unique == 16 || converges.contains(&name), "{name}");
        assert_eq!(trial.best.as_ref().unwrap().regret, Some(0.0), "{name}");
        assert!(matches!(trial.stop.reason, Ending::Exhausted | Ending::Evals));
    }
}

#[test]
fn a_table_of_genes_is_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let digest = |text: &str| {
        Benchmark::open(sandbox.write("t.csv", text).to_str().unwrap()).unwrap().digest()
    };
    let clean = grid();
    let mut lines: Vec<String> = clean
        .lines()
        .enumerate()
        .map(|(at, line)| {
            format!("{},{line}", if at > 0 { at.to_string() } else { "Unnamed: 0".into() })
        })
        .collect();
    lines[1..].reverse();
    assert_eq!(digest(&lines.join("\r\n")), digest(&clean));
    assert_eq!(digest(&clean.replace(',', ";").replace('.', ",")), digest(&clean));
    assert_eq!(
        digest(&clean.replace("\n4,", "\n4.0,").replacen("0.001", "1E-03", 3)),
        digest(&clean)
    );
    sandbox.write("formula.csv", clean.replace("batch", "=1+1"));
    let exported = sandbox.ok("data export formula.csv");
    assert!(
        exported.contains(",'=1+1,")
            && digest(&exported) == digest(&clean.replace("batch", "=1+1"))
    );
}

#[test]
fn a_doubtful_gene_column_is_never_taken_silently() {
    let sandbox = Sandbox::new();
    let table =
        sandbox.write("t.csv", "depth,validation,testAcc\n1,0.5,0.4\n2,0.7,0.6\nMean,0.6,0.5\n");
    let notes = run_with("check(genes().len() == 1);", on(&table)).trials.remove(0).notes;
    assert_mentions(&notes[1], &["depth", "Mean"]);
    fails_with("evaluate(sample()).testacc;", on(&table), &["--allow-test"]);
    sandbox.write("t.csv", "activation,validation\nrelu,0.5\nRELU,0.7\n");
    sandbox.refuses("run random_search --on t.csv", &["both `RELU` and `relu`"]);
}

#[test]
fn a_toml_file_says_what_a_tables_columns_are() {
    let sandbox = Sandbox::new();
    sandbox.write("d/t.csv", "epochs,opt,seed,Loss,secs,test_loss,who\n5,adam,1,3.5,9,4,me\n5,adam,2,2.5,9,4,me\n9,sgd,1,2.75,20,1,you\n");
    let file = |objective| {
        format!(
            "table = 't.csv'\n{objective}\ngenes = ['epochs', 'opt']\n[columns]\ntime = 'secs'\nrepeat = 'seed'"
        )
    };
    let problem = sandbox.write("d/p.toml", file("minimize = 'loss'"));
    let script = "let pop = evaluate(unseen()); check(pop.best().loss == 2.75 && pop.best().epochs == 9 && mutate(pop[0]) == pop[1]);";
    let trial = &run_with(script, Options { noise: Noise::Mean, ..on(&problem) }).trials[0];
    let best = trial.best.as_ref().unwrap();
    assert_eq!(
        (trial.cost, best.fitness, best.validation, best.regret, best.metrics["loss"]),
        (Some(29.0), Some(-2.75), None, None, 2.75)
    );
    fails_with("evaluate(sample()).test_loss;", on(&problem), &["--allow-test"]);
    fails_with("evaluate(cell(\"epochs=5,opt=sgd\"));", on(&problem), &["no row with these genes"]);
    sandbox.write("d/p.toml", file("minimize = 'test_loss'"));
    sandbox.refuses("run random_search --on d/p.toml", &["leaks", "--allow-test"]);
    sandbox.write("d/p.toml", file("minimize = 'loss'").replace("'opt'", "'opti'"));
    sandbox.refuses("run random_search --on d/p.toml", &["did you mean `opt`"]);
}

#[test]
fn workers_on_a_table_deliver_in_the_order_of_simulated_time() {
    let sandbox = Sandbox::new();
    let table = sandbox.write("t.csv", grid());
    let script = "for depth in [4, 1, 2, 2] { submit(cell([depth, 0.1, \"None\"])); } check(unseen().len() == 13);
                  while pending() > 0 { print(receive().depth); }";
    let order =
        |workers| printed_with(script, Options { workers: Some(workers), ..on(&table) }).concat();
    assert_eq!([order(1), order(2), order(4)], ["4122", "1242", "1224"]);
}

#[test]
fn what_is_pending_at_the_end_still_counts() {
    let options = || Options { evals: Some(30), workers: Some(8), ..Options::default() };
    let script = "fn own(m) { -m.time } fitness(|m| own(m)); submit(sample(8)); loop { submit(mutate(receive())); }";
    let trial = &run_with(script, options()).trials[0];
    assert_eq!(
        (trial.evals, trial.stop.reason, trial.stop.at.as_deref()),
        (30, Ending::Evals, Some("test.rhai:1"))
    );
    let named = "import \"std/select\" as select; const W = 2; fn own(m) { global::W * select::greedy(population(), 0).len() } fitness(own);";
    assert_eq!(run_with(&format!("{named} submit(sample(3));"), options()).trials[0].evals, 3);
    assert_eq!(run_with("loop { submit(sample()); }", options()).trials[0].evals, 30);
    assert_eq!(run_with("submit(sample(3));", options()).trials[0].evals, 3);
    fails("receive();", &["nothing to receive"]);
}
