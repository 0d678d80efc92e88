//! Distributions over cells: estimating one, and drawing from it.

use std::rc::Rc;

use foldhash::HashSet;
use rhai::Dynamic;

use super::Primitive;
use super::cells::{CELL_STEPS, note_shortfall};
use crate::script::Fallible;
use crate::script::call::{Arg, Batch, Call};
use crate::script::values::{array, in_kind};
use crate::search::{Candidate, Ending};
use crate::space::{Cell, Density, Distribution, Genome, Marginals};

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["marginals()", "marginals(cells)"],
        doc: "An array with a row for each of `genes()`: the share of `cells` that have each of its choices. \
              A range is cut into 8 bins, even on its scale, unless it has fewer whole numbers. \
              Without cells, the shares in a row are equal.",
        example: "let shares = marginals(sample(20, #{ ops: [\"none\", \"skip_connect\"] }));\n\
                  check(shares.len() == 6 && shares[0].sum(|p| p > 0) == 2 && marginals()[0][0] == 0.2);",
        call: marginals,
    },
    Primitive {
        signatures: &["fit_density(cells)"],
        doc: "A kernel density estimate of where `cells` lie, for `sample_from` and `log_density`. Unlike \
              `marginals`, it keeps which genes go together. Each gene's bandwidth follows Scott's rule, and \
              is at least 0.03. A choice is drawn afresh with that probability; a range has a normal kernel.",
        example: "let good = fit_density(evaluate(sample(100)).best(10));\n\
                  check(evaluate(sample_from(good, 100)).mean() > history().oldest(100).mean());",
        call: fit_density,
    },
    Primitive {
        signatures: &["log_density(density, x)"],
        doc: "The natural logarithm of the density at a cell, or an array of them for many cells.",
        example: "let c = sample();\nlet near = fit_density([c]);\n\
                  check(log_density(near, c) > log_density(near, mutate(c)));",
        call: log_density,
    },
    Primitive {
        signatures: &[
            "sample_from(model)",
            "sample_from(model, n)",
            "sample_from(model, n, options)",
        ],
        doc: "A valid cell, or an array of `n`, drawn from a density or from rows of weights shaped like \
              `marginals()`. Cells may repeat. If 100 draws in a row are refused, the next is mutated until it will do.\n\n\
              Option: `unseen: true` refuses evaluated cells and repeats.",
        example: "let c = sample();\ncheck(sample_from(marginals(c), 3) == [c, c, c]);",
        call: sample_from,
    },
];

fn genomes(cells: &[Candidate]) -> Vec<&Genome> {
    cells.iter().map(|candidate| candidate.cell.genome()).collect()
}

fn marginals(call: &Call) -> Fallible {
    let cells = call.optional(0).map(Arg::cells).transpose()?.map_or(Vec::new(), Batch::into_vec);
    let search = call.host.search()?;
    let shares = Marginals::shares(search.benchmark().domain().space(), &genomes(&cells));
    call.host.charge(shares.len() * (1 + cells.len() / 8));
    Ok(array(shares.into_iter().map(array)))
}

fn fit_density(call: &Call) -> Fallible {
    let cells = call.arg(0).cells()?.into_vec();
    let density = Density::fit(call.host.search()?.benchmark().domain().space(), &genomes(&cells));
    let density = density.ok_or_else(|| error!("`fit_density` needs at least one cell"))?;
    call.host.charge(density.size() / 8);
    Ok(Dynamic::from(Rc::new(density)))
}

fn density(arg: Arg) -> Option<Rc<Density>> {
    arg.value.read_lock::<Rc<Density>>().map(|density| density.clone())
}

fn log_density(call: &Call) -> Fallible {
    let density =
        density(call.arg(0)).ok_or_else(|| call.arg(0).expected("what `fit_density` gives"))?;
    let cells = call.arg(1).cells()?;
    let count = if let Batch::Many(cells) = &cells { cells.len() } else { 1 };
    call.afford(count.saturating_mul(density.size()) / 32)?;
    let search = call.host.search()?;
    let at = |x: Candidate| density.log_at(search.benchmark().domain().space(), x.cell.genome());
    Ok(in_kind(cells.is_one(), cells.into_vec().into_iter().map(|cell| at(cell).into())))
}

fn model(arg: Arg) -> Fallible<Rc<dyn Distribution>> {
    if let Some(density) = density(arg) {
        return Ok(density);
    }
    let wrong = || arg.expected("a density, or an array of probabilities for each gene");
    let row = |row: &Dynamic| {
        row.as_array_ref().ok()?.iter().map(crate::script::call::number).collect::<Option<Vec<_>>>()
    };
    let rows = arg.value.as_array_ref().map_err(|_| wrong())?;
    let weights: Vec<_> = rows.iter().map(row).collect::<Option<_>>().ok_or_else(wrong)?;
    let marginals = Marginals::new(arg.call.host.search()?.benchmark().domain().space(), &weights);
    Ok(Rc::new(marginals.map_err(|error| error.hint("`marginals()` has the right shape"))?))
}

fn sample_from(call: &Call) -> Fallible {
    let (model, count) = (model(call.arg(0))?, call.optional(1).map(Arg::count).transpose()?);
    let (wanted, unseen) = (count.unwrap_or(1), call.options(2, &["unseen"])?.flag("unseen")?);
    call.afford(wanted * CELL_STEPS)?;
    let mut search = call.host.search()?;
    let (domain, random, is_unseen) = search.breeding();
    let mut made = HashSet::default();
    let cells = (0..wanted).map_while(|_| {
        let accept = |cell: &Cell| !unseen || is_unseen(cell) && !made.contains(&cell.id());
        let cell = domain.sample_from(&*model, random, accept)?;
        made.insert(cell.id());
        Some(Candidate::from(cell))
    });
    let mut cells = Vec::from_iter(cells);
    drop(is_unseen);
    note_shortfall(call, &mut search, wanted, cells.len());
    match count {
        Some(count) if count == 0 || !cells.is_empty() => Ok(array(cells)),
        _ => cells.pop().map(Dynamic::from).ok_or_else(|| call.stop(Ending::Exhausted)),
    }
}
