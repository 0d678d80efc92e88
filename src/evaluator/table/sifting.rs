//! Telling a table's genes from its other columns by their values, where no TOML file lists them.

use std::path::Path;

use super::gene_columns::{GeneColumn, Groups, tally};
use super::roles::Role;
use crate::Result;
use crate::space::Value;

/// A column with more values than this is no gene of a grid, if it is named like a metric.
const FEW_VALUES: usize = 12;
/// The fewest cells that show a pattern.
const FEW_CELLS: usize = 4;

/// Whether `part` is all of `whole`, but for some runs that failed or were never made.
fn is_most(part: usize, whole: usize) -> bool {
    part >= whole - whole / 10
}

/// The number of combinations of these columns' values.
fn combinations(columns: &[&GeneColumn]) -> usize {
    columns.iter().map(|column| column.choices.len()).fold(1, usize::saturating_mul)
}

/// The genes among settled columns. One that may or may not be a gene is refused.
/// `has_repeats` is whether another column, such as `seed`, tells the runs of a cell apart.
pub fn genes(
    mut columns: Vec<GeneColumn>,
    rows: usize,
    has_repeats: bool,
    path: &Path,
) -> Result<Vec<GeneColumn>> {
    columns.retain(|column| column.choices != ["".into()]);
    let (measured, mut genes): (Vec<_>, Vec<_>) = columns.into_iter().partition(|column| {
        let (numbers, words) = column.numbers_and_words();
        Role::of(&column.name).is_measured() && numbers >= words
    });

    let mut doubts = Vec::new();
    let mut cells = Groups::by(&genes, rows);
    for column in measured {
        let values = column.choices.len();
        if Role::of(&column.name) == Role::Score
            || !(2..=FEW_VALUES).contains(&values)
            || is_most(values, rows)
        {
            continue;
        }
        let (split, grid) = (cells.split_by([&column]), combinations(&Vec::from_iter(&genes)));
        if is_most(split.count(), grid.saturating_mul(values)) {
            cells = split;
            genes.push(column);
        } else if split.count() > cells.count() || !is_most(cells.count(), grid) {
            doubts.push((column.name, "is named like a metric, but has few values, like a gene"));
        }
    }
    genes.sort_by_key(|gene| gene.column);
    doubts.extend(unlike_genes(&genes, &cells, has_repeats));

    let message = match doubts.first() {
        Some((name, why)) => format!("cannot tell whether the column `{name}` is a gene: it {why}"),
        None if genes.is_empty() => "none of its columns seems to be a gene".into(),
        None => return Ok(genes),
    };
    let names = genes.iter().map(|gene| &gene.name[..]);
    let sure = Vec::from_iter(names.filter(|name| doubts.iter().all(|doubt| doubt.0 != *name)));
    let unsure = doubts.iter().map(|doubt| toml::Value::from(&doubt.0[..]).to_string());
    let advice = match Vec::from_iter(unsure).join(", ") {
        none if none.is_empty() => "list the genes here".into(),
        names => format!("add those of {names} that are genes"),
    };
    let file = toml::Value::from(&*path.file_name().unwrap_or_default().to_string_lossy());
    Err(error!("{message}").hint(format!(
        "save these lines beside it as a .toml file, and pass that to --on:\n\
         table = {file}\nmaximize = \"validation\"\ngenes = {}  # {advice}",
        toml::Value::from(sure)
    )))
}

/// The columns that behave as labels or measurements do, each with the reason.
fn unlike_genes(
    genes: &[GeneColumn],
    cells: &Groups,
    has_repeats: bool,
) -> Vec<(String, &'static str)> {
    let varying = Vec::from_iter(genes.iter().filter(|gene| gene.choices.len() > 1));
    // A gene that was drawn at random also has a new value in each cell, so that alone says little.
    let is_fine = |gene: &GeneColumn| {
        4 * gene.choices.len() > 3 * cells.count() && cells.count() >= FEW_CELLS
    };
    let coarse = Vec::from_iter(varying.iter().copied().filter(|gene| !is_fine(gene)));
    let is_planned = is_planned(&coarse, cells, has_repeats);
    let why = |gene: &GeneColumn| {
        let (numbers, words) = gene.numbers_and_words();
        let counts = |pair: &[Value]| matches!(pair, [Value::Int(a), Value::Int(b)] if a + 1 == *b);
        match Role::of(&gene.name) {
            Role::Progress => Some("may say how far a run got, which a column named `epochs` does"),
            Role::Setting => None,
            _ if !is_fine(gene) || varying.len() == 1 => None,
            _ if is_planned => {
                Some("makes each row a cell of its own, though the others form a grid")
            }
            _ if cells.count() <= FEW_CELLS => None,
            _ if words > numbers => Some("has another text in each cell, like a label"),
            _ => gene.choices.windows(2).all(counts).then_some("counts the rows, like an index"),
        }
    };
    varying.iter().filter_map(|gene| Some((gene.name.clone(), why(gene)?))).collect()
}

/// Whether these columns alone look like a planned study: a grid, or settings that the other
/// columns split into equally many `cells` each, as they would if they told its runs apart.
fn is_planned(columns: &[&GeneColumn], cells: &Groups, has_repeats: bool) -> bool {
    let groups = Groups::by(columns.iter().copied(), cells.of_row.len());
    let of_cell = Vec::from_iter(cells.first_rows.iter().map(|&row| groups.of_row[row as usize]));
    let mut sizes = tally(&of_cell, groups.count());
    sizes.sort_unstable();
    let usual = sizes[sizes.len() / 2];
    let is_even = is_most(sizes.iter().filter(|&&size| size == usual).count(), sizes.len());
    let is_crossed = columns.len() > 1;
    let is_planned = match usual {
        1 => is_crossed && is_most(groups.count(), combinations(columns)),
        _ => is_crossed || has_repeats,
    };
    groups.count() >= FEW_CELLS && is_even && is_planned
}
