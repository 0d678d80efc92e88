//! Spending the budget.

use rhai::{Dynamic, Map};

use super::Primitive;
use crate::script::Fallible;
use crate::script::call::{Batch, Call, Key, Options};
use crate::script::host::{Fitness, Halt};
use crate::script::values::{Pop, array, population};
use crate::search::{Candidate, Ending, Individual, Property, Search};

/// The steps that a result from the cache counts for.
const CACHED_STEPS: usize = 32;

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
              property's name. The default is validation accuracy. A fitness of NaN is an error.",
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

fn level(search: &Search, options: &Options) -> Fallible<usize> {
    let epochs = options.get("epochs").map(|epochs| epochs.count()).transpose()?;
    Ok(search.benchmark().level(epochs.map(|epochs| epochs as u32), options.flag("halfway")?)?)
}

fn evaluate(call: &Call) -> Fallible {
    let cells = call.arg(0).cells()?;
    let options = call.options(1, &["epochs", "halfway", "cached"])?;
    let (level, cached) = (level(&*call.host.search()?, &options)?, options.flag("cached")?);
    match cells {
        Batch::One(cell) => evaluate_one(call, cell, level, cached).map(Dynamic::from),
        Batch::Many(cells) => {
            let search = call.host.search()?;
            // Asking for nothing would never end a `loop`, where asking for more would.
            let exhausted = (search.unseen_count() == 0).then_some(Ending::Exhausted);
            if let Some(reason) = search.spent().or(exhausted.filter(|_| cells.is_empty())) {
                return Err(call.stop(reason));
            }
            cells.iter().try_for_each(|candidate| search.check(&candidate.cell, level))?;
            drop(search);
            let members = cells.into_iter().map(|cell| evaluate_one(call, cell, level, cached));
            members.collect::<Fallible<Vec<_>>>().map(population)
        }
    }
}

fn evaluate_one(
    call: &Call,
    candidate: Candidate,
    level: usize,
    cached: bool,
) -> Fallible<Individual> {
    let host = call.host;
    let mut search = host.search()?;
    if matches!(host.state.borrow().fitness, Fitness::Busy) {
        bail!("the fitness function cannot evaluate");
    }
    if let Some(reason) = search.spent() {
        return Err(call.stop(reason));
    }
    if cached
        && let Some(known) =
            search.evaluations_of(&candidate.cell).find(|known| known.level() == level)
    {
        if search.has_everything_at(level) {
            return Err(call.stop(Ending::Exhausted));
        }
        host.charge(CACHED_STEPS);
        return Ok(known);
    }
    let paid = search.pay(candidate, level)?;
    let is_default = matches!(host.state.borrow().fitness, Fitness::Default);
    let fitness = if is_default {
        search.default_fitness(paid)
    } else {
        drop(search);
        // The result is paid for and must get a fitness, so the script cannot catch this and go on.
        let fitness = own_fitness(call, paid).inspect_err(|_| _ = host.halt(Halt::Failing))?;
        search = host.search()?;
        fitness
    };
    let individual = search.settle(paid, fitness);
    if let Some(history) = &host.state.borrow().history {
        history.members_mut().add(individual);
    }
    host.paid(&search);
    Ok(individual)
}

fn own_fitness(call: &Call, paid: Individual) -> Fallible<f64> {
    let rule = std::mem::replace(&mut call.host.state.borrow_mut().fitness, Fitness::Busy);
    let value = match &rule {
        Fitness::Function(function) => {
            function.call_raw(call.context, None, [Dynamic::from(paid)])?
        }
        Fitness::Property(property, sign) => {
            (sign * call.host.search()?.read(paid, *property)?.number().unwrap_or(f64::NAN)).into()
        }
        Fitness::Default | Fitness::Busy => Dynamic::UNIT,
    };
    call.host.state.borrow_mut().fitness = rule;
    match value.as_float().or_else(|_| value.as_int().map(|number| number as f64)) {
        Ok(fitness) if fitness.is_finite() => Ok(fitness),
        found => {
            let found = found.map_or_else(|_| call.kind(&value), |number| number.to_string());
            let search = call.host.search()?;
            let text =
                search.benchmark().domain().space().text(search.candidate(paid).cell.genome());
            Err(error!("the fitness of the cell {text} is {found}, and must be a finite number")
                .hint("look in the function given to `fitness` for a division by zero, the logarithm of a number that is not positive, or a missing last expression")
                .into())
        }
    }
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

fn fidelities(call: &Call) -> Fallible {
    Ok(array(call.host.search()?.benchmark().fidelities().iter().map(|fidelity| {
        let epochs = fidelity.epochs.map(|epochs| ("epochs".into(), i64::from(epochs).into()));
        Map::from_iter(epochs.into_iter().chain([("halfway".into(), fidelity.halfway.into())]))
    })))
}

fn fitness(call: &Call) -> Fallible {
    let key = call.key(0)?;
    if call.host.is_probing() {
        return Ok(Dynamic::UNIT);
    }
    let mut search = call.host.search()?;
    let mut state = call.host.state.borrow_mut();
    if search.evals() > 0 || std::mem::replace(&mut state.fitness_is_set, true) {
        bail!("`fitness` can be set only once, before any evaluation");
    }
    state.fitness = match key {
        Key::Function(function) => Fitness::Function(function),
        Key::Named(name, sign) => match search.property(&name, true)? {
            Property::Metric(0) if sign > 0.0 => Fitness::Default,
            property => Fitness::Property(property, sign),
        },
        Key::Natural => Fitness::Default,
    };
    if !matches!(state.fitness, Fitness::Default) {
        search.use_custom_fitness();
    }
    Ok(Dynamic::UNIT)
}

fn recommend(call: &Call) -> Fallible {
    let cell = call.arg(0).cell()?.cell;
    let evaluation = call.arg(0).value.read_lock::<Individual>().map(|individual| *individual);
    let mut search = call.host.search()?;
    if matches!(call.host.state.borrow().fitness, Fitness::Busy) {
        bail!("the fitness function cannot recommend");
    }
    search.recommend(cell, evaluation)?;
    Ok(Dynamic::UNIT)
}
