//! A script from someone else reads no file but `.rhai` modules, and starts no program.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::common::*;

const SECRET: &str = "hunter2";

#[track_caller]
fn keeps_the_secret(sandbox: &Sandbox, line: &str, words: &[&str]) {
    let Output { code, out, err } = sandbox.call(line);
    assert!(code == Some(1) && !out.contains(SECRET) && !err.contains(SECRET), "{out}{err}");
    assert_mentions(&err, words);
}

#[test]
fn no_import_reaches_or_quotes_another_kind_of_file() {
    let sandbox = Sandbox::new();
    let secret = sandbox.write("secret.txt", format!("password {SECRET}"));
    sandbox.write("bare", format!("password {SECRET}"));
    sandbox.write("work/folder.rhai/a", "");
    symlink(&secret, sandbox.path("work/link.rhai")).unwrap();
    symlink("link.rhai", sandbox.path("work/chain.rhai")).unwrap();
    symlink("..", sandbox.path("work/up")).unwrap();
    let paths =
        ["../secret.txt", "../bare", "../bare/", r"../bare\x00", "up/secret.txt", "std/../../bare"];
    for path in paths.into_iter().chain(["link", "chain.rhai", "folder", secret.to_str().unwrap()])
    {
        sandbox.write("work/s.rhai", format!("import \"{path}\" as m;"));
        keeps_the_secret(&sandbox, "run work/s.rhai", &["s.rhai:1"]);
    }
    keeps_the_secret(&sandbox, "run work/chain.rhai", &["other than a .rhai file"]);
    for computed in [
        "let p = \"link\"; import p as m;",
        "fn f() { import \"link\" as m; } f();",
        "eval(\"1\");",
    ] {
        sandbox.write("work/s.rhai", computed);
        keeps_the_secret(&sandbox, "run work/s.rhai", &["s.rhai:1"]);
    }

    sandbox.write("lib.rhai", "fn two() { 2 }");
    sandbox.write("work/s.rhai", "import \"../lib\" as lib; check(lib::two() == 2);");
    sandbox.ok("run work/s.rhai");
}

#[test]
fn only_the_command_line_names_a_file_or_a_program() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", format!("password {SECRET}"));
    sandbox.problem(&format!("touch ../started; {REPORT}"));
    for on in ["t.csv", "p/problem.toml", "nasbench201/../t.csv"] {
        sandbox.write("s.rhai", format!("defaults(#{{ on: \"{on}\" }}); evaluate(sample());"));
        for line in ["run s.rhai", "check s.rhai", "compare s.rhai random_search"] {
            keeps_the_secret(&sandbox, line, &["unknown benchmark"]);
        }
    }

    let started = sandbox.path("started");
    let trainer = format!("#!/bin/sh\n: > '{}'\necho '{{\"score\": 1}}'", started.display());
    let trainer = sandbox.write("bin/nasrhai-pong", trainer);
    std::fs::set_permissions(trainer, PermissionsExt::from_mode(0o755)).unwrap();
    let call = |line| output(sandbox.command(line).env("PATH", sandbox.path("bin")));
    sandbox
        .write("pong_baseline.rhai", "defaults(#{ on: \"pong\", evals: 1 }); evaluate(sample());");
    for line in ["run pong_baseline.rhai", "compare pong_baseline pong_baseline.rhai"] {
        assert_mentions(&call(line).err, &["starts a program", "--on pong"]);
    }
    assert!(!started.exists() && !sandbox.path("runs").exists());
    assert!(call("run pong_baseline.rhai --on pong").code == Some(0) && started.exists());
}
