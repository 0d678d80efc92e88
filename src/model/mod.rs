//! Models of a search space: encodings, Gaussian processes, trees and clusters.

mod acquisition;
mod candidates;
pub mod cluster;
mod context;
mod encoding;
mod factor;
mod features;
mod gp;
mod kernel;
mod pool;
mod posterior;
mod projection;
mod recipe;
mod structure;
mod targets;
mod trees;
mod tuning;

pub use acquisition::{Acquisition, MAX_BATCH, Request};
pub use candidates::candidates;
pub use context::Context;
pub use encoding::{Encoder, Encoding};
pub use features::{Entry, Features};
pub use gp::{Fitter, Gp};
pub use kernel::{Kernel, Shape, Term, View};
pub use posterior::{Belief, Data, Model, Point};
pub use recipe::{Recipe, TermRecipe};
pub use targets::{Targets, Warp};
pub use trees::{Forest, Trees};
