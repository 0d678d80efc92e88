//! Models of a search space: encodings, Gaussian processes, trees and clusters.

mod encoding;
mod features;
mod structure;

pub use encoding::{Encoder, Encoding, encode};
pub use features::{Entry, Features};
