//! A space that is just a list of genes: the user's own problem, or the cells of their table.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Diagram, Gene, Genome, Space, Value, mix};
use crate::{Error, Result};

/// The most genes in a space.
const MAX_GENES: usize = 1_000;
/// Names that cells and individuals use for something else.
const TAKEN: [&str; 6] = ["cell", "genes", "fitness", "parents", "failed", "time"];

/// What a space's genes mean. Each method gets the values of all genes.
pub trait Design: Send + Sync {
    /// Why they make no valid cell, if they do not.
    fn flaw(&self, values: &[Value]) -> Option<String>;

    /// As [`Space::facts`].
    fn facts(&self) -> &[&'static str];

    /// As [`Space::fact`].
    fn fact(&self, values: &[Value], name: &str) -> Value;

    /// As [`Space::diagram`].
    fn diagram(&self, values: &[Value]) -> Diagram;
}

/// How cells get their identities.
enum Numbering {
    /// The genes are the digits of a number below this one.
    Digits(u64),
    /// There are too many cells to number, so an identity is a 63-bit hash.
    Hashed,
    /// Only these cells exist, and each has its place.
    Listed(Vec<Genome>, HashMap<u64, u32>),
}

/// The space.
pub struct GeneSpace {
    name: String,
    genes: Vec<Gene>,
    numbering: Numbering,
    design: Option<Box<dyn Design>>,
}

fn hash(codes: &[f64]) -> u64 {
    codes.iter().fold(0, |state, code| mix([state, code.to_bits()])) >> 1
}

impl GeneSpace {
    /// Every combination of these genes.
    pub fn new(name: &str, genes: Vec<Gene>) -> Result<Self> {
        if !(1..=MAX_GENES).contains(&genes.len()) {
            bail!("there must be from 1 to {MAX_GENES} genes, not {}", genes.len());
        }
        if let Some(gene) = genes.iter().find(|gene| TAKEN.contains(&gene.name())) {
            return Err(error!("a gene cannot be named `{}`", gene.name())
                .hint("scripts use that name for something else"));
        }
        let size = genes.iter().try_fold(1u64, |size, gene| size.checked_mul(gene.codes()?.1));
        let numbering =
            size.filter(|&size| size < 1 << 62).map_or(Numbering::Hashed, Numbering::Digits);
        Ok(Self { name: name.into(), genes, numbering, design: None })
    }

    /// Only these distinct cells, given as codes and numbered in this order.
    #[must_use]
    pub fn limited_to(self, cells: Vec<Vec<f64>>) -> Self {
        let places = cells.iter().map(|codes| hash(codes)).zip(0..).collect();
        let genomes = cells.into_iter().map(|codes| Genome::Codes(codes.into())).collect();
        Self { numbering: Numbering::Listed(genomes, places), ..self }
    }

    /// Only the cells that `design` allows, with its facts and its drawing.
    #[must_use]
    pub fn designed_by(self, design: impl Design + 'static) -> Self {
        Self { design: Some(Box::new(design)), ..self }
    }

    fn breach(&self, genome: &Genome) -> Option<String> {
        self.design.as_ref()?.flaw(&self.values(genome))
    }
}

impl Space for GeneSpace {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        match &self.numbering {
            Numbering::Digits(size) if self.design.is_none() => Some(*size),
            Numbering::Listed(cells, _) => Some(cells.len() as u64),
            _ => None,
        }
    }

    fn genes(&self) -> &[Gene] {
        &self.genes
    }

    fn get(&self, genome: &Genome, gene: usize) -> f64 {
        genome.codes()[gene]
    }

    fn set(&self, genome: &Genome, gene: usize, code: f64) -> Genome {
        let mut codes = genome.codes().to_vec();
        codes[gene] = code;
        Genome::Codes(Arc::new(codes))
    }

    fn assemble(&self, codes: Vec<f64>) -> Genome {
        Genome::Codes(codes.into())
    }

    fn identify(&self, genome: &Genome) -> Option<u64> {
        if self.breach(genome).is_some() {
            return None;
        }
        match &self.numbering {
            Numbering::Digits(_) => {
                self.genes.iter().zip(genome.codes()).try_rfold(0, |id, (gene, code)| {
                    gene.codes().map(|(lowest, count)| id * count + (code - lowest) as u64)
                })
            }
            Numbering::Hashed => Some(hash(genome.codes())),
            Numbering::Listed(cells, places) => places
                .get(&hash(genome.codes()))
                .filter(|&&place| cells[place as usize] == *genome)
                .map(|&place| place.into()),
        }
    }

    fn flaw(&self, genome: &Genome) -> String {
        self.breach(genome).unwrap_or_else(|| "the table has no row with these genes".into())
    }

    fn genome(&self, mut id: u64) -> Genome {
        if let Numbering::Listed(cells, _) = &self.numbering {
            return cells[id as usize].clone();
        }
        let digits = self.genes.iter().filter_map(Gene::codes).map(|(lowest, count)| {
            let digit = id % count;
            id /= count;
            lowest + digit as f64
        });
        self.assemble(digits.collect())
    }

    /// `name=value,…`, or a JSON object where that would not read back.
    fn text(&self, genome: &Genome) -> String {
        let values = self.values(genome);
        let pairs = || self.genes.iter().map(Gene::name).zip(&values);
        let is_plain = |text: &str| {
            !text.contains([',', '=', '{'])
                && !text.contains(char::is_control)
                && text.trim() == text
        };
        if pairs().all(|(name, value)| is_plain(name) && is_plain(&value.to_string())) {
            return Vec::from_iter(pairs().map(|(name, value)| format!("{name}={value}")))
                .join(",");
        }
        serde_json::Value::from_iter(pairs().map(|(name, value)| (name, serde_json::json!(value))))
            .to_string()
    }

    fn parse(&self, text: &str) -> Result<Genome> {
        let pair = |pair: &str| {
            pair.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().into()))
        };
        let pairs: Option<Vec<(String, Value)>> = match text.starts_with('{') {
            true => serde_json::from_str::<HashMap<_, _>>(text).ok().map(Vec::from_iter),
            false => text.split(',').map(pair).collect(),
        };
        let mut pairs = pairs.ok_or_else(|| {
            error!("`{text}` is not a cell").hint("a cell looks like name=value,name=value")
        })?;
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        let names = || self.genes.iter().map(Gene::name);
        if let Some((stray, _)) = pairs.iter().find(|pair| names().all(|name| name != pair.0)) {
            return Err(Error::unknown("gene", stray, names()));
        }
        let code = |gene: &Gene| match Vec::from_iter(
            pairs.iter().filter(|pair| pair.0 == gene.name()),
        )[..]
        {
            [(_, value)] => gene.code(value),
            _ => bail!("`{text}` must give the gene `{}` one value", gene.name()),
        };
        Ok(self.assemble(self.genes.iter().map(code).collect::<Result<_>>()?))
    }

    fn facts(&self) -> &[&'static str] {
        self.design.as_ref().map_or(&[], |design| design.facts())
    }

    fn fact(&self, genome: &Genome, name: &str) -> Value {
        self.design
            .as_ref()
            .map_or(Value::List(Vec::new()), |design| design.fact(&self.values(genome), name))
    }

    /// Without a design, a node for each gene and no edges.
    fn diagram(&self, genome: &Genome) -> Diagram {
        if let Some(design) = &self.design {
            return design.diagram(&self.values(genome));
        }
        let nodes = self
            .genes
            .iter()
            .zip(self.values(genome))
            .map(|(gene, value)| format!("{} = {value}", gene.name()));
        Diagram { nodes: nodes.collect(), edges: Vec::new() }
    }
}
