//! Random numbers, from the trial's seed.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use rhai::Dynamic;

use super::Primitive;
use crate::script::Fallible;
use crate::script::call::Call;
use crate::script::values::{Pop, population};

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["rand()", "rand(low, high)"],
        doc: "A float drawn uniformly from 0 up to 1, or from `low` up to `high`.",
        example: "let x = rand(2, 3);\ncheck(x >= 2 && x < 3);",
        call: rand,
    },
    Primitive {
        signatures: &["rand_int(n)", "rand_int(low, high)"],
        doc: "A whole number from 0 to `n - 1`, or from `low` to `high - 1`.",
        example: "check(rand_int(5, 6) == 5);",
        call: rand_int,
    },
    Primitive {
        signatures: &["rand_normal()", "rand_normal(mean, sd)"],
        doc: "A float from a normal distribution, by default the standard one.",
        example: "check(abs(rand_normal(100, 1) - 100) < 10);",
        call: rand_normal,
    },
    Primitive {
        signatures: &["chance(p)"],
        doc: "True with probability `p`. It is always true from 1 up, so it suits `exp(gain / heat)`.",
        example: "check(chance(1) && !chance(0));",
        call: |call| Ok((unit(call)? < call.arg(0).number()?).into()),
    },
    Primitive {
        signatures: &["shuffled(items)"],
        doc: "A new array or population with the same items in random order.",
        example: "check(shuffled([1, 2, 3]).sum() == 6);",
        call: shuffled,
    },
];

fn unit(call: &Call) -> Fallible<f64> {
    Ok(call.host.search()?.random().random())
}

/// The two arguments, or 0 and 1 without them.
fn pair(call: &Call) -> Fallible<(f64, f64)> {
    if call.args.is_empty() {
        Ok((0.0, 1.0))
    } else {
        Ok((call.arg(0).number()?, call.arg(1).number()?))
    }
}

fn rand(call: &Call) -> Fallible {
    let (low, high) = pair(call)?;
    if low > high {
        bail!("`rand` needs `low` to be at most `high`, not {low} and {high}");
    }
    Ok((low + (high - low) * unit(call)?).into())
}

fn rand_int(call: &Call) -> Fallible {
    let first = call.arg(0).integer()?;
    let range =
        call.optional(1).map_or(Ok(0..first), |high| high.integer().map(|high| first..high))?;
    if range.is_empty() {
        bail!(
            "`rand_int` has no number to draw from {} up to, but without, {}",
            range.start,
            range.end
        );
    }
    Ok(call.host.search()?.random().random_range(range).into())
}

fn rand_normal(call: &Call) -> Fallible {
    let (mean, sd) = pair(call)?;
    if sd < 0.0 {
        return Err(call.arg(1).expected("zero or more"));
    }
    Ok((mean + sd * call.host.search()?.random().sample::<f64, _>(StandardNormal)).into())
}

fn shuffled(call: &Call) -> Fallible {
    if call.arg(0).value.is::<Pop>() {
        let mut members = call.arg(0).individuals()?.into_vec();
        members.shuffle(call.host.search()?.random());
        return Ok(population(members));
    }
    let mut items = call.arg(0).items()?;
    items.shuffle(call.host.search()?.random());
    Ok(Dynamic::from_array(items))
}
