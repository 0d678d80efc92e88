//! Our types as Rhai values: their names, text, equality, indexing and iteration.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

use rhai::{Array, Dynamic, Engine, ImmutableString, Module};

use super::Fallible;
use super::call::whole;
use super::fitting::Fitted;
use super::host::Host;
use crate::Result;
use crate::search::{Candidate, Individual, Population, Search};
use crate::space::Value;

/// A population behind a handle that its copies share.
#[derive(Clone)]
pub struct Pop(Rc<Shared>);

struct Shared {
    members: RefCell<Population>,
    read_only: bool,
}

/// The cells not yet evaluated, whichever they are when it is used.
#[derive(Clone, Copy)]
pub struct Unseen;

/// The tag of the empty array that `unseen(cells)` gives once all of `cells` have been seen.
pub const RAN_OUT: i32 = 1;

impl Pop {
    pub fn read_only(members: Population) -> Self {
        Self(Rc::new(Shared { members: members.into(), read_only: true }))
    }

    pub fn members(&self) -> Ref<'_, Population> {
        self.0.members.borrow()
    }

    /// For the host's own use: ranking, and keeping `history()` up to date.
    pub fn members_mut(&self) -> RefMut<'_, Population> {
        self.0.members.borrow_mut()
    }

    /// The members, for the script to change.
    pub fn edit(&self) -> Result<RefMut<'_, Population>> {
        if self.0.read_only {
            return Err(error!("`history()` is read-only")
                .hint("change a copy: `let pop = history().copy();`"));
        }
        Ok(self.members_mut())
    }

    /// The members now, which a callback cannot change.
    pub fn snapshot(&self) -> Vec<Individual> {
        self.members().iter().collect()
    }
}

impl From<Population> for Pop {
    fn from(members: Population) -> Self {
        Self(Rc::new(Shared { members: members.into(), read_only: false }))
    }
}

/// The individual, unless it is the one that the fitness function is being asked about.
pub fn settled(individual: Individual) -> Fallible<Individual> {
    if individual.fitness().is_nan() {
        bail!("an individual cannot be used before it has its fitness");
    }
    Ok(individual)
}

/// A new population with these members.
pub fn population(members: impl Into<Population>) -> Dynamic {
    Dynamic::from(Pop::from(members.into()))
}

pub fn array<T: Clone + 'static>(items: impl IntoIterator<Item = T>) -> Dynamic {
    Dynamic::from_array(items.into_iter().map(Dynamic::from).collect())
}

/// The first item if one was asked for, and otherwise an array of all.
pub fn in_kind(is_one: bool, mut items: impl Iterator<Item = Dynamic>) -> Dynamic {
    if is_one { items.next().unwrap_or_default() } else { array(items) }
}

pub fn to_dynamic(value: Value) -> Dynamic {
    match value {
        Value::Bool(flag) => flag.into(),
        Value::Int(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Text(text) => text.into(),
        Value::List(items) => array(items.into_iter().map(to_dynamic)),
    }
}

pub fn to_value(value: &Dynamic) -> Option<Value> {
    let scalar = (value.as_bool().map(Value::Bool))
        .or_else(|_| value.as_int().map(Value::Int))
        .or_else(|_| value.as_float().map(Value::Float))
        .or_else(|_| value.as_immutable_string_ref().map(|text| text.as_str().into()));
    scalar.ok().or_else(|| {
        value.as_array_ref().ok()?.iter().map(to_value).collect::<Option<_>>().map(Value::List)
    })
}

/// An individual's cell, which passes the individual on as a parent to whatever is made from it.
pub fn cell_of(search: &Search, individual: Individual) -> Candidate {
    Candidate::bred(search.candidate(individual).cell.clone(), [individual.index()])
}

/// The value as a cell, if it is a cell or an individual.
#[inline]
pub fn as_cell(search: &Search, value: &Dynamic) -> Option<Candidate> {
    match value.read_lock::<Candidate>() {
        Some(candidate) => Some(candidate.clone()),
        None => value.read_lock::<Individual>().map(|individual| cell_of(search, *individual)),
    }
}

pub fn unseen_cells(search: &Search) -> Result<Vec<Candidate>> {
    Ok(search
        .benchmark()
        .domain()
        .cells()?
        .filter(|cell| !search.has_seen(cell))
        .map(Candidate::from)
        .collect())
}

pub fn unseen_count(search: &Search) -> Result<i64> {
    let count = search.unseen_count().map(|count| count as i64);
    count.ok_or_else(|| error!("the cells of this space cannot be counted"))
}

/// The position that an index means in a list: negative ones count from the end.
pub fn position(index: i64, length: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + length as i64 } else { index })
        .ok()
        .filter(|&at| at < length)
}

pub fn register(engine: &mut Engine, host: &Rc<Host>) {
    engine
        .register_type_with_name::<Candidate>("cell")
        .register_type_with_name::<Individual>("individual")
        .register_type_with_name::<Rc<crate::space::Density>>("density")
        .register_type_with_name::<Pop>("population")
        .register_type_with_name::<Unseen>("unseen set")
        .register_type_with_name::<Fitted>("model");
    text::<Fitted>(engine, host, |_, fitted| fitted.to_string());
    text::<Candidate>(engine, host, cell_text);
    text::<Individual>(engine, host, |search, &individual| {
        format!(
            "{} (fitness {:.5})",
            cell_text(search, search.candidate(individual)),
            individual.fitness()
        )
    });
    text::<Pop>(engine, host, |_, pop| format!("population of {}", pop.members().len()));
    text::<Unseen>(engine, host, |search, _| {
        unseen_count(search)
            .map_or("the unseen cells".into(), |count| format!("{count} unseen cells"))
    });
    equality::<Candidate>(engine, host);
    equality::<Individual>(engine, host);
    population_operators(engine);

    let mut loops = Module::new();
    let [for_pop, for_unseen] = [(); 2].map(|()| host.clone());
    loops.set_iter(std::any::TypeId::of::<Pop>(), move |pop| {
        let members = pop.cast::<Pop>().snapshot();
        for_pop.charge(members.len() / 8);
        Box::new(members.into_iter().map(Dynamic::from))
    });
    loops.set_iter_result(std::any::TypeId::of::<Unseen>(), move |_| {
        match for_unseen.search().and_then(|search| Ok(unseen_cells(&search)?)) {
            Ok(cells) => {
                for_unseen.charge(cells.len());
                Box::new(cells.into_iter().map(|cell| Ok(Dynamic::from(cell))))
            }
            Err(error) => Box::new([Err(error)].into_iter()),
        }
    });
    engine.register_global_module(loops.into());
}

fn cell_text(search: &Search, candidate: &Candidate) -> String {
    search.benchmark().domain().space().text(candidate.cell.genome())
}

fn text<T: Clone + 'static>(
    engine: &mut Engine,
    host: &Rc<Host>,
    write: fn(&Search, &T) -> String,
) {
    for name in ["to_string", "to_debug", "print", "debug"] {
        let host = host.clone();
        engine.register_fn(name, move |value: T| -> Fallible<String> {
            Ok(write(&*host.search()?, &value))
        });
    }
}

/// Cells and individuals are equal when their canonical cells are. Numbers and text never could
/// be, so comparing with them is a mistake.
fn equality<T: Clone + 'static>(engine: &mut Engine, host: &Rc<Host>) {
    for (name, wanted) in [("==", true), ("!=", false)] {
        let host = host.clone();
        let equal = move |ours: T, other: Dynamic| -> Fallible<bool> {
            if other.is_int() || other.is_float() || other.is_string() {
                return Err(error!("a cell or an individual never equals a number or a string")
                    .hint("compare one of its properties, such as `.fitness`, or read the text with `cell(text)`")
                    .into());
            }
            let search = host.search()?;
            let [ours, other] = [Dynamic::from(ours), other]
                .map(|value| as_cell(&search, &value).map(|found| found.cell));
            Ok((ours == other) == wanted)
        };
        let [by_float, by_integer, by_text] = [(); 3].map(|()| equal.clone());
        engine.register_fn(name, equal);
        engine.register_fn(name, move |other: f64, ours: T| by_float(ours, other.into()));
        engine.register_fn(name, move |other: i64, ours: T| by_integer(ours, other.into()));
        engine
            .register_fn(name, move |other: ImmutableString, ours: T| by_text(ours, other.into()));
    }
}

fn population_operators(engine: &mut Engine) {
    let member = |pop: &mut Pop, index: i64| -> Fallible<Individual> {
        let members = pop.members();
        let found = position(index, members.len()).and_then(|at| members.get(at));
        Ok(found.ok_or_else(|| {
            error!("there is no index {index} in a population of {}", members.len())
        })?)
    };
    engine.register_indexer_get(member);
    engine.register_indexer_get(move |pop: &mut Pop, index: f64| {
        member(
            pop,
            whole(index).ok_or_else(|| error!("an index must be a whole number, not {index}"))?,
        )
    });
    engine.register_get("len", |pop: &mut Pop| pop.members().len() as i64);
    engine.register_get("is_empty", |pop: &mut Pop| pop.members().is_empty());

    let joined =
        |first: Pop, second: Pop| population([first.snapshot(), second.snapshot()].concat());
    let extend = |pop: &mut Pop, more: Vec<Individual>| -> Fallible<()> {
        let mut members = pop.edit()?;
        more.into_iter().for_each(|member| members.add(member));
        Ok(())
    };
    engine.register_fn("+", joined);
    engine.register_fn("+", move |pop: Pop, one: Individual| -> Fallible {
        Ok(joined(pop, Population::from(vec![settled(one)?]).into()))
    });
    engine.register_fn("+=", move |pop: &mut Pop, more: Pop| extend(pop, more.snapshot()));
    engine
        .register_fn("+=", move |pop: &mut Pop, one: Individual| extend(pop, vec![settled(one)?]));
    engine.register_fn("+=", |items: &mut Array, more: Pop| {
        items.extend(more.members().iter().map(Dynamic::from))
    });
    for (name, wanted) in [("==", true), ("!=", false)] {
        engine.register_fn(name, move |first: Pop, second: Pop| {
            first
                .members()
                .iter()
                .map(Individual::index)
                .eq(second.members().iter().map(Individual::index))
                == wanted
        });
    }
}
