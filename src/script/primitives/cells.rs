//! Making cells, and asking about them for free.

use std::ops::{Range, RangeInclusive};

use foldhash::HashSet;
use rhai::{Dynamic, Map};

use super::Primitive;
use crate::script::Fallible;
use crate::script::call::{Arg, Batch, Call, Options};
use crate::script::properties::{from_genes, gene_index, with_gene};
use crate::script::values::{RAN_OUT, Unseen, array, in_kind, to_dynamic, to_value};
use crate::search::{Candidate, Ending, Search};
use crate::space::{Cell, Genome, Kind, Mutation, Sampler, Space, Value, nasbench101};

/// The steps that making a cell counts for.
pub const CELL_STEPS: usize = 16;
/// The most edits in one mutation.
const MAX_EDITS: usize = 1_000;

pub const PRIMITIVES: &[Primitive] = &[
    Primitive {
        signatures: &["sample()", "sample(n)", "sample(options)", "sample(n, options)"],
        doc: "A random cell, or an array of `n` distinct ones. Every distinct cell is equally likely. \
              If fewer than `n` exist you get them all, and the summary says so.\n\n\
              Options: `unseen: true` leaves out evaluated cells. `ops` lists the ops allowed. `vertices` \
              (NAS-Bench-101), `edges` and `depth` each take a number or a range. `method: \"reference\"` \
              tosses a coin for each edge, as NAS-Bench-101's notebook does.",
        example: "let deep = sample(20, #{ depth: 3, ops: [\"nor_conv_3x3\", \"none\", \"skip_connect\"] });\n\
                  check(deep.len() == 20 && deep.all(|c| c.depth == 3));",
        call: sample,
    },
    Primitive {
        signatures: &["cell(text)", "cell(genes)", "cell(matrix, ops)"],
        doc: "The cell that prints as `text`; the cell with these genes, given as an array or a map; or the \
              NAS-Bench-101 cell with this adjacency matrix and these ops, from `\"input\"` to `\"output\"`. \
              The result may be well formed and yet not valid.",
        example: "let c = sample();\ncheck(cell(`${c}`) == c && cell(c.genes) == c);",
        call: cell,
    },
    Primitive {
        signatures: &["mutate(x)", "mutate(x, options)"],
        doc: "A valid cell that differs from `x` by one edit: a gene changed or, on NAS-Bench-101, a vertex \
              inserted. Where no such cell is left it reaches further. Many parents give an array of children.\n\n\
              Options: `unseen: true` gives only cells that are not evaluated, without repeats in a batch. \
              `edits: n` makes `n` edits. `rate: p` changes each gene with probability `p`. \
              `method: \"reference\"` is the mutation of NAS-Bench-101's notebook, whose child may equal its parent.",
        example: "let parent = sample();\ncheck(distance(parent, mutate(parent)) == 1);",
        call: mutate,
    },
    Primitive {
        signatures: &["crossover(a, b)"],
        doc: "A valid cell that takes each gene from `a` or from `b`. It may equal one of them. \
              Two lists of the same length are crossed pair by pair.",
        example: "let a = sample();\nlet b = sample();\nlet child = crossover(a, b);\n\
                  check(distance(a, child) + distance(child, b) == distance(a, b));",
        call: crossover,
    },
    Primitive {
        signatures: &["neighbors(x)"],
        doc: "An array of the distinct valid cells one edit from `x`, or from any of several, in a fixed order.",
        example: "check(neighbors(sample()).len() == 24);",
        call: neighbors,
    },
    Primitive {
        signatures: &["unseen()", "unseen(cells)"],
        doc: "The cells not yet evaluated. `unseen()` is a lazy set over the whole space, with `len`, `random`, \
              `in` and `for`. `unseen(cells)` is an array of those among `cells`, without repeats.",
        example: "let x = evaluate(unseen().random());\ncheck(unseen().len() == 15624 && unseen([x]).is_empty());",
        call: unseen,
    },
    Primitive {
        signatures: &["is_valid(x)"],
        doc: "Whether the benchmark can evaluate `x`: its space allows it, and its table has it.",
        example: "check(is_valid(sample()));",
        call: is_valid,
    },
    Primitive {
        signatures: &["genes()"],
        doc: "The space's genes, in order, each as `#{ name, choices }` or `#{ name, min, max, log }`.",
        example: "check(genes().len() == 6 && \"none\" in genes()[0].choices);",
        call: genes,
    },
    Primitive {
        signatures: &["with_gene(x, gene, value)"],
        doc: "The cell `x` with one gene, named or numbered, set to `value`. It may not be valid. \
              `c[gene]` reads a gene, and `c[gene] = value` puts the changed cell in the variable `c`.",
        example: "let c = sample().with_gene(\"edge0_3\", \"skip_connect\");\nc[0] = \"none\";\n\
                  check(c[\"edge0_3\"] == \"skip_connect\" && c.genes[0] == \"none\");",
        call: set_gene,
    },
    Primitive {
        signatures: &["distance(a, b)"],
        doc: "The number of genes in which `a` and `b` differ.",
        example: "let c = sample();\ncheck(distance(c, c) == 0);",
        call: distance,
    },
];

/// The facts that `sample` can hold within a range.
const COUNTS: [&str; 3] = ["vertices", "edges", "depth"];

/// What a sampled cell must be like.
#[derive(Default)]
struct Constraints {
    /// A bit for each op that it may not use.
    banned_ops: u64,
    counts: Vec<(&'static str, RangeInclusive<i64>)>,
}

impl Constraints {
    fn read(options: &Options, space: &dyn Space) -> Fallible<Self> {
        let mut counts = Vec::new();
        for (name, arg) in COUNTS.into_iter().filter_map(|name| Some((name, options.get(name)?))) {
            if !space.facts().contains(&name) {
                bail!("the cells of {} cannot be chosen by `{name}`", space.name());
            }
            let open = arg
                .value
                .read_lock::<Range<i64>>()
                .map(|range| range.start..=range.end.saturating_sub(1));
            let range = open.or_else(|| {
                arg.value.read_lock::<RangeInclusive<i64>>().map(|range| range.clone())
            });
            counts
                .push((name, range.map_or_else(|| arg.integer().map(|count| count..=count), Ok)?));
        }
        let ops = options.get("ops").map(|arg| -> Fallible<_> {
            let gene = space
                .op_gene()
                .ok_or_else(|| error!("the cells of {} have no ops", space.name()))?;
            let ops = match to_value(arg.value).ok_or_else(|| arg.expected("the names of ops"))? {
                Value::List(ops) => ops,
                op => vec![op],
            };
            ops.iter().try_fold(u64::MAX, |banned, op| Ok(banned & !(1 << gene.code(op)? as u32)))
        });
        Ok(Self { banned_ops: ops.unwrap_or(Ok(0))?, counts })
    }

    fn allow(&self, space: &dyn Space, genome: &Genome) -> bool {
        let within = |(name, range): &(&str, RangeInclusive<i64>)| matches!(space.fact(genome, name), Value::Int(count) if range.contains(&count));
        (self.banned_ops == 0 || space.used_ops(genome) & self.banned_ops == 0)
            && self.counts.iter().all(within)
    }
}

fn sample(call: &Call) -> Fallible {
    let count = call.optional(0).filter(|first| call.args.len() == 2 || !first.value.is_map());
    let count = count.map(Arg::count).transpose()?;
    let known = ["unseen", "ops", "vertices", "edges", "depth", "method"];
    let options = call.options(usize::from(count.is_some()), &known)?;
    let samplers = [("uniform", Sampler::Uniform), ("reference", Sampler::Reference)];
    let sampler = options
        .get("method")
        .map_or(Ok(Sampler::Uniform), |arg| arg.choice("method", &samplers))?;
    let constraints =
        Constraints::read(&options, call.host.search()?.benchmark().domain().space())?;
    draw(call, count, sampler, options.flag("unseen")?, &constraints)
}

/// `unseen().random()`.
pub fn sample_unseen(call: &Call, count: Option<usize>) -> Fallible {
    draw(call, count, Sampler::Uniform, true, &Constraints::default())
}

fn draw(
    call: &Call,
    count: Option<usize>,
    sampler: Sampler,
    unseen: bool,
    constraints: &Constraints,
) -> Fallible {
    let wanted = count.unwrap_or(1);
    let mut search = call.host.search()?;
    let (domain, random, is_unseen) = search.breeding();
    let allowed = |cell: &Cell| constraints.allow(domain.space(), cell.genome());
    let cells = domain.sample(wanted, sampler, random, |cell| {
        call.host.charge(1);
        (!unseen || is_unseen(cell)) && allowed(cell)
    });
    if cells.is_empty() && wanted > 0 {
        if unseen && domain.cells().map_or(true, |mut cells| cells.any(|cell| allowed(&cell))) {
            return Err(call.stop(Ending::Exhausted));
        }
        bail!("no valid cell meets these constraints");
    }
    drop(is_unseen);
    note_shortfall(call, &mut search, wanted, cells.len());
    let mut cells = cells.into_iter().map(Candidate::from);
    Ok(match count {
        Some(_) => array(cells),
        None => cells.next().map(Dynamic::from).unwrap_or_default(),
    })
}

/// Tells the user if a primitive found fewer cells than it was asked for.
pub fn note_shortfall(call: &Call, search: &mut Search, wanted: usize, found: usize) {
    if (1..wanted).contains(&found) {
        let name = call.primitive.name();
        search.note(format!("`{name}` was asked for {wanted} cells, and only {found} were there"));
    }
}

fn cell(call: &Call) -> Fallible {
    let first = call.arg(0);
    let matrix = call.optional(1).map(|ops| from_matrix(first, ops)).transpose()?;
    if matrix.is_none()
        && !(first.value.is_string() || first.value.is_array() || first.value.is_map())
    {
        return first
            .cell()
            .map(Dynamic::from)
            .map_err(|_| first.expected("a cell's text or its genes"));
    }
    let search = call.host.search()?;
    let space = search.benchmark().domain().space();
    let genome = match matrix {
        Some(genome) if space.name() == "nasbench101" => genome,
        Some(_) => bail!(
            "only NAS-Bench-101 cells have a matrix, and this run is on {}",
            search.benchmark().name()
        ),
        None if first.value.is_string() => space.parse(first.text()?.trim())?,
        None => from_genes(space, first.value)?,
    };
    Ok(Dynamic::from(Candidate::from(Cell::new(space, genome))))
}

fn from_matrix(matrix: Arg, ops: Arg) -> Fallible<Genome> {
    let rows = matrix.items()?;
    let mut entries = Vec::new();
    for row in &rows {
        let row = matrix.item(row).items()?;
        if row.len() != rows.len() {
            bail!(
                "the matrix is not square: it has {} rows, and a row of {} entries",
                rows.len(),
                row.len()
            );
        }
        for entry in &row {
            match to_value(entry).and_then(|entry| entry.number()) {
                Some(bit @ (0.0 | 1.0)) => entries.push(bit == 1.0),
                _ => return Err(matrix.item(entry).expected("entries that are 0 or 1")),
            }
        }
    }
    let names = ops.items()?.iter().map(|op| ops.item(op).text()).collect::<Fallible<Vec<_>>>()?;
    Ok(nasbench101::from_matrix(
        entries.into_iter(),
        &Vec::from_iter(names.iter().map(|name| name.as_str())),
    )?)
}

fn mutation(options: &Options) -> Fallible<Mutation> {
    match ["edits", "rate", "method"].map(|name| options.get(name)) {
        [None, None, None] => Ok(Mutation::Edits(1)),
        [Some(edits), None, None] => edits.count_within(1, MAX_EDITS).map(Mutation::Edits),
        [None, Some(rate), None] if rate.probability()? == 0.0 => {
            Err(error!("at a `rate` of 0 no gene would change")
                .hint("`1 / n` is 0 for a whole number `n`: write `1.0 / n`")
                .into())
        }
        [None, Some(rate), None] => rate.probability().map(Mutation::Rate),
        [None, None, Some(method)] => method
            .choice("method", &[("edit", Mutation::Edits(1)), ("reference", Mutation::Reference)]),
        _ => bail!("`edits`, `rate` and `method` exclude one another"),
    }
}

fn mutate(call: &Call) -> Fallible {
    let parents = call.arg(0).cells()?;
    let options = call.options(1, &["unseen", "edits", "rate", "method"])?;
    let (mutation, unseen) = (mutation(&options)?, options.flag("unseen")?);
    let mut search = call.host.search()?;
    let (domain, random, is_unseen) = search.breeding();
    let mut child = |parent: &Candidate, is_new: &dyn Fn(&Cell) -> bool| {
        call.host.charge(CELL_STEPS);
        let cell = domain.mutate(&parent.cell, mutation, random, |cell| {
            !unseen || is_unseen(cell) && is_new(cell)
        });
        cell.map(|cell| Candidate::bred(cell, parent.parents()))
    };
    let children = match parents {
        Batch::One(parent) => child(&parent, &|_| true).map(Dynamic::from),
        Batch::Many(parents) => {
            let mut made = HashSet::default();
            let children = parents.iter().map_while(|parent| {
                child(parent, &|cell| !made.contains(&cell.id()))
                    .inspect(|child| _ = made.insert(child.cell.id()))
            });
            let children: Vec<Candidate> = children.collect();
            drop(is_unseen);
            note_shortfall(call, &mut search, parents.len(), children.len());
            (parents.is_empty() || !children.is_empty()).then(|| array(children))
        }
    };
    children.ok_or_else(|| call.stop(Ending::Exhausted))
}

fn crossover(call: &Call) -> Fallible {
    let (first, second) = (call.arg(0).cells()?, call.arg(1).cells()?);
    let mut search = call.host.search()?;
    let (domain, random, _) = search.breeding();
    let mut cross = |first: &Candidate, second: &Candidate| -> Fallible {
        call.host.charge(CELL_STEPS);
        let cell = domain.crossover(&first.cell, &second.cell, random);
        domain.identify(&cell)?;
        Ok(Dynamic::from(Candidate::bred(cell, first.parents().take(1).chain(second.parents()))))
    };
    match (first, second) {
        (Batch::One(first), Batch::One(second)) => cross(&first, &second),
        (Batch::Many(first), Batch::Many(second)) if first.len() == second.len() => first
            .iter()
            .zip(&second)
            .map(|(first, second)| cross(first, second))
            .collect::<Fallible<_>>()
            .map(Dynamic::from_array),
        _ => bail!("`crossover` needs two cells, or two lists of the same length"),
    }
}

fn neighbors(call: &Call) -> Fallible {
    let centres = call.arg(0).cells()?.into_vec();
    let search = call.host.search()?;
    let mut listed = HashSet::default();
    let near = centres.iter().flat_map(|centre| {
        let cells = search.benchmark().domain().neighbors(&centre.cell);
        call.host.charge(CELL_STEPS * cells.len());
        cells.into_iter().map(|cell| Candidate::bred(cell, centre.parents()))
    });
    Ok(array(near.filter(|near| listed.insert(near.cell.id()))))
}

fn unseen(call: &Call) -> Fallible {
    let Some(cells) = call.optional(0) else {
        return call.host.search().map(|_| Dynamic::from(Unseen));
    };
    let cells = cells.cells()?.into_vec();
    let search = call.host.search()?;
    let (domain, mut listed) = (search.benchmark().domain(), HashSet::default());
    let is_new = |new: &Candidate| {
        domain.contains(&new.cell) && !search.has_seen(&new.cell) && listed.insert(new.cell.id())
    };
    let mut left = array(cells.into_iter().filter(is_new));
    if listed.is_empty() {
        left.set_tag(RAN_OUT);
    }
    Ok(left)
}

fn is_valid(call: &Call) -> Fallible {
    let cells = call.arg(0).cells()?;
    let search = call.host.search()?;
    let valid = |candidate: Candidate| search.benchmark().domain().contains(&candidate.cell);
    Ok(in_kind(cells.is_one(), cells.into_vec().into_iter().map(|cell| valid(cell).into())))
}

fn genes(call: &Call) -> Fallible {
    let search = call.host.search()?;
    Ok(array(search.benchmark().domain().space().genes().iter().map(|gene| {
        let mut map = match gene.kind() {
            Kind::Choice { choices } => {
                Map::from([("choices".into(), array(choices.iter().cloned().map(to_dynamic)))])
            }
            Kind::Range(range) => {
                let [min, max] = [range.min, range.max].map(|end| to_dynamic(gene.value(end)));
                Map::from([
                    ("min".into(), min),
                    ("max".into(), max),
                    ("log".into(), range.log.into()),
                ])
            }
        };
        map.insert("name".into(), gene.name().into());
        map
    })))
}

fn set_gene(call: &Call) -> Fallible {
    let mut candidate = call.arg(0).cell()?;
    let search = call.host.search()?;
    let space = search.benchmark().domain().space();
    let genome = with_gene(
        space,
        candidate.cell.genome(),
        gene_index(space, call.arg(1).value)?,
        call.arg(2).value,
    )?;
    candidate.cell = Cell::new(space, genome);
    Ok(Dynamic::from(candidate))
}

fn distance(call: &Call) -> Fallible {
    let (first, second) = (call.arg(0).cell()?, call.arg(1).cell()?);
    Ok((call.host.search()?.benchmark().domain().distance(&first.cell, &second.cell) as i64).into())
}
