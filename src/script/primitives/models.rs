//! Encoding cells, fitting models to results, and asking them what to try next.

use std::rc::Rc;

use foldhash::HashSet;
use rhai::{Dynamic, Map};

use super::Primitive;
use crate::model::{self, Acquisition, Encoding, Forest, Gp, MAX_BATCH, Point, Request, Trees};
use crate::script::call::{Arg, Batch, Call, Options};
use crate::script::fitting::{Fitted, Fitting, Form, Regression, kernel_options};
use crate::script::values::{RAN_OUT, Unseen, array, in_kind};
use crate::script::{Fallible, memory};
use crate::search::{Candidate, Ending};
use crate::space::Cell;

/// The most trees in an ensemble, and the most cells in a drawn pool.
const MAX_TREES: usize = 1_000;
const MAX_POOL: usize = 1_000_000;
/// The most genes in all the cells of such a pool.
const MAX_POOL_GENES: usize = 30_000_000;

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["encode(x)", "encode(x, kind)"],
        doc: "A cell as an array of numbers, whose length depends only on the space; many cells give an array of \
              those. The kinds are `\"genes\"` (the default), `\"onehot\"`, `\"raw\"`, `\"adjacency\"`, \
              `\"paths\"`, `\"counts\"`, `\"wl\"` and `\"size\"`: see [Models](models.md#encodings).",
        example: "let v = encode(sample(), \"onehot\");\ncheck(v.len() == 30 && v.sum() == 6);",
        call: encode,
    },
    Primitive {
        signatures: &[
            "fit_gp(pop)",
            "fit_gp(pop, options)",
            "fit_gp(xs, ys)",
            "fit_gp(xs, ys, options)",
        ],
        doc: "A Gaussian process of a population's fitness, or of the results `ys` at `xs`, which are cells, numbers \
              or arrays of numbers. Failed individuals are left out, but `suggest` steers clear of their like. Refitting to data that has only grown \
              costs one update.\n\n\
              Options: `kernel` is `\"rbf\"`, `\"matern\"`, `\"hamming\"`, `\"wl\"`, \
              [another](models.md#kernels), or a sum such as `\"wl + rbf\"`. `encoding`, `length`, `variance`, \
              `constant` and `noise` fix its parts, and `tune: true` finds the rest by marginal likelihood (the \
              default for numbers). `targets` is `\"rank\"` (the default for a population) or `\"raw\"`. `key` \
              models something other than fitness, and `minimize: true` makes lower better.",
        example: "let gp = fit_gp([0, 1, 2, 3, 4], [0, 1, 4, 9, 16], #{ kernel: \"rbf\" });\n\
                  check(abs(gp.predict(2.5).mean - 6.25) < 0.2);",
        call: fit_gp,
    },
    Primitive {
        signatures: &[
            "fit_trees(pop)",
            "fit_trees(pop, options)",
            "fit_trees(xs, ys)",
            "fit_trees(xs, ys, options)",
        ],
        doc: "Like `fit_gp`, with an ensemble of extremely randomised trees, whose spread is the uncertainty.\n\n\
              Options: `trees` (20), `leaf` (the fewest results in a leaf, 1), `encoding` (a name or an array of \
              them, `[\"genes\", \"counts\"]`), and `targets`, `key` and `minimize` as for `fit_gp`.",
        example: "let pop = evaluate(sample(50));\nlet trees = fit_trees(pop);\n\
                  check(trees.predict(pop.best()).mean > trees.predict(pop.worst()).mean);",
        call: fit_trees,
    },
    Primitive {
        signatures: &["predict(model, x)"],
        doc: "`#{ mean, sd }` at `x`, in the units of the results, or an array of those for many points. \
              `sd` is the model's doubt about the true value, without the noise of one more evaluation.",
        example: "let pop = evaluate(sample(30));\nlet gp = fit_gp(pop);\n\
                  check(gp.predict(pop[0]).sd > 0 && gp.predict(sample(5)).len() == 5);",
        call: predict,
    },
    Primitive {
        signatures: &[
            "suggest(model, cells)",
            "suggest(model, cells, n)",
            "suggest(model, cells, options)",
            "suggest(model, cells, n, options)",
        ],
        doc: "The one of `cells` that is most worth evaluating, or an array of `n` that are spread out. It keeps away \
              from pending cells. `cells` may be `unseen()`, which is scored whole if it is small and otherwise \
              through [a drawn pool](models.md#suggestions). If `unseen(cells)` has run out, it reaches further, \
              to all unseen cells, and the summary says so. A model of numbers chooses among numbers.\n\n\
              Options: `acquisition` is `\"ei\"` (the default), `\"pi\"`, `\"ucb\"` (mean + `kappa` SDs), `\"lcb\"` \
              (mean − `kappa` SDs), `\"thompson\"` or `\"mean\"`. `kappa` is 2. `xi` is the margin of `ei` and \
              `pi`, 0 SDs of the results. `pool` is how many unseen cells to draw.",
        example: "let gp = fit_gp(evaluate(sample(20)));\nlet batch = gp.suggest(unseen(), 4, #{ acquisition: \"ucb\", kappa: 3 });\n\
                  check(unseen(batch).len() == 4);",
        call: suggest,
    },
    Primitive {
        signatures: &["hyperparameters(gp)"],
        doc: "A Gaussian process's `kernel`, `constant` and `noise`, as options that give `fit_gp` the same ones.",
        example: "let gp = fit_gp(evaluate(sample(30)), #{ kernel: \"hamming\", tune: true });\n\
                  check(gp.hyperparameters().kernel[0].length > 0);",
        call: |call| Ok(kernel_options(&process(call.arg(0))?.kernel()).into()),
    },
    Primitive {
        signatures: &["log_likelihood(gp)"],
        doc: "The log marginal likelihood of a Gaussian process's standardised targets, to compare kernels by.",
        example: "let pop = evaluate(sample(32));\n\
                  check(fit_gp(pop, #{ tune: true }).log_likelihood() >= fit_gp(pop).log_likelihood());",
        call: |call| Ok(process(call.arg(0))?.log_likelihood().into()),
    },
];

fn encode(call: &Call) -> Fallible {
    let kind = call.optional(1).map(|kind| kind.choice("encoding", &Encoding::NAMES));
    let (kind, cells) = (kind.unwrap_or(Ok(Encoding::Genes))?, call.arg(0).cells()?);
    let (is_one, cells) = (cells.is_one(), cells.into_vec());
    let features = call.host.models()?.encode(cells.iter().map(|it| &it.cell), kind)?;
    memory::check(features.len() * features.width() * size_of::<Dynamic>())?;
    call.host.charge(features.len() * features.width() / 8);
    Ok(in_kind(is_one, (0..features.len()).map(|row| array(features.dense(row)))))
}

fn fit_gp(call: &Call) -> Fallible {
    let known = ["kernel", "encoding", "length", "variance", "constant", "noise", "tune"];
    let fitting = Fitting::read(call, &known)?;
    let (recipe, context) = (fitting.recipe()?, call.host.models()?);
    fitting.fit(|data| {
        call.host.charge(data.points.len().pow(2) / 8);
        let gp = call.host.state.borrow_mut().fitter.fit(&context, data, &recipe)?;
        Ok(Regression::Gp(gp.into()))
    })
}

fn fit_trees(call: &Call) -> Fallible {
    let fitting = Fitting::read(call, &["trees", "leaf", "encoding"])?;
    let Fitting { form, warp, ref options, .. } = fitting;
    let encodings = match form.encoding(options)? {
        None => vec![Encoding::Genes, Encoding::Counts],
        Some(names) => {
            let encoding = |name| names.item(name).choice("encoding", &Encoding::NAMES);
            let listed = names.one_or_many()?;
            let encodings = listed.iter().map(encoding).collect::<Fallible<Vec<_>>>()?;
            Some(encodings)
                .filter(|it| (1..=8).contains(&it.len()))
                .ok_or_else(|| names.expected("one to eight encodings"))?
        }
    };
    let trees = options.get("trees").map_or(Ok(20), |trees| trees.count_within(2, MAX_TREES))?;
    let leaf = options.get("leaf").map_or(Ok(1), |leaf| leaf.count_within(1, MAX_POOL))?;
    let (context, forest) = (call.host.models()?, Forest { trees, leaf, encodings, warp });
    fitting.fit(|data| {
        call.host.charge(trees * data.points.len() * 16);
        let trees = Trees::fit(&context, data, &forest, call.host.search()?.random())?;
        Ok(Regression::Trees(trees.into()))
    })
}

fn fitted(arg: Arg) -> Fallible<Fitted> {
    let fitted = arg.value.read_lock::<Fitted>().map(|fitted| fitted.clone());
    fitted.ok_or_else(|| arg.expected("what `fit_gp` or `fit_trees` gives"))
}

fn process(arg: Arg) -> Fallible<Rc<Gp>> {
    match fitted(arg)?.regression {
        Regression::Gp(gp) => Ok(gp),
        Regression::Trees(_) => {
            bail!("`{}` takes a Gaussian process, not trees", arg.call.primitive.name())
        }
    }
}

/// Counts the work of scoring so many points.
fn charge(call: &Call, fitted: &Fitted, points: usize) {
    call.host.charge((points + 64) * fitted.model().data().0.points.len().min(256) / 16);
}

fn predict(call: &Call) -> Fallible {
    let fitted = fitted(call.arg(0))?;
    let points = fitted.form.points(call.arg(1))?;
    let (is_one, points): (_, Rc<[Point]>) = (points.is_one(), points.into_vec().into());
    charge(call, &fitted, points.len());
    let answer = |(mean, sd): (f64, f64)| {
        Dynamic::from_map(Map::from([("mean".into(), mean.into()), ("sd".into(), sd.into())]))
    };
    Ok(in_kind(is_one, fitted.model().predict(&points)?.into_iter().map(answer)))
}

fn acquisition(options: &Options, minimizes: bool) -> Fallible<Acquisition> {
    let setting = |name, default| {
        let Some(arg) = options.get(name) else { return Ok(default) };
        Some(arg.number()?)
            .filter(|it| it.abs() < 1e6)
            .ok_or_else(|| arg.expected("a modest number"))
    };
    let (kappa, xi) = (setting("kappa", 2.0)?, setting("xi", 0.0)?);
    // A model's scores rise as its results get better, so minimising swaps the bounds.
    let upper = if minimizes { -kappa } else { kappa };
    let rules = [
        ("ei", (Acquisition::Expected(xi), "xi")),
        ("pi", (Acquisition::Probable(xi), "xi")),
        ("ucb", (Acquisition::Bound(upper), "kappa")),
        ("lcb", (Acquisition::Bound(-upper), "kappa")),
        ("thompson", (Acquisition::Thompson, "")),
        ("mean", (Acquisition::Bound(0.0), "")),
    ];
    let (rule, takes) =
        options.get("acquisition").map_or(Ok(rules[0].1), |it| it.choice("acquisition", &rules))?;
    match ["kappa", "xi"].into_iter().find(|&name| name != takes && options.get(name).is_some()) {
        Some(name) => Err(error!("`{name}` has no effect on this acquisition")
            .hint("`kappa` goes with `acquisition: \"ucb\"` or \"lcb\", and `xi` with \"ei\" or \"pi\"")
            .into()),
        None => Ok(rule),
    }
}

fn suggest(call: &Call) -> Fallible {
    let (fitted, from) = (fitted(call.arg(0))?, call.arg(1));
    let count = call.optional(2).filter(|third| call.args.len() == 4 || !third.value.is_map());
    let count = count.map(|count| count.count_within(0, MAX_BATCH)).transpose()?;
    let options =
        call.options(2 + usize::from(count.is_some()), &["acquisition", "kappa", "xi", "pool"])?;
    let acquisition = acquisition(&options, fitted.model().data().1.minimizes())?;
    let genes = call.host.search()?.benchmark().domain().space().genes().len();
    let most = MAX_POOL.min(MAX_POOL_GENES / genes);
    let pool = options.get("pool").map(|pool| pool.count_within(1, most)).transpose()?;
    let ran_out =
        from.value.tag() == RAN_OUT && from.value.as_array_ref().is_ok_and(|it| it.is_empty());
    let is_open = (ran_out || from.value.is::<Unseen>()) && fitted.form == Form::Cells;
    let wanted = count.unwrap_or(1);
    if pool.is_some() && !is_open {
        bail!("`pool` is how many cells to draw from `unseen()`, and has no effect on a list");
    }
    let (offers, listed) = if is_open { Default::default() } else { offered(fitted.form, from)? };

    let (context, mut search) = (call.host.models()?, call.host.search()?);
    if ran_out && is_open && search.unseen_count() != Some(0) {
        search.note(
            "`unseen(cells)` left nothing for `suggest`, which chose among all unseen cells".into(),
        );
    }
    let pending = if fitted.form == Form::Cells { search.pending_cells() } else { Vec::new() };
    let pending = pending.into_iter().map(Point::Cell).collect();
    let (_, random, is_unseen) = search.breeding();
    let points = match is_open {
        true => model::candidates(&context, fitted.adviser(), (pool, wanted), &is_unseen, random),
        false => listed.into(),
    };
    charge(call, &fitted, points.len());
    let allowed = |point: &Point| !is_open || point.cell().is_some_and(&is_unseen);
    let request =
        Request { points: &points, allowed: &allowed, pending, acquisition, count: wanted };
    let chosen = request.choose(fitted.adviser(), random)?;
    drop(is_unseen);
    if chosen.is_empty() && wanted > 0 {
        if is_open || fitted.form == Form::Cells && search.unseen_count() == Some(0) {
            return Err(call.stop(Ending::Exhausted));
        }
        return Err(error!("`suggest` has no valid candidate to choose from")
            .hint("test with `is_empty()` first, or offer it `unseen()`")
            .into());
    }
    let chosen = chosen.into_iter().map(|at| match points[at].cell().filter(|_| is_open) {
        Some(cell) => Dynamic::from(Candidate::from(cell.clone())),
        None => offers[at].clone(),
    });
    Ok(in_kind(count.is_none(), chosen))
}

/// The items that can be chosen, and their points. Of cells, those are the distinct valid ones.
fn offered(form: Form, from: Arg) -> Fallible<(Vec<Dynamic>, Vec<Point>)> {
    let Batch::Many(points) = form.points(from)? else {
        return Err(from.expected("several to choose from"));
    };
    let (items, context, mut listed) =
        (from.items()?, from.call.host.models()?, HashSet::default());
    let mut is_new = |cell: &Cell| context.domain().contains(cell) && listed.insert(cell.id());
    Ok(items
        .into_iter()
        .zip(points)
        .filter(|(_, point)| point.cell().is_none_or(&mut is_new))
        .unzip())
}
