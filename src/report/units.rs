//! Numbers as people read them.

/// Seconds, in the largest unit that keeps the number above one.
pub fn duration(seconds: f64) -> String {
    let units =
        [(365.25 * 86_400.0, "years"), (86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes")];
    let (size, name) =
        units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1.0, "seconds"));
    format!("{:.1} {name}", seconds / size)
}

/// A whole number with its thousands grouped.
pub fn count(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}
