//! Reading what a script gives to a model: its data, its kernel, and the points to ask about.

use std::fmt;
use std::rc::Rc;

use rhai::{Dynamic, Map};

use super::Fallible;
use super::call::{Arg, Batch, Call, Options, number};
use super::key::Key;
use super::primitives::check_comparable;
use super::values::{Pop, array, population};
use crate::model::{
    Data, Encoding, Gp, Kernel, Model, Point, Recipe, Shape, Term, TermRecipe, Trees, View, Warp,
};

/// The most terms in a kernel.
const MAX_TERMS: usize = 16;
/// The most numbers in a vector, and the largest of them whose squares can still be summed.
const MAX_WIDTH: usize = 100_000;
const MAX_SIZE: f64 = 1e100;
/// The options of a term, which at the top level hold for every term.
const TERM_OPTIONS: [&str; 3] = ["encoding", "length", "variance"];

/// What a model's points look like in a script.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Cells,
    Numbers,
    Vectors(usize),
}

#[derive(Clone)]
pub enum Regression {
    Gp(Rc<Gp>),
    Trees(Rc<Trees>),
}

/// A model as a script holds it.
#[derive(Clone)]
pub struct Fitted {
    pub regression: Regression,
    /// Where some trainings failed, a second fit in which they count as the worst result. Suggestions
    /// come from that, or what always fails would stay unknown, and so be tried for ever.
    pub wary: Option<Regression>,
    pub form: Form,
}

impl Regression {
    fn model(&self) -> &dyn Model {
        match self {
            Self::Gp(gp) => &**gp,
            Self::Trees(trees) => &**trees,
        }
    }
}

impl Fitted {
    /// The model of the results.
    pub fn model(&self) -> &dyn Model {
        self.regression.model()
    }

    /// The model that suggestions come from.
    pub fn adviser(&self) -> &dyn Model {
        self.wary.as_ref().unwrap_or(&self.regression).model()
    }
}

impl fmt::Display for Fitted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind =
            if let Regression::Gp(_) = self.regression { "Gaussian process" } else { "trees" };
        write!(out, "{kind} on {} points", self.model().data().0.points.len())
    }
}

impl Form {
    /// The form of the first of `points`.
    pub fn of(points: Arg) -> Fallible<Self> {
        let items = points.value.as_array_ref();
        let Some(first) = items.as_ref().ok().and_then(|items| items.first()) else {
            return Ok(Self::Cells);
        };
        Ok(match first.as_array_ref().map(|vector| vector.len()) {
            Ok(width @ 1..=MAX_WIDTH) => Self::Vectors(width),
            Ok(width) => bail!("a vector must have from 1 to {MAX_WIDTH} numbers, not {width}"),
            Err(_) if number(first).is_some() => Self::Numbers,
            Err(_) => Self::Cells,
        })
    }

    /// The option `encoding`, which only cells take.
    pub fn encoding<'a>(self, options: &'a Options) -> Fallible<Option<Arg<'a>>> {
        let encoding = options.get("encoding");
        if encoding.is_some() && self != Self::Cells {
            bail!("an `encoding` needs cells, and these are plain numbers");
        }
        Ok(encoding)
    }

    fn point(self, item: Arg) -> Fallible<Point> {
        let finite = |value: &Dynamic| {
            let expected = || item.item(value).expected("finite numbers below 1e100");
            number(value).filter(|number| number.abs() < MAX_SIZE).ok_or_else(expected)
        };
        let Self::Vectors(width) = self else {
            return Ok(Point::Vector(vec![finite(item.value)?]));
        };
        let numbers = item.value.as_array_ref();
        let numbers = numbers.map_err(|_| item.expected(&format!("arrays of {width} numbers")))?;
        if numbers.len() != width {
            bail!("the vectors must have {width} numbers, but one here has {}", numbers.len());
        }
        let mut vector = Vec::with_capacity(width);
        numbers.iter().try_for_each(|value| finite(value).map(|value| vector.push(value)))?;
        Ok(Point::Vector(vector))
    }

    /// One point of this form, or many.
    pub fn points(self, arg: Arg) -> Fallible<Batch<Point>> {
        if self == Self::Cells {
            return Ok(arg.cells()?.map(|candidate| Point::Cell(candidate.cell)));
        }
        let items = arg.value.as_array_ref().ok();
        let is_many = |items: &[Dynamic]| {
            self == Self::Numbers || items.first().is_none_or(Dynamic::is_array)
        };
        match items.filter(|items| is_many(items)) {
            None => self.point(arg).map(Batch::One),
            Some(items) => {
                arg.call.host.charge(items.len());
                items
                    .iter()
                    .map(|item| self.point(arg.item(item)))
                    .collect::<Fallible<_>>()
                    .map(Batch::Many)
            }
        }
    }
}

/// The arguments of `fit_gp` and `fit_trees`.
pub struct Fitting<'a> {
    /// The result of a failed individual is NaN here.
    data: Data,
    pub form: Form,
    pub warp: Warp,
    pub options: Options<'a>,
}

impl<'a> Fitting<'a> {
    /// Reads `(pop, options)` or `(xs, ys, options)`. The model has the options `own` to itself.
    pub fn read(call: &'a Call<'a>, own: &[&str]) -> Fallible<Self> {
        let results =
            call.optional(1).filter(|second| call.args.len() == 3 || !second.value.is_map());
        let shared = if results.is_some() {
            &["targets", "minimize"][..]
        } else {
            &["targets", "minimize", "key"]
        };
        let options = call.options(1 + usize::from(results.is_some()), &[own, shared].concat())?;
        let form = Form::of(call.arg(0))?;
        let data = match results {
            Some(results) => pairs(form.points(call.arg(0))?.into_vec(), results)?,
            None if form != Form::Cells => {
                return Err(error!("plain numbers need their results as a second array")
                    .hint(call.primitive.usage())
                    .into());
            }
            None => outcomes(call.arg(0), &options.get("key").map_or(Ok(Key::Natural), Arg::key)?)?,
        };
        if let Some(result) = data.results.iter().find(|result| result.abs() >= MAX_SIZE) {
            bail!("a model needs finite results below 1e100, not {result:e}");
        }
        let rank = options
            .get("targets")
            .map(|it| it.choice("targets", &[("raw", false), ("rank", true)]));
        let warp = Warp {
            rank: rank.unwrap_or(Ok(results.is_none()))?,
            minimize: options.flag("minimize")?,
        };
        Ok(Self { data, form, warp, options })
    }

    /// Fits a model to the data: twice, if some of it failed.
    pub fn fit(self, fit: impl Fn(Data) -> Fallible<Regression>) -> Fallible {
        let Self { mut data, form, warp, .. } = self;
        let pairs = data.points.iter().cloned().zip(data.results.iter().copied());
        let fitted = if data.results.iter().any(|result| result.is_nan()) {
            let (points, results) = pairs.filter(|pair| !pair.1.is_nan()).unzip();
            let regression = fit(Data { points, results })?;
            let worse = if warp.minimize { f64::max } else { f64::min };
            let worst = data.results.iter().copied().fold(f64::NAN, worse);
            data.results.iter_mut().filter(|it| it.is_nan()).for_each(|failed| *failed = worst);
            Fitted { regression, wary: Some(fit(data)?), form }
        } else {
            Fitted { regression: fit(data)?, wary: None, form }
        };
        Ok(Dynamic::from(fitted))
    }

    /// The Gaussian process that the options ask for.
    pub fn recipe(&self) -> Fallible<Recipe> {
        let options = &self.options;
        let terms = match options.get("kernel") {
            Some(kernel) => terms(kernel, options)?,
            None if TERM_OPTIONS.iter().any(|name| options.get(name).is_some()) => {
                vec![completed(Shape::Matern52.into(), options)?]
            }
            None => Vec::new(),
        };
        let [constant, noise] =
            ["constant", "noise"].map(|name| options.get(name).map(|it| size(it, 0.0)));
        let tune = options.get("tune").map_or(Ok(self.form != Form::Cells), Arg::flag)?;
        Ok(Recipe {
            terms,
            constant: constant.transpose()?,
            noise: noise.transpose()?,
            tune,
            warp: self.warp,
        })
    }
}

fn pairs(points: Vec<Point>, results: Arg) -> Fallible<Data> {
    if !(results.value.is_array() || results.value.is::<Pop>()) {
        return Err(results.expected("an array of numbers"));
    }
    check_comparable(results, &Key::Natural)?;
    let results = results.numbers(&Key::Natural)?;
    if points.len() != results.len() {
        bail!("there are {} points, but {} results", points.len(), results.len());
    }
    Ok(Data { points, results })
}

/// The members' cells, and what `key` gives for them.
fn outcomes(pop: Arg, key: &Key) -> Fallible<Data> {
    // A key's function may change the caller's population, so it reads a copy.
    let copy = population(pop.individuals()?.into_vec());
    let pop = pop.item(&copy);
    check_comparable(pop, key)?;
    Ok(Data { points: Form::Cells.points(pop)?.into_vec(), results: pop.numbers(key)? })
}

/// A hyper-parameter, which is `least` or more.
fn size(arg: Arg, least: f64) -> Fallible<f64> {
    let size = number(arg.value).filter(|size| (least..=1e50).contains(size));
    size.ok_or_else(|| arg.expected(if least > 0.0 { "a positive number" } else { "zero or more" }))
}

/// A kernel: names joined by `+`, a map, or an array of those.
fn terms(kernel: Arg, top: &Options) -> Fallible<Vec<TermRecipe>> {
    let items = kernel.one_or_many()?;
    let mut terms = Vec::new();
    for item in items.iter().map(|item| kernel.item(item)) {
        if item.value.is_map() {
            let own = item.options(&[&["kind"][..], &TERM_OPTIONS].concat())?;
            let kind = own
                .get("kind")
                .ok_or_else(|| error!("a kernel's map needs a `kind`, such as \"rbf\""))?;
            terms.push(completed(named(kind, &kind.text()?)?, &own)?);
        } else {
            for name in item.text()?.split('+') {
                terms.push(named(item, name.trim())?);
            }
        }
    }
    if !(1..=MAX_TERMS).contains(&terms.len()) {
        bail!("a kernel is the sum of from 1 to {MAX_TERMS} terms, not {}", terms.len());
    }
    terms.into_iter().map(|term| completed(term, top)).collect()
}

fn named(arg: Arg, name: &str) -> Fallible<TermRecipe> {
    let graphs = [
        ("wl", (Shape::Linear, Some(Encoding::Wl))),
        ("paths", (Shape::Rbf, Some(Encoding::Paths))),
    ];
    let kinds = Vec::from_iter(
        Shape::NAMES.map(|(name, shape)| (name, (shape, None))).into_iter().chain(graphs),
    );
    let (shape, encoding) = arg.item(&name.into()).choice("kernel", &kinds)?;
    Ok(TermRecipe { encoding, ..shape.into() })
}

/// The term, with what it lacks taken from `options`.
fn completed(mut term: TermRecipe, options: &Options) -> Fallible<TermRecipe> {
    let positive = |arg: Arg| size(arg, 1e-50);
    if let Some(encoding) = options.get("encoding") {
        term.encoding.get_or_insert(encoding.choice("encoding", &Encoding::NAMES)?);
    }
    if let Some(length) = options.get("length") {
        let lengths = length.one_or_many()?;
        let lengths =
            lengths.iter().map(|it| positive(length.item(it))).collect::<Fallible<_>>()?;
        term.length.get_or_insert(lengths);
    }
    if let Some(variance) = options.get("variance") {
        term.variance.get_or_insert(positive(variance)?);
    }
    Ok(term)
}

/// The options that ask for this very kernel.
pub fn kernel_options(kernel: &Kernel) -> Map {
    let term = |Term { shape, view, length, variance, .. }: &Term| {
        let mut map = Map::from([
            ("kind".into(), shape.name().into()),
            ("variance".into(), (*variance).into()),
        ]);
        let length = match view {
            View::Scaled(scales) if *shape != Shape::Hamming => {
                array(scales.iter().map(|scale| scale * length))
            }
            View::Scaled(_) => (*length).into(),
            View::Encoded(encoding) => {
                map.insert("encoding".into(), encoding.name().into());
                (*length).into()
            }
        };
        map.insert("length".into(), length);
        map
    };
    let terms = array(kernel.terms.iter().map(term));
    let entries =
        [("kernel", terms), ("constant", kernel.constant.into()), ("noise", kernel.noise.into())];
    entries.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
