//! `new`, `check`, `docs`, `scripts`, a script's own help, completions and definitions.

mod common;

use std::process::Command;
use std::time::Duration;

use common::*;
use nasrhai::script::{DryRun, Primitive};
use nasrhai::search::Ending;
use nasrhai::{Options, Script};

#[test]
fn a_new_script_passes_the_check_and_runs_on_any_space() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.ok("new mine"), &["nasrhai check mine.rhai"]);
    assert_mentions(&sandbox.ok("check mine.rhai"), &["mine.rhai: ok"]);
    assert_mentions(&sandbox.ok("check mine.rhai --on pong"), &["mine.rhai: ok"]);
    let trial = &sandbox.json("run mine.rhai --evals 200 --set size=3")["trials"][0];
    assert!(trial["evals"] == 200 && trial["unique"] == 200);
    run(&sandbox.read("mine.rhai").replace("// fitness(", "fitness("));
}

#[test]
fn new_copies_a_shipped_script_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.ok("new policies/v1.2 --from local_search");
    assert_eq!(sandbox.read("policies/v1.2.rhai"), sandbox.ok("docs local_search"));
    sandbox.write("mine.rhai", "precious");
    sandbox.refuses("new mine", &["mine.rhai exists already"]);
    sandbox.refuses("new mine.rhai --from local_search", &["exists already"]);
    assert_eq!(sandbox.read("mine.rhai"), "precious");
    sandbox.refuses("new other --from local_serch", &["did you mean `local_search`"]);
    sandbox.refuses("new ..", &["names no file"]);
    assert!(!sandbox.path("other.rhai").exists());
}

#[test]
fn check_finds_what_only_running_shows_in_each_script() {
    let sandbox = Sandbox::new();
    sandbox.write("late.rhai", "while !done() { evaluate(sample()); }\nhistory().best().tim;");
    sandbox.write("early.rhai", "mutat(1);");
    sandbox.write("fine.rhai", "print(\"chatter\"); loop { evaluate(sample(param(\"n\", 2))); }");
    let output = sandbox.call("check late.rhai early.rhai fine.rhai --set n=3");
    assert_eq!(output.code, Some(1));
    assert_mentions(&output.err, &["did you mean `time`", "did you mean `mutate`", "2 of 3"]);
    assert!(output.out.starts_with("fine.rhai: ok in a dry run of 1000 evaluations"));
    sandbox.refuses("check fine.rhai --set m=3", &["unknown parameter `m`"]);
    sandbox.refuses("check fine.rhai --set n=many", &["must be a number"]);
    assert_mentions(&sandbox.ok("check fine.rhai --evals 1500"), &["1500 evaluations"]);
}

#[test]
fn check_starts_no_program_and_shows_no_made_up_number() {
    let sandbox = Sandbox::new();
    sandbox.problem("touch started");
    sandbox.write(
        "s.rhai",
        r#"fitness(|m| m.accuracy - ln(m.params) - m["loss" + 1]);
           submit(sample(2)); receive();
           loop { print(evaluate(sample(3)).mean("size")); }"#,
    );
    let output = sandbox.call("check s.rhai async_evolution --on p/problem.toml --workers 3");
    assert_eq!((output.code, &output.err[..]), (Some(0), ""));
    assert_mentions(&output.out, &["made-up", "reports `params`, `loss1`, `size`."]);
    assert!(!output.out.contains("0."), "{}", output.out);
    assert!(!sandbox.path("p/started").exists() && !sandbox.path("runs").exists());
    assert_mentions(
        &sandbox.ok("check pong_evolution pong_baseline"),
        &["`flops`", "1 evaluation "],
    );

    let check = |line: &str| {
        sandbox.write("s.rhai", format!("let x = evaluate(sample()); {line}"));
        sandbox.call("check s.rhai --on p/problem.toml").err
    };
    assert_mentions(&check("x.acuracy;"), &["warning", "did you mean `accuracy`"]);
    assert_mentions(&check("x.test_accuracy;"), &["error", "hidden"]);
    assert_mentions(&check("x.cell.dept;"), &["error", "did you mean `depth`"]);
    assert_mentions(&check("throw `${x.fitness}`;"), &["error", "made-up numbers"]);
}

fn dry_run(text: &str, patience: Duration) -> DryRun {
    let script = Script::from_text("test.rhai", text).unwrap();
    DryRun::new(script, Options::default(), patience).unwrap()
}

#[test]
fn check_warns_of_what_runs_and_is_not_meant() {
    let warnings = |line: &str| {
        let found = dry_run(&format!("evaluate(sample());\n{line}"), Duration::MAX).warnings;
        String::from_iter(found.iter().map(ToString::to_string))
    };
    assert_mentions(&warnings("let n = 4; [1].map(|x| 1 / n);"), &["gives 0", "1.0", "rhai:2:26"]);
    assert_mentions(&warnings("let n = 4; max(0, 1 - (n - 1) / n);"), &["gives 0", "rhai:2:31"]);
    assert_mentions(&warnings("fn half(n) {\n n // 2\n}"), &["no division", "rhai:3:4"]);
    assert_mentions(&warnings("fn softmax() { 1 } [1].softmax();"), &["my_softmax"]);
    for sound in [
        "let n = 4.0; check(1 / n == 0.25);",
        "let n = 4; check(100 / n == 25 && n / 8 == 0 && \"a\" + 1 == \"a1\"); // 2",
        "fn softmax(x) { x } softmax(1);",
    ] {
        assert_eq!(warnings(sound), "");
    }
    assert_mentions(dry_run("", Duration::MAX).warnings[0].message(), &["evaluates nothing"]);
}

#[test]
fn a_dry_run_is_short_whatever_the_script_asks_for() {
    let endless = "defaults(#{ time: \"1000000d\" }); loop { evaluate(sample()); }";
    assert_eq!(dry_run(endless, Duration::MAX).evals, 1000);
    let impatient = dry_run(endless, Duration::ZERO);
    assert_eq!((impatient.evals, impatient.stop.reason), (1, Ending::Unfinished));
}

#[test]
fn docs_explain_each_kind_of_name() {
    let sandbox = Sandbox::new();
    let index = sandbox.ok("docs");
    assert_mentions(&index, &Vec::from_iter(Primitive::all().map(Primitive::name)));
    assert_mentions(&index, &["select::greedy", "validation", "local_search", "python"]);
    for (name, words) in [
        ("mutate()", &["mutate(x, options)", "    let parent"][..]),
        ("fitness", &["fitness(key)", "x.fitness"]),
        (".time", &["seconds"]),
        ("Random numbers", &["rand_int", "chance"]),
        ("greedy", &["select::greedy(pop, n)", "drop::greedy(pop, n)"]),
        ("select", &["import \"std/select\" as select;"]),
        ("python", &["else if"]),
    ] {
        assert_mentions(&sandbox.ok(&format!("docs {name}")), words);
    }
    sandbox.refuses("docs neighbours", &["did you mean `neighbors`"]);
    sandbox.refuses("docs cached", &["mentioned under", "evaluate"]);
}

#[test]
fn every_shipped_script_is_listed_and_explains_its_parameters() {
    let sandbox = Sandbox::new();
    let [list, help] = ["scripts", "run --help"].map(|line| sandbox.ok(line));
    assert_mentions(&list, &["the baseline that every policy has to beat"]);
    assert_mentions(&help, &["--evals", "--json"]);
    for (name, summary) in Script::summaries() {
        assert!(!summary.is_empty() && list.contains(name) && help.contains(name), "{name}");
        let script = Script::open(name).unwrap();
        let parameters = script.synopsis(&Options::default()).unwrap().parameters;
        assert!(script.params().is_none_or(|names| names.len() == parameters.len()), "{name}");
        for parameter in parameters {
            assert!(parameter.comment.is_some(), "{name}: `{}` has no comment", parameter.name);
        }
    }
    sandbox.refuses("run", &["<SCRIPT>"]);
}

#[test]
fn a_scripts_help_is_read_from_its_text() {
    let sandbox = Sandbox::new();
    sandbox.write("lib.rhai", "fn rate() { param(\"rate\", 1.0 / 8) } // from an import");
    sandbox.write(
        "s.rhai",
        r#"// Über mine.
// Its second line.
import "lib" as lib;
// param("dead", 1)
let site = param("site", "a//b, (c", ["a//b, (c", "d"]); // where it's from
let sizes = param("sizes", [1,
                            2]);
print(`param("text", ${param("n", 5)})`); /* no */
defaults(#{ on: "pong", evals: 2 * param("n", 5) }); // half the budget"#,
    );
    let help = sandbox.ok("run s.rhai --help");
    let words = Vec::from_iter(help.split_whitespace()).join(" ");
    assert!(help.starts_with("Über mine.\nIts second line.\n\n"), "{help}");
    assert_mentions(
        &words,
        &[
            "on pong, with 10 evaluations",
            r#"defaults: site=a//b, (c where it's from; one of ["a//b, (c", "d"] sizes=[1, 2] n=5 half the budget rate=1.0 / 8 from an import `"#,
        ],
    );
    assert_mentions(&sandbox.ok("run -h --set n=7 s.rhai"), &["14 evaluations"]);
}

#[test]
fn bash_completes_scripts_benchmarks_and_documented_names() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("completions", sandbox.ok("completions bash"));
    let complete = |line: &str| {
        let program = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                         _nasrhai nasrhai "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
        output(Command::new("bash").args(["-c", program]).arg(&file).args(line.split(' '))).out
    };
    assert_eq!(complete("nasrhai run regul"), "regularized_evolution\n");
    assert_eq!(complete("nasrhai compare random_search local_s"), "local_search\n");
    assert_eq!(complete("nasrhai check s.rhai --on nasbench201/im"), "nasbench201/imagenet16\n");
    assert_eq!(complete("nasrhai docs neigh"), "neighbors\n");
    assert_mentions(&sandbox.ok("completions zsh"), &["{compadd nasbench201 ", "random_search"]);
    assert_mentions(&sandbox.ok("completions fish"), &["pong/thesis", "random_search"]);
}

#[test]
fn definitions_declare_every_primitive_and_module() {
    let sandbox = Sandbox::new();
    sandbox.ok("definitions");
    let text = sandbox.read(".rhai/definitions/nasrhai.d.rhai");
    assert!(text.starts_with("module static;\n"));
    assert_mentions(&text, &["\nfn mutate(x: ?, options: ?) -> ?;", "fn get fitness(x: ?)"]);
    assert!(Primitive::all().all(|it| text.contains(&format!("/// ```\nfn {}(", it.name()))));
    assert_eq!(text.matches("\nfn sample(").count(), 3, "one for each number of arguments");
    assert_mentions(
        &sandbox.read(".rhai/definitions/std-select.d.rhai"),
        &["module select;", "/// The `n` best.\nfn greedy(pop: ?, n: ?) -> ?;"],
    );
}

#[test]
fn a_single_search_takes_no_flags_for_many() {
    let sandbox = Sandbox::new();
    for command in ["check random_search", "repl"] {
        for flag in ["--trials", "--jobs"] {
            sandbox.refuses(&format!("{command} {flag} 2"), &["unexpected argument", flag]);
        }
    }
}
