//! Keys: the numbers by which primitives rank and summarise items.

use rhai::{Dynamic, FnPtr, ImmutableString};

use super::call::{Arg, Call, number};
use super::values::Pop;
use super::{Fallible, properties};
use crate::Error;
use crate::search::{Individual, Property};

/// A way to get a number from an item.
pub enum Key {
    /// Its fitness or, for a number, itself.
    Natural,
    /// A property, times a sign: `"-time"` is time negated.
    Named(ImmutableString, f64),
    Function(FnPtr),
}

impl Key {
    /// NaN for a failed individual, which has no numbers.
    pub fn of(&self, call: &Call, item: &Dynamic) -> Fallible<f64> {
        let asks_if_failed = matches!(self, Self::Named(name, _) if name == "failed");
        if !asks_if_failed && item.read_lock::<Individual>().is_some_and(|one| one.failed()) {
            return Ok(f64::NAN);
        }
        let (value, sign) = match self {
            Self::Natural => (
                item.read_lock::<Individual>()
                    .map_or_else(|| item.clone(), |one| one.fitness().into()),
                1.0,
            ),
            Self::Named(name, sign) => match item.as_map_ref() {
                Ok(map) => (
                    map.get(name.as_str())
                        .cloned()
                        .ok_or_else(|| Error::unknown("key", name, map.keys()))?,
                    *sign,
                ),
                Err(_) => (properties::lookup(&*call.host.search()?, item, &name.into())?, *sign),
            },
            Self::Function(function) => {
                (function.call_raw(call.context, None, [item.clone()])?, 1.0)
            }
        };
        match number(&value).or_else(|| value.as_bool().ok().map(f64::from)) {
            Some(number) if !number.is_nan() => Ok(sign * number + 0.0),
            found => {
                let found = if found.is_some() { "NaN".into() } else { call.kind(&value) };
                let primitive = call.primitive;
                Err(error!("`{}` needs a number for each item, not {found}", primitive.name())
                    .hint(primitive.usage())
                    .into())
            }
        }
    }
}

impl Arg<'_> {
    /// What `key` gives for each item of an array or a population: NaN for a failed individual.
    pub fn numbers(self, key: &Key) -> Fallible<Vec<f64>> {
        let pop = self.value.read_lock::<Pop>().map(|pop| pop.snapshot());
        let (Some(members), Key::Natural | Key::Named(..)) = (pop, key) else {
            return self.items()?.iter().map(|item| key.of(self.call, item)).collect();
        };
        self.call.host.charge(members.len());
        let Key::Named(name, sign) = key else {
            return Ok(members
                .iter()
                .map(|one| if one.failed() { f64::NAN } else { one.fitness() })
                .collect());
        };
        let search = self.call.host.search()?;
        if members.iter().all(|one| one.failed()) && search.benchmark().program().is_some() {
            return Ok(vec![f64::NAN; members.len()]);
        }
        let property = search.property(name, true)?;
        let read = |member: Individual| {
            if member.failed() && property != Property::Failed {
                return Ok(f64::NAN);
            }
            let number = search.read(member, property)?.number();
            Ok(sign * number.ok_or_else(|| error!("`{name}` is not a number"))? + 0.0)
        };
        members.into_iter().map(read).collect()
    }
}
