//! Whether a difference is more than chance: the paired t-test, and Holm's correction.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::search::statistics::{mean, sd};

/// The most that the chance may be of finding any difference among variants that have none.
pub const LEVEL: f64 = 0.05;

/// The two-sided p-value for a mean difference of zero. `None` for fewer than two pairs.
pub fn paired_p(differences: &[f64]) -> Option<f64> {
    let (centre, spread, count) = (mean(differences)?, sd(differences)?, differences.len() as f64);
    if spread <= centre.abs() * 1e-12 {
        // Here t is infinite, but two equal differences prove little. The sign test is exact.
        return Some(if centre == 0.0 { 1.0 } else { 0.5_f64.powf(count - 1.0) });
    }
    let t = Some(centre.abs() / spread * count.sqrt()).filter(|t| t.is_finite())?;
    Some((2.0 * StudentsT::new(0.0, 1.0, count - 1.0).ok()?.sf(t)).min(1.0))
}

/// Holm's adjusted p-values, in the same order. Tests that were not made do not count.
pub fn holm(values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut made: Vec<(usize, f64)> =
        values.iter().enumerate().filter_map(|(index, &p)| Some((index, p?))).collect();
    made.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut adjusted, mut highest) = (vec![None; values.len()], 0.0_f64);
    for (rank, &(index, p)) in made.iter().enumerate() {
        highest = highest.max(p * (made.len() - rank) as f64).min(1.0);
        adjusted[index] = Some(highest);
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_differences_get_the_sign_tests_p() {
        assert_eq!(paired_p(&[0.0; 9]), Some(1.0));
        assert_eq!(paired_p(&[0.1; 3]), Some(0.25));
        assert_eq!(paired_p(&[-2.0; 11]), Some(1.0 / 1024.0));
    }

    #[test]
    fn one_pair_is_no_test() {
        assert_eq!([paired_p(&[]), paired_p(&[3.0])], [None, None]);
    }

    #[test]
    fn holm_keeps_the_order_of_the_p_values() {
        let adjusted = holm(&[Some(0.25), None, Some(0.0625), Some(0.1875), Some(0.75)]);
        assert_eq!(adjusted, [Some(0.5625), None, Some(0.25), Some(0.5625), Some(0.75)]);
    }
}
