//! A script's parameters, its defaults, and what it reports.

use rhai::Dynamic;

use super::Primitive;
use crate::evaluator::parse_time;
use crate::script::Fallible;
use crate::script::call::{Arg, Call};
use crate::script::values::{to_dynamic, to_value};
use crate::search::Budget;
use crate::space::Value;
use crate::{Benchmark, Error};

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["param(name, default)", "param(name, default, choices)"],
        doc: "The value given with `--set name=value`, or else `default`, whose type it must have: a number, \
              true or false, a string, or an array written as JSON. `choices` lists the values allowed.",
        example: "let size = param(\"size\", 50);\nlet rule = param(\"rule\", \"oldest\", [\"oldest\", \"worst\"]);\ncheck(size == 50);",
        call: param,
    },
    Primitive {
        signatures: &["defaults(options)"],
        doc: "What the run uses unless the command line says otherwise: `on` (a benchmark's name, never a path; `pong`, which starts a program, also needs `--on`), \
              `evals`, `time`, and `train`, a map of settings for a program that really trains. It must come before the script samples, evaluates or draws a random number.",
        example: "defaults(#{ on: \"nasbench201/cifar100\", evals: 4 * param(\"size\", 5), time: \"30d\" });\n\
                  while !done() { evaluate(sample()); }\ncheck(history().len() == 20);",
        call: defaults,
    },
    Primitive {
        signatures: &["generation(pop)"],
        doc: "Marks a generation, whose statistics go into the report, and gives its number, from 0.",
        example: "let pop = evaluate(sample(10));\ncheck(generation(pop) == 0 && generation(pop) == 1);",
        call: generation,
    },
    Primitive {
        signatures: &["record(name, value)"],
        doc: "Keeps a number of your own. `--json` has the last under each name.",
        example: "record(\"mean depth\", sample(10).mean(\"depth\"));",
        call: record,
    },
    Primitive {
        signatures: &["check(condition)", "check(condition, message)"],
        doc: "Ends the script with an error unless `condition` is true.",
        example: "check(param(\"size\", 50) >= 2, \"size must be at least 2\");",
        call: check,
    },
];

fn plain(arg: Arg) -> Fallible<Value> {
    to_value(arg.value).ok_or_else(|| arg.expected("a number, true or false, a string or an array"))
}

/// Reads `text` as a value like `default`. Whole numbers and others may stand in for each other.
fn parse_like(text: &str, default: &Value) -> Result<Value, &'static str> {
    let float =
        || text.trim().parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float);
    match default {
        Value::Text(_) => Ok(text.into()),
        Value::Bool(_) => {
            text.trim().to_lowercase().parse().map(Value::Bool).map_err(|_| "true or false")
        }
        Value::Int(_) => text.trim().parse().map(Value::Int).ok().or_else(float).ok_or("a number"),
        Value::Float(_) => float().ok_or("a number"),
        Value::List(_) => {
            serde_json::from_str(text).map(Value::List).map_err(|_| "an array such as [1, 2]")
        }
    }
}

fn param(call: &Call) -> Fallible {
    let (name, default) = (call.arg(0).text()?, plain(call.arg(1))?);
    let value = match call.host.setup.given.get(name.as_str()) {
        Some(text) => parse_like(text, &default)
            .map_err(|kind| error!("the parameter `{name}` must be {kind}, not `{text}`"))?,
        None => default,
    };
    if let Some(choices) = call.optional(2) {
        let Value::List(choices) = plain(choices)? else {
            return Err(choices.expected("an array"));
        };
        if !choices.iter().any(|choice| choice.matches(&value)) {
            return Err(Error::unknown(
                &format!("`{name}` value"),
                &value.to_string(),
                choices.iter().map(Value::to_string),
            )
            .into());
        }
    }
    let params = &mut call.host.state.borrow_mut().params;
    if !params.contains_key(name.as_str()) {
        params.insert(name.into(), value.clone());
    }
    Ok(to_dynamic(value))
}

fn defaults(call: &Call) -> Fallible {
    let options = call.options(0, &["on", "evals", "time", "train"])?;
    let defaults = &mut call.host.state.borrow_mut().defaults;
    defaults.calls += 1;
    if defaults.calls > call.host.setup.early_defaults {
        return Err(error!(
            "`defaults` must come before the script samples, evaluates or draws a random number"
        )
        .hint("move it to the top")
        .into());
    }
    if let Some(on) = options.get("on") {
        defaults.on = Some(Benchmark::full_name(&on.text()?)?.into());
    }
    if let Some(train) = options.get("train") {
        for (name, value) in train.value.as_map_ref().map_err(|_| train.expected("a map"))?.iter() {
            defaults
                .settings
                .insert(name.to_string(), serde_json::json!(plain(train.item(value))?));
        }
    }
    let evals = options
        .get("evals")
        .map(|evals| u64::try_from(evals.integer()?).map_err(|_| evals.expected("1 or more")));
    let time = options
        .get("time")
        .map(|time| time.number().or_else(|_| Fallible::Ok(parse_time(&time.text()?)?)));
    defaults.budget = Budget::new(evals.transpose()?, time.transpose()?)?.or(defaults.budget);
    Ok(Dynamic::UNIT)
}

fn generation(call: &Call) -> Fallible {
    let pop = call.arg(0).population()?;
    call.host.charge(pop.members().len().max(256));
    Ok((call.recorder()?.generation(&pop.members()) as i64).into())
}

fn record(call: &Call) -> Fallible {
    let value = call
        .arg(1)
        .value
        .as_bool()
        .map(f64::from)
        .or_else(|_| call.arg(1).value.as_float())
        .or_else(|_| call.arg(1).number())?;
    call.host.charge(16);
    call.recorder()?.record(&call.arg(0).text()?, value)?;
    Ok(Dynamic::UNIT)
}

fn check(call: &Call) -> Fallible {
    if !call.arg(0).flag()? {
        bail!("{}", call.optional(1).map_or(Ok("this check failed".into()), Arg::text)?);
    }
    Ok(Dynamic::UNIT)
}
