//! Neural architecture search in short Rhai scripts.
//!
//! ```
//! use nasrhai::{Options, Run, Script};
//!
//! let script = Script::from_text("mine", "loop { evaluate(sample()); }")?;
//! let options = Options { evals: Some(100), trials: 3, ..Options::default() };
//! let results = Run::new(script, options)?.execute(std::sync::Arc::new(nasrhai::Silent))?;
//! assert_eq!(results.trials[2].evals, 100);
//! # Ok::<(), nasrhai::Error>(())
//! ```
//!
//! Imports point one way: [`export`] → [`folder`] → [`report`], [`script`] → [`search`] →
//! [`evaluator`], [`model`] → [`space`].

#[macro_use]
mod error;

mod decay;
pub mod evaluator;
pub mod export;
pub mod files;
pub mod folder;
pub mod model;
pub mod report;
pub mod script;
pub mod search;
pub mod space;

pub use error::{Error, Result, closest};
pub use evaluator::{Benchmark, Noise};
pub use script::{Observer, Options, Run, Script, Silent};
pub use search::{Results, Trial};
