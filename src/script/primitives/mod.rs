//! The functions that scripts call. Each stands once, with its signatures, text and example.

mod cells;
mod chance;
mod clusters;
mod distributions;
mod evaluation;
mod figures;
mod models;
mod objectives;
mod populations;
mod run;
mod selection;
mod statistics;

use std::any::TypeId;
use std::ops::Deref;
use std::rc::Rc;

use rhai::{Dynamic, Engine};

pub(super) use self::selection::check_comparable;
use super::Fallible;
use super::call::Call;
use super::host::Host;
use super::values::Pop;
use crate::search::{Candidate, Individual};

/// A function that scripts can call, as `f(x, y)` or as `x.f(y)`.
pub struct Primitive {
    /// The ways to call it, such as `sample(n)`.
    pub signatures: &'static [&'static str],
    /// What it does, in Markdown.
    pub doc: &'static str,
    /// A script that shows it and throws unless it works. It runs on NAS-Bench-201.
    pub example: &'static str,
    call: fn(&Call) -> Fallible,
}

/// Primitives that belong together.
pub struct Topic {
    /// The heading on the reference page.
    pub title: &'static str,
    /// The primitives.
    pub primitives: &'static [Primitive],
}

/// Every primitive, by topic.
pub static TOPICS: &[Topic] = &[
    Topic { title: "Cells", primitives: cells::PRIMITIVES },
    Topic { title: "Evaluation", primitives: evaluation::PRIMITIVES },
    Topic { title: "Selection", primitives: selection::PRIMITIVES },
    Topic { title: "Objectives and niches", primitives: objectives::PRIMITIVES },
    Topic { title: "Populations", primitives: populations::PRIMITIVES },
    Topic { title: "Statistics", primitives: statistics::PRIMITIVES },
    Topic { title: "Distributions", primitives: distributions::PRIMITIVES },
    Topic { title: "Models", primitives: models::PRIMITIVES },
    Topic { title: "Clusters", primitives: clusters::PRIMITIVES },
    Topic { title: "Random numbers", primitives: chance::PRIMITIVES },
    Topic { title: "The run", primitives: run::PRIMITIVES },
    Topic { title: "Figures", primitives: figures::PRIMITIVES },
];

/// The most arguments of a call.
pub(super) const MAX_ARGUMENTS: usize = 9;

pub(super) fn parameters(signature: &str) -> impl Iterator<Item = &str> {
    signature.split(['(', ',', ')']).skip(1).map(str::trim).filter(|name| !name.is_empty())
}

impl Primitive {
    /// One that stands in no topic, and so needs no text.
    pub(super) fn with_call(
        signatures: &'static [&'static str],
        call: fn(&Call) -> Fallible,
    ) -> Self {
        Self { signatures, doc: "", example: "", call }
    }

    /// Every primitive.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|topic| topic.primitives)
    }

    /// The primitive with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|primitive| primitive.name() == name)
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.signatures[0].split('(').next().unwrap_or_default()
    }

    pub(super) fn arities(&self) -> impl Iterator<Item = usize> {
        self.signatures.iter().map(|signature| parameters(signature).count())
    }

    pub(super) fn parameter(&self, arity: usize, index: usize) -> &'static str {
        let signature =
            self.signatures.iter().find(|signature| parameters(signature).count() == arity);
        signature.and_then(|signature| parameters(signature).nth(index)).unwrap_or("its argument")
    }

    pub(super) fn usage(&self) -> String {
        format!("usage: {}", self.signatures.join(" or "))
    }
}

/// Registers every primitive, and the host's extensions.
pub(super) fn register(engine: &mut Engine, host: &Rc<Host>) {
    Primitive::all().for_each(|primitive| register_one(engine, host, primitive));
    host.setup.extensions.iter().for_each(|own| register_one(engine, host, own.primitive.clone()));
}

/// Each primitive takes any types and checks them itself. Rhai looks for exact types first, so its
/// own `len` or `min` still serves arrays and numbers, and naming our types saves it the search.
fn register_one(
    engine: &mut Engine,
    host: &Rc<Host>,
    primitive: impl Deref<Target = Primitive> + Clone + 'static,
) {
    let any = TypeId::of::<Dynamic>();
    let receivers =
        [any, TypeId::of::<Pop>(), TypeId::of::<Individual>(), TypeId::of::<Candidate>()];
    for (arity, receiver) in
        primitive.arities().flat_map(|arity| receivers.map(|receiver| (arity, receiver)))
    {
        let types: Vec<TypeId> =
            std::iter::once(receiver).chain(std::iter::repeat(any)).take(arity).collect();
        let (host, primitive) = (host.clone(), primitive.clone());
        engine.register_raw_fn(primitive.name(), types, move |context, args| {
            (primitive.call)(&Call { host: &host, context: &context, primitive: &primitive, args })
        });
    }
}
