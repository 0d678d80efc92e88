//! Numbers as spreadsheets, R and pandas write them, in any country.

use crate::Result;

const MISSING: [&str; 8] = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"];
/// What stands between thousands, besides the other mark.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The decimal mark of a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

/// Whether a field says that there is no value.
pub fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The fraction that the same digits would give with the point moved, free of rounding error.
pub fn from_percent(percent: f64) -> f64 {
    format!("{percent}e-2").parse().unwrap_or(f64::NAN)
}

/// Whether this is a whole number with one of `signs` between its thousands.
fn is_grouped(text: &str, signs: &[char]) -> bool {
    let digits = |group: &str| group.bytes().all(|digit| digit.is_ascii_digit());
    text.trim_start_matches(['-', '+']).split_once(signs).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && digits(first)
            && !first.starts_with('0')
            && rest.split(signs).all(|group| group.len() == 3 && digits(group))
    })
}

impl Mark {
    /// The mark that a field has, if it is a number with one.
    pub fn shown_by(field: &[u8]) -> Option<Self> {
        let is_number = field.iter().any(u8::is_ascii_digit);
        field.iter().rev().filter(|_| is_number).find_map(|byte| match byte {
            b'.' => Some(Self::Point),
            b',' => Some(Self::Comma),
            _ => None,
        })
    }

    /// A field of the named column: NaN if it is missing, and a fraction if it ends in `%`.
    pub fn read(self, text: &str, column: &str) -> Result<f64> {
        let finite = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        if let Some(number) = finite(text).filter(|_| self == Self::Point) {
            return Ok(number);
        }
        if is_missing(text) {
            return Ok(f64::NAN);
        }
        let (ours, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let percent = text.strip_suffix('%');
        let digits = percent.unwrap_or(text).trim().replace('−', "-");
        if is_grouped(&digits, &[other]) && digits.matches(other).count() == 1 {
            return Err(error!(
                "`{text}` in the column `{column}` has a `{other}` that may group thousands or mark decimals"
            )
            .hint(format!("write all numbers with `{ours}` before the decimals, and no grouping")));
        }
        let (whole, rest) = digits.split_at(digits.find(ours).unwrap_or(digits.len()));
        let signs = [&GAPS[..], &[other]].concat();
        let is_gapped = is_grouped(whole, &GAPS);
        let plain = match is_gapped || is_grouped(whole, &[other]) {
            true => whole.replace(&signs[..], "") + rest,
            false => digits.clone(),
        };
        let number = finite(&plain.replace(',', "."));
        let number = number.map(|it| if percent.is_some() { from_percent(it) } else { it });
        number.ok_or_else(|| error!("`{text}` in the column `{column}` is not a number"))
    }
}
