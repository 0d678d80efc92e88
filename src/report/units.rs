//! Numbers as people read them.

use crate::search::Budget;

/// A budget's limits, such as `700 evaluations`.
pub fn budget(budget: Budget) -> String {
    let evals = budget.evals.map(|evals| count(evals as usize) + " evaluations");
    let time = budget.time.map(|time| duration(time) + " of training");
    Vec::from_iter(evals.into_iter().chain(time)).join(" or ")
}

/// Seconds, in the largest unit that keeps the number above one.
pub fn duration(seconds: f64) -> String {
    let (size, name) = time_unit(seconds);
    format!("{:.1} {name}", seconds / size)
}

/// The length in seconds and the name of the largest unit that fits into `seconds`.
pub fn time_unit(seconds: f64) -> (f64, &'static str) {
    let units =
        [(365.25 * 86_400.0, "years"), (86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes")];
    units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1.0, "seconds"))
}

/// A whole number with its thousands grouped.
pub fn count(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

/// A number of any size, to so many significant digits.
pub fn rounded(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".into();
    }
    match value.abs().log10().floor() {
        power @ -6.0..7.0 => format!("{value:.*}", (digits as f64 - 1.0 - power).max(0.0) as usize),
        _ => format!("{value:.*e}", digits - 1),
    }
}

/// A count as it is, and any other number to five significant digits.
pub fn significant(number: f64) -> String {
    let rounded: f64 = if number.fract() == 0.0 && number.abs() < 1e9 {
        number
    } else {
        format!("{number:.4e}").parse().unwrap_or(number)
    };
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A user's text on one line, without the characters that terminals obey and XML forbids.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
