//! Grouping individuals, cells or vectors by likeness.

use rand::RngExt;
use rhai::{Array, Dynamic};

use super::Primitive;
use crate::Result;
use crate::model::cluster::{self, Method, Points};
use crate::model::{Encoding, Features, Point};
use crate::script::Fallible;
use crate::script::call::{Arg, Call, Options, number};
use crate::script::fitting::Form;
use crate::script::values::{array, population};
use crate::search::Individual;

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["cluster(items, options)"],
        doc: "An array of groups of similar items, the largest first and none empty. Individuals give populations, \
              without those that failed; cells, numbers or vectors give arrays. `encoding` is as for `encode`.\n\n\
              The default `method`, `\"kmeans\"`, needs `k` and takes `starts` (10). `\"dbscan\"` takes `eps` and \
              `min_samples` (5), and `\"optics\"` takes `xi` (0.05) and `min_samples`; both leave out what they take for \
              noise. [Clusters](clusters.md) has the details and the limits.",
        example: "let groups = cluster(evaluate(sample(100)), #{ k: 5 });\n\
                  let best = groups.top(1, |group| group.mean())[0];\n\
                  check(cluster([1, 2, 3, 50, 51, 99], #{ method: \"dbscan\", eps: 1, min_samples: 2 }) == [[1, 2, 3], [50, 51]]);",
        call: cluster,
    },
    Primitive {
        signatures: &["inertia(groups)", "inertia(groups, options)"],
        doc: "The sum of each item's squared distance to the mean of its group, which k-means makes small. \
              The option is `encoding`.",
        example: "check(inertia([[[0, 0], [2, 0]], [[9, 9]]]) == 2);",
        call: inertia,
    },
];

/// The highest `k`, `starts` and `min_samples`.
const MAX_SETTING: usize = 1_000_000;
/// The compared numbers that count for one step.
const WORK_PER_STEP: usize = 64;
/// The steps that encoding an item counts for.
const ITEM_STEPS: usize = 16;

/// How to read a method's options, and their names.
type Reader = (fn(&Call, &Options) -> Fallible<Method>, [&'static str; 2]);

const METHODS: [(&str, Reader); 3] = [
    ("kmeans", (k_means, ["k", "starts"])),
    ("dbscan", (dbscan, ["eps", "min_samples"])),
    ("optics", (optics, ["xi", "min_samples"])),
];

fn k_means(call: &Call, options: &Options) -> Fallible<Method> {
    let k = options.get("k").ok_or_else(|| {
        error!("k-means needs the number of clusters").hint("as in `cluster(pop, #{ k: 10 })`")
    })?;
    let starts =
        options.get("starts").map_or(Ok(10), |starts| starts.count_within(1, MAX_SETTING))?;
    Ok(Method::KMeans {
        k: k.count_within(1, MAX_SETTING)?,
        starts,
        seed: call.host.search()?.random().random(),
    })
}

fn min_samples(options: &Options) -> Fallible<usize> {
    options.get("min_samples").map_or(Ok(5), |arg| arg.count_within(2, MAX_SETTING))
}

fn dbscan(_: &Call, options: &Options) -> Fallible<Method> {
    let eps = options.get("eps").map(|arg| {
        number(arg.value).filter(|&eps| eps > 0.0).ok_or_else(|| arg.expected("a distance above 0"))
    });
    Ok(Method::Dbscan { eps: eps.transpose()?, min_samples: min_samples(options)? })
}

fn optics(_: &Call, options: &Options) -> Fallible<Method> {
    let xi = options.get("xi").map_or(Ok(0.05), |arg| {
        let xi = number(arg.value).map(|xi| xi as f32).filter(|&xi| xi > 0.0 && xi < 1.0);
        xi.ok_or_else(|| arg.expected("a number between 0 and 1"))
    })?;
    Ok(Method::Optics { xi, min_samples: min_samples(options)? })
}

/// The items of a collection without failed individuals, and a row for each, unless `check` refuses
/// so many.
fn rows(
    from: Arg,
    options: &Options,
    check: impl Fn(usize) -> Result<()>,
) -> Fallible<(Array, Features)> {
    let mut items = from.items()?;
    items.retain(|item| !item.read_lock::<Individual>().is_some_and(|one| one.failed()));
    check(items.len())?;
    from.call.afford(items.len() * ITEM_STEPS)?;
    let items = Dynamic::from_array(items);
    let form = Form::of(from.item(&items))?;
    let encoding = form.encoding(options)?.map(|arg| arg.choice("encoding", &Encoding::NAMES));
    let points = form.points(from.item(&items))?.into_vec();
    let rows = if form == Form::Cells {
        let encoding = encoding.unwrap_or(Ok(Encoding::Genes))?;
        from.call.host.models()?.encode(points.iter().filter_map(Point::cell), encoding)?
    } else {
        let vectors = || points.iter().filter_map(Point::vector);
        let mut rows = Features::new(vectors().next().map_or(0, |first| first.len()));
        vectors().for_each(|vector| rows.push(vector.iter().copied()));
        from.call.host.charge(rows.len() * rows.width() / 8);
        rows
    };
    Ok((items.cast(), rows))
}

fn cluster(call: &Call) -> Fallible {
    let (read, own) = call.variety(1, "method", &METHODS)?;
    let options = call.options(1, &[["method", "encoding"], own].concat())?;
    let method = read(call, &options)?;
    let (mut items, rows) = rows(call.arg(0), &options, |count| method.check_count(count))?;
    let points = Points::new(&rows, method)?;
    call.afford(points.work() / WORK_PER_STEP)?;
    let clusters = points.cluster()?;
    let shortfall = match method {
        Method::KMeans { k, .. } if clusters.len() < k => {
            Some(format!("`cluster` made fewer than {k} groups, for lack of distinct points"))
        }
        _ => clusters.is_empty().then(|| "`cluster` found only noise, and made no group".into()),
    };
    if let Some(note) = shortfall {
        call.host.search()?.note(note);
    }
    let group = |members: Vec<usize>| {
        let members = Array::from_iter(members.into_iter().map(|at| items[at].take()));
        let individual = |item: &Dynamic| item.read_lock::<Individual>().map(|one| *one);
        let individuals: Option<Vec<_>> = members.iter().map(individual).collect();
        individuals.map_or_else(|| members.into(), population)
    };
    Ok(array(clusters.into_iter().map(group)))
}

fn inertia(call: &Call) -> Fallible {
    let (groups, options) = (call.arg(0), call.options(1, &["encoding"])?);
    let of_group = |group| Ok(cluster::inertia(&rows(groups.item(group), &options, |_| Ok(()))?.1));
    Ok((groups.items()?.iter().map(of_group).sum::<Fallible<f64>>()? + 0.0).into())
}
