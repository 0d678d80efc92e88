//! Spending the budget.

use rhai::{Dynamic, Map};

use super::Primitive;
use crate::evaluator::Fidelity;
use crate::script::Fallible;
use crate::script::call::{Batch, Call};
use crate::script::host::{Fitness, State};
use crate::script::key::Key;
use crate::script::paying::Terms;
use crate::script::values::{Pop, array, population};
use crate::search::Individual;

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["evaluate(x)", "evaluate(x, options)"],
        doc: "Trains a cell and gives an individual; many cells give a population, in their order. Each one is \
              charged, also if it was evaluated before. Once the budget is spent, the next call ends the script, \
              which `try` cannot catch. A batch is cut at the budget.\n\n\
              Options: `epochs: n` and `halfway: true` choose among `fidelities()`. `cached: true` gives the \
              cell's latest individual at that fidelity, if there is one, at no charge.",
        example: "let x = evaluate(sample());\nlet again = evaluate(x, #{ cached: true });\n\
                  check(x.fitness == x.validation && again.index == x.index && history().len() == 1);",
        call: evaluate,
    },
    Primitive {
        signatures: &["submit(x)", "submit(x, options)"],
        doc: "Starts to evaluate a cell, or several, without waiting. It is charged at once and no longer \
              `unseen`. Once the budget is spent, the next call ends the script; whatever is pending \
              then still counts. The options are `epochs` and `halfway`.",
        example: "submit(sample(3));\ncheck(pending() == 3 && history().is_empty());",
        call: submit,
    },
    Primitive {
        signatures: &["receive()"],
        doc: "Waits for the next submitted evaluation to end, and gives its individual. \
              On a table, `--workers` and the training times decide which that is.",
        example: "let c = sample();\nsubmit(c);\ncheck(receive() == c);",
        call: receive,
    },
    Primitive {
        signatures: &["pending()"],
        doc: "The number of evaluations that are submitted and not yet received.",
        example: "check(pending() == 0);",
        call: |call| Ok((call.host.search()?.pending() as i64).into()),
    },
    Primitive {
        signatures: &["workers()"],
        doc: "How many evaluations can run at a time.",
        example: "while pending() < workers() { submit(sample()); }\ncheck(pending() == 1);",
        call: |call| Ok((call.host.search()?.conditions().workers as i64).into()),
    },
    Primitive {
        signatures: &["history()"],
        doc: "Every individual so far, oldest first, as a read-only population that keeps up with the run.",
        example: "evaluate(sample(5));\ncheck(history().len() == 5);",
        call: history,
    },
    Primitive {
        signatures: &["fidelities()"],
        doc: "The benchmark's fidelities, from the cheapest to full training, as options for `evaluate`.",
        example: "check(evaluate(sample(), fidelities()[0]).epochs == 200);",
        call: fidelities,
    },
    Primitive {
        signatures: &["rungs(eta)"],
        doc: "Those of `fidelities()` that successive halving climbs: full training and, below each, the longest \
              that is at least `eta` times shorter. It is an error if that leaves only one.",
        example: "defaults(#{ on: \"nasbench101-surrogate\" });\ncheck(rungs(9).map(|rung| rung.epochs) == [12, 108]);",
        call: rungs,
    },
    Primitive {
        signatures: &["is_noisy()"],
        doc: "Whether evaluating a cell again can give another result: true for real training, and for a table \
              with several runs of a cell, unless the run has `--noise mean`.",
        example: "let c = sample();\ncheck(is_noisy() || evaluate(c).fitness == evaluate(c).fitness);",
        call: |call| Ok(call.host.search()?.is_noisy().into()),
    },
    Primitive {
        signatures: &["done()"],
        doc: "Whether the budget is spent.",
        example: "while !done() { evaluate(sample()); }\ncheck(history().len() == 1000);",
        call: |call| Ok(call.host.search()?.spent().is_some().into()),
    },
    Primitive {
        signatures: &["progress()"],
        doc: "The share of the budget that is spent, from 0.0 to 1.0.",
        example: "evaluate(sample(250));\ncheck(progress() == 0.25);",
        call: |call| Ok(call.host.search()?.progress().into()),
    },
    Primitive {
        signatures: &["fitness(key)"],
        doc: "Sets what is maximised, once, before any evaluation: a function that gets each result once, or a \
              property's name. The default is validation accuracy, or what the problem's file names. A fitness of NaN is an error.",
        example: "fitness(|m| m.validation - 0.01 * ln(m.params));\nlet x = evaluate(sample());\n\
                  check(x.fitness < x.validation);",
        call: fitness,
    },
    Primitive {
        signatures: &["recommend(x)"],
        doc: "Makes `x` the run's answer. Otherwise the answer is the fittest individual at the highest \
              fidelity evaluated. The last call counts.",
        example: "let pop = evaluate(sample(20));\nrecommend(pop.best(5).top(1, \"-time\")[0]);",
        call: recommend,
    },
];

fn terms(call: &Call, known: &[&str]) -> Fallible<Terms> {
    let options = call.options(1, known)?;
    let epochs = options.get("epochs").map(|epochs| epochs.count()).transpose()?;
    let level = call
        .host
        .search()?
        .benchmark()
        .level(epochs.map(|epochs| epochs as u32), options.flag("halfway")?)?;
    Ok(Terms { level, cached: options.flag("cached")? })
}

fn evaluate(call: &Call) -> Fallible {
    let (cells, terms) = (call.arg(0).cells()?, terms(call, &["epochs", "halfway", "cached"])?);
    match cells {
        Batch::One(cell) => call.evaluate(cell, terms).map(Dynamic::from),
        Batch::Many(cells) => call.evaluate_all(cells, terms).map(population),
    }
}

fn submit(call: &Call) -> Fallible {
    let (cells, Terms { level, .. }) =
        (call.arg(0).cells()?.into_vec(), terms(call, &["epochs", "halfway"])?);
    let mut search = call.spender()?;
    cells.iter().try_for_each(|candidate| search.check(&candidate.cell, level))?;
    if let state @ State { fitness: Fitness::Own(Key::Function(_)), .. } =
        &mut *call.host.state.borrow_mut()
    {
        state.submitted_in = Some(call.context.store_data());
    }
    for candidate in cells {
        if let Some(reason) = search.spent() {
            return Err(call.stop(reason));
        }
        let ticket = search.submit(candidate, level);
        call.unless_broken(&search, ticket)?;
        call.host.paid(&search);
    }
    Ok(Dynamic::UNIT)
}

fn receive(call: &Call) -> Fallible {
    let mut search = call.spender()?;
    if search.pending() == 0 {
        let nothing = || {
            error!("there is nothing to receive")
                .hint("`submit` a cell first; `pending()` counts them")
                .into()
        };
        return Err(search.spent().map_or_else(nothing, |reason| call.stop(reason)));
    }
    let paid = search.receive(None);
    call.settle(search, paid).map(Dynamic::from)
}

fn history(call: &Call) -> Fallible {
    let search = call.host.search()?;
    let mut state = call.host.state.borrow_mut();
    let history = state.history.get_or_insert_with(|| {
        let all = (0..search.evals()).map(|index| search.individual(index));
        Pop::read_only(all.filter(|individual| !individual.fitness().is_nan()).collect())
    });
    Ok(Dynamic::from(history.clone()))
}

fn as_options(fidelity: &Fidelity) -> Map {
    let epochs = fidelity.epochs.map(|epochs| ("epochs".into(), i64::from(epochs).into()));
    Map::from_iter(epochs.into_iter().chain([("halfway".into(), fidelity.halfway.into())]))
}

fn fidelities(call: &Call) -> Fallible {
    Ok(array(call.host.search()?.benchmark().fidelities().iter().map(as_options)))
}

fn rungs(call: &Call) -> Fallible {
    let eta = call.arg(0).number()?;
    if eta <= 1.0 {
        return Err(call.arg(0).expected("a number above 1"));
    }
    let search = call.host.search()?;
    let (name, all) = (search.benchmark().name(), search.benchmark().fidelities());
    if let [only] = all {
        return Err(error!(
            "this script needs several fidelities, and {name} has only one: {only}"
        )
        .hint("try --on nasbench101-surrogate, or give your own table or problem several `epochs`")
        .into());
    }
    let length = |fidelity: &Fidelity| fidelity.rank().0 as f64;
    let below = |above: &&Fidelity| {
        all.iter().rfind(|it| length(it) < length(above) && length(it) * eta <= length(above))
    };
    let rungs = Vec::from_iter(std::iter::successors(all.last(), below));
    if rungs.len() < 2 {
        let known = Vec::from_iter(all.iter().map(Fidelity::to_string)).join(", ");
        return Err(error!("no fidelity of {name} is {eta} times shorter than full training")
            .hint(format!("lower `eta`; it has {known}"))
            .into());
    }
    Ok(array(rungs.into_iter().rev().map(as_options)))
}

fn fitness(call: &Call) -> Fallible {
    let key = call.key(0)?;
    if call.host.is_probing() {
        return Ok(Dynamic::UNIT);
    }
    let mut search = call.host.search()?;
    let mut state = call.host.state.borrow_mut();
    if search.evals() + search.pending() > 0 || std::mem::replace(&mut state.fitness_is_set, true) {
        bail!("`fitness` can be set only once, before any evaluation");
    }
    if let Key::Named(name, sign) = &key {
        let objective = search.benchmark().objective();
        if *name == objective.metric && (*sign > 0.0) == objective.maximize {
            return Ok(Dynamic::UNIT);
        }
    }
    state.fitness = Fitness::Own(key);
    search.use_custom_fitness();
    Ok(Dynamic::UNIT)
}

fn recommend(call: &Call) -> Fallible {
    let cell = call.arg(0).cell()?.cell;
    let evaluation = call.arg(0).value.read_lock::<Individual>().map(|individual| *individual);
    call.spender()?.recommend(cell, evaluation)?;
    Ok(Dynamic::UNIT)
}
