//! Pipes, colours and folders, for every subcommand.

use std::fs::{File, set_permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::common::*;

const NOBODY: u32 = 65_534;

/// Calls that write no file.
const READERS: &[&str] = &[
    "--help",
    "run random_search --evals 5",
    "run random_search --evals 5 --json",
    "compare random_search local_search --evals 5 --trials 2",
    "check random_search",
    "show conv3x3/0-1,1-2",
    "export conv3x3/0-1,1-2",
    "docs mutate",
    "scripts",
    "completions bash",
    "data list",
    "data stats t.tfrecord",
    "data export t.tfrecord",
];

/// Calls that do, each with what it cannot write in a read-only folder.
const WRITERS: &[(&str, &str)] = &[
    ("run random_search --evals 5 --out new", "new"),
    ("run random_search --evals 1 --on p/problem.toml", "--out"),
    ("compare random_search local_search --evals 5 --trials 2 --out new", "new"),
    ("new new/mine", "new"),
    ("definitions new", "new"),
    ("export conv3x3/0-1,1-2 --format json --out new", "new"),
    ("resume out", "out"),
    ("report out", "out"),
    ("data import t.tfrecord", "NASRHAI_DATA"),
    ("data export t.tfrecord --out new", "new"),
];

fn prepared() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.tfrecord", small_tfrecord());
    sandbox.problem(REPORT);
    sandbox.ok("run random_search --evals 5 --out out");
    sandbox
}

/// Makes every call, and then clears away what it made.
fn each_call(sandbox: &Sandbox, check: impl Fn(&str, Command)) {
    for line in READERS.iter().chain(WRITERS.iter().map(|writer| &writer.0)) {
        check(line, sandbox.command(line));
        let new = sandbox.path("new");
        _ = std::fs::remove_dir_all(&new).or_else(|_| std::fs::remove_file(&new));
    }
}

fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn pipes_without_a_reader_are_no_error() {
    let sandbox = prepared();
    each_call(&sandbox, |line, mut command| {
        let status = command.stdout(closed_pipe()).stderr(closed_pipe()).output().unwrap().status;
        assert_eq!(status.code(), Some(0), "{line}");
    });
    let failure = sandbox.command("run missing.rhai").stderr(closed_pipe()).output().unwrap();
    assert_eq!(failure.status.code(), Some(1));
}

#[test]
fn a_session_ends_with_its_reader_though_its_input_is_still_open() {
    let (sandbox, (input, mut keys)) = (Sandbox::new(), std::io::pipe().unwrap());
    keys.write_all(b"1 + 1\n").unwrap();
    let mut session = sandbox.command("repl").stdin(input).stdout(closed_pipe()).spawn().unwrap();
    wait_until(|| session.try_wait().unwrap().is_some());
    assert!(session.wait().unwrap().success());
}

#[test]
fn a_run_into_a_folder_outlives_the_reader_of_its_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("s.rhai", "loop { print(evaluate(sample())); }");
    let run = output(sandbox.command("run s.rhai --evals 50 --out out").stdout(closed_pipe()));
    assert_mentions(&run.err, &["The report is"]);
    assert_eq!(sandbox.json("report out")["variants"][0]["trials"][0]["evals"], 50);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_no_crash() {
    let (sandbox, full) = (prepared(), || File::options().write(true).open("/dev/full").unwrap());
    for line in READERS.iter().filter(|line| **line != "--help") {
        let output = output(sandbox.command(line).stdout(full()));
        assert!(output.code == Some(1) && output.err.contains("cannot write"), "{line}");
    }
    for line in ["run missing.rhai", "check missing.rhai lost.rhai"] {
        assert_eq!(output(sandbox.command(line).stderr(full())).code, Some(1));
    }
}

#[test]
fn without_a_terminal_or_with_no_color_nothing_steers_one() {
    let sandbox = prepared();
    each_call(&sandbox, |line, mut command| {
        let Output { code, out, err } = output(command.stdin(File::open("/dev/null").unwrap()));
        assert!(code == Some(0) && !(out + err.as_str()).contains(['\x1b', '\r']), "{line}");
    });
    for line in ["--help", "run missing.rhai", "run --mistake"] {
        let is_coloured = |no_color| {
            let mut command = sandbox.command(line);
            let output = output(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color));
            (output.out + output.err.as_str()).contains('\x1b')
        };
        assert_eq!([is_coloured(""), is_coloured("1")], [true, false], "{line}");
    }
}

#[test]
fn a_read_only_folder_stops_only_what_must_write_there() {
    let sandbox = prepared();
    // Root may write anywhere, so it runs a copy of the program as another user.
    let program = sandbox.path("nasrhai");
    let built = env!("CARGO_BIN_EXE_nasrhai");
    assert!(Command::new("cp").arg(built).arg(&program).status().unwrap().success());
    let is_root = program.metadata().unwrap().uid() == 0;
    let set_mode = |mode| {
        for path in ["", "out", "out/.lock", "out/figures"] {
            set_permissions(sandbox.path(path), PermissionsExt::from_mode(mode)).unwrap();
        }
    };
    let call = |line: &str| {
        let mut command = Command::new(&program);
        command.args(line.split_whitespace()).current_dir(sandbox.path(""));
        command
            .env("HOME", sandbox.path(""))
            .env_remove("XDG_CACHE_HOME")
            .env_remove("NASRHAI_DATA");
        output(if is_root { command.uid(NOBODY).gid(NOBODY) } else { &mut command })
    };
    set_mode(0o555);
    for line in READERS {
        assert_eq!(call(line).code, Some(0), "{line}");
    }
    for (line, named) in WRITERS {
        let output = call(line);
        assert_eq!(output.code, Some(1), "{line}");
        assert_mentions(&output.err, &["Permission denied", named]);
    }
    set_mode(0o755);
}
