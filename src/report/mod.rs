//! Results, for people to read.

mod drawing;
mod interval;
mod summary;
mod table_stats;
mod units;

pub use summary::summary;
pub use table_stats::TableStats;
