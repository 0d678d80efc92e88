//! Results, for people to read.

mod drawing;
mod interval;
mod summary;
mod units;

pub use summary::summary;
