//! Results, for people to read: a run's summary, a comparison of runs, and a folder of tables,
//! figures and a page.

mod comparison;
mod curve;
mod drawing;
mod figure;
mod interval;
mod labels;
mod measure;
mod output;
mod page;
mod plane;
mod player;
mod plots;
mod portrait;
mod sheets;
mod significance;
mod summary;
mod table_stats;
mod trainings;
mod trials;
mod units;
mod variant;
mod wording;

pub use comparison::{Comparison, Pair, Standing};
pub use interval::Estimate;
pub use measure::Measure;
pub use output::{Report, exists, rebuild, stored_answer, stored_measure, write};
pub use plane::Plane;
pub use portrait::{Finder, Portrait, Rank};
pub use sheets::listed_evaluations;
pub use summary::summary;
pub use table_stats::TableStats;
pub use trials::is_unfinished;
pub use units::budget;
pub(crate) use units::printable;
