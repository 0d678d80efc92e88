//! The exponential in a form that loops vectorise, on whichever processor they find themselves.
//! Libraries offer it either for one number at a time, or for the processor that they were built for.

use std::f64::consts::LOG2_E;

/// `ln 2`, in a part that whole multiples leave exact, and the rest.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
/// Adding this rounds to a whole number, which then stands in the lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// The Taylor series, `1 / n!`.
const SERIES: [f64; 13] = {
    let (mut series, mut n) = ([1.0; 13], 1);
    while n < series.len() {
        series[n] = series[n - 1] / n as f64;
        n += 1;
    }
    series
};

/// `exp(-x)` for `x` from about 0 on, cut off before products of it become subnormal, and slow.
#[inline(always)]
pub fn decay(x: f64) -> f64 {
    let power = if x < 150.0 { -x } else { -150.0 };
    let rounded = power * LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let rest = power - twos * LN_2[0] - twos * LN_2[1];
    // The even and the odd terms are summed side by side.
    let (square, mut even, mut odd, mut n) = (rest * rest, SERIES[12], 0.0, 12);
    while n > 0 {
        n -= 2;
        (even, odd) = (even * square + SERIES[n], odd * square + SERIES[n + 1]);
    }
    f64::from_bits((even + odd * rest).to_bits().wrapping_add(rounded.to_bits() << 52))
}

#[cfg(test)]
mod tests {
    use super::decay;

    #[test]
    fn it_is_the_exponential_to_the_last_digits() {
        for x in (-10..150_000).map(|step| f64::from(step) / 1e3) {
            assert!((decay(x) / (-x).exp() - 1.0).abs() < 1e-15, "{x}");
        }
        assert_eq!([decay(0.0), decay(f64::INFINITY)], [1.0, decay(150.0)]);
    }
}
