//! Cells as numbers.

use super::Features;
use super::structure::{self, HASHED};
use crate::Result;
use crate::space::{Cell, Domain, Gene, Kind, Range, Space, Value, mix};

/// A gene with more values than this is cut into as many bands, where it serves as a label.
const BANDS: usize = 6;

/// A way to turn the cells of a space into vectors of one length.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// Numeric genes by their order and the others one-hot, each scaled to the same variance.
    Genes,
    /// A column for each choice of each gene, and a range's position from 0 to 1.
    OneHot,
    /// Each gene's code: the index of its choice, or its number.
    Raw,
    /// The adjacency matrix, row by row. For plain genes, their positions from 0 to 1.
    Adjacency,
    /// How often each sequence of ops leads from input to output. For plain genes, adjacent pairs.
    Paths,
    /// The numbers of ops, edges and paths. For plain genes, sums over those with the same choices.
    Counts,
    /// The Weisfeiler-Lehman labels of two rounds, hashed. Plain genes form a chain.
    Wl,
    /// The parameters that can affect the output, in millions, where `params` is a free fact.
    Size,
}

impl Encoding {
    /// Every encoding, by the name that scripts use.
    pub const NAMES: [(&str, Self); 8] = [
        ("genes", Self::Genes),
        ("onehot", Self::OneHot),
        ("raw", Self::Raw),
        ("adjacency", Self::Adjacency),
        ("paths", Self::Paths),
        ("counts", Self::Counts),
        ("wl", Self::Wl),
        ("size", Self::Size),
    ];

    /// The name that scripts use.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|named| named.1 == self).map_or("", |named| named.0)
    }
}

/// How a gene's values lie relative to one another.
enum Scale {
    /// This many, in no order.
    Nominal(usize),
    /// Each choice's rank, from 0 to 1. Two choices of any kind have an order.
    Ordinal(Vec<f64>),
    Range(Range),
}

impl Scale {
    fn of(gene: &Gene) -> Self {
        let choices = match gene.kind() {
            Kind::Range(range) => return Self::Range(*range),
            Kind::Choice { choices } => choices,
        };
        let numbers: Option<Vec<f64>> = choices.iter().map(Value::number).collect();
        if numbers.is_none() && choices.len() > 2 {
            return Self::Nominal(choices.len());
        }
        let mut order = Vec::from_iter(0..choices.len());
        numbers.inspect(|numbers| order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b])));
        let (mut ranks, last) = (vec![0.0; order.len()], order.len().max(2) - 1);
        order.into_iter().enumerate().for_each(|(rank, at)| ranks[at] = rank as f64 / last as f64);
        Self::Ordinal(ranks)
    }

    fn choices(&self) -> Option<usize> {
        match self {
            Self::Nominal(count) => Some(*count),
            Self::Ordinal(ranks) => Some(ranks.len()),
            Self::Range(_) => None,
        }
    }

    /// Where a code lies, from 0 to 1.
    fn position(&self, code: f64) -> f64 {
        match self {
            Self::Nominal(count) => code / (count - 1) as f64,
            Self::Ordinal(ranks) => ranks[code as usize],
            Self::Range(range) => range.share(code),
        }
    }

    /// What gives its columns a total variance of 1, if all its values are equally likely.
    fn weight(&self) -> f64 {
        let count = self.choices().map_or(1e9, |count| count.max(2) as f64);
        match self {
            Self::Nominal(_) => (count / (count - 1.0)).sqrt(),
            _ => (12.0 * (count - 1.0) / (count + 1.0)).sqrt(),
        }
    }

    fn label(&self, code: f64) -> u64 {
        match self {
            Self::Nominal(_) => code as u64,
            _ => (self.position(code) * (BANDS - 1) as f64).round() as u64,
        }
    }
}

/// Where a gene's values go in a vector.
struct Slot {
    column: usize,
    one_hot: bool,
    weight: f64,
}

/// Encodes the cells of one space.
pub struct Encoder {
    scales: Vec<Scale>,
    /// For each gene, the first with the same choices.
    kin: Vec<usize>,
}

impl Encoder {
    /// An encoder for this space, whose domain [`Encoder::encode`] must be given.
    pub fn new(space: &dyn Space) -> Self {
        let genes = space.genes();
        let first_like = |gene: &Gene| genes.iter().position(|other| other.kind() == gene.kind());
        let kin = genes.iter().filter_map(first_like).collect();
        Self { scales: genes.iter().map(Scale::of).collect(), kin }
    }

    /// Whether three genes have the same choices, as the layers of a network do.
    pub fn has_layers(&self) -> bool {
        self.kin.iter().any(|first| self.kin.iter().filter(|&other| other == first).count() > 2)
    }

    /// A row for each cell. Cells that make the same network get the same row.
    pub fn encode<'a>(
        &self,
        domain: &Domain,
        cells: impl IntoIterator<Item = &'a Cell>,
        encoding: Encoding,
    ) -> Result<Features> {
        let space = domain.space();
        if encoding == Encoding::Size && !space.facts().contains(&"params") {
            bail!("the cells of {} have no `size`: their `params` are not known", space.name());
        }
        let is_wired = space.op_gene().is_some();
        let (slots, width) = self.layout(encoding);
        let (mut features, mut codes) = (Features::new(width), Vec::new());
        for cell in cells {
            let genome = cell.genome();
            if is_wired {
                domain.identify(cell)?;
            }
            let structural = structure::encoder(encoding).filter(|_| is_wired);
            if let Some((encode, wiring)) =
                structural.and_then(|it| Some((it, space.wiring(genome)?)))
            {
                encode(&wiring, &mut features);
            } else if encoding == Encoding::Size {
                features.add(0, space.working_params(genome) / 1e6);
            } else {
                space.express(genome, &mut codes);
                self.add_genes(&codes, encoding, &slots, &mut features);
            }
            features.end_row();
        }
        Ok(features)
    }

    /// A slot for each gene, and the number of columns.
    fn layout(&self, encoding: Encoding) -> (Vec<Slot>, usize) {
        let (mut slots, mut width): (Vec<Slot>, _) = (Vec::new(), 0);
        for (gene, scale) in self.scales.iter().enumerate() {
            let one_hot = match encoding {
                Encoding::OneHot => scale.choices().is_some(),
                Encoding::Genes | Encoding::Counts => matches!(scale, Scale::Nominal(_)),
                _ => false,
            };
            let shared = slots.get(self.kin[gene]).filter(|_| encoding == Encoding::Counts);
            let column = shared.map_or(width, |slot| slot.column);
            if shared.is_none() {
                width += scale.choices().filter(|_| one_hot).unwrap_or(1);
            }
            let weight = if encoding == Encoding::Genes { scale.weight() } else { 1.0 };
            slots.push(Slot { column, one_hot, weight });
        }
        let width = match encoding {
            Encoding::Paths | Encoding::Wl => HASHED,
            Encoding::Size => 1,
            _ => width,
        };
        (slots, width)
    }

    fn add_genes(&self, codes: &[f64], encoding: Encoding, slots: &[Slot], out: &mut Features) {
        let labels = || {
            let genes = (0..).zip(&self.scales).zip(codes);
            Vec::from_iter(genes.map(|((gene, scale), &code)| mix([gene, scale.label(code)])))
        };
        match encoding {
            Encoding::Paths => structure::pairs(&labels(), out),
            Encoding::Wl => {
                structure::refine(
                    labels(),
                    &Vec::from_iter((1..codes.len()).map(|to| (to - 1, to))),
                    out,
                );
            }
            Encoding::Raw => {
                let codes = codes.iter().map(|&code| if code.is_nan() { -1.0 } else { code });
                codes.enumerate().for_each(|(column, code)| out.add(column, code));
            }
            _ => {
                for ((slot, scale), &code) in slots.iter().zip(&self.scales).zip(codes) {
                    match slot.one_hot {
                        _ if code.is_nan() => {}
                        true => out.add(slot.column + code as usize, slot.weight),
                        false => out.add(slot.column, slot.weight * scale.position(code)),
                    }
                }
            }
        }
    }
}
