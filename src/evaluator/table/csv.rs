//! What the columns of a CSV table mean.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::builder::Builder;
use super::gene_columns::{self, GeneColumn};
use super::measures::{Measure, measures, without_halfway};
use super::roles::Role;
use super::sheet::{Sheet, plain_name};
use super::{STANDARD, Table, sifting};
use crate::evaluator::{Fidelity, Source, is_test};
use crate::space::{self, Space, nasbench101};
use crate::{Error, Result};

/// The columns that say how a run was made.
const CONDITIONS: [&str; 3] = ["epochs", "repeat", "source"];
/// The columns that are no metrics even where a TOML file lists the genes.
const INDICES: [&str; 5] = ["", "index", "id", "hash", "unnamed:_0"];
/// The most notes on how a file was read, as every trial repeats them.
const MAX_NOTES: usize = 10;

/// What a TOML file says about a table's columns.
pub struct Layout {
    /// The column that is the default fitness.
    pub objective: String,
    /// The columns that are genes. Left out, they are found by their names and values.
    pub genes: Option<Vec<String>>,
    /// For one of our names, such as `time`, the column that holds it.
    pub aliases: BTreeMap<String, String>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { objective: STANDARD[0].into(), genes: None, aliases: BTreeMap::new() }
    }
}

/// The columns that say which cell a row is about.
enum Cells {
    NasBench101 {
        adjacency: usize,
        ops: usize,
        space: Arc<dyn Space>,
    },
    NasBench201 {
        arch: usize,
        space: Arc<dyn Space>,
    },
    /// The genes or, without a list of them, the columns that may be genes.
    Genes(Vec<GeneColumn>),
}

struct Row {
    id: u64,
    epochs: Option<u32>,
    repeat: Option<u32>,
    line: u64,
}

impl Table {
    pub(in crate::evaluator) fn read_csv(path: &Path, layout: &Layout) -> Result<Self> {
        parse(path, layout).map_err(|error| error.within(path.display()))
    }
}

/// Each column's name without case or separator, or the name of ours that it stands for.
fn column_names(sheet: &Sheet, layout: &Layout) -> Result<Vec<String>> {
    let mut names: Vec<String> = sheet.columns.iter().map(|name| plain_name(name)).collect();
    for (alias, column) in &layout.aliases {
        let at = position(&names, column)?;
        names[at] = plain_name(alias);
    }
    let mut named = names.iter().enumerate().filter(|(_, name)| !name.is_empty());
    match named.find(|&(at, name)| names[..at].contains(name)) {
        Some((_, name)) => bail!("two columns are named `{name}`"),
        None => Ok(names),
    }
}

fn position(names: &[String], wanted: &str) -> Result<usize> {
    let found = names.iter().position(|name| *name == plain_name(wanted));
    found.ok_or_else(|| {
        Error::unknown("column", wanted, names.iter().filter(|name| !name.is_empty()))
    })
}

fn parse(path: &Path, layout: &Layout) -> Result<Table> {
    let key = layout.aliases.get(&layout.objective).unwrap_or(&layout.objective);
    let mut sheet = Sheet::open(path, key)?;
    let names = column_names(&sheet, layout)?;
    let objective = layout.aliases.iter().find(|alias| plain_name(alias.1) == plain_name(key));
    let objective = plain_name(objective.map_or(key, |alias| alias.0));
    let mut cells = Cells::find(&names, layout, &objective)?;
    let (taken, is_guessed) = (cells.columns(), layout.genes.is_none());
    let conditions = CONDITIONS.map(|name| position(&names, name).ok());
    let [epochs, repeat, source] = conditions.map(|at| at.filter(|at| !taken.contains(at)));
    let is_metric = |&(column, name): &(usize, &String)| match taken.contains(&column) {
        true => is_guessed && Role::of(name).is_measured(),
        false => *name == objective || !is_label(name, is_guessed),
    };
    let (metrics, mut measures) = measures(names.iter().enumerate().filter(is_metric), &objective);

    let (mut rows, mut predicted) = (Vec::new(), false);
    while sheet.advance()? {
        predicted |=
            source.is_some_and(|column| sheet.text(column).eq_ignore_ascii_case("predicted"));
        let mut read_row = || -> Result<Row> {
            measures.iter_mut().try_for_each(|measure| measure.read(&sheet))?;
            Ok(Row {
                id: cells.read(&sheet)?,
                epochs: epochs.map(|column| whole_number(&sheet, column)).transpose()?,
                repeat: repeat.and_then(|column| whole_number(&sheet, column).ok()),
                line: sheet.line(),
            })
        };
        rows.push(read_row().map_err(|error| error.within(format_args!("line {}", sheet.line())))?);
    }
    if rows.is_empty() {
        bail!("it holds no training runs");
    }

    let (mut notes, own) = (Vec::new(), matches!(cells, Cells::Genes(_)));
    let space = match cells {
        Cells::NasBench101 { space, .. } | Cells::NasBench201 { space, .. } => space,
        Cells::Genes(mut genes) => {
            genes.iter_mut().for_each(GeneColumn::settle);
            if is_guessed {
                let has_repeats =
                    repeat.is_some() || names.iter().any(|name| Role::of(name) == Role::Repeat);
                genes = sifting::genes(genes, rows.len(), has_repeats, path)?;
                measures.retain(|measure| genes.iter().all(|gene| gene.column != measure.column));
                notes.push(guesses(&names, &genes, &measures));
            }
            let doubts = genes.iter().map(|gene| gene.doubt(|row| rows[row].line));
            notes.extend(doubts.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            let (space, ids) = gene_columns::space(&path.display().to_string(), genes, rows.len())?;
            rows.iter_mut().zip(ids).for_each(|(row, id)| row.id = id);
            Arc::new(space)
        }
    };
    notes.extend(settle(&mut measures, &sheet, &names, &metrics, own, |row| rows[row].line)?);

    let mut table = build(&rows, &metrics, &measures, &mut notes)?.finish(path, space)?;
    let (valid, all) = (table.domain.size().unwrap_or_default(), table.ids.len() as u64);
    notes.extend((valid < all).then(|| {
        format!("only {valid} of the table's {all} cells have results at its highest `epochs`")
    }));
    if notes.len() > MAX_NOTES {
        let left_out = notes.drain(MAX_NOTES - 1..).count();
        notes.push(format!("{left_out} more notes on the table are left out"));
    }
    table.about.reading = notes;
    if predicted {
        table.about.source = Source::Predicted;
    }
    Ok(table)
}

/// Drops the measures that turned out to be none, and puts the others into our units. Gives notes
/// on both. `own` is whether the table is of the user's own genes.
fn settle(
    measures: &mut Vec<Measure>,
    sheet: &Sheet,
    names: &[String],
    metrics: &[String],
    own: bool,
    line: impl Fn(usize) -> u64,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for measure in measures.extract_if(.., |measure| measure.flaw.is_some()) {
        let seems_meant = Role::of(&names[measure.column]).is_measured()
            || measure.values.iter().any(|value| !value.is_nan());
        let flaw = measure.flaw.filter(|_| seems_meant);
        notes.extend(flaw.map(|flaw| format!("{flaw}, so that column is left out")));
    }
    let mut percentages = Vec::new();
    for measure in measures {
        let column = &sheet.columns[measure.column][..];
        if measure.settle_unit(column, &metrics[measure.metric], own, &line)? {
            percentages.push(column);
        }
    }
    if own && !percentages.is_empty() {
        notes.push(format!("taken to be accuracies in percent: {}", percentages.join(", ")));
    }
    Ok(notes)
}

/// Whether a column is neither a gene nor a metric. A TOML file leaves less to be guessed.
fn is_label(name: &str, is_guessed: bool) -> bool {
    CONDITIONS.contains(&name)
        || INDICES.contains(&name)
        || is_guessed && Role::of(name).is_ignored()
}

/// Says what each column was taken for, unless the manual fixes that.
fn guesses(names: &[String], genes: &[GeneColumn], measures: &[Measure]) -> String {
    let [mut chosen, mut measured, mut ignored] = [const { Vec::new() }; 3];
    for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        if genes.iter().any(|gene| gene.column == column) {
            chosen.push(&name[..]);
        } else if measures.iter().any(|it| it.column == column && it.flaw.is_none()) {
            measured.extend(Some(&name[..]).filter(|it| !STANDARD.contains(&without_halfway(it))));
        } else if !["epochs", "repeat"].contains(&&name[..]) {
            ignored.push(&name[..]);
        }
    }
    let lists = [
        ("the table's genes are taken to be", chosen),
        ("metrics:", measured),
        ("ignored:", ignored),
    ];
    let lists = lists.iter().filter(|list| !list.1.is_empty());
    String::from_iter(lists.map(|(what, names)| format!("{what} {}; ", names.join(", "))))
        + "a TOML file can say otherwise"
}

fn build(
    rows: &[Row],
    metrics: &[String],
    measures: &[Measure],
    notes: &mut Vec<String>,
) -> Result<Builder> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&row| rows[row].repeat);
    let mut values = vec![f64::NAN; metrics.len()];
    let (mut builder, mut skipped) = (Builder::new(metrics.into()), Vec::new());
    for row in order {
        let mut is_run = false;
        for halfway in [false, true] {
            values.fill(f64::NAN);
            for measure in measures {
                if measure.halfway == halfway
                    || halfway && measure.metric > 0 && metrics[measure.metric] == "params"
                {
                    values[measure.metric] = measure.values[row];
                }
            }
            is_run |= !values[0].is_nan();
            builder.add(rows[row].id, Fidelity { epochs: rows[row].epochs, halfway }, &values)?;
        }
        skipped.extend((!is_run).then_some(rows[row].line));
    }
    notes.extend(skipped.iter().min().map(|first| {
        format!(
            "rows without `{}` are skipped: {}, from line {first} on",
            metrics[0],
            skipped.len()
        )
    }));
    Ok(builder)
}

fn whole_number(sheet: &Sheet, column: usize) -> Result<u32> {
    let number = sheet.number(column)?;
    if f64::from(number as u32) != number {
        bail!(
            "`{}` in the column `{}` is not a whole number",
            sheet.text(column),
            sheet.columns[column]
        );
    }
    Ok(number as u32)
}

impl Cells {
    fn find(names: &[String], layout: &Layout, objective: &str) -> Result<Self> {
        let [adjacency, ops, arch] =
            ["adjacency", "ops", "arch"].map(|name| position(names, name).ok());
        let genes = match (&layout.genes, adjacency.zip(ops), arch) {
            (None, Some((adjacency, ops)), _) => {
                return Ok(Self::NasBench101 {
                    adjacency,
                    ops,
                    space: space::named("nasbench101")?,
                });
            }
            (None, None, Some(arch)) => {
                return Ok(Self::NasBench201 { arch, space: space::named("nasbench201")? });
            }
            (Some(listed), ..) => listed.clone(),
            (None, ..) => {
                let may_be_gene = |name: &&String| {
                    !is_label(name, true)
                        && !STANDARD.contains(&without_halfway(name))
                        && !is_test(name)
                };
                names.iter().filter(may_be_gene).cloned().collect()
            }
        };
        let mut columns: Vec<GeneColumn> = Vec::new();
        for gene in genes {
            let column = position(names, &gene)?;
            if names[column] == objective || columns.iter().any(|known| known.column == column) {
                bail!("the column `{gene}` is named twice, as a gene or as the objective");
            }
            columns.push(GeneColumn::new(gene, column));
        }
        Ok(Self::Genes(columns))
    }

    fn columns(&self) -> Vec<usize> {
        match self {
            Self::NasBench101 { adjacency, ops, .. } => vec![*adjacency, *ops],
            Self::NasBench201 { arch, .. } => vec![*arch],
            Self::Genes(genes) => genes.iter().map(|gene| gene.column).collect(),
        }
    }

    /// The identity of the current row's cell. With genes it is known only after the last row.
    fn read(&mut self, sheet: &Sheet) -> Result<u64> {
        let (genome, space) = match self {
            Self::NasBench101 { adjacency, ops, space } => {
                // A program that took the digits for a number has dropped the zeros in front.
                let ops = sheet.text(*ops);
                let width = ops.split(',').count().min(64).pow(2);
                (
                    nasbench101::from_official(
                        &format!("{:0>width$}", sheet.text(*adjacency)),
                        &ops,
                    )?,
                    space,
                )
            }
            Self::NasBench201 { arch, space } => {
                let hint = "a column named `arch` holds NAS-Bench-201 cells, unless a TOML file lists it among its `genes`";
                (space.parse(&sheet.text(*arch)).map_err(|error| error.hint(hint))?, space)
            }
            Self::Genes(genes) => {
                genes.iter_mut().for_each(|gene| gene.read(sheet));
                return Ok(0);
            }
        };
        space
            .identify(&genome)
            .ok_or_else(|| error!("the cell is not valid: {}", space.flaw(&genome)))
    }
}
