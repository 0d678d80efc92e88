//! Primitives that a program which embeds the engine adds for its own scripts.

use std::fmt;
use std::sync::Arc;

use rhai::Dynamic;

use super::call::Call;
use super::primitives::{MAX_ARGUMENTS, Primitive};
use super::values::{array, to_dynamic};
use super::{Fallible, diagnose};
use crate::Result;
use crate::search::Candidate;
use crate::space::{Cell, Domain, Random, Value};

type Function = dyn Fn(&mut Arguments) -> Result<Returned> + Send + Sync;

/// A primitive of your own. [`Script::open_with`](super::Script::open_with) gives it to a script.
///
/// ```
/// use nasrhai::Script;
/// use nasrhai::script::Extension;
///
/// let twice = Extension::new(&["twice(x)"], |arguments| Ok(2.0 * arguments.number(0)?))?;
/// assert!(Script::from_text_with("mine", "print(twice(4));", &[twice.clone()]).is_ok());
/// assert!(Script::from_text_with("mine", "print(twice(4, 5));", &[twice]).is_err());
/// # Ok::<(), nasrhai::Error>(())
/// ```
#[derive(Clone)]
pub struct Extension {
    pub(super) primitive: Arc<Primitive>,
    function: Arc<Function>,
}

/// A call to an [`Extension`]. Indices count from 0, and a wrong type gives an error for the user.
pub struct Arguments<'a>(&'a Call<'a>);

/// What an [`Extension`] gives to the script.
#[derive(Debug, Clone)]
pub enum Returned {
    /// A number, text, true or false, or an array of them.
    Value(Value),
    /// A cell.
    Cell(Candidate),
    /// An array of cells.
    Cells(Vec<Candidate>),
}

impl Extension {
    /// `signatures` are the ways to call it, such as `["blend(pop)", "blend(pop, n)"]`.
    ///
    /// For runs to repeat, `function` must keep no state and draw only from [`Arguments::breed`].
    pub fn new<T: Into<Returned>>(
        signatures: &'static [&'static str],
        function: impl Fn(&mut Arguments) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let name = signatures.first().and_then(|first| first.split_once('(')).unwrap_or_default().0;
        let primitive = Primitive::with_call(signatures, dispatch);
        if !rhai::is_valid_function_name(name)
            || !signatures.iter().all(|it| it.starts_with(&format!("{name}(")) && it.ends_with(')'))
            || primitive.arities().any(|arity| arity > MAX_ARGUMENTS)
        {
            return Err(error!("{signatures:?} are not the signatures of one function").hint(
                format!("as in [\"blend(pop)\", \"blend(pop, n)\"], with at most {MAX_ARGUMENTS} parameters"),
            ));
        }
        if Primitive::named(name).is_some() {
            bail!("there is a primitive named `{name}` already");
        }
        let function = move |arguments: &mut Arguments| function(arguments).map(Into::into);
        Ok(Self { primitive: primitive.into(), function: Arc::new(function) })
    }
}

fn dispatch(call: &Call) -> Fallible {
    let mut extensions = call.host.setup.extensions.iter();
    let extension = extensions.find(|own| std::ptr::eq(&*own.primitive, call.primitive));
    let function = &extension.expect("only the host's extensions are registered").function;
    Ok(match function(&mut Arguments(call))? {
        Returned::Value(value) => to_dynamic(value),
        Returned::Cell(cell) => Dynamic::from(cell),
        Returned::Cells(cells) => array(cells),
    })
}

impl Arguments<'_> {
    /// How many the script gave.
    pub fn given(&self) -> usize {
        self.0.args.len()
    }

    fn read<T>(&self, index: usize, read: impl Fn(super::call::Arg) -> Fallible<T>) -> Result<T> {
        let missing = || error!("`{}` was given no argument {index}", self.0.primitive.name());
        read(self.0.optional(index).ok_or_else(missing)?).map_err(|error| diagnose::reword(&error))
    }

    /// A number.
    pub fn number(&self, index: usize) -> Result<f64> {
        self.read(index, |argument| argument.number())
    }

    /// A whole number that is not negative.
    pub fn count(&self, index: usize) -> Result<usize> {
        self.read(index, |argument| argument.count())
    }

    /// A string.
    pub fn text(&self, index: usize) -> Result<String> {
        self.read(index, |argument| argument.text().map(String::from))
    }

    /// A cell, or an individual's cell.
    pub fn cell(&self, index: usize) -> Result<Candidate> {
        self.read(index, |argument| argument.cell())
    }

    /// The cells of a population or an array.
    pub fn cells(&self, index: usize) -> Result<Vec<Candidate>> {
        self.read(index, |argument| argument.cells().map(|cells| cells.into_vec()))
    }

    /// A property, such as `fitness`, of each of the same: NaN where training failed. Test
    /// accuracy is hidden as it is from scripts.
    pub fn numbers(&self, index: usize, property: &str) -> Result<Vec<f64>> {
        let key = super::key::Key::Named(property.into(), 1.0);
        self.read(index, |argument| argument.numbers(&key))
    }

    /// Lends the cells that can be evaluated, and the trial's seeded random numbers.
    pub fn breed<T>(&mut self, work: impl FnOnce(&Domain, &mut Random) -> T) -> Result<T> {
        let mut search = self.0.host.search().map_err(|error| diagnose::reword(&error))?;
        let (domain, random, _) = search.breeding();
        Ok(work(domain, random))
    }
}

macro_rules! returns {
    ($($kind:ty => $wrap:expr,)*) => {$(
        impl From<$kind> for Returned {
            fn from(value: $kind) -> Self {
                $wrap(value)
            }
        }
    )*};
}

returns! {
    Value => Self::Value,
    f64 => |number| Self::Value(Value::Float(number)),
    bool => |flag| Self::Value(Value::Bool(flag)),
    Cell => |cell| Self::Cell(Candidate::from(cell)),
    Candidate => Self::Cell,
    Vec<Candidate> => Self::Cells,
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Extension").field(&self.primitive.signatures).finish()
    }
}

impl PartialEq for Extension {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.primitive, &other.primitive)
    }
}
