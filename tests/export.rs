//! `nasrhai show` and `nasrhai export`. tests/python/test_export.py runs the modules in PyTorch.

mod common;

use common::*;

const CELL_101: &str = "conv3x3,maxpool3x3/0-1,0-2,1-3,2-3";
const CELL_201: &str =
    "|nor_conv_3x3~0|+|none~0|nor_conv_1x1~1|+|skip_connect~0|none~1|avg_pool_3x3~2|";
const NATURE: &str = "channels1=32,kernel1=8,stride1=4,activation1=relu,channels2=64,kernel2=4,stride2=2,\
                      activation2=relu,channels3=64,kernel3=3,stride3=1,activation3=relu,units=512,frame=84";

#[test]
fn the_text_tells_the_space_and_the_output_tells_the_source() {
    let sandbox = Sandbox::new();
    let thesis = (1..=3).map(|at| format!("channels{at}=4,kernel{at}=2,activation{at}=gelu"));
    for (cell, words) in [
        (
            CELL_101,
            ["nasbench101-surrogate (predicted; means at 108 epochs)", "of 423,624", "├──● "],
        ),
        (CELL_201, ["nasbench201/cifar10 (measured; means at 200 epochs)", "of 15,625", "latency"]),
        (NATURE, ["pong, where a cell has no metrics", "1,686,180", "conv 32 × 8×8"]),
        (&Vec::from_iter(thesis).join(","), ["pong/thesis", "multiply_adds", "6 actions"]),
    ] {
        assert_mentions(&sandbox.ok(&format!("show {cell}")), &words);
    }
}

#[test]
fn an_installed_table_comes_before_the_surrogate() {
    let sandbox = Sandbox::new();
    sandbox.write("small.tfrecord", small_tfrecord());
    sandbox.ok("data import small.tfrecord");
    let words = ["nasbench101 (measured", "81.000%", "2 of 3, by validation", "not the official"];
    assert_mentions(&sandbox.ok("show conv1x1/0-1,1-2"), &words);
    assert_mentions(&sandbox.ok(&format!("show {CELL_101}")), &["no results for this cell"]);
    assert_mentions(&sandbox.ok(&format!("export {CELL_101}")), &["class Network"]);
}

#[test]
fn a_rank_follows_the_objective_and_ties_share_it() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "depth,loss\n1,0.5\n2,0.25\n3,0.25\n4,2\n");
    sandbox.write("t.toml", "table = 't.csv'\nminimize = 'loss'\ngenes = ['depth']");
    let place =
        |depth| sandbox.json(&format!("show depth={depth} --on t.toml"))["rank"]["place"].clone();
    assert_eq!([1, 2, 3, 4].map(place), [3, 1, 1, 4]);
}

#[test]
fn a_folder_means_its_answer() {
    let sandbox = Sandbox::new();
    let run = sandbox.json("run random_search --on nasbench201/cifar100 --evals 20 --out found");
    let (answer, shown) = (&run["trials"][0]["best"], sandbox.json("show found"));
    assert_eq!([&shown["cell"], &shown["metrics"]], [&answer["cell"], &answer["metrics"]]);
    let alone = format!("show {} --on nasbench201/cifar100", answer["cell"].as_str().unwrap());
    assert_eq!(shown["rank"], sandbox.json(&alone)["rank"]);
    assert_mentions(&sandbox.ok("export found"), &["classes: int = 100"]);
    let elsewhere = sandbox.ok("show found --on nasbench201/imagenet16");
    assert_mentions(&elsewhere, &["random_search, seed 0", "imagenet16 (measured"]);
}

#[test]
fn an_answer_outlives_its_table() {
    let sandbox = Sandbox::new();
    let table = sandbox.write("small.tfrecord", small_tfrecord());
    sandbox.ok("run random_search --on small.tfrecord --out found");
    std::fs::remove_file(table).unwrap();
    let shown = sandbox.ok("show found");
    assert_mentions(&shown, &["small.tfrecord (measured", "91.000%"]);
    assert!(!shown.contains("rank") && !shown.contains("predicted"), "{shown}");
    assert_mentions(&sandbox.ok("export found"), &["conv3x3/0-1,1-2"]);

    sandbox.write("old/results.json", include_str!("stored/version-1-results.json"));
    assert_mentions(&sandbox.ok("show old"), &["answer of", "● input"]);
}

#[test]
fn the_answer_of_real_training_has_what_its_training_reported() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    sandbox.ok("run random_search --on p/problem.toml --evals 3 --out trained");
    let words = ["measured by one real training", "accuracy", "its files", "● depth = "];
    assert_mentions(&sandbox.ok("show trained"), &words);
    sandbox.refuses("export trained", &["does not know what network", "--format json"]);
    sandbox.ok("export trained --out best.json");
    let exported: serde_json::Value = serde_json::from_str(&sandbox.read("best.json")).unwrap();
    assert!(exported["genes"]["depth"].is_u64());
    assert_eq!(exported, sandbox.json("show trained"));
    std::fs::remove_dir_all(sandbox.path("p")).unwrap();
    assert_mentions(&sandbox.ok("show trained"), &words);
}

#[test]
fn the_format_follows_the_flag_or_the_file_and_no_file_is_lost() {
    let sandbox = Sandbox::new();
    let export = |flags: &str| format!("export {CELL_101} {flags}");
    for (file, start) in
        [("a.py", "\"\"\""), ("a.JSON", "{"), ("a.gv", "digraph"), ("a.svg", "<svg")]
    {
        assert_eq!(sandbox.ok(&export(&format!("--out {file}"))), "");
        assert!(sandbox.read(file).starts_with(start), "{file}");
    }
    assert_eq!(sandbox.ok(&export("")), sandbox.read("a.py"));
    assert_mentions(&sandbox.read("a.svg"), &["predicted", ">maxpool3x3<"]);
    assert_eq!(sandbox.read("a.gv").matches("->").count(), 4);

    sandbox.refuses(&export("--format dot --out a.py"), &["a.py exists already", "--force"]);
    sandbox.refuses("export 1/0-9 --out a.py --force", &["unknown op"]);
    assert_eq!(sandbox.ok(&export("")), sandbox.read("a.py"));
    sandbox.ok(&export("--format dot --out a.py --force"));
    assert_eq!(sandbox.read("a.py"), sandbox.read("a.gv"));
    sandbox.refuses(&export("--out a.onnx"), &["a.onnx", "--format"]);
    sandbox.refuses(&export("--format torch"), &["did you mean `pytorch`"]);
}

#[test]
fn what_is_no_cell_is_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("idle.rhai", "");
    sandbox.ok("run idle.rhai --out idle");
    for (what, words) in [
        ("runs/none-1", ["neither a cell nor a run's folder", "--out"]),
        ("idle", ["idle holds no answer", "nothing"]),
        (".", ["holds no results", "--out"]),
        ("depth=2", ["which problem", "--on"]),
        ("conv3x3/0-1", ["not valid", "disconnected"]),
        ("conv5x5/0-1,1-2", ["unknown op", "conv3x3"]),
        ("|none~0|", ["not a NAS-Bench-201 cell", "looks like"]),
        (&NATURE.replace("stride1=4", "stride1=2"), ["not valid", "multiply-adds"]),
    ] {
        sandbox.refuses(&format!("show {what}"), &words);
    }
}

#[test]
fn a_users_text_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "name,validation\n\"<b>\"\"\\N&lt;\x1b\",0.9\nplain,0.1\n");
    sandbox.ok("run random_search --on t.csv --out found");
    let dot = sandbox.ok("export found --format dot");
    assert_mentions(&dot, &["[label=\"name = <b>\\\"\\\\N&amp;lt;\u{fffd}\"];"]);
    assert!(!sandbox.ok("export found --format svg").contains("<b>"));
    assert!(!sandbox.ok("show found").contains('\x1b'));
    assert!(!sandbox.ok("run random_search --on t.csv").contains('\x1b'));
}

#[test]
fn genes_are_drawn_whole_however_many_and_long_they_are() {
    let sandbox = Sandbox::new();
    for (count, stem) in
        [(2, "a"), (30, "g"), (30, "encoder_attention_dropout_after_warmup_in_block")]
    {
        let names = Vec::from_iter((0..count).map(|at| format!("{stem}{at}")));
        let genes = String::from_iter(names.iter().map(|name| format!("{name} = ['gelu']\n")));
        sandbox.write("p.toml", format!("command = ['true']\nmaximize = 'x'\n[genes]\n{genes}"));
        let cell = Vec::from_iter(names.iter().map(|name| format!("{name}=gelu"))).join(",");
        let svg = sandbox.ok(&format!("export {cell} --on p.toml --format svg"));
        names.iter().for_each(|name| assert_mentions(&svg, &[&format!(">{name} = gelu<")]));
    }
}
