//! `nasrhai repl` with piped input. `tests/python/test_repl.py` has it on a terminal.

mod common;

use std::fs::File;
use std::sync::Arc;

use common::*;
use nasrhai::script::Reply;
use nasrhai::{Options, Run, Silent};

fn session_in(sandbox: &Sandbox, flags: &str, input: &str) -> Output {
    let input = File::open(sandbox.write("input", input)).unwrap();
    let output = output(sandbox.command(&format!("repl {flags}")).stdin(input));
    assert_eq!(output.code, Some(0), "{}", output.err);
    output
}

fn session(flags: &str, input: &str) -> Output {
    session_in(&Sandbox::new(), flags, input)
}

#[test]
fn variables_functions_constants_and_imports_last() {
    let input = r#"
import "std/select" as select;
const n = 3
fitness(|m| -m.time)
let pop = evaluate(sample(param("size", 5)))
fn pick(pop) {
    // A } in a comment, or in a string, closes nothing.
    let text = "}";
    select::greedy(pop, global::n)
}
let count = || pop.len();
pick(pop)
pop.add(evaluate(mutate(pop.best())));
count.call() +
    100
fn pick(pop) { `two
lines ${pop.best().fitness < 0}` }
print(pick(pop))
"#;
    let output = session("--set size=10", input);
    assert_eq!((&output.out[..], &output.err[..]), ("population of 3\n111\ntwo\nlines true\n", ""));
}

#[test]
fn a_later_function_does_not_serve_a_module_that_was_imported_before() {
    let input = "import \"std/select\" as select;\nfn ranks(pop) { throw \"captured\" }\n\
                 select::rank(evaluate(sample(5)), 2)";
    assert_eq!(session("", input).out, "population of 2\n");
}

#[test]
fn a_session_is_the_same_search_as_a_script() {
    let script = "let pop = evaluate(sample(5));\nprint(evaluate(mutate(pop.best())));\n";
    let printed = printed_with(script, Options { seed: 3, ..on(SURROGATE) }).remove(0);
    let output =
        session(&format!("--seed 3 --on {SURROGATE}"), &format!("{script}:reset\n{script}"));
    assert_eq!(output.out, format!("{printed}\n{printed}\n"));
}

#[test]
fn errors_point_at_their_entry_and_the_session_goes_on() {
    let input = "let x = evaluate(sample());\nfn f(x) { x.tim }\nlet = ;\nmutat(x)\nf(x)\nloop { }\n\
                 import \"missing\" as m;\ndefaults(#{ evals: 5 })\n:nope\n:docs chance\nx.index + 7\n(1";
    let output = session("--max-steps 10000", input);
    assert_mentions(&output.err, &["repl:3:", "did you mean `mutate`", "repl:2:13", "5 | f(x)"]);
    assert_mentions(
        &output.err,
        &["10000 steps", "missing.rhai", "no effect", ":nope", "repl:10:"],
    );
    assert!(output.out.starts_with("chance(p)") && output.out.ends_with("\n7\n"), "{}", output.out);
}

#[test]
fn the_budget_and_the_hidden_test_set_hold() {
    let input = "loop { evaluate(sample()); }\nevaluate(sample())\nhistory()\nhistory()[0].test\n\
                 :reset\nfitness(|m| m.nope)\nevaluate(sample())\n:reset\nevaluate(sample(2))\n:quit\n1";
    let output = session("--evals 20", input);
    assert_eq!(output.out, "population of 20\npopulation of 2\n");
    assert_eq!(output.err.matches("The budget is spent").count(), 2);
    assert_mentions(&output.err, &["hidden", "cannot go on"]);
}

#[test]
fn an_imported_file_runs_once_and_a_program_really_trains() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    sandbox.write("lib.rhai", "print(\"loaded\"); fn size(x) { x.size >= 0 }");
    let input = "import \"lib\" as lib;\nlet x = evaluate(sample());\nlib::size(x)";
    assert_eq!(session_in(&sandbox, "--on p/problem.toml", input).out, "loaded\ntrue\n");
    assert_eq!(sandbox.read("runs/repl-1/seed-0/journal.jsonl").matches("accuracy").count(), 1);
    for command in ["resume", "report", "show"] {
        sandbox.refuses(&format!("{command} runs/repl-1"), &["`repl`", "journal.jsonl"]);
    }
}

#[test]
fn completion_knows_the_session_and_a_changed_import_is_read_again() {
    let sandbox = Sandbox::new();
    let library = sandbox.write("lib.rhai", "fn answer() { 1 }");
    let run = Run::for_session(Options::default()).unwrap();
    run.interact(None, Arc::new(Silent), Arc::default(), |session| {
        session.enter(&format!("import {library:?} as lib; let mutant = 1; fn mutiny() {{ }}"))?;
        let complete = |typed| session.vocabulary().complete(typed);
        assert_eq!(
            complete("é + mut"),
            (5, ["mutant", "mutate", "mutiny"].map(String::from).into())
        );
        assert_eq!(complete("pop.best().val").1, ["validation", "values"]);
        assert_eq!(complete("0..mutan").1, ["mutant"]);
        assert_eq!(complete("f(lib::").1, ["lib::answer"]);
        sandbox.write("lib.rhai", "fn answer() { 2 }");
        assert_eq!(session.enter("lib::answer()")?, Reply::Value(Some("2".into())));
        Ok(())
    })
    .unwrap();
}
