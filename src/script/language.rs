//! Rhai as scripts get it: limits that are the same in every build, and none of its silent traps.

use std::cmp::Ordering;

use rhai::packages::{Package, StandardPackage};
use rhai::{
    Array, Dynamic, Engine, FnPtr, ImmutableString, Map, NativeCallContext, OptimizationLevel,
};

use super::Fallible;
use super::call::whole;
use super::memory;

/// The most function calls inside one another.
pub const MAX_CALL_DEPTH: usize = 500;
/// The most expressions and blocks inside one another.
pub const MAX_NESTING: usize = 200;
/// Enough for both limits at once. Pages that are never touched cost nothing.
pub const STACK_BYTES: usize = 512 << 20;
/// The precedence of Rhai's own `<` and `>`.
const COMPARISON_PRECEDENCE: u8 = 130;

/// Runs `work` where the stack is deep enough for a script at its limits.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> crate::Result<T> + Send) -> crate::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| error!("cannot start a thread: {cause}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// An engine without the primitives, which can read no file and no clock.
pub fn engine() -> Engine {
    let mut engine = Engine::new_raw();
    engine
        .register_global_module(StandardPackage::new().as_shared_module())
        // The checks read the script as it was written.
        .set_optimization_level(OptimizationLevel::None)
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_NESTING, MAX_NESTING)
        .set_fail_on_invalid_map_property(true)
        .disable_symbol("eval");
    strict_comparisons(&mut engine);
    lenient_numbers(&mut engine);
    sorting(&mut engine);
    strict_tests(&mut engine);
    json(&mut engine);
    guards(&mut engine);
    engine
}

/// Stock Rhai answers `false` when it orders unlike types. As operators of our own, `<` and its
/// kin exist only for the pairs registered here.
fn strict_comparisons(engine: &mut Engine) {
    macro_rules! compare {
        ($($op:tt)*) => {$(
            let name = stringify!($op);
            engine.disable_symbol(name);
            engine.register_custom_operator(name, COMPARISON_PRECEDENCE).expect("it is disabled");
            engine.register_fn(name, |a: i64, b: i64| a $op b);
            engine.register_fn(name, |a: f64, b: f64| a $op b);
            engine.register_fn(name, |a: i64, b: f64| (a as f64) $op b);
            engine.register_fn(name, |a: f64, b: i64| a $op (b as f64));
            engine.register_fn(name, |a: char, b: char| a $op b);
            engine.register_fn(name, |a: ImmutableString, b: ImmutableString| a $op b);
        )*};
    }
    compare!(< <= > >=);
}

/// Integers where floats are due, and whole floats as the ends of a range.
fn lenient_numbers(engine: &mut Engine) {
    macro_rules! of_integer {
        ($($name:ident)*) => {$(engine.register_fn(stringify!($name), |x: i64| (x as f64).$name());)*};
    }
    of_integer!(sqrt exp ln sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh to_radians to_degrees);
    of_integer!(is_nan is_finite is_infinite);
    engine.register_fn("log", |x: i64| (x as f64).log10());
    for name in ["floor", "ceiling", "round", "int"] {
        engine.register_fn(name, |x: i64| x);
    }
    macro_rules! of_mixed_pair {
        ($name:literal, $function:expr) => {
            engine.register_fn($name, |a: i64, b: f64| $function(a as f64, b));
            engine.register_fn($name, |a: f64, b: i64| $function(a, b as f64));
        };
        ($name:literal, $function:expr, integers too) => {
            of_mixed_pair!($name, $function);
            engine.register_fn($name, |a: i64, b: i64| $function(a as f64, b as f64));
        };
    }
    of_mixed_pair!("log", f64::log, integers too);
    of_mixed_pair!("atan", f64::atan2, integers too);
    of_mixed_pair!("hypot", f64::hypot, integers too);
    fn end(x: f64) -> crate::Result<i64> {
        whole(x).ok_or_else(|| error!("a range needs whole numbers, not {x}"))
    }
    of_mixed_pair!("..", |a, b| -> Fallible<_> { Ok(end(a)?..end(b)?) });
    of_mixed_pair!("..=", |a, b| -> Fallible<_> { Ok(end(a)?..=end(b)?) });
    engine.register_fn("range", |count: i64| 0..count);
    engine.register_fn("range", |count: f64| -> Fallible<_> { Ok(0..end(count)?) });
    engine.register_fn("xor", |a: i64, b: i64| a ^ b).register_fn("xor", |a: bool, b: bool| a ^ b);
}

/// Stock Rhai leaves an array unsorted when the comparison gives a float.
fn sorting(engine: &mut Engine) {
    for name in ["sort", "sort_by"] {
        engine.register_fn(
            name,
            |context: NativeCallContext, items: &mut Array, compare: FnPtr| -> Fallible<()> {
                sorted(&context, items, &compare).map(|sorted| *items = sorted)
            },
        );
    }
    for name in ["order", "order_by"] {
        engine.register_fn(name, |context: NativeCallContext, items: Array, compare: FnPtr| {
            sorted(&context, &items, &compare)
        });
    }
}

/// Stock Rhai takes any answer but `true` for `false`.
fn strict_tests(engine: &mut Engine) {
    /// The items from `from` on are tested until one gives `wanted`.
    fn seek(
        context: &NativeCallContext,
        items: &mut Array,
        test: &FnPtr,
        (from, wanted): (usize, bool),
    ) -> Fallible<Option<usize>> {
        for (at, item) in items.iter_mut().enumerate().skip(from) {
            // As in Rhai's own methods, a closure takes the item as `this` or first, and then its index.
            let (name, index) = (context.fn_name(), [Dynamic::from_int(at as i64)]);
            let verdict =
                test.call_raw_with_extra_args(name, context, Some(item), [], index, Some(0))?;
            if verdict.as_bool().map_err(|_| error!("the test must give true or false"))? == wanted
            {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
    for (name, decisive) in [("some", true), ("all", false)] {
        engine.register_fn(
            name,
            move |context: NativeCallContext, items: &mut Array, test: FnPtr| {
                seek(&context, items, &test, (0, decisive)).map(|found| found.is_some() == decisive)
            },
        );
    }
    engine.register_fn(
        "filter",
        |context: NativeCallContext, mut items: Array, test: FnPtr| -> Fallible<Array> {
            let (mut kept, mut from) = (Array::new(), 0);
            while let Some(at) = seek(&context, &mut items, &test, (from, true))? {
                kept.push(items[at].take());
                from = at + 1;
            }
            Ok(kept)
        },
    );
}

/// Stock Rhai writes the name of a Rust type for a cell. Here it is the text that it prints as.
fn json(engine: &mut Engine) {
    fn spell_out(context: &NativeCallContext, value: &mut Dynamic) -> Fallible<()> {
        // A shared value is left to Rhai, which knows a cycle when it meets one.
        if value.is_shared() {
            return Ok(());
        }
        if value.is_variant() {
            *value =
                context.call_native_fn::<ImmutableString>("to_string", (value.take(),))?.into();
        } else if let Some(mut items) = value.write_lock::<Array>() {
            return items.iter_mut().try_for_each(|item| spell_out(context, item));
        }
        let Some(mut map) = value.write_lock::<Map>() else { return Ok(()) };
        map.values_mut().try_for_each(|item| spell_out(context, item))
    }
    engine.register_fn("to_json", |context: NativeCallContext, mut map: Map| -> Fallible<String> {
        map.values_mut().try_for_each(|item| spell_out(&context, item))?;
        Ok(rhai::format_map_as_json(&map))
    });
}

/// A stable merge sort. The standard library's panics when a comparison is not consistent.
fn sorted(context: &NativeCallContext, items: &[Dynamic], compare: &FnPtr) -> Fallible<Array> {
    if items.len() < 2 {
        return Ok(items.to_vec());
    }
    let precedes = |a: &Dynamic, b: &Dynamic| -> Fallible<bool> {
        let answer = compare.call_raw(context, None, [a.clone(), b.clone()])?;
        let sign = super::call::number(&answer).and_then(|number| number.partial_cmp(&0.0));
        Ok(sign.map(Ordering::is_lt).or(answer.as_bool().ok()).ok_or_else(|| {
            error!("the comparison gave `{answer}`, which says nothing about the order")
                .hint("as in `items.sort(|a, b| a - b)`")
        })?)
    };
    let (left, right) = items.split_at(items.len() / 2);
    let mut left = sorted(context, left, compare)?.into_iter().peekable();
    let mut right = sorted(context, right, compare)?.into_iter().peekable();
    let mut merged = Vec::with_capacity(items.len());
    while let Some((first, second)) = left.peek().zip(right.peek()) {
        merged.extend(if precedes(second, first)? { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}

/// The built-ins that could wait, or take all memory in one call. Rhai's own size limits are left
/// off, because they walk a whole array at each `push`.
fn guards(engine: &mut Engine) {
    let no_sleep =
        || -> Fallible<()> { bail!("scripts have no clock, so that a run repeats exactly") };
    engine
        .register_fn("sleep", move |_: i64| no_sleep())
        .register_fn("sleep", move |_: f64| no_sleep());
    let no_blobs =
        || -> Fallible<()> { Err(error!("scripts have no blobs").hint("use an array").into()) };
    engine.register_fn("blob", no_blobs).register_fn("blob", move |_: i64| no_blobs());
    engine
        .register_fn("blob", move |_: i64, _: i64| no_blobs())
        .register_fn("to_blob", move |_: &str| no_blobs());

    engine.register_fn("pad", |items: &mut Array, length: i64, item: Dynamic| -> Fallible<()> {
        let length = usize::try_from(length).unwrap_or(0);
        memory::check(length.saturating_mul(size_of::<Dynamic>()))?;
        while items.len() < length {
            items.push(item.clone());
            memory::check(0)?;
        }
        Ok(())
    });
    let pad = |text: &mut ImmutableString, length: i64, filler: &str| -> Fallible<()> {
        let missing = usize::try_from(length).unwrap_or(0).saturating_sub(text.chars().count());
        memory::check(missing.saturating_mul(size_of::<char>()))?;
        *text += filler.chars().cycle().take(missing).collect::<String>();
        Ok(())
    };
    engine.register_fn("pad", pad);
    engine.register_fn("pad", move |text: &mut ImmutableString, length: i64, filler: char| {
        pad(text, length, &filler.to_string())
    });
    let replace = |text: &mut ImmutableString, old: &str, new: &str| -> Fallible<()> {
        memory::check(text.matches(old).count().saturating_mul(new.len()))?;
        *text = text.replace(old, new).into();
        Ok(())
    };
    engine.register_fn("replace", replace);
    engine.register_fn("replace", move |text: &mut ImmutableString, old: char, new: &str| {
        replace(text, &old.to_string(), new)
    });
}
