//! Figures that a script adds to its report.

use rhai::{Array, Dynamic, FnPtr};

use super::Primitive;
use crate::script::Fallible;
use crate::script::call::{Arg, Call, Options, number};
use crate::script::key::Key;
use crate::script::values::Pop;
use crate::search::Individual;
use crate::search::plot::{Marks, Named, Plot, Points};

pub const PRIMITIVES: &[Primitive] = &[Primitive {
    signatures: &["plot(title, data)", "plot(title, data, options)"],
    doc: "Adds a figure to the report of `--out`, in place of an earlier one with this title. `kind` is \
          `\"lines\"` (the default), `\"scatter\"`, `\"bars\"`, `\"histogram\"` or `\"heatmap\"`. `data` is an array of \
          numbers or of `[x, y]`, a population that the keys `x` and `y` read, or a map of several named series. \
          It may be a function that gives the data, and is called only if a report will show them. \
          [Reports](reports.md#your-own-figures) has every option.",
    example: "let pop = evaluate(sample(40));\n\
              plot(\"Accuracy\", pop, #{ kind: \"histogram\", x: \"validation\" });\n\
              plot(\"Cost\", #{ all: pop, best: pop.best(5) }, #{ kind: \"scatter\", x: \"time\" });\n\
              plot(\"Best so far\", || map(pop, |x| pop.oldest(x.index + 1).max()), #{ y_label: \"fitness\" });",
    call: plot,
}];

/// The steps that keeping a figure counts for, besides its items.
const PLOT_STEPS: usize = 256;
const DEFAULT_BINS: usize = 30;

/// A kind of figure: how to read it, and the options that it has besides those of every kind.
#[derive(Clone, Copy)]
struct Kind(fn(&Request, Vec<Named<Dynamic>>) -> Fallible<Marks>, &'static [&'static str]);

const COMMON: [&str; 4] = ["kind", "names", "x_label", "y_label"];
const OF_POINTS: &[&str] = &["x", "y", "log_x", "log_y"];
const KINDS: [(&str, Kind); 5] = [
    ("lines", Kind(|request, series| request.points(series).map(Marks::Lines), OF_POINTS)),
    ("scatter", Kind(|request, series| request.points(series).map(Marks::Scatter), OF_POINTS)),
    ("bars", Kind(|request, series| request.bars(series), &["y", "labels"])),
    ("histogram", Kind(|request, series| request.histogram(series), &["x", "bins"])),
    (
        "heatmap",
        Kind(|request, series| request.heat_map(series), &["x", "y", "value", "rows", "columns"]),
    ),
];

fn plot(call: &Call) -> Fallible {
    let title = call.arg(0).text()?;
    let Kind(read, own) = call.variety(2, "kind", &KINDS)?;
    let options = call.options(2, &[&COMMON, own].concat())?;
    if !call.host.search()?.keeps_plots() {
        return Ok(Dynamic::UNIT);
    }
    call.host.charge(PLOT_STEPS);
    let request = Request { data: call.arg(1), options };
    let marks = aside(call, || read(&request, request.series()?))?;
    let [x, y] = [("x_label", "x"), ("y_label", "y")].map(|(label, key)| {
        let name = request.options.get(key).and_then(|key| key.text().ok());
        request.options.get(label).map_or(Ok(name.unwrap_or_default()), Arg::text)
    });
    let logarithmic = [request.options.flag("log_x")?, request.options.flag("log_y")?];
    let plot = Plot { title: title.into(), axes: [x?.into(), y?.into()], logarithmic, marks };
    call.host.search()?.plot(plot)?;
    Ok(Dynamic::UNIT)
}

/// Does work that happens only for a report. It can neither spend, use up random numbers nor leave
/// notes, so that the search is the same without one.
fn aside<T>(call: &Call, work: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
    let restore = call.host.search()?.checkpoint();
    let before = std::mem::replace(&mut call.host.state.borrow_mut().is_plotting, true);
    let result = work();
    call.host.state.borrow_mut().is_plotting = before;
    restore(&mut *call.host.search()?);
    result
}

struct Request<'a> {
    data: Arg<'a>,
    options: Options<'a>,
}

fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|number| number.to_string()).collect()
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

impl Request<'_> {
    fn key(&self, name: &'static str) -> Fallible<Key> {
        self.options.get(name).map_or(Ok(Key::Natural), Arg::key)
    }

    /// The `count` texts that an option lists, or else the numbers from 1.
    fn labels(&self, name: &'static str, count: usize) -> Fallible<Vec<String>> {
        let Some(given) = self.options.get(name) else { return Ok(numbered(count)) };
        let items = given.items()?;
        if items.len() != count {
            bail!("`{name}` has {} items, where the data need {count}", items.len());
        }
        let text = |item: &Dynamic| given.call.context.call_native_fn("to_string", (item.clone(),));
        items.iter().map(text).collect()
    }

    fn series(&self) -> Fallible<Vec<Named<Dynamic>>> {
        let function = self.data.value.read_lock::<FnPtr>().map(|function| function.clone());
        let data = match function {
            Some(function) => function.call_raw(self.data.call.context, None, [])?,
            None => self.data.value.clone(),
        };
        let starts_with_population =
            data.as_array_ref().is_ok_and(|items| items.first().is_some_and(Dynamic::is::<Pop>));
        let named =
            data.as_map_ref().ok().filter(|map| map.values().any(|it| number(it).is_none()));
        let series: Vec<_> = if self.options.get("names").is_some() || starts_with_population {
            let items = self.data.item(&data).items()?;
            self.labels("names", items.len())?.into_iter().zip(items).collect()
        } else if let Some(map) = named {
            map.iter().map(|(name, series)| (name.to_string(), series.clone())).collect()
        } else {
            vec![(String::new(), data.clone())]
        };
        Marks::check_series(series.len())?;
        Ok(series)
    }

    fn items(&self, series: &Dynamic) -> Fallible<Array> {
        if series.is::<Individual>() {
            Ok(vec![series.clone()])
        } else {
            self.data.item(series).items()
        }
    }

    /// What the option's key gives for each item. `()` and NaN are gaps.
    fn numbers(&self, series: &Dynamic, key: &'static str) -> Fallible<Vec<f64>> {
        let key = self.key(key)?;
        if series.is::<Pop>() {
            return self.data.item(series).numbers(&key);
        }
        let is_gap = |item: &Dynamic| item.is_unit() || item.as_float().is_ok_and(f64::is_nan);
        let read = |item| if is_gap(item) { Ok(f64::NAN) } else { key.of(self.data.call, item) };
        self.items(series)?.iter().map(read).collect()
    }

    fn each<T>(
        series: Vec<Named<Dynamic>>,
        read: impl Fn(&Dynamic) -> Fallible<T>,
    ) -> Fallible<Vec<Named<T>>> {
        series.into_iter().map(|(name, one)| Ok((name, read(&one)?))).collect()
    }

    fn points(&self, series: Vec<Named<Dynamic>>) -> Fallible<Points> {
        let has = |key| self.options.get(key).is_some();
        let pair = |item: &Dynamic| match item.as_array_ref().as_deref().map(|pair| &pair[..]) {
            Ok([x, y]) => number(x).zip(number(y)).map(<[f64; 2]>::from),
            _ => None,
        };
        let read = |one: &Dynamic| {
            let nested =
                one.as_array_ref().is_ok_and(|all| all.first().is_some_and(Dynamic::is_array));
            if nested && !has("x") && !has("y") {
                let odd = || {
                    error!("a point must be a pair of numbers, as `[x, y]`")
                        .hint("for several series, give a map of them, or their `names`")
                };
                return self
                    .items(one)?
                    .iter()
                    .map(|item| Ok(pair(item).ok_or_else(odd)?))
                    .collect();
            }
            let ys = self.numbers(one, "y")?;
            let xs = match has("x") {
                true => self.numbers(one, "x")?,
                false => (1..=ys.len()).map(|place| place as f64).collect(),
            };
            Ok(xs.into_iter().zip(ys).map(<[f64; 2]>::from).collect())
        };
        Self::each(series, read).map(Points::new)
    }

    fn bars(&self, mut series: Vec<Named<Dynamic>>) -> Fallible<Marks> {
        let mut keys = None;
        if let [(_, only)] = &mut series[..]
            && let Some(map) = only.clone().try_cast::<rhai::Map>()
        {
            keys = Some(map.keys().map(ToString::to_string).collect());
            *only = Dynamic::from_array(map.into_values().collect());
        }
        let heights = |one: &Dynamic| Ok(self.numbers(one, "y")?.into_iter().map(finite).collect());
        let series: Vec<Named<Vec<_>>> = Self::each(series, heights)?;
        let longest = series.iter().map(|(_, heights)| heights.len()).max().unwrap_or(0);
        Ok(Marks::Bars { labels: keys.map_or_else(|| self.labels("labels", longest), Ok)?, series })
    }

    fn histogram(&self, series: Vec<Named<Dynamic>>) -> Fallible<Marks> {
        let bins = self.options.get("bins").map_or(Ok(DEFAULT_BINS), Arg::count)?;
        Ok(Marks::histogram(Self::each(series, |one| self.numbers(one, "x"))?, bins)?)
    }

    fn heat_map(&self, series: Vec<Named<Dynamic>>) -> Fallible<Marks> {
        match ["x", "y"].map(|key| self.options.get(key).is_some()) {
            [true, true] => return self.best_of_each_place(series),
            [false, false] => {}
            _ => bail!("a heat map needs both `x` and `y`, or else an array of rows"),
        }
        let grids: Vec<Named<Vec<Vec<f64>>>> = Self::each(series, |grid| {
            self.items(grid)?.iter().map(|row| self.numbers(row, "value")).collect()
        })?;
        let first = grids.first().map_or(&[][..], |(_, rows)| rows);
        let (height, width) = (first.len(), first.first().map_or(0, Vec::len));
        let fits =
            |rows: &[Vec<f64>]| rows.len() == height && rows.iter().all(|it| it.len() == width);
        if !grids.iter().all(|(_, rows)| fits(rows)) {
            bail!(
                "every grid of a heat map needs {height} rows of {width} numbers, as the first begins"
            );
        }
        let tiles = |(name, rows): Named<Vec<Vec<f64>>>| {
            (name, rows.into_iter().flatten().map(finite).collect())
        };
        Ok(Marks::HeatMap {
            rows: self.labels("rows", height)?,
            columns: self.labels("columns", width)?,
            series: grids.into_iter().map(tiles).collect(),
        })
    }

    /// A column for each `x` that occurs and a row for each `y`, with the highest `value` there.
    fn best_of_each_place(&self, series: Vec<Named<Dynamic>>) -> Fallible<Marks> {
        let series: Vec<Named<Vec<[f64; 3]>>> = Self::each(series, |one| {
            let [xs, ys, values] = ["x", "y", "value"].map(|key| self.numbers(one, key));
            let items = xs?.into_iter().zip(ys?).zip(values?).map(|((x, y), value)| [x, y, value]);
            Ok(items.filter(|item| item.iter().all(|number| number.is_finite())).collect())
        })?;
        let [xs, mut ys] = [0, 1].map(|axis| {
            let items = series.iter().flat_map(|(_, items)| items);
            let mut places = Vec::from_iter(items.map(|item| item[axis]));
            places.sort_by(f64::total_cmp);
            places.dedup();
            places
        });
        Marks::check_grid(ys.len(), xs.len())?;
        ys.reverse();
        let grid = |(name, items): Named<Vec<[f64; 3]>>| {
            let mut tiles = vec![None; xs.len() * ys.len()];
            for [x, y, value] in items {
                let (row, column) =
                    (ys.partition_point(|&it| it > y), xs.partition_point(|&it| it < x));
                let tile = &mut tiles[row * xs.len() + column];
                *tile = Some(value.max(tile.unwrap_or(value)));
            }
            (name, tiles)
        };
        let headings = |name, places: &[f64]| match self.options.get(name) {
            Some(_) => self.labels(name, places.len()),
            None => Ok(places.iter().map(|&place| (place as f32).to_string()).collect()),
        };
        Ok(Marks::HeatMap {
            rows: headings("rows", &ys)?,
            columns: headings("columns", &xs)?,
            series: series.into_iter().map(grid).collect(),
        })
    }
}
