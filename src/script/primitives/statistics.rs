//! Summaries of a population or an array.

use super::Primitive;
use super::selection::check_comparable;
use crate::script::Fallible;
use crate::script::call::Call;
use crate::script::key::Key;
use crate::search::statistics;

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["mean(items)", "mean(items, key)"],
        doc: "The mean of `key` over a population or an array. Here and below, failed individuals are \
              left out; where too few others remain, the result is negative infinity.",
        example: "check(evaluate(sample(10)).mean(\"validation\") < 1 && mean([1, 2]) == 1.5);",
        call: |call| summarise(call, |values| statistics::mean(values)),
    },
    Primitive {
        signatures: &["median(items)", "median(items, key)"],
        doc: "The median.",
        example: "check(median([7, 1, 2, 3]) == 2.5);",
        call: |call| summarise(call, statistics::median),
    },
    Primitive {
        signatures: &["sd(items)", "sd(items, key)"],
        doc: "The sample standard deviation, which needs two items.",
        example: "check(sd([1, 3, 5]) == 2);",
        call: |call| summarise(call, |values| statistics::sd(values)),
    },
    Primitive {
        signatures: &["min(items)", "min(items, key)"],
        doc: "The lowest value. Between two numbers, it is the lower.",
        example: "check(min([4, 2]) == 2 && min(4, 2) == 2);",
        call: |call| summarise(call, |values| values.iter().copied().reduce(f64::min)),
    },
    Primitive {
        signatures: &["max(items)", "max(items, key)"],
        doc: "The highest value. Between two numbers, it is the higher.",
        example: "check(sample(50).max(\"depth\") == 3);",
        call: |call| summarise(call, |values| values.iter().copied().reduce(f64::max)),
    },
    Primitive {
        signatures: &["sum(items)", "sum(items, key)"],
        doc: "The total, in which true counts as 1.",
        example: "check([1, 2, 3].sum(|v| v > 1) == 2);",
        call: |call| summarise(call, |values| Some(values.iter().sum::<f64>() + 0.0)),
    },
];

fn summarise(call: &Call, summary: fn(&mut [f64]) -> Option<f64>) -> Fallible {
    let key = call.key(1)?;
    // Costs add up across fidelities, but results do not.
    if !matches!(&key, Key::Named(name, _) if name != "fitness" && name != "validation") {
        check_comparable(call.arg(0), &key)?;
    }
    let mut values = call.arg(0).numbers(&key)?;
    let all = values.len();
    values.retain(|value| !value.is_nan());
    let count = values.len();
    // Failures must not end a search that has trained for weeks.
    if count < all && summary(&mut values).is_none() {
        return Ok(f64::NEG_INFINITY.into());
    }
    Ok(summary(&mut values)
        .ok_or_else(|| error!("`{}` needs more items than {count}", call.primitive.name()))?
        .into())
}
