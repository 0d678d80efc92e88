//! Rhai's errors, reworded for someone who writes scripts and not Rust.

use rhai::{EvalAltResult, ParseError, ParseErrorType, Position};

use super::habits;
use super::language::{MAX_CALL_DEPTH, MAX_NESTING};
use super::primitives::Primitive;
use super::source::File;
use crate::Error;

/// Between the message and the hint of an error that passes through Rhai as text.
const HINT: &str = "\nhelp: ";
/// The most calls that are shown around an error.
const SHOWN_CALLS: usize = 3;

impl From<Error> for Box<EvalAltResult> {
    fn from(error: Error) -> Self {
        Box::new(EvalAltResult::ErrorRuntime(flatten(&error).into(), Position::NONE))
    }
}

/// The message and the hint as one text, which is what `catch` gets.
fn flatten(error: &Error) -> String {
    [error.message()].into_iter().chain(error.advice()).collect::<Vec<_>>().join(HINT)
}

fn unflatten(text: &str) -> Error {
    text.split_once(HINT)
        .map_or_else(|| Error::new(text), |(message, hint)| Error::new(message).hint(hint))
}

/// A type's name as the reference page has it.
pub fn type_name(name: &str) -> &str {
    match name.trim() {
        "i64" => "integer",
        "f64" => "float",
        "()" => "nothing",
        "Fn" | "FnPtr" => "function",
        name if name.contains("String") => "string",
        name if name.contains("Range") => "range",
        name if name.contains("::") => "value",
        name => name,
    }
}

fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let text: String =
        letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
    text.replace("i64", "integer").replace("f64", "float")
}

/// An error in the syntax of a file.
pub fn syntax(file: &File, ParseError(kind, position): &ParseError) -> Error {
    let error = Error::new(sentence(&kind.to_string()));
    let rest = file.text_at(*position);
    let error = match &**kind {
        ParseErrorType::ExprTooDeep => {
            error!("this is nested deeper than the limit of {MAX_NESTING} levels")
        }
        _ if rest.starts_with('#') && !rest.starts_with("#{") => {
            error.hint("comments begin with `//`, and maps with `#{`")
        }
        _ if let Some(hint) = position.line().and_then(|at| habits::in_syntax(&file.text, at)) => {
            error.hint(hint)
        }
        _ if rest.starts_with(['“', '”', '‘', '’', '\'']) => {
            error.hint("strings take plain double quotes")
        }
        _ if rest.starts_with(':') => {
            error.hint("blocks take braces, and a map is written `#{ key: value }`")
        }
        ParseErrorType::MissingToken(token, _) if token == ";" => {
            error.hint("the statement before this may lack its `;`")
        }
        ParseErrorType::Reserved(word) => {
            error.hint(format!("Rhai keeps the word `{word}` for itself: choose another name"))
        }
        _ => error,
    };
    error.at(file.excerpt(*position))
}

/// An error at run time. `fault` takes the place of its cause, and `home` gives the file that
/// defines a function, from its name and from the file that Rhai blames.
pub fn runtime<'a>(
    mut error: &EvalAltResult,
    fault: Option<Error>,
    main: &'a File,
    home: impl Fn(&str, &str) -> Option<&'a File>,
) -> Error {
    let mut file = main;
    let mut places = Vec::new();
    loop {
        let position = error.position();
        if !position.is_none()
            && places.last().is_none_or(|last: &(&File, Position)| {
                last.1.line() != position.line() || last.0.name != file.name
            })
        {
            places.push((file, position));
        } else if let Some(last) = places.last_mut().filter(|_| !position.is_none()) {
            last.1 = position;
        }
        match error {
            EvalAltResult::ErrorInFunctionCall(name, source, inner, _) => {
                file = home(name, source).unwrap_or(file);
                error = inner;
            }
            EvalAltResult::ErrorInModule(name, inner, _) => {
                file = home("", name).unwrap_or(file);
                error = inner;
            }
            _ => break,
        }
    }
    let places = places.into_iter().rev().take(SHOWN_CALLS);
    places.fold(fault.unwrap_or_else(|| reword(error)), |error, (file, position)| {
        error.at(file.excerpt(position))
    })
}

/// What is left to say when a script has caught the error of its fitness function.
pub fn failed_fitness() -> Error {
    error!("the fitness function failed, which ends a run")
        .hint("remove the `try` around `evaluate` to see why")
}

/// An error from Rhai or from a primitive, without its place.
pub fn reword(error: &EvalAltResult) -> Error {
    use EvalAltResult::*;
    match error {
        ErrorRuntime(value, _) if value.is_variant() => {
            error!("the script threw a value").hint("throw text, as in throw `${x}`")
        }
        ErrorRuntime(value, _) => unflatten(&value.to_string()),
        ErrorTerminated(..) => failed_fitness(),
        ErrorFunctionNotFound(text, _) if text.contains("sort") && !text.ends_with(')') => error!(
            "these items have no order of their own"
        )
        .hint("say how to compare them, as in `items.sort(|a, b| a - b)`, or use `top(n, key)`"),
        ErrorMismatchDataType(wanted, found, _) if wanted == "string" && found != "()" => {
            error!("expected a string, as the keys of a map are")
                .hint("for a cell, use its identity as text: map[`${c.id}`]")
        }
        ErrorFunctionNotFound(call, _) => no_such_call(call),
        ErrorPropertyNotFound(name, _) => error!("this map has no key `{name}`")
            .hint(format!("check its spelling, or test for it with `\"{name}\" in map`")),
        ErrorDataRace(text, _) => {
            let method =
                text.split('\'').nth(1).filter(|name| !name.contains('$')).unwrap_or("filter");
            error!("a closure uses a variable inside a method of that same variable").hint(format!(
                "write `{method}(pop, closure)` in place of `pop.{method}(closure)`\n\
                    or split a chain of methods, which holds the variable to its end"
            ))
        }
        ErrorStackOverflow(_) => {
            error!("function calls are nested deeper than the limit of {MAX_CALL_DEPTH}")
                .hint("a recursion may lack its end")
        }
        ErrorMismatchDataType(wanted, found, _) | ErrorMismatchOutputType(wanted, found, _) => {
            let error = error!("expected {}, found {}", type_name(wanted), type_name(found));
            if (&wanted[..], &found[..]) == ("i64", "f64") {
                error.hint("convert it with `to_int()`")
            } else if wanted == "bool" {
                error.hint(
                    "a condition must be true or false, as in `n != 0` or `!items.is_empty()`",
                )
            } else {
                error
            }
        }
        ErrorIndexingType(text, _) if text.contains('=') => {
            error!("items of this {} cannot be assigned to", first_type(text))
        }
        ErrorIndexingType(text, _) => {
            error!("this {} cannot be indexed like that", first_type(text))
        }
        ErrorDotExpr(text, _) => match text.split('\'').collect::<Vec<_>>()[..] {
            [_, name, _, kind, _] => {
                let error = error!("this {} has no property `{name}`", type_name(kind));
                match Primitive::named(name) {
                    Some(primitive) => error.hint(format!(
                        "`{name}` is a function, so it needs brackets\n{}",
                        primitive.usage()
                    )),
                    None => error,
                }
            }
            [_, name, _, kind, ..] => {
                error!("this {} has no property `{name}` that can be set", type_name(kind))
            }
            _ => Error::new(sentence(text)),
        },
        ErrorFor(_) => {
            error!("this cannot be looped over").hint("to count, loop over a range such as `0..10`")
        }
        _ => Error::new(sentence(error.to_string().split(" (line ").next().unwrap_or_default())),
    }
}

fn first_type(text: &str) -> &str {
    type_name(text.split(" [").next().unwrap_or(text))
}

/// `call` is as Rhai writes it: `name (type, type)`.
fn no_such_call(call: &str) -> Error {
    let (name, types) = call.split_once(" (").unwrap_or((call, ")"));
    let types: Vec<&str> =
        types.strip_suffix(')').unwrap_or(types).split(", ").map(type_name).collect();
    if name.starts_with("anon$") {
        return error!("this closure has the wrong number of parameters for its use here");
    }
    let error = match types[..] {
        [left, right] if !name.starts_with(char::is_alphabetic) => {
            error!("`{name}` does not work between {left} and {right}")
        }
        _ => error!("`{name}` does not take ({})", types.join(", ")),
    };
    match Primitive::named(name) {
        Some(primitive) => error.hint(primitive.usage()),
        None if types[0] == "population" => {
            error.hint("a population has `add`, `drop`, `filter`, `map` and the selectors; `to_array()` gives a plain array")
        }
        None if let Some(hint) = habits::function(name) => error.hint(hint),
        None if types[0] == "bool" && name.starts_with(['<', '>']) => error.hint("write `a < b && b < c`"),
        None if name == "*" && types[0] == "array" => error.hint("fill an array with `items.pad(length, item)`"),
        None if types.contains(&"individual") => error.hint("use one of the individual's numbers, such as `.fitness`"),
        None if types.contains(&"nothing") => error.hint("a function without a last expression gives nothing"),
        None if types.contains(&"float") => error.hint("where a whole number is due, convert with `to_int()`"),
        None => error,
    }
}
