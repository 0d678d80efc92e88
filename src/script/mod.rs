//! Rhai: loading and checking scripts, the primitives that they call, and running trials.

mod call;
mod diagnose;
mod host;
mod interpreter;
mod language;
mod lint;
mod memory;
mod primitives;
mod properties;
mod run;
mod source;
mod values;

pub use primitives::{Primitive, TOPICS, Topic};
pub use run::{Observer, Options, Run, Silent};
pub use source::Script;

/// The result of anything that Rhai calls.
type Fallible<T = rhai::Dynamic> = Result<T, Box<rhai::EvalAltResult>>;
