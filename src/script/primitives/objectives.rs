//! Several objectives at once, and the niches of quality diversity.

use rhai::Dynamic;

use super::Primitive;
use super::selection::{check_comparable, last_if_failed};
use crate::script::Fallible;
use crate::script::call::Call;
use crate::script::properties::{gene_index, lookup};
use crate::script::values::{array, population, to_dynamic};
use crate::search::{self, Individual, MAX_OBJECTIVES};
use crate::space::{Kind, Value};

/// The most numeric choices of a gene that each get a band of their own.
const FEW_CHOICES: usize = 20;

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["objectives(names)"],
        doc: "Declares from 2 to 4 objectives: metrics, or genes or facts that are numbers, each with a minus \
              sign if it is to be low. The run then reports its Pareto front and, on a table, that front's \
              [share of the true hypervolume](family.md#several-objectives). `--objectives` replaces the \
              names, so use the ones that it gives back. It must come before any evaluation.",
        example: "let keys = objectives([\"validation\", \"-time\"]);\ncheck(evaluate(sample(50)).pareto(keys).len() > 1);",
        call: objectives,
    },
    Primitive {
        signatures: &["pareto(pop, keys)"],
        doc: "The population of those that no other beats on every one of `keys`. Each key is maximised.",
        example: "let pop = evaluate(sample(50));\ncheck(pop.best() in pop.pareto([\"validation\", \"-time\"]));",
        call: |call| Ok(fronts(call)?.into_iter().next().unwrap_or_else(|| population(Vec::new()))),
    },
    Primitive {
        signatures: &["fronts(pop, keys)"],
        doc: "An array of populations: the Pareto front, the front of the rest, and so on.",
        example: "let layers = evaluate(sample(50)).fronts([\"validation\", \"-params\"]);\n\
                  check(layers.sum(|front| front.len()) == 50);",
        call: |call| fronts(call).map(Dynamic::from_array),
    },
    Primitive {
        signatures: &["crowding(pop, keys)"],
        doc: "An array of each member's crowding distance, as in NSGA-II. It is infinite at the extremes.",
        example: "let keys = [\"validation\", \"-time\"];\nlet front = evaluate(sample(50)).pareto(keys);\n\
                  check(front.crowding(keys).max().is_infinite());",
        call: |call| Ok(array(search::crowding(&points(call)?.1))),
    },
    Primitive {
        signatures: &["hypervolume(pop, keys, reference)"],
        doc: "The volume that the members dominate above `reference`, which has a number for each of up to 4 keys.",
        example: "let x = evaluate(sample());\n\
                  check(hypervolume([x], [\"validation\", \"-time\"], [0, -1e5]) == x.validation * (1e5 - x.time));",
        call: hypervolume,
    },
    Primitive {
        signatures: &["features()"],
        doc: "Names by which this benchmark's individuals can be put into niches: `\"time\"` and `\"depth\"`, \
              `\"edges\"`, `\"vertices\"` and `\"params\"`, as far as it has them, and then its genes.",
        example: "check(features()[0] == \"time\" && features()[1] == \"depth\");",
        call: features,
    },
    Primitive {
        signatures: &["band(x, name)"],
        doc: "A property of `x` as a coarse number. A range gene gives the start of its bin in `marginals`, and a gene \
              whose choices are not all numbers the choice's place, from 0. One of up to 20 numeric choices stays as \
              it is, and so does a fact that is a whole number below 100. Any other number is rounded towards zero \
              to one of ten steps a decade: 1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3 and 8.",
        example: "let x = evaluate(sample());\ncheck(band(x, \"depth\") == x.depth && band(x, \"time\") <= x.time);",
        call: band,
    },
];

fn objectives(call: &Call) -> Fallible {
    let (list, items) = (call.arg(0), call.arg(0).items()?);
    let names = items.iter().map(|name| Ok(list.item(name).text()?.to_string()));
    let names: Vec<String> = names.collect::<Fallible<_>>()?;
    if call.host.is_probing() {
        return Ok(list.value.clone());
    }
    let mut search = call.host.search()?;
    if search.evals() + search.pending() > 0
        || std::mem::replace(&mut call.host.state.borrow_mut().objectives_are_set, true)
    {
        bail!("`objectives` can be set only once, before any evaluation");
    }
    if search.objectives().is_empty() {
        search.set_objectives(names)?;
    }
    Ok(array(search.objectives().iter().cloned()))
}

/// The members, and a point for each.
fn points(call: &Call) -> Fallible<(Vec<Individual>, Vec<Vec<f64>>)> {
    let members = call.arg(0).population()?.snapshot();
    // A key's function may change the caller's population, so all keys read one copy.
    let copy = population(members.clone());
    let (pop, keys) = (call.arg(0).item(&copy), call.arg(1));
    let mut points = vec![Vec::new(); members.len()];
    for key in keys.items()? {
        let key = keys.item(&key).key()?;
        check_comparable(pop, &key)?;
        points
            .iter_mut()
            .zip(pop.numbers(&key)?)
            .for_each(|(point, value)| point.push(last_if_failed(value)));
    }
    Ok((members, points))
}

fn fronts(call: &Call) -> Fallible<Vec<Dynamic>> {
    let (members, points) = points(call)?;
    let front =
        |front: Vec<usize>| population(Vec::from_iter(front.into_iter().map(|at| members[at])));
    Ok(search::fronts(&points).into_iter().map(front).collect())
}

fn hypervolume(call: &Call) -> Fallible {
    let ((_, points), corner) = (points(call)?, call.arg(2));
    let reference =
        corner.items()?.iter().map(|at| corner.item(at).number()).collect::<Fallible<Vec<_>>>()?;
    let count = call.arg(1).items()?.len();
    if !(1..=MAX_OBJECTIVES).contains(&count) {
        bail!("`hypervolume` takes from 1 to {MAX_OBJECTIVES} keys, not {count}");
    }
    if reference.len() != count {
        bail!(
            "there are {count} keys, so `reference` needs {count} numbers, not {}",
            reference.len()
        );
    }
    call.afford(points.len().saturating_pow(count as u32 - 1) / 32)?;
    Ok(search::hypervolume(&points, &reference).into())
}

fn features(call: &Call) -> Fallible {
    let search = call.host.search()?;
    let genes = search.benchmark().domain().space().genes().iter().map(|gene| gene.name());
    let usual = ["time", "depth", "edges", "vertices", "params"].into_iter();
    let usual = usual.filter(|name| genes.clone().all(|gene| gene != *name));
    let names = usual.filter(|name| search.property(name, true).is_ok()).chain(genes.clone());
    Ok(array(names.map(String::from)))
}

fn band(call: &Call) -> Fallible {
    let (cell, name) = (call.arg(0).cell()?.cell, Dynamic::from(call.arg(1).text()?));
    let search = call.host.search()?;
    let space = search.benchmark().domain().space();
    if let Ok(index) = gene_index(space, &name) {
        let gene = &space.genes()[index];
        let bin = gene.bin(space.get(cell.genome(), index));
        let is_number = |choice: &Value| matches!(choice, Value::Int(_) | Value::Float(_));
        let value = gene.value(gene.code_in(bin, 0.0));
        return Ok(match gene.kind() {
            Kind::Choice { choices } if !choices.iter().all(is_number) => (bin as i64).into(),
            _ if gene.bins() > FEW_CHOICES => step_below(value.number().unwrap_or_default()).into(),
            _ => to_dynamic(value),
        });
    }
    let value = lookup(&search, call.arg(0).value, &name)?;
    Ok(match (value.as_int(), value.as_float()) {
        (Ok(whole), _) if whole.unsigned_abs() >= 100 => (step_below(whole as f64) as i64).into(),
        (_, Ok(number)) => step_below(number).into(),
        (Ok(_), _) => value,
        _ => bail!("`band` needs a gene or a number, and `{name}` is {}", call.kind(&value)),
    })
}

/// The nearest of the preferred numbers (ISO 3's R10, rounded) on the side of zero.
fn step_below(number: f64) -> f64 {
    const STEPS: [f64; 10] = [1.0, 1.25, 1.6, 2.0, 2.5, 3.2, 4.0, 5.0, 6.3, 8.0];
    // Going through decimal text keeps 0.0125 from becoming 0.012500000000000002.
    let text = format!("{:e}", number.abs());
    let stepped = text.split_once('e').and_then(|(digits, power)| {
        let digits: f64 = digits.parse().ok()?;
        format!("{}e{power}", STEPS.iter().rfind(|&&step| step <= digits)?).parse().ok()
    });
    stepped.map_or(number, |step: f64| step.copysign(number))
}
