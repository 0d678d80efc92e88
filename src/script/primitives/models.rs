//! Encoding cells, fitting models to results, and asking them what to try next.

use super::Primitive;
use crate::model::{self, Encoding};
use crate::script::call::{Batch, Call};
use crate::script::values::array;
use crate::script::{Fallible, memory};

pub const PRIMITIVES: &[Primitive] = &[Primitive {
    signatures: &["encode(x)", "encode(x, kind)"],
    doc: "A cell as an array of numbers, whose length depends only on the space; many cells give an array of \
          those. Cells that make the same network get the same numbers. The kinds are `\"genes\"` (the default), \
          `\"onehot\"`, `\"raw\"`, `\"adjacency\"`, `\"paths\"`, `\"counts\"`, `\"wl\"` and `\"size\"`: see \
          [Models](models.md#encodings).",
    example: "let v = encode(sample(), \"onehot\");\ncheck(v.len() == 30 && v.sum() == 6);",
    call: encode,
}];

fn encode(call: &Call) -> Fallible {
    let kind = call.optional(1).map(|kind| kind.choice("encoding", &Encoding::NAMES));
    let (kind, cells) = (kind.unwrap_or(Ok(Encoding::Genes))?, call.arg(0).cells()?);
    let is_one = matches!(cells, Batch::One(_));
    let cells = cells.into_vec();
    let search = call.host.search()?;
    let space = search.benchmark().domain().space();
    let features = model::encode(space, cells.iter().map(|it| &it.cell), kind)?;
    memory::check(features.len() * features.width() * size_of::<rhai::Dynamic>())?;
    call.host.charge(features.len() * features.width() / 8);
    let mut rows = (0..features.len()).map(|row| array(features.dense(row)));
    Ok(if is_one { rows.next().unwrap_or_default() } else { array(rows) })
}
