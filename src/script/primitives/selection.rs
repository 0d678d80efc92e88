//! Picking individuals. The same words pick parents and victims.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rhai::Dynamic;

use super::Primitive;
use super::cells::sample_unseen;
use crate::script::Fallible;
use crate::script::call::{Arg, Call};
use crate::script::key::Key;
use crate::script::values::{Pop, Unseen, array, population};
use crate::search::{Individual, Order};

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
              `key` may also be an array with a number for each item. Ties go to the earlier.",
        example: "let cheapest = evaluate(sample(10)).top(3, \"-time\");\ncheck([3, 9, 5].top(2, |v| v % 4) == [3, 9]);",
        call: top,
    },
    Primitive {
        signatures: &["weighted(items, weights)", "weighted(items, weights, n)"],
        doc: "One item of a population or an array, or `n` drawn with replacement, each with a chance in \
              proportion to its weight. `weights` is a key or an array of numbers. A failed individual \
              weighs nothing. If nothing has weight, all are equally likely.",
        example: "let pop = evaluate(sample(10));\ncheck(pop.weighted(ranks(pop), 30).len() == 30);\n\
                  check([\"a\", \"b\"].weighted([0, 2]) == \"b\");",
        call: weighted,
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

pub fn last_if_failed(value: f64) -> f64 {
    if value.is_nan() { f64::NEG_INFINITY } else { value }
}

/// A number for each item of the first argument, from the key or the array at `index`.
pub fn scores(call: &Call, index: usize) -> Fallible<Vec<f64>> {
    let from = call.arg(0);
    let Some(given) = call.optional(index).filter(|arg| arg.value.is_array()) else {
        let key = call.key(index)?;
        check_comparable(from, &key)?;
        return from.numbers(&key);
    };
    let (scores, items) = (given.numbers(&Key::Natural)?, from.items()?);
    if scores.len() != items.len() {
        let name = call.primitive.name();
        bail!("`{name}` has {} items, but {} numbers for them", items.len(), scores.len());
    }
    let failed = |item: &Dynamic| item.read_lock::<Individual>().is_some_and(|one| one.failed());
    Ok(items
        .iter()
        .zip(scores)
        .map(|(item, score)| if failed(item) { f64::NAN } else { score })
        .collect())
}

/// The items of a population or an array, read before a key's function can change them.
enum Items {
    Members(Vec<Individual>),
    Others(Vec<Dynamic>),
}

impl Items {
    fn of(from: Arg) -> Fallible<Self> {
        let members = from.value.read_lock::<Pop>().map(|pop| pop.snapshot());
        members.map_or_else(|| from.items().map(Self::Others), |members| Ok(Self::Members(members)))
    }

    fn one(&self, place: usize) -> Dynamic {
        match self {
            Self::Members(members) => Dynamic::from(members[place]),
            Self::Others(items) => items[place].clone(),
        }
    }

    /// A population or an array, like the one that they came from.
    fn many(&self, places: impl IntoIterator<Item = usize>) -> Dynamic {
        match self {
            Self::Members(all) => population(Vec::from_iter(places.into_iter().map(|at| all[at]))),
            Self::Others(_) => array(places.into_iter().map(|at| self.one(at))),
        }
    }
}

fn top(call: &Call) -> Fallible {
    let (items, count) = (Items::of(call.arg(0))?, call.arg(1).count()?);
    let scores = Vec::from_iter(scores(call, 2)?.into_iter().map(last_if_failed));
    let mut order: Vec<usize> = (0..scores.len()).collect();
    let higher_first = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
    if count < order.len() {
        order.select_nth_unstable_by(count, higher_first);
        order.truncate(count);
    }
    order.sort_unstable_by(higher_first);
    Ok(items.many(order))
}

fn weighted(call: &Call) -> Fallible {
    let (items, count) = (Items::of(call.arg(0))?, call.optional(2).map(Arg::count).transpose()?);
    let given = scores(call, 1)?;
    if let Some(weight) = given.iter().find(|weight| **weight < 0.0 || weight.is_infinite()) {
        return Err(error!("a weight must be finite and not negative, and one is {weight}")
            .hint("weigh by `ranks(pop)`, by `softmax(…)`, or by the lead over the worst")
            .into());
    }
    // Scaled, so that their sum cannot overflow.
    let most = given.iter().copied().fold(0.0, f64::max);
    let all_failed = given.iter().all(|weight| weight.is_nan());
    let weights = given.iter().map(|weight| match weight {
        _ if weight.is_nan() => f64::from(all_failed),
        _ if most == 0.0 => 1.0,
        _ => weight / most,
    });
    let wheel = WeightedIndex::new(weights).map_err(|_| empty(call))?;
    call.host.charge(count.unwrap_or(0));
    let mut search = call.host.search()?;
    Ok(match count {
        Some(count) => items.many((0..count).map(|_| search.random().sample(&wheel))),
        None => items.one(search.random().sample(&wheel)),
    })
}
