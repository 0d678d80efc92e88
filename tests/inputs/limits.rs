//! Input past each limit in `docs/limits.md` is refused, under a cap on memory and processor time.

use std::io::Write;
use std::process::Command;

use crate::common::*;
use crate::fuzz::table_file;

/// The address space must hold a script's stack, its 1 GB and the step that passes that, with the
/// allocator's reserves. Passing a cap ends the program by a signal.
const CAPS: &str = "ulimit -d 5000000 && ulimit -t 20 && exec \"$0\" \"$@\"";

fn capped(sandbox: &Sandbox, line: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-c", CAPS, env!("CARGO_BIN_EXE_nasrhai")]).args(line.split_whitespace());
    output(command.current_dir(sandbox.path("")).env("RAYON_NUM_THREADS", "2"))
}

#[track_caller]
fn refuses(sandbox: &Sandbox, line: &str, limit: &str) {
    let output = capped(sandbox, line);
    let start = String::from_iter(output.err.chars().take(2_000));
    assert_eq!(output.code, Some(1), "{line}\n{start}");
    assert_mentions(&start, &[limit]);
}

fn list(count: usize, item: impl Fn(usize) -> String, separator: &str) -> String {
    Vec::from_iter((0..count).map(item)).join(separator)
}

#[test]
fn of_a_script() {
    let sandbox = Sandbox::new();
    (0..200).for_each(|at| _ = sandbox.write(&format!("m{at}.rhai"), ""));
    for (script, limit) in [
        ("let s = \"x\"; loop { s += s; }".into(), "1 GB"),
        ("[].pad(1000000000000, 0);".into(), "1 GB"),
        ("fn f(n) { f(n + 1) } f(0);".into(), "500"),
        ("(".repeat(100_000), "200"),
        ("sample(10000001);".into(), "10000000"),
        ("mutate(sample(), #{ edits: 1001 });".into(), "1000"),
        (
            "objectives([\"validation\", \"time\", \"params\", \"depth\", \"edges\"]);".into(),
            "to 4",
        ),
        ("for i in 0..25 { plot(`${i}`, [1]); }".into(), "24 figures"),
        ("let m = #{}; for i in 0..25 { m[`${i}`] = [1]; } plot(\"t\", m);".into(), "24 series"),
        ("plot(\"t\", [1], #{ kind: \"histogram\", bins: 201 });".into(), "200 bins"),
        (format!("plot(\"t\", [{}], #{{ kind: \"heatmap\" }});", "[1],".repeat(51)), "50 rows"),
        (format!("plot(\"{}\", [1]);", "t".repeat(201)), "200 characters"),
        ("for i in 0..101 { record(`${i}`, i); }".into(), "100 names"),
        (" ".repeat((4 << 20) + 1), "4 MB"),
        (list(200, |at| format!("import \"m{at}\" as m{at};"), "\n"), "200 files"),
    ] {
        sandbox.write("s.rhai", script);
        refuses(&sandbox, "run s.rhai --out out", limit);
    }
    sandbox.write("s.rhai", "loop { }");
    refuses(&sandbox, "run s.rhai --max-steps 1000000", "--max-steps");
}

#[test]
fn of_a_model() {
    let sandbox = Sandbox::new();
    let start = "fn numbers(n) { let all = []; for i in 0..n { all.push(i); } all }
        fn rows(n, width) { numbers(n).map(|i| { let row = []; row.pad(width, i); row }) }
        let pop = evaluate(sample(5));";
    for (call, limit) in [
        ("fit_gp(numbers(5001), numbers(5001))", "5000"),
        ("fit_trees(numbers(100001), numbers(100001))", "100000"),
        ("fit_trees(rows(201, 100000), numbers(201))", "20000000"),
        ("fit_trees(numbers(2001), numbers(2001), #{ trees: 1000 })", "2000000"),
        ("fit_gp(rows(1, 100001), [1])", "100000"),
        ("fit_gp(pop, #{ kernel: numbers(17).map(|i| \"rbf\") })", "16"),
        ("fit_trees(pop, #{ trees: 1001 })", "1000"),
        ("fit_gp(pop).suggest(unseen(), 1001)", "1000"),
        ("fit_gp(pop).suggest(unseen(), #{ pool: 1000001 })", "1000000"),
        ("cluster(numbers(100001), #{ k: 2 })", "100000"),
        ("cluster(numbers(5001), #{ method: \"optics\" })", "5000"),
        ("cluster(numbers(100000), #{ k: 2001 })", "2000000000"),
    ] {
        sandbox.write("s.rhai", format!("{start}{call};"));
        refuses(&sandbox, "run s.rhai", limit);
    }
    let [names, zeros, ones] =
        ["g#", "0", "1"].map(|field| list(100, |gene| field.replace('#', &gene.to_string()), ","));
    sandbox.write("t.csv", format!("{names},validation\n{zeros},0.5\n{ones},0.6"));
    sandbox.write("s.rhai", "fit_gp(evaluate([sample()])).suggest(unseen(), #{ pool: 300001 });");
    refuses(&sandbox, "run s.rhai --on t.csv", "300000");
}

#[test]
fn of_the_command_line() {
    let sandbox = Sandbox::new();
    refuses(&sandbox, "run random_search --evals 100000001", "100000000");
    refuses(&sandbox, "run random_search --trials 1000001", "1000000");
    refuses(&sandbox, "run random_search --workers 2001", "2000");
    let sizes = list(101, |size| (size + 10).to_string(), ",");
    refuses(
        &sandbox,
        &format!("compare regularized_evolution --sweep size={sizes}"),
        "limit of 100",
    );
}

#[test]
fn of_a_csv() {
    let sandbox = Sandbox::new();
    let names = |count| list(count, |at| format!("g{at}"), ",");
    let ones = |count| list(count, |_| "1".into(), ",");
    let epochs = |rows, count| list(rows, |at| format!("{at},{},0.5", 1 + at % count), "\n");
    for (table, limit) in [
        (format!("validation,{}", names(2_000)), "limit is 2000"),
        (format!("validation,{}\n{}", names(1_001), ones(1_002)), "1000 genes"),
        (format!("validation,x{}\n{}", ",".repeat(1_998), "1,1\n".repeat(100_000)), "200000000"),
        (format!("lr,epochs,validation\n{}", epochs(2_001, 2_001)), "2000 fidelities"),
        (format!("lr,epochs,validation\n{}", epochs(50_100, 2_000)), "100000000"),
        (format!("{}x,validation\n1,0.5", "title\n".repeat(30)), "no column named"),
    ] {
        sandbox.write("t.csv", table);
        refuses(&sandbox, "data stats t.csv", limit);
    }

    // Gzip members can be joined, so this unpacks to a row of 10 GB.
    let zip = |bytes: &[u8]| {
        let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        zipped.write_all(bytes).and_then(|()| zipped.finish()).unwrap()
    };
    sandbox
        .write("t.csv.gz", [zip(b"x,validation\n"), zip(&[b'1'; 1 << 20]).repeat(10_000)].concat());
    refuses(&sandbox, "data stats t.csv.gz", "1 MB");
}

#[test]
fn of_a_binary_table() {
    let sandbox = Sandbox::new();
    sandbox.write("t.tfrecord", frame(&vec![0; (1 << 20) + 1]));
    refuses(&sandbox, "data stats t.tfrecord", "limit is 1048576");

    let level = |runs: u64, spread: &str| {
        let metric = format!(r#"{{"values":"n","per_cell":true,"spread":{spread}}}"#);
        format!(
            r#"{{"halfway":false,"runs":{{"each":{runs}}},"metrics":{{"validation":{metric}}}}}"#
        )
    };
    for (levels, limit) in [
        (level(50_000_001, "null"), "do not add up"),
        (level(101, r#"{"values":"n"}"#), "do not add up"),
        (list(2_001, |_| level(1, "null"), ","), "limit"),
    ] {
        let start =
            r#""version":1,"name":"t","source":"measured","credit":"","space":"nasbench201""#;
        sandbox.write("t.table", table_file(&format!(r#"{{{start},"levels":[{levels}]}}"#)));
        refuses(&sandbox, "data stats t.table --noise repeat", limit);
    }
    sandbox.write("t.table", [&u64::MAX.to_le_bytes()[..], b"{}"].concat());
    refuses(&sandbox, "data stats t.table", "damaged");
}

#[test]
fn of_a_problem() {
    let sandbox = Sandbox::new();
    for (rest, limit) in [
        (format!("[genes]\n{}", list(1_001, |at| format!("g{at} = [0, 1]"), "\n")), "1000 genes"),
        (format!("epochs = [{}]\ngenes.x = [0]", list(2_001, |at| at.to_string(), ",")), "2000"),
        ("genes.x = { min = 0, max = 2000000000000000 }".into(), "1e15"),
        (format!("genes.x = {}", "[".repeat(100_000)), "p.toml"),
        (" ".repeat(4 << 20), "4 MB"),
    ] {
        sandbox.write("p.toml", format!("command = ['true']\nmaximize = 'a'\n{rest}"));
        refuses(&sandbox, "run random_search --on p.toml", limit);
    }
    sandbox.problem("");
    sandbox.write("s.rhai", "for x in unseen() { print(x); }");
    refuses(&sandbox, "run s.rhai --on p/problem.toml", "5000000");
}

#[test]
fn of_a_programs_output() {
    let sandbox = Sandbox::new();
    sandbox.problem("cat line");
    let run = "run random_search --on p/problem.toml --evals 1 --json";
    let deep = "[".repeat(300_000);
    let closers = "]".repeat(300_000);
    for line in [
        format!("{{accuracy: 1, a: {deep}"),
        format!("{{accuracy: 1, a: '{closers}', b: {deep}"),
        format!("{{accuracy: 1, /* {closers} */ b: {deep}"),
        format!("{{accuracy: 1, a: '{}'}}", "x".repeat(1 << 20)),
    ] {
        sandbox.write("p/line", line);
        refuses(&sandbox, run, "not a JSON object");
    }
    sandbox.write(
        "p/line",
        format!("{{accuracy: 1, time: 1, {}}}", list(300, |at| format!("m{at}: 1"), ",")),
    );
    let results: serde_json::Value = capped(&sandbox, run).out.parse().unwrap();
    assert_eq!(results["trials"][0]["best"]["metrics"].as_object().unwrap().len(), 200);
}
