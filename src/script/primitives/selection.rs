//! Picking individuals. The same words pick parents and victims.

use rand::RngExt;
use rhai::Dynamic;

use super::Primitive;
use super::cells::sample_unseen;
use crate::script::Fallible;
use crate::script::call::{Arg, Call};
use crate::script::key::Key;
use crate::script::values::{Pop, Unseen, array, population};
use crate::search::{self, Individual, Order};

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["best(pop)", "best(pop, n)"],
        doc: "The fittest individual, or a population of the `n` fittest, best first (all of them if they are \
              fewer). Ties go to the older. Ranking across fidelities is an error.",
        example: "let pop = evaluate(sample(10));\ncheck(pop.best().fitness == pop.max() && pop.best(3)[0] == pop.best());",
        call: |call| pick(call, Order::Best),
    },
    Primitive {
        signatures: &["worst(pop)", "worst(pop, n)"],
        doc: "Like `best`, from the other end. Of two that tie, the older is picked.",
        example: "let pop = evaluate(sample(10));\npop.drop(pop.worst(4));\ncheck(pop.len() == 6);",
        call: |call| pick(call, Order::Worst),
    },
    Primitive {
        signatures: &["oldest(pop)", "oldest(pop, n)"],
        doc: "The individual evaluated first, or a population of the `n` first.",
        example: "check(evaluate(sample(10)).oldest().index == 0);",
        call: |call| pick(call, Order::Oldest),
    },
    Primitive {
        signatures: &["newest(pop)", "newest(pop, n)"],
        doc: "The individual evaluated last, or a population of the `n` last, newest first.",
        example: "check(evaluate(sample(10)).newest().index == 9);",
        call: |call| pick(call, Order::Newest),
    },
    Primitive {
        signatures: &["random(items)", "random(items, n)"],
        doc: "One item at random, or `n` drawn without replacement, from a population, an array or `unseen()`.",
        example: "let winner = evaluate(sample(30)).random(5).best();\ncheck([2, 3].random() > 1);",
        call: random,
    },
    Primitive {
        signatures: &["top(items, n)", "top(items, n, key)"],
        doc: "The `n` items of a population or an array with the highest `key`, highest first. \
              Ties go to the earlier.",
        example: "let cheapest = evaluate(sample(10)).top(3, \"-time\");\ncheck([3, 9, 5].top(2, |v| v % 4) == [3, 9]);",
        call: top,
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
        call: |call| Ok(array(search::crowding(&objectives(call)?.1))),
    },
];

fn empty(call: &Call) -> crate::Error {
    error!("`{}` has nothing to pick from", call.primitive.name())
        .hint("test with `is_empty()` first")
}

fn pick(call: &Call, order: Order) -> Fallible {
    let pop = call.arg(0).population()?;
    let mut members = pop.members_mut();
    call.host.charge(members.len().min(256) / 8);
    match call.optional(1) {
        None => Ok(Dynamic::from(members.first(order)?.ok_or_else(|| empty(call))?)),
        Some(count) => {
            let picked = members.leading(order, count.count()?)?;
            call.host.charge(picked.len());
            Ok(population(picked))
        }
    }
}

fn random(call: &Call) -> Fallible {
    let (from, count) = (call.arg(0), call.optional(1).map(Arg::count).transpose()?);
    call.host.charge(count.unwrap_or(0));
    let check = |size: usize| match count {
        None if size == 0 => Err(empty(call)),
        Some(count) if count > size => {
            Err(error!("`random` cannot draw {count} from {size}, as it draws without replacement"))
        }
        _ => Ok(size),
    };
    if let Some(pop) = from.value.read_lock::<Pop>() {
        let (members, mut search) = (pop.members(), call.host.search()?);
        let size = check(members.len())?;
        return Ok(match count {
            Some(count) => population(members.draw(count, search.random())),
            None => members
                .get(search.random().random_range(0..size))
                .map(Dynamic::from)
                .unwrap_or_default(),
        });
    }
    if from.value.is::<Unseen>() {
        return sample_unseen(call, count);
    }
    let items = from.value.as_array_ref().map_err(|_| from.expected("a population or an array"))?;
    let (size, mut search) = (check(items.len())?, call.host.search()?);
    Ok(match count {
        Some(count) => array(
            rand::seq::index::sample(search.random(), size, count)
                .iter()
                .map(|at| items[at].clone()),
        ),
        None => items[search.random().random_range(0..size)].clone(),
    })
}

/// Refuses to rank individuals of several fidelities by a metric. A function does it on purpose.
pub fn check_comparable(items: Arg, key: &Key) -> Fallible<()> {
    let are_individuals = items.value.is::<Pop>()
        || items
            .value
            .as_array_ref()
            .is_ok_and(|items| items.iter().all(Dynamic::is::<Individual>));
    if are_individuals && !matches!(key, Key::Function(_)) {
        items.population()?.members_mut().check_one_fidelity()?;
    }
    Ok(())
}

fn last_if_failed(value: f64) -> f64 {
    if value.is_nan() { f64::NEG_INFINITY } else { value }
}

fn top(call: &Call) -> Fallible {
    let (from, count, key) = (call.arg(0), call.arg(1).count()?, call.key(2)?);
    check_comparable(from, &key)?;
    let members = from.value.read_lock::<Pop>().map(|pop| pop.snapshot());
    let items = if members.is_some() { Vec::new() } else { from.items()? };
    let scores = match members {
        Some(_) => from.numbers(&key)?,
        None => items.iter().map(|item| key.of(call, item)).collect::<Fallible<_>>()?,
    };
    let scores: Vec<f64> = scores.into_iter().map(last_if_failed).collect();
    let mut order: Vec<usize> = (0..scores.len()).collect();
    let higher_first = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
    if count < order.len() {
        order.select_nth_unstable_by(count, higher_first);
        order.truncate(count);
    }
    order.sort_unstable_by(higher_first);
    Ok(match members {
        Some(members) => population(Vec::from_iter(order.into_iter().map(|at| members[at]))),
        None => array(order.into_iter().map(|at| items[at].clone())),
    })
}

/// The members, and a point for each.
fn objectives(call: &Call) -> Fallible<(Vec<Individual>, Vec<Vec<f64>>)> {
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
    let (members, points) = objectives(call)?;
    let front =
        |front: Vec<usize>| population(Vec::from_iter(front.into_iter().map(|at| members[at])));
    Ok(search::fronts(&points).into_iter().map(front).collect())
}
