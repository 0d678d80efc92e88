//! The Pong benchmarks: a space of nets, and the trainer in `trainer/` as their program.

use std::sync::Arc;

use serde_json::json;

use super::workers::{DEFAULT_TIMEOUT, Program};
use super::{Benchmark, Fidelity, Objective};
use crate::space::pong;

pub const NAMES: [&str; 2] = ["pong", "pong/thesis"];

const HOW_TO_INSTALL: &str = "the Pong trainer is installed on its own, with torch (about 5 GB). In a clone of nasrhai, run\n\
                              `pip install ./trainer` or `uv tool install ./trainer`";

/// The one of [`NAMES`] with this name.
pub fn benchmark(name: &str) -> Benchmark {
    let (space, settings) = match name {
        // About half of what the Nature CNN needs: a search looks for nets that are cheaper.
        "pong" => {
            (pong::strided(), [("max_steps", json!(150_000)), ("max_flops", json!(6e12))].to_vec())
        }
        _ => (
            pong::thesis(),
            [("actions", json!(6)), ("max_steps", json!(1e9)), ("max_time", json!(3 * 3_600))]
                .to_vec(),
        ),
    };
    let program = Program {
        command: vec!["nasrhai-pong".into()],
        folder: None,
        timeout: DEFAULT_TIMEOUT,
        settings: settings.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        how_to_install: Some(HOW_TO_INSTALL),
        keep_best_only: true,
    };
    let objective = Objective { metric: "score".into(), maximize: true };
    Benchmark::trained(
        name,
        Arc::new(space),
        objective,
        vec![Fidelity { epochs: None, halfway: false }],
        program,
    )
}
