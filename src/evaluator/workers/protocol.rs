//! What a program is told, and what its answer means. `docs/training.md` is the specification.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::output::quotable;
use crate::evaluator::Job;
use crate::space::Space;

/// The most metrics and curves that are kept from one evaluation.
const MAX_METRICS: usize = 200;
/// The most arrays and objects inside one another.
const MAX_NESTING: isize = 64;
/// The most of a program's own words that go into a status or a reason.
const QUOTED: usize = 300;

/// Values that every evaluation of a run is given.
pub type Settings = Map<String, Value>;

/// The result of one evaluation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Its finite numbers. `time` is always among them.
    pub metrics: BTreeMap<String, f64>,
    /// Its series of points, such as a learning curve.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub curves: BTreeMap<String, Vec<[f64; 2]>>,
    /// Why it failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// What is wrong with an evaluation.
pub enum Fault {
    /// This cell did not train.
    Failed(String),
    /// It ended well, but its last line does not name the objective.
    NoObjective(String),
    /// The program says that no cell could get further.
    Fatal(String),
}

/// A program's standard input.
pub fn input(space: &dyn Space, job: Job, epochs: Option<u32>, settings: &Settings) -> String {
    let genes = space
        .genes()
        .iter()
        .zip(space.values(job.cell.genome()))
        .map(|(gene, value)| (gene.name(), json!(value)));
    // Below 2^31, which every library takes as a seed.
    let mut input = json!({ "genes": Value::from_iter(genes), "seed": job.seed >> 33 });
    if let Some(epochs) = epochs {
        input["epochs"] = epochs.into();
    }
    if !settings.is_empty() {
        input["settings"] = settings.clone().into();
    }
    format!("{input}\n")
}

/// As JSON5, so that Python's `NaN` spoils one metric and not the whole line. It becomes null.
fn object(line: &str) -> Option<Map<String, Value>> {
    let line = line.trim_start_matches('\u{feff}');
    (line.starts_with('{') && is_shallow(line)).then(|| json5::from_str(line).ok())?
}

/// Whether the JSON5 reader, which recurses without a limit, is safe on this line. A comment could
/// hide brackets or quotes, so there may be none.
fn is_shallow(line: &str) -> bool {
    let (mut bytes, mut quote, mut depth) = (line.bytes(), None, 0);
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(_), _) => quote = quote.filter(|&open| open != byte),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'[' | b'{') if depth == MAX_NESTING => return false,
            (None, b'[' | b'{') => depth += 1,
            (None, b']' | b'}') => depth -= 1,
            (None, b'/') => return false,
            _ => {}
        }
    }
    true
}

/// The share done and the words to show, for a line of standard output.
pub fn progress(line: &str) -> (Option<f64>, String) {
    match object(line).filter(|object| object.contains_key("progress")) {
        Some(object) => {
            let status = object.get("status").and_then(Value::as_str).unwrap_or_default();
            (
                object["progress"].as_f64().map(|share| share.clamp(0.0, 1.0)),
                quotable(status, QUOTED),
            )
        }
        None => (None, quotable(line, QUOTED)),
    }
}

fn curve(points: &[Value]) -> Option<Vec<[f64; 2]>> {
    let point = |(index, point): (usize, &Value)| match point.as_array().map(|pair| &pair[..]) {
        Some([x, y]) => Some([x.as_f64()?, y.as_f64()?]),
        _ => Some([index as f64 + 1.0, point.as_f64()?]),
    };
    Some(points.iter().enumerate().filter_map(point).collect::<Vec<_>>())
        .filter(|curve| !curve.is_empty())
}

/// Reads the last line of standard output. `trouble` is how the process went wrong, if it did.
pub fn report(
    line: &str,
    trouble: Option<String>,
    objective: &str,
    seconds: f64,
) -> (Report, Option<Fault>) {
    let parsed = object(line);
    let object = parsed.clone().unwrap_or_default();
    let mut report = Report::default();
    for (name, value) in
        object.get_key_value(objective).into_iter().chain(object.iter().take(MAX_METRICS))
    {
        report.metrics.extend(
            value.as_f64().or(value.as_bool().map(f64::from)).map(|number| (name.clone(), number)),
        );
        report.curves.extend(
            value.as_array().and_then(|points| curve(points)).map(|points| (name.clone(), points)),
        );
    }
    let time = report.metrics.get("time").copied().filter(|&time| time >= 0.0);
    report.metrics.insert("time".into(), time.unwrap_or(seconds));

    // A number named `error` is a metric.
    let said = object
        .get("error")
        .and_then(Value::as_str)
        .filter(|why| !why.is_empty())
        .map(|why| quotable(why, 4 * QUOTED));
    let fault = match (said, trouble, object.get(objective)) {
        (Some(why), ..) if object.get("fatal") == Some(&Value::Bool(true)) => {
            Some(Fault::Fatal(why))
        }
        (Some(why), ..) | (None, Some(why), _) => Some(Fault::Failed(why)),
        _ if parsed.is_none() && line.is_empty() => {
            Some(Fault::Failed("it printed nothing on standard output".into()))
        }
        _ if parsed.is_none() => Some(Fault::Failed(format!(
            "its last line is not a JSON object: {}",
            quotable(line, QUOTED)
        ))),
        _ if report.metrics.contains_key(objective) => None,
        (.., Some(Value::Null)) => {
            Some(Fault::Failed(format!("its `{objective}` is not a finite number")))
        }
        (.., Some(_)) => Some(Fault::NoObjective(format!("its `{objective}` is not a number"))),
        (.., None) => {
            let names = quotable(&Vec::from_iter(object.keys().cloned()).join(", "), QUOTED);
            Some(Fault::NoObjective(format!("its last line has no `{objective}`, only: {names}")))
        }
    };
    if let Some(Fault::Failed(why) | Fault::NoObjective(why) | Fault::Fatal(why)) = &fault {
        report.metrics.retain(|name, _| name == "time");
        report.failure = Some(why.clone());
    }
    (report, fault)
}
