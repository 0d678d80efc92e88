//! `nasrhai data`, against files and servers on loopback that the tests make.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use common::*;
use sha2::{Digest, Sha256};

/// How the server answers one request.
#[derive(Clone, Copy)]
enum Answer {
    Whole,
    /// Hangs up after this many bytes of the body.
    Cut(usize),
    IgnoreRange,
    Page,
    Status(u16),
}

struct Server {
    address: String,
    /// The first line and the range of each request.
    requests: Arc<Mutex<Vec<(String, usize)>>>,
}

fn read_request(stream: &TcpStream) -> (String, usize) {
    let lines: Vec<String> = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let range = lines.iter().find_map(|line| {
        line.to_lowercase().strip_prefix("range: bytes=")?.strip_suffix('-')?.parse().ok()
    });
    (lines[0].clone(), range.unwrap_or(0))
}

/// Serves `file`, also as a proxy, with one of `answers` for each request and the last from then on.
fn serve(file: Vec<u8>, answers: &'static [Answer]) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server =
        Server { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
    let requests = server.requests.clone();
    std::thread::spawn(move || {
        for (turn, mut stream) in listener.incoming().flatten().enumerate() {
            let mut request = read_request(&stream);
            if request.0.starts_with("CONNECT") {
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                request.1 = read_request(&stream).1;
            }
            let (start, size) = (request.1, file.len());
            requests.lock().unwrap().push(request);
            let answer = answers[turn.min(answers.len() - 1)];
            let (head, body) = match answer {
                Answer::Status(code) => (format!("{code} No"), &[][..]),
                Answer::Page => {
                    ("200 OK\r\nContent-Type: text/html".into(), &b"<html>Log in</html>"[..])
                }
                Answer::IgnoreRange => ("200 OK".into(), &file[..]),
                _ if start >= size => ("416 No".into(), &[][..]),
                _ => (
                    format!("206 Part\r\nContent-Range: bytes {start}-{}/{size}", size - 1),
                    &file[start..],
                ),
            };
            let sent = if let Answer::Cut(count) = answer { &body[..count] } else { body };
            let head = format!(
                "HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            _ = stream.write_all(&[head.as_bytes(), sent].concat());
        }
    });
    server
}

impl Server {
    fn ranges(&self) -> Vec<usize> {
        self.requests.lock().unwrap().iter().map(|request| request.1).collect()
    }
}

fn get(sandbox: &Sandbox, address: &str, expected: &[u8]) -> Command {
    let sha256 = hex::encode(Sha256::digest(expected));
    let mut command = sandbox.command(&format!(
        "data get nasbench101 --url http://{address}/t.tfrecord --sha256 {sha256}"
    ));
    for name in ["all_proxy", "http_proxy", "https_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command
}

fn cache(sandbox: &Sandbox) -> Vec<String> {
    let names = std::fs::read_dir(sandbox.path("cache"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name != ".lock").collect()
}

fn search(sandbox: &Sandbox, on: &str) -> serde_json::Value {
    let mut trials = sandbox
        .json(&format!("run regularized_evolution --evals 60 --set size=3 --on {on}"))["trials"]
        .take();
    trials[0]["notes"].take();
    trials
}

#[test]
fn without_the_table_the_ways_to_get_it_are_named() {
    let sandbox = Sandbox::new();
    sandbox.refuses(
        "run random_search --on nasbench101",
        &["data get nasbench101", "data import", "nasbench101-surrogate"],
    );
    assert!(!sandbox.path("cache").exists());
    assert_mentions(
        &sandbox.ok("data list"),
        &["nasbench201/imagenet16", "423,624 cells, predicted", "data get"],
    );
    assert_eq!(sandbox.json("data list")["tables"][4]["ready"], false);
}

#[test]
fn an_imported_table_answers_as_its_file_does_and_says_that_it_is_not_official() {
    let sandbox = Sandbox::new();
    sandbox.write("t.tfrecord", small_tfrecord());
    assert_mentions(&sandbox.ok("data import t.tfrecord"), &["3 cells", "half of 108 epochs"]);
    assert_eq!(search(&sandbox, "nasbench101"), search(&sandbox, "t.tfrecord"));
    assert_mentions(
        &sandbox.ok("run random_search --on nasbench101"),
        &["t.tfrecord, which is not the official file"],
    );
    assert_eq!(sandbox.json("data list")["tables"][4]["cells"], 3);
}

#[test]
fn a_table_of_format_version_1_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("t.tfrecord", small_tfrecord());
    let stored = include_bytes!("stored/version-1.table");
    sandbox.write("cache/nasbench101.table", stored);
    assert_eq!(sandbox.ok("data export nasbench101"), sandbox.ok("data export t.tfrecord"));

    let marker = br#"version\":1"#;
    let mut newer = stored.to_vec();
    newer[stored.windows(marker.len()).position(|bytes| bytes == marker).unwrap() + marker.len()
        - 1] = b'9';
    sandbox.write("cache/nasbench101.table", newer);
    sandbox.refuses("data stats nasbench101", &["format version 9", "upgrade"]);
    sandbox.write("cache/nasbench101.table", &stored[..stored.len() - 5]);
    sandbox.refuses("data stats nasbench101", &["damaged", "import it again"]);
}

#[test]
fn a_bad_file_leaves_the_cache_whole() {
    let (sandbox, good) = (Sandbox::new(), small_tfrecord());
    sandbox.write("t.tfrecord", &good);
    sandbox.ok("data import t.tfrecord");
    let before = search(&sandbox, "nasbench101");
    let mut flipped = good.clone();
    flipped[700] ^= 1;
    let pointer = b"version https://git-lfs.github.com/spec/v1\n".to_vec();
    let bad = [
        (good[..999].to_vec(), "truncated"),
        (b"<html>404</html>".to_vec(), "HTML"),
        (pointer, "Git LFS"),
        (flipped, "checksum"),
    ];
    for (bytes, word) in bad {
        sandbox.write("bad.tfrecord", &bytes);
        sandbox.refuses("data import bad.tfrecord", &[word]);
        let failure = output(&mut get(&sandbox, &serve(bytes, &[Answer::Whole]).address, &good));
        assert_mentions(&failure.err, &["wrong SHA-256", word]);
        assert_eq!(cache(&sandbox), ["nasbench101.table"]);
        assert_eq!(search(&sandbox, "nasbench101"), before);
    }
    sandbox.ok("data export nasbench201 --out 201.csv");
    sandbox.refuses("data import 201.csv", &["does not hold NAS-Bench-101"]);
}

#[test]
fn interrupted_and_concurrent_imports_leave_the_cache_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("t.tfrecord", small_tfrecord().repeat(1000));
    let expected = search(&sandbox, "t.tfrecord");
    let start = || {
        sandbox
            .command("data import t.tfrecord")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    assert!([(); 3].map(|()| start()).iter_mut().all(|import| import.wait().unwrap().success()));
    for delay in 0..20 {
        let mut import = start();
        std::thread::sleep(std::time::Duration::from_millis(3 * delay));
        import.kill().and_then(|()| import.wait()).unwrap();
        assert_eq!(search(&sandbox, "nasbench101"), expected);
    }
    sandbox.write("cache/.nasrhai-draft123", "left by a killed import");
    sandbox.ok("data import t.tfrecord");
    assert_eq!(cache(&sandbox), ["nasbench101.table"]);
}

#[test]
fn a_download_goes_on_where_it_broke_off_and_is_not_made_twice() {
    let (sandbox, file) = (Sandbox::new(), small_tfrecord());
    let server = serve(
        file.clone(),
        &[
            Answer::Cut(1000),
            Answer::Status(503),
            Answer::Cut(500),
            Answer::Page,
            Answer::Status(404),
            Answer::Whole,
        ],
    );
    for word in ["HTML page", "404"] {
        assert_mentions(&output(&mut get(&sandbox, &server.address, &file)).err, &[word]);
    }
    for _ in 0..2 {
        assert_mentions(
            &output(&mut get(&sandbox, &server.address, &file)).out,
            &["is ready", "3 cells"],
        );
    }
    assert_eq!(server.ranges(), [0, 1000, 1000, 1500, 1500, 1500]);
    assert_eq!(cache(&sandbox), ["nasbench101.table"]);
}

#[test]
fn a_server_without_ranges_or_without_end_is_handled() {
    let file = small_tfrecord();
    let server = serve(file.clone(), &[Answer::Cut(1000), Answer::IgnoreRange]);
    assert_eq!(output(&mut get(&Sandbox::new(), &server.address, &file)).code, Some(0));
    let server = serve(file.clone(), &[Answer::Cut(1000), Answer::Cut(0)]);
    assert_mentions(
        &output(&mut get(&Sandbox::new(), &server.address, &file)).err,
        &["broke off after 1000 bytes"],
    );
}

#[test]
fn a_mirror_must_have_the_official_checksum() {
    let (sandbox, server) = (Sandbox::new(), serve(small_tfrecord(), &[Answer::Whole]));
    let mut command =
        sandbox.command(&format!("data get nasbench101 --full --url http://{}/t", server.address));
    assert_mentions(&output(command.env("NO_PROXY", "127.0.0.1")).err, &["wrong SHA-256"]);
    assert!(cache(&sandbox).is_empty());
}

#[test]
fn the_proxy_variables_are_honoured() {
    let file = small_tfrecord();
    let [origin, proxy] = [(); 2].map(|()| serve(file.clone(), &[Answer::Whole]));
    let through = |no_proxy| {
        let sandbox = Sandbox::new();
        let mut command = get(&sandbox, &origin.address, &file);
        command.env("http_proxy", format!("http://{}", proxy.address)).env("no_proxy", no_proxy);
        assert_eq!(output(&mut command).code, Some(0));
        [&origin, &proxy].map(|server| server.ranges().len())
    };
    assert_eq!(through("example.invalid"), [0, 1]);
    assert_eq!(through("127.0.0.1"), [1, 1]);
}

#[test]
fn stats_are_over_cells_or_over_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("t.tfrecord", small_tfrecord());
    let row = |flags: &str| {
        let text = sandbox.ok(&format!("data stats t.tfrecord {flags}"));
        Vec::from_iter(
            text.lines()
                .find(|line| line.contains("validation"))
                .unwrap()
                .split_whitespace()
                .skip(1),
        )
        .join(" ")
    };
    assert_eq!(row(""), "71.00% 91.00% 81.00% 81.00% 10.00%");
    assert_eq!(row("--noise repeat"), "70.00% 92.00% 81.00% 81.00% 8.70%");
    assert_eq!(row("--epochs 4 --halfway"), "5.50% 15.50% 10.50% 10.50% 5.00%");
    assert_mentions(
        &sandbox.ok("data stats nasbench101-surrogate"),
        &["(predicted)", "227,274", "49,979,274", "5,356,682", "8,459,762", "8,558,503"],
    );
}

#[test]
fn an_export_reads_back_as_the_same_table() {
    let sandbox = Sandbox::new();
    sandbox.write("t.tfrecord", small_tfrecord());
    for (table, file) in [("t.tfrecord", "t.csv"), ("nasbench201/cifar100", "201.csv.gz")] {
        sandbox.ok(&format!("data export {table} --out {file}"));
        assert_eq!(search(&sandbox, file), search(&sandbox, table));
    }
    assert_eq!(sandbox.ok("data export t.csv"), sandbox.read("t.csv"));
    sandbox.refuses("data export nasbench201 --out t.csv", &["exists already"]);
}

#[test]
fn exported_predictions_are_still_predictions() {
    let sandbox = Sandbox::new();
    let mut export = sandbox
        .command("data export nasbench101-surrogate")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let start: Vec<String> = BufReader::new(export.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok)
        .take(121)
        .collect();
    assert!(export.wait().unwrap().success());
    sandbox.write("start.csv", start.join("\n"));
    assert_eq!(sandbox.json("run random_search --on start.csv")["source"], "predicted");
}
