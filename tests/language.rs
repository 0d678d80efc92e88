//! The traps of stock Rhai, and what a script gets here in their place.

mod common;

use common::*;
use nasrhai::Options;
use nasrhai::search::Ending;

#[test]
fn a_comparison_that_gives_a_float_sorts() {
    let script =
        "let a = [1.5, 0.5, 1.0]; print(a.order(|a, b| b - a)); a.sort(|a, b| a - b); print(a);";
    assert_eq!(printed(script), ["[1.5, 1.0, 0.5]", "[0.5, 1.0, 1.5]"]);
    assert_eq!(printed("let a = [2, 3, 1]; a.sort(|a, b| a < b); print(a);"), ["[1, 2, 3]"]);
    run("let a = []; a.pad(500, 0); a.sort(|a, b| rand() - 0.5); check(a.len() == 500);");
    fails("[2, 1].sort(|a, b| \"less\");", &["says nothing about the order"]);
    fails("[2, 1].sort(|a| a);", &["wrong number of parameters"]);
}

#[test]
fn dividing_integer_literals_may_not_drop_a_remainder() {
    fails("mutate(sample(), #{ rate: 1/7 });", &["drops the remainder", "1.0 / 7"]);
    fails("let n = 50; print(20/100 * n);", &["20.0 / 100"]);
    fails("let n = 7; mutate(sample(), #{ rate: 1 / n });", &["1.0 / n"]);
    assert_eq!(
        printed("let n = 7; print(100 / 20); print(n / 2); print(1.0 / 4);"),
        ["5", "3", "0.25"]
    );
}

#[test]
fn a_caret_is_refused_in_favour_of_two_stars() {
    for script in ["print(2^3);", "let x = 2; print(x ^ 2);", "let x = 2; x ^= 2;"] {
        fails(script, &["**"]);
    }
    assert_eq!(printed("print(2 ** 3); print(xor(2, 3));"), ["8", "1"]);
}

#[test]
fn a_minus_before_a_power_needs_brackets() {
    for power in ["exp(-d ** 2)", "-2 ** 2", "-(d - 1) ** 2", "-abs(d) ** 2", "1 + -1.5 ** d"] {
        fails(&format!("let d = 3.0; print({power});"), &["-(x ** 2)"]);
    }
    run(
        "let d = 3; check((-d) ** 2 == 9 && -(d ** 2) == -9 && (-2) ** 2 == 4 && (1 - d) ** 2 == 4 && 10 - d ** 2 == 1);",
    );
}

#[test]
fn arrays_refuse_a_test_or_an_order_that_means_nothing() {
    fails("[1, 2].filter(|x| x % 2);", &["true or false"]);
    run(
        "check([5, 6, 7].filter(|x, at| x > 5 && at < 2) == [6] && [1, 2].filter(|| this > 1) == [2]);",
    );
    fails("[1].all(|x| x);", &["true or false"]);
    fails("[1].some(|x| { let y = x; });", &["true or false"]);
    run("check([].all(|x| false) && ![].some(|x| true) && ![1, 2].all(|x, at| at == 0));
         check(sample(9).some(|c| evaluate(c).index == 1) && history().len() == 2);");
    for script in
        ["sample(3).sort();", "[1, 2.5].sort();", "evaluate(sample(3)).to_array().order();"]
    {
        fails(script, &["no order of their own"]);
    }
    fails("let seen = #{}; seen[sample()] = 1;", &["c.id"]);
    fails("throw sample();", &["threw"]);
}

#[test]
fn json_holds_a_cells_text() {
    let lines =
        printed("let c = sample(); print(c); print(#{ a: [c, 1], b: #{ c: c } }.to_json());");
    let json: serde_json::Value = serde_json::from_str(&lines[1]).unwrap();
    assert_eq!(json, serde_json::json!({ "a": [lines[0], 1], "b": { "c": lines[0] } }));
}

#[test]
fn a_habit_from_python_is_shown_its_form_here() {
    for (line, form) in [
        ("if n > 1 and n < 9 { }", "&&"),
        ("if n > 1 or n < 9 { }", "||"),
        ("if not done() { }", "`!`"),
        ("if n > 1 { } elif n > 0 { }", "else if"),
        ("while True { }", "`true`"),
        ("let x = None;", "`()`"),
        ("def f(x):", "fn name(x)"),
        ("for i in range(n):", "braces"),
        ("# it's a comment", "`//`"),
        ("let a = []; a.append(n);", "push"),
        ("print(f\"{n}\");", "${"),
        ("print(\"n\", n);", "${"),
        ("best = sample();", "let best"),
        ("let a = 1\nlet b = 2;", "lack its `;`"),
        ("let half = n // 2;\nlet b = 2;", "begins a comment"),
        ("import numpy as np", "std/select"),
        ("let a = [0] * n;", "pad"),
        ("[1].pop(0);", "shift()"),
        ("if 1 < n < 9 { }", "&&"),
        ("if n { }", "n != 0"),
    ] {
        fails(&format!("let n = 4;\n{line}"), &[form]);
    }
}

#[test]
fn an_integer_serves_where_a_float_is_due() {
    run("let m = evaluate(sample());
         check(ln(m.params) == ln(m.params.to_float()) && sqrt(4) == 2 && log(8, 2) == 3 && floor(3) == 3);
         check(mutate(m, #{ rate: 1 }).distance(m) == 6 && max(1, 0.5) == 1 && chance(1));");
}

#[test]
fn a_whole_float_serves_as_a_count() {
    let script = "let pop = evaluate(sample(100.0));
                  print(pop.random(0.2 * 100).len()); print(pop.best(0.07 * 100).len());
                  for i in 0..0.02 * 100 { print(pop[i * 1.0].index); }";
    assert_eq!(printed(script), ["20", "7", "0", "1"]);
    fails("evaluate(sample(100)).random(20.5);", &["whole number", "20.5", "random(items, n)"]);
    fails("sample(-1);", &["zero or more"]);
    fails("[1, 2][0.5];", &["integer index"]);
}

#[test]
fn comparing_unlike_things_is_an_error() {
    fails("let options = #{ rate: 1 }; if options.typo > 0.5 { }", &["no key `typo`"]);
    fails("let options = #{ rate: 1 }; print(options[\"typo\"]);", &["no key `typo`"]);
    fails("let ind = evaluate(sample()); if ind > 0.5 { }", &["individual and float", ".fitness"]);
    fails("let pop = evaluate(sample(2)); if pop[0] <= pop[1] { }", &[".fitness"]);
    fails("if 0.5 == evaluate(sample()) { }", &["never equals"]);
    fails("if sample() != \"text\" { }", &["cell(text)"]);
    fails("fn f() { let x = 1; } if f() < 1 { }", &["nothing and integer"]);
    fails("if \"1\" >= 0 { }", &["string and integer"]);
    run(
        "check(sample() != () && 1 < 1.5 && \"a\" < \"b\" && 0.5 > -1.0 / 0.0 && 1 + 1 > 1 == true);",
    );
}

#[test]
fn a_misspelling_is_pointed_at_with_a_suggestion() {
    let error = fails(
        "let c = sample();\nlet d = mutat(c);",
        &["did you mean `mutate`", "mutate(x, options)"],
    );
    assert_mentions(&error, &["test.rhai:2:9", "let d = mutat(c);", "        ^^^^^"]);
    fails("evaluate(sample(3)).bets();", &["did you mean `best`"]);
    fails("print(sqr(2.0));", &["did you mean `sqrt`"]);
    fails("fn helper(x) { x } helpr(1);", &["did you mean `helper`"]);
    fails("print(evaluate(sample()).validaton);", &["did you mean `validation`"]);
    fails("print(sample().dept);", &["did you mean `depth`"]);
    fails("evaluate(sample(3)).mean(\"tim\");", &["did you mean `time`"]);
    fails("evaluate(sample(), #{ epoch: 200 });", &["did you mean `epochs`"]);
    fails("let parent = sample(); mutate(parnet);", &["did you mean `parent`"]);
    fails("let parent = 1; [1].map(|x| x + parnet);", &["did you mean `parent`"]);
    fails("import \"std/select\" as select; select::gredy(1, 2);", &["did you mean `greedy`"]);
    fails("import \"std/selct\" as select;", &["did you mean `std/select`"]);
    fails("select::greedy(1, 2);", &["import \"std/select\" as select"]);
}

#[test]
fn a_wrong_call_shows_the_right_signatures() {
    fails("crossover(sample());", &["1 argument", "crossover(a, b)"]);
    fails("mutate(\"text\");", &["a cell or several", "not a string", "mutate(x)"]);
    fails("evaluate(sample(), 36);", &["a map", "evaluate(x, options)"]);
    fails("print(history().best);", &["needs brackets", "best(pop)"]);
    fails("history().push(1);", &["`add`"]);
    fails("fn twice(x) { 2 * x } 3.twice();", &["twice(x)"]);
    fails("let f = |x| x; f(1);", &["f.call("]);
    fails("sample(3).map(evaluate);", &["|x| evaluate(x)"]);
}

#[test]
fn a_misspelling_is_found_before_anything_is_evaluated() {
    for line in ["mutat(sample());", "print(nothing);", "print(1 / 2);"] {
        let script = format!("loop {{ evaluate(sample()); }} {line}");
        assert!(nasrhai::Script::from_text("test.rhai", &script).is_err(), "{line}");
    }
}

#[test]
fn a_function_may_not_capture_a_primitive() {
    fails("fn best(pop) { pop[0] }\nevaluate(sample(9)).best(5);", &["`best` clashes"]);
    let error = fails(
        "// fn fitness(m)\nfn fitness(m) { m.validation }",
        &["`fitness` clashes", "fitness(|m|"],
    );
    assert_mentions(&error, &["test.rhai:2:4"]);
    fails("fn mean(xs) { 0 } history().mean(\"time\");", &["`mean` clashes"]);
    assert_eq!(printed("fn distance(a, b) { b - a } print(distance(1, 3));"), ["2"]);
}

#[test]
fn a_scripts_function_never_serves_the_standard_library() {
    let script = r#"
        import "std/ea" as ea;
        fn min(a, b) { "own min" }
        fn check(a, b) { throw "captured" }
        fn keys() { throw "captured" }
        print(min(1, 2));
        ea::evolve(|pop, n| pop.best(n), |pop, n| pop.drop(pop.worst(n)), #{ size: 10 });"#;
    let (results, lines) = try_run(script, Options::default()).unwrap();
    assert_eq!((results.trials[0].evals, &lines[..]), (1000, &["own min".to_owned()][..]));
}

#[test]
fn a_function_named_like_any_primitive_works_or_clashes_as_it_always_did() {
    let mut clashes = 0;
    for name in nasrhai::script::Primitive::all().map(|primitive| primitive.name()) {
        let script = format!(
            "fn {name}(x) {{ x + 1 }} let m = #{{ {name}: |x| x + 2 }}; print({name}(1) + m.{name}(1));"
        );
        match try_run(&script, Options::default()) {
            Ok((_, lines)) => assert_eq!(lines, ["5"], "{name}"),
            Err(error) => {
                assert_mentions(error.message(), &["clashes"]);
                clashes += 1;
            }
        }
    }
    assert_eq!(clashes, 57, "a new primitive must not take a name away from scripts");
}

#[test]
fn a_function_that_reads_a_top_level_variable_is_told_what_to_do() {
    fails(
        "let size = 5; fn grow() { sample(size) } grow();",
        &["pass `size` as an argument", "global::size"],
    );
    fails("const size = 5; fn grow() { sample(size) } grow();", &["global::size"]);
    assert_eq!(
        printed("const size = 5; fn grow() { sample(global::size) } print(grow().len());"),
        ["5"]
    );
}

#[test]
fn sound_scripts_pass_the_checks() {
    let script = r#"
        fn double() { this *= 2; }
        let policy = #{ pick: |x| x + 1 };
        let offset = 3;
        let nested = |a| [a].map(|b| a + b + offset + later(1));
        let n = 2;
        n.double();
        try { throw "oops"; } catch (error) { print(error); }
        for (item, at) in [7] { print(switch at { 0 => item, _ => 0 }); }
        print(`${policy.pick(n)} ${nested.call(1)} ${[1].map(later)}`);
        fn later(x) { 10 * x }"#;
    assert_eq!(printed(script), ["oops", "7", "5 [15] [10]"]);
}

#[test]
fn a_closure_that_reads_its_own_population_is_shown_the_rewrite() {
    let start = "let pop = evaluate(sample(10));";
    fails(
        &format!("{start} pop.filter(|x| x.fitness > pop.mean(\"fitness\"));"),
        &["filter(pop, |x|"],
    );
    run(&format!("{start} check(filter(pop, |x| x.fitness > pop.mean(\"fitness\")).len() < 10);"));
    fails(&format!("{start} pop.random(5).top(1, |x| pop.len());"), &["split it"]);
    run(&format!("{start} map(pop, |x| pop.drop(x)); check(pop.is_empty());"));
}

#[test]
fn the_end_of_the_budget_cannot_be_caught() {
    for body in [
        "cells.map(|c| evaluate(c));",
        "evaluate(cells);",
        "[1].map(|i| cells.map(|c| evaluate(c)));",
    ] {
        let script = format!(
            "let cells = sample(30);\nloop {{ try {{ {body} }} catch {{ print(\"caught\"); }} }}"
        );
        let (results, lines) =
            try_run(&script, Options { evals: Some(40), ..Options::default() }).unwrap();
        let trial = &results.trials[0];
        assert_eq!((trial.evals, trial.stop.reason, lines.len()), (40, Ending::Evals, 0));
        assert_eq!(trial.stop.at.as_deref(), Some("test.rhai:2"));
    }
}

#[test]
fn recursion_has_the_same_limit_in_every_build() {
    let sum = "fn total(n) { if n == 0 { 0 } else { n + total(n - 1) } }";
    assert_eq!(printed(&format!("{sum} print(total(10)); print(total(490));")), ["55", "120295"]);
    fails(&format!("{sum} total(510);"), &["limit of 500"]);
    fails("fn dive(n) { [n].map(|m| dive(m)) } dive(1);", &["limit of"]);
    fails(&format!("print({}1{});", "(".repeat(5000), ")".repeat(5000)), &["limit of 200"]);
}

#[test]
fn only_evaluated_cells_join_a_population() {
    fails("let pop = evaluate(sample(3)); pop.add(mutate(pop[0]));", &["evaluate it first"]);
    fails("let pop = evaluate(sample(3)); pop.add(mutate(pop));", &["evaluate it first"]);
    fails("sample(3).best();", &["evaluate it first"]);
    fails("print(sample().validation);", &["evaluate it first"]);
}

#[test]
fn a_script_that_never_spends_is_ended_at_its_line() {
    assert_mentions(
        &fails("evaluate(sample());\n\nloop { }", &["100000000 steps", "--max-steps"]),
        &["test.rhai:3:"],
    );
    let impatient = || Options { max_steps: 100_000, ..Options::default() };
    for script in [
        "loop { try { [1].map(|x| { loop { } }); } catch { } }",
        "let c = sample(); loop { evaluate(c, #{ cached: true }); }",
        "loop { sample(10000); }",
        "loop { print(1); }",
    ] {
        fails_with(script, impatient(), &["100000 steps"]);
    }
    run_with("loop { for i in 0..100 { } evaluate(sample()); }", impatient());
}

#[test]
fn a_script_cannot_take_all_memory() {
    for script in [
        "let s = \"x\"; loop { s += s; }",
        "let a = [1]; loop { a += a; }",
        "let a = []; a.pad(1000000000000, 0);",
        "let s = \"\"; s.pad(1000000000000, 'x');",
        "let s = \"\"; s.pad(1000000, \"ab\"); let t = s; s.replace(\"a\", t);",
    ] {
        fails(script, &["limit of 1 GB"]);
    }
    fails("sample(1000000000000);", &["limit of 10000000"]);
    fails("blob(1000000000000);", &["no blobs"]);
}

#[test]
fn a_script_has_no_clock_and_no_eval() {
    fails("print(timestamp());", &["no clock"]);
    fails("sleep(100);", &["no clock"]);
    fails("eval(\"1\");", &["eval"]);
}

#[test]
fn a_script_runs_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let text = "// café\nprint(`a\nb`);\nloop { evaluate(sample()); }\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    let outputs = [text.into(), windows.into_bytes(), utf16, latin1].map(|bytes: Vec<u8>| {
        sandbox.write("s.rhai", bytes);
        sandbox.ok("run s.rhai --evals 5")
    });
    assert!(outputs.iter().all(|output| *output == outputs[0] && output.starts_with("a\nb\n")));
}

#[test]
fn an_error_in_an_imported_file_shows_both_files() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/ops.rhai", "import \"deeper\" as deeper;\nfn breed(x) {\n    deeper::twice(x.nope)\n}\nfn fine(x) { deeper::twice(x) }");
    sandbox.write("lib/deeper.rhai", "fn twice(x) { 2 * x }");
    sandbox.write(
        "main.rhai",
        "import \"lib/ops.rhai\" as ops;\nprint(ops::fine(4));\nops::breed(sample());",
    );
    let output = sandbox.call("run main.rhai");
    assert_eq!(output.out, "8\n");
    assert_mentions(
        &output.err,
        &["unknown property `nope`", "ops.rhai:3:21", "main.rhai:3:", "called from here"],
    );
}

#[test]
fn imports_are_rhai_files_named_in_plain_quotes() {
    let sandbox = Sandbox::new();
    sandbox.write("secret.txt", "password");
    sandbox.write("a.rhai", "import \"b\" as b;");
    sandbox.write("b.rhai", "import \"a\" as a;");
    sandbox.write("text.rhai", "import \"secret.txt\" as s;");
    sandbox.refuses("run a.rhai", &["imports itself"]);
    sandbox.refuses("run text.rhai", &["cannot import secret.txt.rhai"]);
    fails("let name = \"std/select\"; import name as select;", &["plain quotes"]);
    fails("defaults(#{ on: \"table.csv\" });", &["unknown benchmark"]);
}
