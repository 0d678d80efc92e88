//! A column is never silently taken for a gene or a metric that it is not.

use nasrhai::Benchmark;
use nasrhai::space::{Kind, Random};
use rand::{RngExt, SeedableRng};

use crate::common::*;

fn open(text: impl AsRef<[u8]>) -> nasrhai::Result<Benchmark> {
    Benchmark::open(Sandbox::new().write("t.csv", text).to_str().unwrap())
}

#[track_caller]
fn genes(text: &str) -> String {
    let benchmark = open(text).unwrap_or_else(|error| panic!("{error}"));
    Vec::from_iter(benchmark.domain().space().genes().iter().map(|gene| gene.name())).join(",")
}

fn notes(text: &str) -> String {
    open(text).unwrap().table().unwrap().notes().join("\n")
}

#[track_caller]
fn refused(text: impl AsRef<[u8]>, words: &[&str]) {
    let Err(error) = open(text) else { panic!("it was read") };
    assert_mentions(&error.to_string(), words);
}

/// Twelve cells with `runs` rows each, and one more column with a field for each row's number.
fn grid(runs: usize, column: &str, field: impl Fn(usize) -> String) -> String {
    let rows = (0..12 * runs).map(|row| {
        let (depth, kind) = ([2, 4, 10][row % 3], ["a", "b", "c", "d"][row / 3 % 4]);
        format!("{depth},{kind},0.{},{}\n", 11 + 3 * row, field(row))
    });
    format!("depth,kind,validation,{column}\n{}", String::from_iter(rows))
}

fn noise(row: usize) -> String {
    (Random::seed_from_u64(row as u64).random::<f32>()).to_string()
}

#[test]
fn labels_are_ignored_and_the_summary_says_so() {
    let clean = open(grid(2, "", |_| String::new())).unwrap().digest();
    for name in [
        "seed",
        "Random State",
        "Unnamed: 0.1",
        "run_id",
        "Trial",
        "notes",
        "timestamp",
        "created_at",
    ] {
        let table = grid(2, name, |row| (7 * row).to_string());
        assert_eq!(open(&table).unwrap().digest(), clean, "{name}");
        assert_mentions(&notes(&table), &["depth, kind; ignored: "]);
    }
    assert_eq!(open(grid(2, "blank", |_| String::new())).unwrap().digest(), clean);
    let cell =
        "arch,validation,seed,flops\n|none~0|+|none~0|none~1|+|none~0|none~1|none~2|,0.1,7,3";
    assert_eq!(open(cell).unwrap().metrics(), ["validation", "flops"]);
}

#[test]
fn measurements_are_metrics_and_settings_with_like_names_are_genes() {
    for name in ["val_loss", "valAcc", "Latency (ms)", "train/loss", "f1_score", "error_rate"] {
        let table = grid(2, name, noise);
        assert_eq!(genes(&table), "depth,kind", "{name}");
        assert_eq!(open(&table).unwrap().metrics().len(), 2);
        assert_mentions(&notes(&table), &["metrics: "]);
    }
    assert_eq!(genes(&grid(2, "flops", |row| (row % 3).to_string())), "depth,kind");
    let either = |values: [&'static str; 2]| move |row: usize| values[row / 12].to_owned();
    for (name, values) in [
        ("loss", ["mse", "huber"]),
        ("precision", ["16", "32"]),
        ("aux_loss", ["True", "False"]),
        ("train_batch_size", ["8", "64"]),
    ] {
        assert_eq!(genes(&grid(2, name, either(values))), format!("depth,kind,{name}"));
    }
    let spoilt = grid(2, "latency", |row| if row == 5 { "oom".into() } else { noise(row) });
    assert_mentions(&notes(&spoilt), &["ignored: latency", "line 7: `oom`", "left out"]);
}

#[test]
fn a_column_that_may_or_may_not_be_a_gene_is_refused_with_a_toml_file_that_works() {
    for runs in [1, 2] {
        refused(grid(runs, "sharpness", noise), &["`sharpness`", "a cell of its own"]);
    }
    refused(grid(2, "epoch", |row| (row / 12).to_string()), &["`epoch`", "`epochs`"]);
    refused(grid(1, "memory", |row| (row % 2).to_string()).replace("10,d", "10,e"), &["`memory`"]);
    let drawn = |column: &str, field: fn(usize) -> String| {
        let rows = (0..9).map(|row| format!("{},{},0.5\n", field(row), noise(row)));
        format!("{column},x,validation\n{}", String::from_iter(rows))
    };
    refused(drawn("number", |row| row.to_string()), &["`number`", "like an index"]);
    refused(drawn("name", |row| format!("calm-sweep-{row}")), &["`name`", "like a label"]);
    refused("seed,validation\n1,0.5\n", &["none of its columns", "genes = []"]);

    let sandbox = Sandbox::new();
    sandbox.write("é's.csv", grid(2, "sharpness", noise));
    let advice = sandbox.call("data stats é's.csv").err;
    sandbox.write("p.toml", &advice[advice.find("table =").unwrap()..]);
    let stats = sandbox.json("data stats p.toml");
    assert!(stats["cells"] == 12 && stats["metrics"][1]["metric"] == "sharpness");
}

#[test]
fn random_searches_and_grids_keep_all_their_genes() {
    for (seed, cells, runs) in (0..60).map(|seed| (seed, [8, 30, 200][seed % 3], 1 + seed % 2)) {
        let random = &mut Random::seed_from_u64(seed as u64);
        let mut table = "a,b,x,y,seed,validation\n".to_owned();
        for _ in 0..cells {
            let (a, b, x, y): (u8, bool, f64, f64) = (
                random.random_range(0..[4, 200][seed / 30]),
                random.random(),
                random.random(),
                random.random(),
            );
            table.extend((0..runs).map(|run| format!("{a},{b},{x},{y},{run},0.5\n")));
        }
        assert_eq!(genes(&table), "a,b,x,y");
    }
    assert_eq!(genes(&grid(2, "dropout", noise)), "depth,kind,dropout");
    assert_eq!(genes(&grid(20, "x", |row| noise(row / 12))), "depth,kind,x");
    assert_eq!(genes("n,validation\n1,0.1\n2,0.2\n3,0.3\n4,0.4\n5,0.5\n6,0.6\n"), "n");
}

#[test]
fn numbers_are_choices_in_their_order_whatever_the_rows_order() {
    let benchmark = open("x,validation\n10,0.1\n9,0.2\n1e-3,0.3\n-2,0.4\n").unwrap();
    let Kind::Choice { choices } = benchmark.domain().space().genes()[0].kind() else { panic!() };
    assert_eq!(serde_json::json!(choices).to_string(), "[-2,0.001,9,10]");
}

#[test]
fn the_objective_shows_the_decimal_mark_of_the_whole_file() {
    let digest = |text: &str| open(text).unwrap().digest();
    let clean = digest("x,validation,time\n0.001,0.5,1234567.5\n-2,0.25,2500\n");
    for saved in [
        "x;validation;time\n0,001;0,5;1.234.567,5\n−2;0,25;2\u{a0}500\n",
        "x\tvalidation\ttime\n0.001\t0.5\t1,234,567.5\n-2\t25%\t2'500\n",
        "x,validation,time\n\"0,001\",\"0,5\",\"1234567,5\"\nx,validation,time\n-2,\"0,25\",2500",
    ] {
        assert_eq!(digest(saved), clean, "{saved}");
    }
    refused("x;validation;params\n1;0,5;73.306\n", &["line 2", "73.306", "thousands"]);
    refused("x\tvalidation\tparams\n1\t0.5\t73,306\n", &["line 2", "73,306", "thousands"]);
    let lists = "sizes;validation\n64,32;0.5\n64,320;0.6\n";
    assert_eq!(open(lists).unwrap().domain().size(), Some(2));
}

#[test]
fn what_is_odd_is_named_with_its_line_under_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let saved = |text: &str| text.replace('\n', ending);
        let top = "Title\n\nx,validation,notes\n1,0.5,\"two\nlines\"\n\n\n";
        refused(saved(&format!("{top}2,high,\"a\nb\"\n")), &["line 8:", "`high`"]);
        refused(saved(&format!("{top}2,0.6,\"5 inch\n3,0.7,\n")), &["line 8 ", "never closed"]);
    }
    let odd = |new: &str| notes(&grid(2, "", |_| String::new()).replacen("4,b,0.23", new, 1));
    assert_mentions(&odd("4,b.,0.23"), &["only one row", "\"b.\" at line 6"]);
    assert_mentions(&odd("4,,0.23"), &["kind has empty fields", "line 6"]);
    assert_mentions(&odd("4,b,"), &["skipped: 1, from line 6"]);
    assert_mentions(&notes("x,validation\n1,2.3\n2,1.7\n"), &["in percent: validation"]);
    refused("x,validation,time\n1,0.5,1700000000\n2,0.6,1700000090\n", &["`time`", "dates"]);
    refused(b"x,validation\ng\xe9lu,0.5\n", &["line 2", "not UTF-8"]);
    refused(b"PK\x03\x04\x14\0", &["workbook"]);
    refused("\n", &["it is empty"]);
}

#[test]
fn a_toml_file_from_windows_is_read_or_its_fault_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("my data/résultats.csv", "x,validation\n1,0.5\n");
    let file = |table| {
        format!("# Größe\r\ntable = \"{table}\"\r\nmaximize = 'Validation'\r\ngenes = ['X']\r\n")
    };
    let good = file("my data/résultats.csv");
    sandbox.write(
        "p.toml",
        Vec::from_iter(format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert_eq!(sandbox.json("data stats p.toml")["cells"], 1);
    sandbox.write("p.toml", Vec::from_iter(good.chars().map(|latin| latin as u8)));
    sandbox.refuses("data stats p.toml", &["line 2 is not UTF-8"]);
    for table in [r"my data\résultats.csv", r"C:\Users\t.csv"] {
        sandbox.write("p.toml", file(table));
        sandbox.refuses("data stats p.toml", &["with `/`"]);
    }
}

#[test]
fn cells_are_told_apart_by_any_one_of_many_genes() {
    let sandbox = Sandbox::new();
    let line = |field: &dyn Fn(usize) -> String| String::from_iter((0..150).map(field));
    let row = |one| line(&|gene| format!("{},", u8::from(gene == one))) + "0.5\n";
    let header = line(&|gene| format!("g{gene},")) + "validation\n";
    sandbox.write(
        "t.csv",
        String::from_iter([header].into_iter().chain((0..=150).chain(0..=150).map(row))),
    );
    assert_eq!(sandbox.json("run random_search --on t.csv")["trials"][0]["unique"], 151);
}
