//! Damaged input gives an error or a result that can be used, and never a panic.
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer run.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use nasrhai::evaluator::table::Table;
use nasrhai::folder::{self, Manifest};
use nasrhai::report::{self, TableStats};
use nasrhai::search::Site;
use nasrhai::space::{Random, Sampler};
use nasrhai::{Benchmark, Noise, Options, Run, Script, Silent};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use serde_json::Value;

use crate::common::*;
use crate::damage::{self, Edit, edits};

const GENES: &str = "depth,rate,norm,seed,epochs,validation,time,val_loss,halfway_validation
2,0.1,none,0,9,0.5,10.5,1.5,0.4\n2,0.1,none,1,9,0.6,11,1.25,\n4,1e-3,\"a,b\",0,9,0.7,20,1,0.5
4,0.1,none,0,3,0.4,7,2,0.3\n";
const PROBLEM: &str = "command = ['x']\nmaximize = 'a'\ntimeout = '1h'\nepochs = [1, 3]\n[genes]
a = [3, 2.5, true, 'x,y', [1, 2]]\nb = { min = 1, max = 9 }\nc = { min = 0.1, max = 1.0, log = true }";

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// One of each space.
static BENCHMARKS: LazyLock<Vec<Benchmark>> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    let files = [sandbox.write("t.csv", GENES), sandbox.write("p.toml", PROBLEM)];
    let files = files.iter().map(|path| path.to_str().unwrap());
    let names = ["nasbench201", SURROGATE, "pong", "pong/thesis"].into_iter().chain(files);
    names.map(|name| Benchmark::open(name).unwrap()).collect()
});

/// Does with a file all that the commands do, as far as it opens.
fn use_file(path: &Path) {
    let Ok(benchmark) = Benchmark::open(path.to_str().unwrap()).map_err(|it| it.to_string()) else {
        return;
    };
    let (domain, random) = (benchmark.domain(), &mut Random::seed_from_u64(0));
    for cell in domain.sample(3, Sampler::Uniform, random, |_| true) {
        let space = domain.space();
        assert_eq!(space.identify(&space.parse(&space.text(cell.genome())).unwrap()), cell.id());
        space.facts().iter().for_each(|fact| _ = space.fact(cell.genome(), fact));
    }
    let Some(table) = benchmark.table() else { return };
    _ = table.export(std::io::sink());
    (0..table.fidelities().len())
        .for_each(|at| _ = TableStats::new(table, at, Noise::Repeat).text());
    static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
        Script::from_text("s", "submit(sample(2)); loop { submit(mutate(receive())); }").unwrap()
    });
    let options = Options { evals: Some(6), trace: true, ..Options::default() };
    let run = Run::on(benchmark.into(), SCRIPT.clone(), options);
    _ = run.and_then(|run| run.execute(Arc::new(Silent))).map(|it| report::summary(&it));
}

/// A table file with its description damaged, or else its numbers.
fn damaged_table(valid: &[u8], edits: &[Edit], part: u8) -> Vec<u8> {
    let (size, rest) = valid.split_first_chunk().unwrap();
    let (index, data) = rest.split_at(u64::from_le_bytes(*size) as usize);
    let (mut index, mut data) = (serde_json::from_slice::<Value>(index).unwrap(), data.to_vec());
    let about = &mut index["__metadata__"]["nasrhai"];
    match part {
        0 => {
            *about =
                damage::json(about.as_str().unwrap().parse().unwrap(), edits).to_string().into()
        }
        1 => index = damage::json(index, edits),
        _ => damage::overwrite(&mut data, edits),
    }
    let index = index.to_string();
    [&(index.len() as u64).to_le_bytes(), index.as_bytes(), &data].concat()
}

/// Tables with as many runs for each cell, with unequal runs, and with drawn ones.
static TABLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    let extra = record("0100", "input,output", 4, 0.5);
    sandbox.write("t.tfrecord", [small_tfrecord(), extra].concat());
    sandbox.ok("data import t.tfrecord");
    let unequal = std::fs::read(sandbox.path("cache/nasbench101.table")).unwrap();
    let numbers = r#"{"values":"n","per_cell":true,"spread":{"values":"n"}}"#;
    let about = format!(
        r#"{{"version":1,"name":"t","source":"predicted","credit":"","space":"nasbench201",
        "levels":[{{"epochs":4,"halfway":false,"runs":{{"each":3}},"metrics":{{"validation":{numbers}}}}}]}}"#
    );
    let drawn = table_file(&about);
    vec![include_bytes!("../stored/version-1.table").to_vec(), unequal, drawn]
});

/// A table file of two cells, with this description and a tensor `n` of a number for each.
pub fn table_file(about: &str) -> Vec<u8> {
    let index = serde_json::json!({
        "__metadata__": { "nasrhai": about },
        "ids": { "dtype": "U32", "shape": [2], "data_offsets": [0, 8] },
        "n": { "dtype": "F32", "shape": [2], "data_offsets": [8, 16] },
    })
    .to_string();
    let data = [5u32, 9, 0.5f32.to_bits(), 0.25f32.to_bits()].map(u32::to_le_bytes).concat();
    [&(index.len() as u64).to_le_bytes(), index.as_bytes(), &data].concat()
}

/// The `run.json`, journal and `results.json` of a run that really trained.
static TRAINED: LazyLock<[String; 3]> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.problem(r#"echo "{\"accuracy\": 0.$n, \"params\": $n, \"curve\": [0.1, 0.$n]}""#);
    let script = "import \"std/select\" as select; let pop = evaluate(sample(2));
        loop { generation(pop); record(\"done\", progress()); pop.add(evaluate(mutate(pop.best()))); }";
    sandbox.write("s.rhai", script);
    sandbox.ok("run s.rhai --on p/problem.toml --evals 5 --workers 1 --out out");
    ["run.json", &format!("{TRIAL}/journal.jsonl"), "results.json"]
        .map(|name| sandbox.read(&format!("out/{name}")))
});

/// The `results.json` of a sweep on a table, with every kind of figure.
static COMPARED: LazyLock<String> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    let script = r#"objectives(["validation", "-time"]); let pop = evaluate(sample(param("a", 2) + param("b", 2)));
        for kind in ["lines", "scatter", "bars", "histogram"] { plot(kind, [1, 2.5, 2], #{ kind: kind }); }
        plot("grid", [[1, 2], [3, 4]], #{ kind: "heatmap" });"#;
    sandbox.write("s.rhai", script);
    sandbox.ok("compare s.rhai --sweep a=2,3 --sweep b=2,3 --trials 2 --out out");
    sandbox.read("out/results.json")
});

/// Replays a folder and reports on it, as `resume` and `report` do. Gives whether that worked.
fn replay(manifest: &[u8], journal: &[u8]) -> bool {
    let sandbox = Sandbox::new();
    sandbox.problem("");
    let folder = sandbox.write("out/run.json", manifest).with_file_name("");
    sandbox.write(&format!("out/{TRIAL}/journal.jsonl"), journal);
    let attempt = || {
        let benchmark =
            Arc::new(Benchmark::open(sandbox.path("p/problem.toml").to_str().unwrap())?);
        let site = Site { folder: folder::training(&folder, 0), monitor: None };
        let runs = Manifest::read(&folder)?.runs.into_iter().map(|mut plan| {
            plan.options.max_steps = plan.options.max_steps.min(10_000);
            plan.into_run(benchmark.clone())?.execute_at(Some(&site), Arc::new(Silent))
        });
        let results = runs.collect::<nasrhai::Result<Vec<_>>>()?;
        results.iter().for_each(|results| _ = report::summary(results));
        report::write(&folder, &results, None)
    };
    attempt().map_err(|error| error.to_string()).is_ok()
}

#[test]
fn the_inputs_are_valid_before_they_are_damaged() {
    assert!(replay(TRAINED[0].as_bytes(), TRAINED[1].as_bytes()));
    for table in TABLES.iter() {
        assert!(
            Table::read(&Sandbox::new().write("t.table", damaged_table(table, &[], 0))).is_ok()
        );
    }
}

#[test]
fn a_stored_script_without_its_files_or_with_a_circle_of_imports_is_refused() {
    for (place, damage) in
        [("files", "[]"), ("files/1/imports", r#"{"a": 0}"#), ("files/0/imports", r#"{"a": 2}"#)]
    {
        let (sandbox, mut manifest) = (Sandbox::new(), TRAINED[0].parse::<Value>().unwrap());
        *manifest.pointer_mut(&format!("/runs/0/script/{place}")).unwrap() =
            damage.parse().unwrap();
        sandbox.write("out/run.json", manifest.to_string());
        sandbox.refuses("resume out", &["run.json is damaged"]);
    }
}

proptest! {
    #![proptest_config(config(2_000))]

    #[test]
    fn a_cells_text(which in 0..6usize, seed: u64, edits in edits()) {
        let space = BENCHMARKS[which].domain().space();
        let text = damage::bytes(space.text(&space.draw(&mut Random::seed_from_u64(seed))), &edits);
        if let Ok(genome) = space.parse(&String::from_utf8_lossy(&text)) {
            prop_assert_eq!(&space.parse(&space.text(&genome)).unwrap(), &genome);
            if space.identify(&genome).is_some() {
                space.diagram(&genome);
                space.facts().iter().for_each(|fact| _ = space.fact(&genome, fact));
            } else {
                prop_assert!(!space.flaw(&genome).is_empty());
            }
        }
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_csv_or_a_toml_file(which in 0..5usize, edits in edits()) {
        let (name, valid) = [
            ("t.csv", GENES),
            ("t.csv", "sep=;\r\nA;B;Loss;Validation\r\n1;x;0,5;91,5\r\n2;y;1.234,5;80%\r\n"),
            ("t.csv", "adjacency,ops,validation\n010001000,\"input,maxpool3x3,output\",0.5\n"),
            ("t.csv", "arch,validation\n|none~0|+|none~0|none~1|+|skip_connect~0|none~1|none~2|,1\n"),
            ("p.toml", PROBLEM),
        ][which];
        use_file(&Sandbox::new().write(name, damage::bytes(valid, &edits)));
    }

    #[test]
    fn a_tfrecord(part in 0..4u8, edits in edits()) {
        let valid = record("0110001100010000", "input,maxpool3x3,conv1x1-bn-relu,output", 4, 0.5);
        let body = &valid[12..valid.len() - 4];
        let mut row: Value = serde_json::from_slice(body).unwrap();
        let damaged = if part == 0 {
            damage::bytes(&valid[..], &edits)
        } else if part == 1 {
            frame(&damage::bytes(body, &edits))
        } else {
            let mut metrics = base64_simd::forgiving_decode_to_vec(row[4].as_str().unwrap().as_bytes()).unwrap();
            if part == 2 { damage::overwrite(&mut metrics, &edits) } else { metrics = damage::bytes(metrics, &edits) }
            row[4] = base64_simd::STANDARD.encode_to_string(metrics).into();
            frame(row.to_string().as_bytes())
        };
        use_file(&Sandbox::new().write("t.tfrecord", [small_tfrecord(), damaged].concat()));
    }

    #[test]
    fn a_table_file(which in 0..3usize, part in 0..4u8, edits in edits()) {
        use_file(&Sandbox::new().write("t.table", damaged_table(&TABLES[which], &edits, part)));
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn a_journal(keeps_json: bool, edits in edits()) {
        let lines = damage::json(TRAINED[1].lines().map(|line| line.parse::<Value>().unwrap()).collect(), &edits);
        let lines = lines.as_array().into_iter().flatten().map(|line| format!("{line}\n"));
        let journal = if keeps_json { String::from_iter(lines).into() } else { damage::bytes(&TRAINED[1][..], &edits) };
        replay(TRAINED[0].as_bytes(), &journal);
    }

    #[test]
    fn a_manifest(edits in edits()) {
        let mut manifest: Value = TRAINED[0].parse().unwrap();
        manifest["runs"] = damage::json(manifest["runs"].take(), &edits);
        replay(manifest.to_string().as_bytes(), TRAINED[1].as_bytes());
    }

    #[test]
    fn stored_results(which in 0..3usize, edits in edits()) {
        let valid = [&TRAINED[2], &*COMPARED, include_str!("../stored/version-1-results.json")][which];
        let (sandbox, mut stored) = (Sandbox::new(), valid.parse::<Value>().unwrap());
        stored["variants"] = damage::json(stored["variants"].take(), &edits);
        sandbox.write("results.json", stored.to_string());
        if let Ok(report) = report::rebuild(&sandbox.path("")) {
            prop_assert!(!report.comparison.to_string().is_empty());
            prop_assert!(serde_json::to_string(&report.comparison.json()).is_ok());
        }
    }
}

#[cfg(unix)]
proptest! {
    #![proptest_config(config(4))]

    /// Every cell is charged, whatever its program printed, and the run ends with a report.
    #[test]
    fn a_programs_last_line(lines in prop::collection::vec(edits(), 20)) {
        let valid = r#"{"accuracy": 0.9, "time": 2.5, "params": 7, "ok": true, "curve": [[1, 0.5], [2, 0.8]], "loss": [3, 2.5], "progress": 1}"#;
        let sandbox = Sandbox::new();
        sandbox.problem("cat \"${NASRHAI_OUTPUT##*/}\"");
        sandbox.write("p/000000", valid);
        for (ticket, edits) in (1..).zip(&lines) {
            sandbox.write(&format!("p/{ticket:06}"), damage::bytes(valid, edits));
        }
        let results = sandbox.json("run random_search --on p/problem.toml --evals 21 --workers 1");
        prop_assert_eq!(&results["trials"][0]["evals"], 21);
    }
}
