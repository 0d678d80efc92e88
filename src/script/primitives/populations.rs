//! Populations as lists.

use foldhash::HashSet;
use rhai::Dynamic;

use super::Primitive;
use crate::script::Fallible;
use crate::script::call::{Batch, Call};
use crate::script::values::{Pop, Unseen, array, population, unseen_count};
use crate::search::Individual;

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["population()", "population(individuals)"],
        doc: "A new population, empty or with these members. `a + b` is a new one with the members of both.",
        example: "let pop = population();\npop.add(evaluate(sample()));\ncheck((pop + pop).len() == 2);",
        call: |call| {
            Ok(population(
                call.optional(0)
                    .map_or(Ok(Vec::new()), |all| all.individuals().map(Batch::into_vec))?,
            ))
        },
    },
    Primitive {
        signatures: &["add(pop, x)"],
        doc: "Adds an individual, or many, at the end. Everyone who holds the population sees it.",
        example: "let pop = evaluate(sample(3));\npop.add(evaluate(mutate(pop)));\ncheck(pop.len() == 6);",
        call: add,
    },
    Primitive {
        signatures: &["drop(pop, x)"],
        doc: "Removes an individual, or many. Other evaluations of the same cell stay. \
              It is an error if one is not a member.",
        example: "let c = sample();\nlet pop = evaluate([c, c]);\npop.drop(pop[1]);\ncheck(pop.len() == 1 && pop[0].index == 0);",
        call: drop,
    },
    Primitive {
        signatures: &["copy(pop)"],
        doc: "A population with the same members, which changes on its own.",
        example: "let pop = evaluate(sample(3));\nlet kept = pop.copy();\npop.drop(pop.best());\ncheck(kept.len() == 3);",
        call: |call| Ok(population(call.arg(0).individuals()?.into_vec())),
    },
    Primitive {
        signatures: &["len(pop)"],
        doc: "The number of members.",
        example: "check(evaluate(sample(3)).len() == 3);",
        call: |call| len(call).map(Dynamic::from),
    },
    Primitive {
        signatures: &["is_empty(pop)"],
        doc: "Whether it has no members.",
        example: "check(history().is_empty());",
        call: |call| match call.arg(0).value.is::<Unseen>() {
            true => Ok((call.host.search()?.unseen_count() == Some(0)).into()),
            false => Ok((len(call)? == 0).into()),
        },
    },
    Primitive {
        signatures: &["contains(pop, x)"],
        doc: "Whether some member has the same cell as `x`. Also written `x in pop`.",
        example: "let c = sample();\ncheck(c in evaluate([c]));",
        call: contains,
    },
    Primitive {
        signatures: &["filter(pop, test)"],
        doc: "A new population of the members for which `test` gives true.",
        example: "let pop = evaluate(sample(20));\nlet middle = pop.median();\ncheck(pop.filter(|x| x.fitness > middle).len() <= 10);",
        call: filter,
    },
    Primitive {
        signatures: &["map(pop, f)"],
        doc: "An array of what `f` gives for each member.",
        example: "check(evaluate(sample(3)).map(|x| x.index) == [0, 1, 2]);",
        call: map,
    },
    Primitive {
        signatures: &["distinct(pop)"],
        doc: "A new population with the first member of each cell.",
        example: "let c = sample();\ncheck(evaluate([c, c, mutate(c)]).distinct().len() == 2);",
        call: distinct,
    },
    Primitive {
        signatures: &["to_array(pop)"],
        doc: "The members as a plain array, for Rhai's own array functions.",
        example: "check(evaluate(sample(3)).to_array().all(|x| x.time > 0));",
        call: |call| call.arg(0).items().map(Dynamic::from_array),
    },
];

fn add(call: &Call) -> Fallible {
    let (pop, newcomers) = (call.arg(0).handle()?, call.arg(1).individuals()?);
    let mut members = pop.edit()?;
    match newcomers {
        Batch::One(one) => members.add(one),
        Batch::Many(many) => many.into_iter().for_each(|one| members.add(one)),
    }
    Ok(Dynamic::UNIT)
}

fn drop(call: &Call) -> Fallible {
    let (pop, victims) = (call.arg(0).handle()?, call.arg(1).individuals()?);
    let removed = match victims {
        Batch::One(one) => pop.edit()?.remove(one),
        Batch::Many(many) => pop.edit()?.remove_all(&many),
    };
    if !removed {
        return Err(error!("cannot drop an individual that is not in the population")
            .hint("`drop` removes one evaluation, not every equal cell; it may have been dropped already")
            .into());
    }
    if !call.host.is_probing() {
        call.host.search()?.dropped_from(&pop.members());
    }
    Ok(Dynamic::UNIT)
}

fn len(call: &Call) -> Fallible<i64> {
    if call.arg(0).value.is::<Unseen>() {
        return Ok(unseen_count(&*call.host.search()?)?);
    }
    Ok(call.arg(0).handle()?.members().len() as i64)
}

fn contains(call: &Call) -> Fallible {
    let cell = call.arg(1).cell()?.cell;
    let search = call.host.search()?;
    if call.arg(0).value.is::<Unseen>() {
        return Ok((search.benchmark().domain().contains(&cell) && !search.has_seen(&cell)).into());
    }
    let pop = call.arg(0).handle()?;
    let members = pop.members();
    // The cell's evaluations are gone through or else, where they are the more, the members.
    let mut known = search.evaluations_of(&cell).inspect(|_| call.host.charge(1));
    let found = known.by_ref().take(members.len()).any(|known| members.has(known))
        || known.next().is_some() && members.iter().any(|one| search.candidate(one).cell == cell);
    Ok(found.into())
}

fn filter(call: &Call) -> Fallible {
    let (items, test) = (call.arg(0).items()?, call.arg(1).function()?);
    let mut kept = Vec::new();
    for item in items {
        let verdict = test.call_raw(call.context, None, [item.clone()])?;
        if verdict
            .as_bool()
            .map_err(|_| error!("the test must give true or false, not {}", call.kind(&verdict)))?
        {
            kept.push(item);
        }
    }
    Ok(match call.arg(0).value.is::<Pop>() {
        true => population(Vec::from_iter(kept.into_iter().map(Dynamic::cast::<Individual>))),
        false => array(kept),
    })
}

fn map(call: &Call) -> Fallible {
    let (items, function) = (call.arg(0).items()?, call.arg(1).function()?);
    let mapped = items
        .into_iter()
        .map(|item| function.call_raw(call.context, None, [item]).map(Dynamic::flatten));
    mapped.collect::<Fallible<_>>().map(Dynamic::from_array)
}

fn distinct(call: &Call) -> Fallible {
    let mut members = call.arg(0).individuals()?.into_vec();
    let (search, mut listed) = (call.host.search()?, HashSet::default());
    members.retain(|&member| listed.insert(search.candidate(member).cell.id()));
    Ok(population(members))
}
