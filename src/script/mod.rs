//! Rhai: loading and checking scripts, the primitives that they call, and running trials.

mod call;
mod diagnose;
mod dry_run;
mod extension;
mod fitting;
mod habits;
mod host;
mod interpreter;
mod key;
mod language;
mod lint;
mod loader;
mod manual;
mod memory;
mod options;
mod outline;
mod paying;
mod primitives;
mod properties;
mod queue;
mod run;
mod scan;
mod session;
mod shield;
mod source;
mod suspicions;
mod synopsis;
mod traps;
mod values;

pub use dry_run::DryRun;
pub use extension::{Arguments, Extension, Returned};
pub use manual::{Entry, Section, definitions};
pub use options::Options;
pub use primitives::{Primitive, TOPICS, Topic};
pub use queue::{Observer, Silent};
pub use run::Run;
pub use session::{Reply, Session, Vocabulary};
pub use source::Script;
pub use synopsis::{Parameter, Synopsis};

/// The result of anything that Rhai calls.
type Fallible<T = rhai::Dynamic> = Result<T, Box<rhai::EvalAltResult>>;
