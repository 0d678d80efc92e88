//! What the integration tests share.
#![allow(dead_code)]

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use nasrhai::{Observer, Options, Result, Results, Run, Script};
use prost::encoding::{WireType, double, encode_key, encode_varint, int64};

pub const SURROGATE: &str = "nasbench101-surrogate";

#[derive(Default)]
struct Lines(Mutex<Vec<String>>);

impl Observer for Lines {
    fn print(&self, line: &str) {
        self.0.lock().unwrap().push(line.into());
    }
}

pub fn on(benchmark: impl AsRef<Path>) -> Options {
    Options { on: Some(benchmark.as_ref().to_str().unwrap().into()), ..Options::default() }
}

pub fn execute(script: Script, options: Options) -> Result<(Results, Vec<String>)> {
    let lines = Arc::new(Lines::default());
    let results = Run::new(script, options)?.execute(lines.clone())?;
    Ok((results, std::mem::take(&mut lines.0.lock().unwrap())))
}

pub fn try_run(text: &str, options: Options) -> Result<(Results, Vec<String>)> {
    execute(Script::from_text("test.rhai", text)?, options)
}

#[track_caller]
pub fn run_with(text: &str, options: Options) -> Results {
    try_run(text, options).unwrap_or_else(|error| panic!("{error}")).0
}

#[track_caller]
pub fn run(text: &str) -> Results {
    run_with(text, Options::default())
}

#[track_caller]
pub fn printed_with(text: &str, options: Options) -> Vec<String> {
    try_run(text, options).unwrap_or_else(|error| panic!("{error}")).1
}

#[track_caller]
pub fn printed(text: &str) -> Vec<String> {
    printed_with(text, Options::default())
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is missing from:\n{text}");
    }
}

/// A file without the player's code and data, which are a page's only scripts.
pub fn without_player(text: &str) -> String {
    let Some((before, rest)) = text.split_once(r#"<script id="reels""#) else { return text.into() };
    before.to_owned() + rest.splitn(3, "</script>").last().unwrap()
}

/// Checks that the script fails with these words in the message or hint, a caret, and no Rust.
#[track_caller]
pub fn fails_with(text: &str, options: Options, words: &[&str]) -> String {
    let Err(error) = try_run(text, options) else { panic!("this did not fail: {text}") };
    let prose = format!("{}\n{}", error.message(), error.advice().unwrap_or_default());
    assert_mentions(&prose, words);
    for rust in ["i64", "f64", "nasrhai::", "Immutable", "FnPtr", "anon$", "Dynamic"] {
        assert!(!prose.contains(rust), "`{rust}` shows in:\n{error}");
    }
    assert_mentions(&error.to_string(), &["test.rhai:", "^"]);
    error.to_string()
}

#[track_caller]
pub fn fails(text: &str, words: &[&str]) -> String {
    fails_with(text, Options::default(), words)
}

/// A file beside the checkout that may not be redistributed. Tests that need one are `#[ignore]`d.
pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path)
}

pub fn shared_rows(path: &str) -> impl Iterator<Item = HashMap<String, String>> + use<> {
    let file = flate2::read::GzDecoder::new(File::open(shared(path)).unwrap());
    csv::Reader::from_reader(file).into_deserialize().map(|row| row.unwrap())
}

/// A scratch folder in which the command runs, with a table cache of its own.
pub struct Sandbox(tempfile::TempDir);

pub struct Output {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("nasrhai é ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is the arguments, with spaces between them.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nasrhai"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env("NASRHAI_DATA", self.path("cache")).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn call(&self, line: &str) -> Output {
        output(&mut self.command(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let output = self.call(line);
        assert_eq!(output.code, Some(0), "{}", output.err);
        output.out
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let output = self.call(line);
        assert!(
            matches!(output.code, Some(1 | 2)),
            "{:?}\n{}{}",
            output.code,
            output.out,
            output.err
        );
        assert_mentions(&output.err, words);
    }
}

/// Waits until `condition` holds, for a minute at most.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !condition() {
        assert!(start.elapsed().as_secs() < 60, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// Prints metrics that depend on the genes and the seed alone.
pub const REPORT: &str =
    r#"echo "{\"accuracy\": 0.$n, \"time\": $((1 + n % 9)), \"size\": $((n % 1000))}""#;

impl Sandbox {
    /// Writes `p/problem.toml`, whose program is `body` in `sh`. It has `$input`, and `$n` made from it.
    pub fn problem(&self, body: &str) {
        self.write(
            "p/train.sh",
            format!("read -r input\nn=$(printf %s \"$input\" | cksum)\nn=${{n%% *}}\n{body}\n"),
        );
        let genes = "depth = [2, 3, 4]\nactivation = ['relu', 'gelu']\nwidth = { min = 8, max = 512, log = true }\nrate = { min = 1e-4, max = 1e-1, log = true }";
        self.write(
            "p/problem.toml",
            format!("command = ['sh', 'train.sh']\nmaximize = 'accuracy'\n[genes]\n{genes}\n"),
        );
    }

    /// The same, with a program that fails for half of the cells.
    pub fn problem_that_fails_on_gelu(&self) {
        self.problem(&format!("case $input in *gelu*) exit 1;; esac\n{REPORT}"));
    }

    /// The whole lines of the first trial's journal.
    pub fn journal(&self, folder: &str) -> Vec<serde_json::Value> {
        let text = std::fs::read(self.path(&format!("{folder}/{TRIAL}/journal.jsonl")))
            .unwrap_or_default();
        text.split_inclusive(|&byte| byte == b'\n')
            .map_while(|line| serde_json::from_slice(line.strip_suffix(b"\n")?).ok())
            .collect()
    }

    /// The journal's entries of one kind.
    pub fn entries(&self, folder: &str, kind: &str) -> Vec<serde_json::Value> {
        self.journal(folder).iter().filter_map(|entry| entry.get(kind).cloned()).collect()
    }
}

/// The first trial's folder within a run's.
pub const TRIAL: &str = "training/run-0/seed-0";

pub fn output(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output { code: output.status.code(), out, err }
}

/// A TFRecord frame around any bytes.
pub fn frame(body: &[u8]) -> Vec<u8> {
    let checksum = |bytes: &[u8]| {
        let crc = crc32c::crc32c(bytes);
        crc.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
    };
    let length = (body.len() as u64).to_le_bytes();
    [&length[..], &checksum(&length), body, &checksum(body)].concat()
}

/// One training run in the official layout. Its time is ten seconds an epoch, its test accuracy a
/// point below `validation`, and at the halfway point all three are halved.
pub fn record(adjacency: &str, ops: &str, epochs: u32, validation: f64) -> Vec<u8> {
    let mut metrics = Vec::new();
    for share in [0.0, 0.5, 1.0] {
        let epochs = f64::from(epochs);
        let mut checkpoint = Vec::new();
        for (tag, value) in
            (1..).zip([epochs, 10.0 * epochs, 1.0, validation, validation - 0.01, 7.0])
        {
            double::encode(tag, &(share * value), &mut checkpoint);
        }
        encode_key(1, WireType::LengthDelimited, &mut metrics);
        encode_varint(checkpoint.len() as u64, &mut metrics);
        metrics.extend(checkpoint);
    }
    int64::encode(2, &1_000_001, &mut metrics);
    let text = base64_simd::STANDARD.encode_to_string(metrics);
    let lines: String = text
        .as_bytes()
        .chunks(76)
        .map(|line| format!("{}\n", str::from_utf8(line).unwrap()))
        .collect();
    frame(serde_json::json!(["0", epochs, adjacency, ops, lines]).to_string().as_bytes())
}

/// A file of the three one-op chains, each trained three times for 4 and for 108 epochs.
pub fn small_tfrecord() -> Vec<u8> {
    let mut bytes = Vec::new();
    for (repeat, epochs) in (0..3).flat_map(|repeat| [(repeat, 108), (repeat, 4)]) {
        for (op, quality) in
            [("conv3x3-bn-relu", 0.9), ("conv1x1-bn-relu", 0.8), ("maxpool3x3", 0.7)]
        {
            let validation =
                if epochs == 4 { 1.0 - quality } else { quality } + 0.01 * f64::from(repeat);
            bytes.extend(record("010001000", &format!("input,{op},output"), epochs, validation));
        }
    }
    bytes
}
