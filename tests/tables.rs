//! Reading tables: the embedded ones, the official layout, and CSV as people save it.

mod common;

use std::path::Path;

use common::*;
use nasrhai::evaluator::table::Table;
use nasrhai::space::nasbench101;
use nasrhai::{Benchmark, Options};

/// Every run's value of a metric, for the cell with this identity.
fn values(benchmark: &Benchmark, id: u64, epochs: u32, halfway: bool, metric: &str) -> Vec<f64> {
    let table = benchmark.table().unwrap();
    let (entry, level) =
        (table.entry(id).unwrap(), benchmark.level(Some(epochs), halfway).unwrap());
    let runs = 0..table.repeats(entry, level);
    runs.map(|run| table.value(entry, level, benchmark.metric(metric).unwrap(), run)).collect()
}

fn truth(benchmark: &Benchmark, id: u64, metric: &str) -> Option<f64> {
    benchmark.table()?.truth(benchmark.table()?.entry(id)?, metric)
}

fn id_of(benchmark: &Benchmark, adjacency: &str, ops: &str) -> u64 {
    benchmark
        .domain()
        .space()
        .identify(&nasbench101::from_official(adjacency, ops).unwrap())
        .unwrap()
}

#[track_caller]
fn refused(name: &str, contents: impl AsRef<[u8]>, words: &[&str]) {
    let Err(error) = Table::read(&Sandbox::new().write(name, contents)) else {
        panic!("it was read")
    };
    assert_mentions(&error.to_string(), words);
    assert_mentions(error.message(), &[name]);
}

#[test]
fn the_embedded_tables_have_the_published_best_cells_and_every_repeat() {
    for (name, best) in [("cifar10", 91.607), ("cifar100", 73.493), ("imagenet16", 46.733)] {
        let benchmark = Benchmark::named(&format!("nasbench201/{name}")).unwrap();
        let table = benchmark.table().unwrap();
        assert!((100.0 * table.best_validation() - best).abs() < 5e-4);
        assert_eq!((0..15_625).map(|entry| table.repeats(entry, 0)).sum::<usize>(), 39_419);
    }
}

#[test]
fn the_surrogates_runs_vary_around_its_prediction() {
    let benchmark = Benchmark::named(SURROGATE).unwrap();
    assert_eq!(
        Vec::from_iter(benchmark.fidelities().iter().map(|fidelity| fidelity.epochs.unwrap())),
        [4, 12, 36, 108]
    );
    for cell in benchmark.domain().cells().unwrap().step_by(1009) {
        let runs = values(&benchmark, cell.id().unwrap(), 108, false, "validation");
        assert!(runs.len() == 3 && runs[0] != runs[1]);
        assert!(
            (runs.iter().sum::<f64>() / 3.0
                - truth(&benchmark, cell.id().unwrap(), "validation").unwrap())
            .abs()
                < 1e-12
        );
    }
    for (metric, real) in [("validation", 0.9125), ("test", 0.9065)] {
        let mut means = Vec::from_iter(
            benchmark
                .domain()
                .cells()
                .unwrap()
                .filter_map(|cell| truth(&benchmark, cell.id()?, metric)),
        );
        assert!((nasrhai::search::statistics::median(&mut means).unwrap() - real).abs() < 0.0015);
    }
}

#[test]
fn a_tfrecord_gives_each_run_at_each_checkpoint() {
    let benchmark = Benchmark::from(
        Table::read(&Sandbox::new().write("t.tfrecord", small_tfrecord())).unwrap(),
    );
    let id = id_of(&benchmark, "010001000", "input,conv1x1-bn-relu,output");
    let fidelities = Vec::from_iter(benchmark.fidelities().iter().map(ToString::to_string));
    assert_eq!(fidelities, ["half of 4 epochs", "4 epochs", "half of 108 epochs", "108 epochs"]);
    assert_eq!(values(&benchmark, id, 108, false, "validation"), [0.8, 0.8 + 0.01, 0.8 + 0.02]);
    assert_eq!(values(&benchmark, id, 108, true, "test")[0], 0.5 * (0.8 - 0.01));
    assert_eq!(values(&benchmark, id, 4, true, "time"), [20.0; 3]);
    assert_eq!(values(&benchmark, id, 4, false, "params"), [1_000_001.0; 3]);
}

#[test]
fn records_that_straddle_the_readers_blocks_are_all_read() {
    let benchmark = Benchmark::from(
        Table::read(&Sandbox::new().write("t.tfrecord", small_tfrecord().repeat(1500))).unwrap(),
    );
    let id = id_of(&benchmark, "010001000", "input,maxpool3x3,output");
    assert_eq!(
        values(&benchmark, id, 108, false, "validation"),
        [0.7, 0.7 + 0.01, 0.7 + 0.02].repeat(1500)
    );
}

#[test]
fn a_bad_download_is_named_for_what_it_is() {
    let good = small_tfrecord();
    refused("t.tfrecord", &good[..good.len() - 9], &["truncated", "record 18"]);
    refused("t.tfrecord", "<!DOCTYPE html>\n<html>403 Forbidden</html>", &["HTML"]);
    refused(
        "t.tfrecord",
        "version https://git-lfs.github.com/spec/v1\noid sha256:4c39\n",
        &["Git LFS pointer"],
    );
    refused("t.tfrecord", "", &["no training runs"]);
    refused("t.tfrecord", frame(b"{\"image\": 1}"), &["record 1", "not a NAS-Bench-101"]);
    refused("t.tfrecord", frame(&vec![0; 2 << 20]), &["limit"]);
    refused("t.xlsx", "", &[".tfrecord, .csv"]);
    for byte in (0..good.len()).step_by(101) {
        let mut flipped = good.clone();
        flipped[byte] ^= 4;
        refused("t.tfrecord", flipped, &["checksum", "corrupt"]);
    }
}

const CLEAN: &str = "adjacency,ops,epochs,repeat,validation,test,time,halfway_validation,latency
010001000,\"input,conv3x3-bn-relu,output\",108,0,0.9162,0.91,1200.5,0.5,3
010001000,\"input,conv3x3-bn-relu,output\",108,1,0.9262,0.92,1201.5,,3
010001000,\"input,maxpool3x3,output\",108,0,0.5731,0.57,300.25,,1
010001000,\"input,conv1x1-bn-relu,output\",12,0,0.4,0.39,50.5,,2
";

#[test]
fn a_csv_may_be_partial_in_cells_repeats_and_fidelities() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("t.csv", CLEAN);
    let script = "let c3 = cell(\"conv3x3/0-1,1-2\"); let c1 = cell(\"conv1x1/0-1,1-2\"); let mp = mutate(c3);
        check(unseen().len() == 2 && mp.op1 == \"maxpool3x3\" && !is_valid(c1) && neighbors(mp) == [c3]);
        let x = evaluate(mp); check(x.validation == 0.5731 && x.latency == 1 && x.params == 882570);
        check(evaluate(c1, #{ epochs: 12 }).time == 50.5 && evaluate(c3, #{ halfway: true }).fitness == 0.5);
        check(unseen().is_empty());";
    assert_eq!(run_with(script, on(&path)).trials[0].cost, None);
    fails_with("evaluate(cell(\"/0-1\"));", on(&path), &["is not in", "covers 2 cells"]);
    fails_with(
        "evaluate(cell(\"maxpool3x3/0-1,1-2\"), #{ epochs: 12 });",
        on(&path),
        &["no results at 12 epochs"],
    );
    let timed = Options { time: Some(1e6), ..on(&path) };
    fails_with(
        "evaluate(cell(\"conv3x3/0-1,1-2\"), #{ halfway: true });",
        timed,
        &["no training time"],
    );
}

#[test]
fn a_csv_gives_the_same_table_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let digest = |name, contents: &[u8]| {
        Table::read(&sandbox.write(name, contents)).unwrap().digest().to_owned()
    };
    let rows: Vec<Vec<String>> = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(CLEAN.as_bytes())
        .deserialize()
        .flatten()
        .collect();
    let rewrite = |separator: &str, field: &dyn Fn(usize, usize, &str) -> String| -> String {
        let line = |(row, fields): (usize, &Vec<String>)| {
            Vec::from_iter(fields.iter().enumerate().map(|(column, text)| field(row, column, text)))
                .join(separator)
                + "\n"
        };
        rows.iter().enumerate().map(line).collect()
    };
    let mut lines: Vec<&str> = CLEAN.lines().collect();
    let indexed: String = lines
        .iter()
        .enumerate()
        .map(|(at, line)| {
            format!("{},{line}\n", if at > 0 { at.to_string() } else { String::new() })
        })
        .collect();
    lines[1..].reverse();
    let variants = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("Results of our validation; May\n\n{}", CLEAN.replace('\n', "\n,,,,,,,,\n\n")),
        format!("sep=;\n{}", rewrite(";", &|_, _, text| text.replace('.', ","))),
        rewrite("\t", &|_, _, text| format!(" {} ", text.to_uppercase())),
        CLEAN
            .replace("halfway_validation", "Halfway Validation")
            .replace(",,", ",NA,")
            .replace(",108,", ",108.0,"),
        CLEAN.replace("010001000", "10001000").replace('\n', ",\n"),
        CLEAN
            .replace("0.9162", "91.62")
            .replace("0.9262", "92.62")
            .replace("0.5731", "57.31")
            .replace("0.4,", "40,"),
        CLEAN.replace("0.9162", "91.62%"),
        CLEAN.replace("latency\n", "latency,comment\n").replace(",1\n", ",1,slow\n"),
        indexed,
        lines.join("\n"),
    ];
    let clean = digest("t.csv", CLEAN.as_bytes());
    for variant in variants {
        assert_eq!(digest("T.CSV", variant.as_bytes()), clean, "{variant}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(digest("t.csv", &utf16), clean);
    assert_ne!(digest("t.csv", CLEAN.replace("0.9162", "0.9163").as_bytes()), clean);
}

#[test]
fn a_doubtful_csv_is_refused_with_the_line_and_the_cause() {
    refused("t.csv", CLEAN.replace("validation", "acc"), &["no column named `validation`"]);
    refused("t.csv", CLEAN.replace("latency", "Time"), &["two columns", "`time`"]);
    refused("t.csv", CLEAN.replace("0.5731", "57.31"), &["line 4", "57.31", "from 0 to 1"]);
    refused("t.csv", CLEAN.replace("300.25", "fast"), &["line 4", "`fast`", "`time`"]);
    refused("t.csv", CLEAN.replace("300.25", "-3"), &["line 4", "zero or more"]);
    refused("t.csv", CLEAN.replace("1200.5", "\"1,200\""), &["line 2", "thousands"]);
    refused("t.csv", CLEAN.replace("010001000", "1.0001E+07"), &["line 2", "spreadsheet"]);
    refused("t.csv", CLEAN.replace("010001000", "010000000"), &["line 2", "disconnected"]);
    refused("t.csv", CLEAN.replace('"', ""), &["line 2", "11 fields", "quotes"]);
    refused("t.csv", CLEAN.replace(",12,", ",1.5,"), &["line 5", "whole number"]);
    refused("t.csv", CLEAN.lines().next().unwrap(), &["no training runs"]);
    refused("t.csv.gz", CLEAN, &["cannot read"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_embedded_tables_agree_with_means_from_another_source() {
    for name in ["cifar10", "cifar100", "imagenet16"] {
        let benchmark = Benchmark::named(&format!("nasbench201/{name}")).unwrap();
        let space = benchmark.domain().space();
        let differences = shared_rows("data/nasbench201/means.csv.gz").map(|row| {
            let id = space.identify(&space.parse(&row["arch"]).unwrap()).unwrap();
            let ours = 100.0 * truth(&benchmark, id, "validation").unwrap();
            (ours - row[&format!("{name}_validation")].parse::<f64>().unwrap()).abs()
        });
        assert_eq!(differences.filter(|&difference| difference < 1e-9).count(), 15_625);
    }
}

fn open(path: &Path) -> Benchmark {
    Table::read(path).unwrap().into()
}

#[test]
#[ignore = "needs ../shared"]
fn real_runs_read_the_same_from_csv_and_tfrecord() {
    let [csv, tfrecord] =
        ["runs.csv.gz", "real30.tfrecord"].map(|name| open(&shared("data/nasbench101").join(name)));
    assert_eq!((csv.domain().size().unwrap(), tfrecord.domain().size().unwrap()), (2906, 30));
    for row in shared_rows("data/nasbench101/runs.csv.gz") {
        let id = id_of(&csv, &row["adjacency"], &row["ops"]);
        let has_halfway = !row["halfway_time"].is_empty();
        for metric in ["train", "validation", "test", "time"] {
            let checkpoints = [(false, metric.into()), (true, format!("halfway_{metric}"))];
            for (halfway, column) in checkpoints.into_iter().take(1 + usize::from(has_halfway)) {
                for table in [&csv, &tfrecord].into_iter().take(1 + usize::from(has_halfway)) {
                    assert!(
                        values(table, id, 108, halfway, metric)
                            .contains(&row[&column].parse().unwrap())
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn another_groups_files_load_with_their_own_values() {
    let small = open(&shared("data/ec-nas/epochs_4_spec_3V9E.tfrecord"));
    let id = id_of(&small, "011001000", "input,conv3x3-bn-relu,output");
    assert_eq!(small.domain().size().unwrap(), 7);
    assert_eq!(
        values(&small, id, 4, false, "validation"),
        [0.5066105723381042, 0.7097355723381042, 0.6678686141967773]
    );
    let large = open(&shared("data/ec-nas/energy_4V9E.tfrecord"));
    let id = id_of(&large, "0110001100010000", "input,conv1x1-bn-relu,conv3x3-bn-relu,output");
    assert_eq!((large.domain().size().unwrap(), large.fidelities().len()), (91, 8));
    let early = run_with("evaluate(sample(), #{ halfway: true });", on(large.name()));
    assert_mentions(&early.trials[0].notes[0], &["epoch 1 of 36"]);
    let first = ["time", "train", "validation", "test", "params"]
        .map(|metric| values(&large, id, 36, false, metric)[0]);
    assert_eq!(
        first,
        [668.5900268554688, 0.9977964758872986, 0.9174679517745972, 0.9093549847602844, 3468426.0]
    );
}
