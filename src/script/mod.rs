//! Rhai: loading and checking scripts, the primitives that they call, and running trials.

mod call;
mod diagnose;
mod host;
mod interpreter;
mod key;
mod language;
mod lint;
mod memory;
mod options;
mod outline;
mod paying;
mod primitives;
mod properties;
mod queue;
mod run;
mod shield;
mod source;
mod values;

pub use options::Options;
pub use primitives::{Primitive, TOPICS, Topic};
pub use queue::{Observer, Silent};
pub use run::Run;
pub use source::Script;

/// The result of anything that Rhai calls.
type Fallible<T = rhai::Dynamic> = Result<T, Box<rhai::EvalAltResult>>;
