//! What the summary, the comparison and the figures all read off a run's trials.

use std::collections::BTreeSet;

use super::units::printable;
use crate::search::statistics::mean;
use crate::search::{Answer, Ending, Results, Trace, Trial};

/// The most notes that are shown.
const NOTES: usize = 5;

/// The answers of the trials that have one.
pub fn answers(results: &Results) -> impl Iterator<Item = &Answer> {
    results.trials.iter().filter_map(|trial| trial.best.as_ref())
}

/// The traces of the trials that kept one.
pub fn traces(results: &Results) -> impl Iterator<Item = &Trace> {
    results.trials.iter().filter_map(|trial| trial.trace.as_ref())
}

/// The mean over the trials, if every one has the number.
pub fn typical(results: &Results, of: fn(&Trial) -> Option<f64>) -> Option<f64> {
    mean(&results.trials.iter().map(of).collect::<Option<Vec<_>>>()?)
}

/// Whether a trial was interrupted, or is still going on.
pub fn is_unfinished(results: &Results) -> bool {
    results.trials.iter().any(|trial| trial.stop.reason == Ending::Unfinished)
}

/// Where a run's numbers come from.
pub fn provenance(Results { source, noise, .. }: &Results) -> String {
    noise.map_or(format!("{source} by real training"), |noise| format!("{source}; noise: {noise}"))
}

/// The first few of the distinct notes of these trials, and how many others there are.
pub fn notes<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Vec<String> {
    let all = BTreeSet::from_iter(trials.into_iter().flat_map(|trial| &trial.notes));
    let rest = (all.len() > NOTES)
        .then(|| format!("{NOTES} of {} notes are shown, and --json has all", all.len()));
    all.into_iter().take(NOTES).map(|note| printable(note)).chain(rest).collect()
}
