//! Summaries of a population or an array, and its numbers on other scales.

use rhai::{Array, Dynamic, FnPtr};
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker};

use super::Primitive;
use super::selection::{check_comparable, last_if_failed, scores};
use crate::script::Fallible;
use crate::script::call::Call;
use crate::script::key::Key;
use crate::script::language::MAX_NESTING;
use crate::script::values::array;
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
    Primitive {
        signatures: &["ranks(items)", "ranks(items, key)"],
        doc: "An array of each item's rank, from 1 for the lowest. Ties share the mean of their ranks, \
              and failed individuals come lowest.",
        example: "check(ranks([0.5, 0.9, 0.5]) == [1.5, 3.0, 1.5]);",
        call: |call| {
            let values = Vec::from_iter(scores(call, 1)?.into_iter().map(last_if_failed));
            Ok(array(Data::new(values).ranks(RankTieBreaker::Average)))
        },
    },
    Primitive {
        signatures: &["standardized(items)", "standardized(items, key)"],
        doc: "An array of each item's distance from the mean, in standard deviations: all zero if the items \
              do not differ. A failed individual counts as equal to the lowest of the others.",
        example: "check(standardized([1, 3, 5]) == [-1.0, 0.0, 1.0]);",
        call: standardized,
    },
    Primitive {
        signatures: &["softmax(items)", "softmax(items, key)"],
        doc: "An array of probabilities in proportion to the exponential of each value, without overflow. \
              A failed individual gets none, unless all have failed.",
        example: "check(softmax([1000, 1000]) == [0.5, 0.5]);\n\
                  let pop = evaluate(sample(10));\nlet parent = pop.weighted(softmax(pop, |x| x.fitness / 0.01));",
        call: softmax,
    },
    Primitive {
        signatures: &["elementwise(a, f)", "elementwise(a, b, f)"],
        doc: "An array shaped like `a`, however deeply it is nested, of what `f` gives for each entry, \
              or for each pair of entries of `a` and `b`.",
        example: "check(elementwise([[1, 2], [3]], [[10, 20], [30]], |a, b| a + b) == [[11, 22], [33]]);",
        call: |call| {
            let last = call.args.len() - 1;
            let arrays = (0..last).map(|at| call.arg(at).items().map(Dynamic::from_array));
            elementwise(call, &call.arg(last).function()?, arrays.collect::<Fallible<_>>()?, 0)
        },
    },
];

fn standardized(call: &Call) -> Fallible {
    let mut values = scores(call, 1)?;
    let [lowest, highest] =
        [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
    if lowest.is_infinite() || highest.is_infinite() {
        bail!("`standardized` needs finite numbers");
    }
    values.iter_mut().for_each(|value| *value = value.max(lowest));
    let scale = statistics::mean(&values).zip(statistics::sd(&values)).filter(|_| lowest < highest);
    Ok(array(values.iter().map(|value| scale.map_or(0.0, |(mean, sd)| (value - mean) / sd))))
}

fn softmax(call: &Call) -> Fallible {
    let values = Vec::from_iter(scores(call, 1)?.into_iter().map(last_if_failed));
    let peak = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // The first case serves where the peak is infinite.
    let weight = |&value: &f64| if value == peak { 1.0 } else { libm::exp(value - peak) };
    let total: f64 = values.iter().map(weight).sum();
    Ok(array(values.iter().map(|value| weight(value) / total)))
}

fn elementwise(call: &Call, function: &FnPtr, operands: Vec<Dynamic>, depth: usize) -> Fallible {
    let lengths =
        Vec::from_iter(operands.iter().map(|it| it.as_array_ref().ok().map(|it| it.len())));
    if lengths.iter().any(|length| *length != lengths[0]) {
        bail!("`elementwise` needs two arrays of the same shape");
    }
    let Some(length) = lengths[0] else {
        return function.call_raw(call.context, None, operands).map(Dynamic::flatten);
    };
    if depth == MAX_NESTING {
        bail!("`elementwise` takes arrays that are nested at most {MAX_NESTING} deep");
    }
    let mut rows = Vec::from_iter(operands.into_iter().map(|row| row.cast::<Array>().into_iter()));
    let entries = (0..length).map(|_| {
        elementwise(call, function, rows.iter_mut().filter_map(Iterator::next).collect(), depth + 1)
    });
    entries.collect::<Fallible<_>>().map(Dynamic::from_array)
}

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
