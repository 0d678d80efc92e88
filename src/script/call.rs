//! A call to a primitive: reading its arguments, with errors that say what was expected.

use rhai::{Array, Dynamic, EvalAltResult, FnPtr, ImmutableString, Map, NativeCallContext};

use super::host::{Halt, Host};
use super::key::Key;
use super::primitives::Primitive;
use super::values::{Pop, Unseen, as_cell, cell_of, settled, unseen_cells};
use super::{Fallible, diagnose};
use crate::Error;
use crate::search::{Candidate, Ending, Individual, Population};

/// The most items that one call may make.
const MAX_COUNT: i64 = 10_000_000;

/// The whole number that a float stands for, allowing for rounding, as in `0.07 * 100`.
pub fn whole(number: f64) -> Option<i64> {
    ((number - number.round()).abs() < 1e-9).then(|| number.round() as i64)
}

pub struct Call<'a> {
    pub host: &'a Host,
    pub context: &'a NativeCallContext<'a>,
    pub primitive: &'a Primitive,
    pub args: &'a [&'a mut Dynamic],
}

/// An argument, or a value among the options.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    pub call: &'a Call<'a>,
    pub value: &'a Dynamic,
    label: Label,
}

#[derive(Clone, Copy)]
enum Label {
    Position(usize),
    Option(&'static str),
}

/// The map that ends a call.
pub struct Options<'a> {
    call: &'a Call<'a>,
    map: Map,
}

/// One item or many, so that a primitive can answer in kind.
pub enum Batch<T> {
    One(T),
    Many(Vec<T>),
}

impl<'a> Call<'a> {
    /// An argument that every signature has.
    #[inline]
    pub fn arg(&'a self, index: usize) -> Arg<'a> {
        Arg { call: self, value: self.args[index], label: Label::Position(index) }
    }

    #[inline]
    pub fn optional(&'a self, index: usize) -> Option<Arg<'a>> {
        (index < self.args.len()).then(|| self.arg(index))
    }

    /// The map at `index`, if the call is that long. It may have no keys but the `known`.
    #[inline]
    pub fn options(&'a self, index: usize, known: &[&str]) -> Fallible<Options<'a>> {
        let none = || Ok(Options { call: self, map: Map::new() });
        self.optional(index).map_or_else(none, |arg| arg.options(known))
    }

    /// The choice on which the other options depend: what `name` says in the map at `index`, or else
    /// the first.
    pub fn variety<T: Copy>(
        &'a self,
        index: usize,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Fallible<T> {
        let given =
            self.optional(index).and_then(|arg| arg.value.as_map_ref().ok()?.get(name).cloned());
        given.map_or(Ok(choices[0].1), |value| {
            Arg { call: self, value: &value, label: Label::Option(name) }.choice(name, choices)
        })
    }

    /// The key at `index`, if the call is that long.
    pub fn key(&'a self, index: usize) -> Fallible<Key> {
        self.optional(index).map_or(Ok(Key::Natural), Arg::key)
    }

    /// Ends the run normally.
    #[cold]
    pub fn stop(&self, reason: Ending) -> Box<EvalAltResult> {
        let (file, position) =
            (self.context.call_source().map(String::from), self.context.call_position());
        self.host.halt(Halt::Stop { reason, name: self.primitive.name(), file, position })
    }

    /// Counts work before it is done, and ends the script at once if that is past its limit.
    pub fn afford(&self, steps: usize) -> Fallible<()> {
        self.host.charge(steps);
        if self.host.step() { Ok(()) } else { Err(self.host.halt(Halt::Failing)) }
    }

    /// A value's type, as in "a population".
    pub fn kind(&self, value: &Dynamic) -> String {
        match diagnose::type_name(self.context.engine().map_type_name(value.type_name())) {
            "nothing" => "nothing".into(),
            name if name.starts_with(['a', 'i', 'u']) => format!("an {name}"),
            name => format!("a {name}"),
        }
    }
}

impl Options<'_> {
    pub fn get(&self, name: &'static str) -> Option<Arg<'_>> {
        self.map.get(name).map(|value| Arg { call: self.call, value, label: Label::Option(name) })
    }

    /// An option that is false unless it is given.
    pub fn flag(&self, name: &'static str) -> Fallible<bool> {
        self.get(name).map_or(Ok(false), Arg::flag)
    }
}

pub fn number(value: &Dynamic) -> Option<f64> {
    value.as_float().ok().or_else(|| value.as_int().ok().map(|number| number as f64))
}

impl<'a> Arg<'a> {
    /// A map that may have no keys but the `known`.
    pub fn options(self, known: &[&str]) -> Fallible<Options<'a>> {
        let map =
            self.value.as_map_ref().map_err(|_| self.expected("a map such as #{ key: value }"))?;
        match map.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(Error::unknown("option", key, known).into()),
            None => Ok(Options { call: self.call, map: map.clone() }),
        }
    }

    /// The error for a value that is not `what` the primitive needs.
    #[cold]
    pub fn expected(self, what: &str) -> Box<EvalAltResult> {
        let primitive = self.call.primitive;
        let label = match self.label {
            Label::Position(index) => primitive.parameter(self.call.args.len(), index),
            Label::Option(name) => name,
        };
        let found = match number(self.value) {
            Some(_) => self.value.to_string(),
            None => self.call.kind(self.value),
        };
        error!("`{}` needs {what} as `{label}`, not {found}", primitive.name())
            .hint(primitive.usage())
            .into()
    }

    /// The same argument, standing for one of its items.
    pub fn item<'b>(self, value: &'b Dynamic) -> Arg<'b>
    where
        Self: 'b,
    {
        Arg { value, ..self }
    }

    pub fn number(self) -> Fallible<f64> {
        number(self.value)
            .filter(|number| !number.is_nan())
            .ok_or_else(|| self.expected("a number"))
    }

    pub fn probability(self) -> Fallible<f64> {
        number(self.value)
            .filter(|p| (0.0..=1.0).contains(p))
            .ok_or_else(|| self.expected("a probability from 0 to 1"))
    }

    #[inline]
    pub fn integer(self) -> Fallible<i64> {
        let integer = self.value.as_int().ok().or_else(|| whole(self.value.as_float().ok()?));
        integer.ok_or_else(|| self.expected("a whole number"))
    }

    #[inline]
    pub fn count(self) -> Fallible<usize> {
        match self.integer()? {
            count @ 0..=MAX_COUNT => Ok(count as usize),
            ..0 => Err(self.expected("zero or more")),
            _ => Err(self.expected(&format!("a count within the limit of {MAX_COUNT}"))),
        }
    }

    pub fn count_within(self, least: usize, most: usize) -> Fallible<usize> {
        let count = usize::try_from(self.integer()?).ok().filter(|it| (least..=most).contains(it));
        count.ok_or_else(|| self.expected(&format!("a count from {least} to {most}")))
    }

    /// The items of an array, or else the value alone.
    pub fn one_or_many(self) -> Fallible<Array> {
        if self.value.is_array() { self.items() } else { Ok(vec![self.value.clone()]) }
    }

    pub fn flag(self) -> Fallible<bool> {
        self.value.as_bool().map_err(|_| self.expected("true or false"))
    }

    pub fn text(self) -> Fallible<ImmutableString> {
        self.value
            .as_immutable_string_ref()
            .map(|text| text.clone())
            .map_err(|_| self.expected("a string"))
    }

    /// The meaning of the word that was given.
    pub fn choice<T: Copy>(self, kind: &str, choices: &[(&str, T)]) -> Fallible<T> {
        let word = self.text()?;
        let found = choices.iter().find(|choice| choice.0 == word);
        Ok(found
            .ok_or_else(|| Error::unknown(kind, &word, choices.iter().map(|choice| choice.0)))?
            .1)
    }

    pub fn function(self) -> Fallible<FnPtr> {
        self.value
            .read_lock::<FnPtr>()
            .map(|function| function.clone())
            .ok_or_else(|| self.expected("a function such as |x| x.fitness"))
    }

    pub fn key(self) -> Fallible<Key> {
        if let Ok(name) = self.value.as_immutable_string_ref() {
            return Ok(name.strip_prefix('-').map_or_else(
                || Key::Named(name.clone(), 1.0),
                |name| Key::Named(name.into(), -1.0),
            ));
        }
        self.function()
            .map(Key::Function)
            .map_err(|_| self.expected("a property's name or a function"))
    }

    /// The items of an array, a population or `unseen()`.
    pub fn items(self) -> Fallible<Array> {
        let items: Array = if let Some(pop) = self.value.read_lock::<Pop>() {
            pop.members().iter().map(Dynamic::from).collect()
        } else if self.value.is::<Unseen>() {
            unseen_cells(&*self.call.host.search()?)?.into_iter().map(Dynamic::from).collect()
        } else {
            self.value
                .as_array_ref()
                .map_err(|_| self.expected("an array or a population"))?
                .clone()
        };
        self.call.host.charge(items.len());
        Ok(items)
    }

    /// A cell or an individual.
    pub fn cell(self) -> Fallible<Candidate> {
        as_cell(&*self.call.host.search()?, self.value).ok_or_else(|| self.expected("a cell"))
    }

    /// A cell or an individual, or a collection of them.
    #[inline]
    pub fn cells(self) -> Fallible<Batch<Candidate>> {
        let search = self.call.host.search()?;
        if let Some(one) = as_cell(&search, self.value) {
            return Ok(Batch::One(one));
        }
        let cells = if let Some(pop) = self.value.read_lock::<Pop>() {
            pop.members().iter().map(|member| cell_of(&search, member)).collect()
        } else if self.value.is::<Unseen>() {
            unseen_cells(&search)?
        } else {
            let items =
                self.value.as_array_ref().map_err(|_| self.expected("a cell or several"))?;
            let cell =
                |item| as_cell(&search, item).ok_or_else(|| self.item(item).expected("only cells"));
            items.iter().map(cell).collect::<Fallible<Vec<_>>>()?
        };
        self.call.host.charge(cells.len());
        Ok(Batch::Many(cells))
    }

    fn individual(self) -> Fallible<Individual> {
        match self.value.read_lock::<Individual>() {
            Some(individual) => settled(*individual),
            None if self.value.is::<Candidate>() || self.value.is::<Unseen>() => Err(error!(
                "`{}` takes individuals, and a cell is not one until it is evaluated",
                self.call.primitive.name()
            )
            .hint("evaluate it first, as in `pop.add(evaluate(mutate(x)))`")
            .into()),
            None => Err(self.expected("individuals")),
        }
    }

    /// An individual, or a collection of them.
    #[inline]
    pub fn individuals(self) -> Fallible<Batch<Individual>> {
        let members = if let Some(pop) = self.value.read_lock::<Pop>() {
            pop.snapshot()
        } else if let Ok(items) = self.value.as_array_ref() {
            items.iter().map(|item| self.item(item).individual()).collect::<Fallible<_>>()?
        } else {
            return self.individual().map(Batch::One);
        };
        self.call.host.charge(members.len() / 8);
        Ok(Batch::Many(members))
    }

    /// A population that the script may change.
    #[inline]
    pub fn handle(self) -> Fallible<Pop> {
        self.value
            .read_lock::<Pop>()
            .map(|pop| pop.clone())
            .ok_or_else(|| self.expected("a population"))
    }

    /// A population, or an array of individuals as one.
    #[inline]
    pub fn population(self) -> Fallible<Pop> {
        if self.value.is_array() || self.value.is::<Unseen>() {
            return Ok(Population::from(self.individuals()?.into_vec()).into());
        }
        self.handle()
    }
}

impl<T> Batch<T> {
    pub fn is_one(&self) -> bool {
        matches!(self, Self::One(_))
    }

    pub fn map<U>(self, change: impl Fn(T) -> U) -> Batch<U> {
        match self {
            Self::One(item) => Batch::One(change(item)),
            Self::Many(items) => Batch::Many(items.into_iter().map(change).collect()),
        }
    }

    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::One(item) => vec![item],
            Self::Many(items) => items,
        }
    }
}
