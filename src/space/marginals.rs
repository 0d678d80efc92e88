//! A distribution over cells in which each gene is drawn on its own.

use rand::RngExt;
use rand::distr::Distribution as _;
use rand::distr::weighted::WeightedIndex;

use super::{Cell, Domain, Gene, Genome, Kind, Mutation, Random, Space};

/// The bins that a range is cut into, unless it has fewer whole numbers.
const BINS: usize = 8;
/// The draws from a distribution before one is mended.
const TRIES: usize = 100;

/// Something that genomes can be drawn from.
pub trait Distribution {
    /// A genome, which may be invalid.
    fn draw(&self, space: &dyn Space, random: &mut Random) -> Genome;
}

impl Domain {
    /// A valid cell that `accept` allows. Where the distribution hardly ever gives one, it is one
    /// near a draw. `None` if the domain has none.
    pub fn sample_from(
        &self,
        distribution: &dyn Distribution,
        random: &mut Random,
        accept: impl Fn(&Cell) -> bool,
    ) -> Option<Cell> {
        let mut draw = || Cell::new(self.space(), distribution.draw(self.space(), random));
        let fits = |cell: &Cell| self.contains(cell) && accept(cell);
        let cell = (0..TRIES).map(|_| draw()).find(fits).unwrap_or_else(draw);
        if fits(&cell) {
            Some(cell)
        } else {
            self.mutate(&cell, Mutation::Edits(1), random, accept)
        }
    }
}

impl Gene {
    /// The number of its choices, or of the bins that its range is cut into.
    pub fn bins(&self) -> usize {
        self.listed().map_or(BINS, |(_, count)| count as usize)
    }

    /// The lowest code and the number of codes, if each has a bin of its own.
    fn listed(&self) -> Option<(f64, u64)> {
        let is_choice = matches!(self.kind(), Kind::Choice { .. });
        self.codes().filter(|&(_, count)| is_choice || count <= BINS as u64)
    }

    /// The bin that a code falls in.
    pub fn bin(&self, code: f64) -> usize {
        match (self.listed(), self.kind()) {
            (None, Kind::Range(range)) => {
                ((range.share(code) * BINS as f64) as usize).min(BINS - 1)
            }
            (listed, _) => (code - listed.unwrap_or_default().0) as usize,
        }
    }

    /// The code at a share of the way through a bin.
    pub fn code_in(&self, bin: usize, share: f64) -> f64 {
        match (self.listed(), self.kind()) {
            (None, Kind::Range(range)) => range.at((bin as f64 + share) / BINS as f64),
            (listed, _) => listed.unwrap_or_default().0 + bin as f64,
        }
    }
}

/// For each gene, a weight for each of its [`Gene::bins`].
pub struct Marginals(Vec<WeightedIndex<f64>>);

impl Marginals {
    /// For each gene, the share of the genomes in each bin. Without genomes the shares are equal.
    pub fn shares(space: &dyn Space, genomes: &[&Genome]) -> Vec<Vec<f64>> {
        let of_gene = |(index, gene): (usize, &Gene)| {
            let mut counts = vec![f64::from(genomes.is_empty()); gene.bins()];
            genomes.iter().for_each(|genome| counts[gene.bin(space.get(genome, index))] += 1.0);
            let total: f64 = counts.iter().sum();
            counts.into_iter().map(|count| count / total).collect()
        };
        space.genes().iter().enumerate().map(of_gene).collect()
    }

    /// Checks that there is a row of weights for each gene, and a weight for each bin.
    pub fn new(space: &dyn Space, weights: &[Vec<f64>]) -> crate::Result<Self> {
        let genes = space.genes();
        if weights.len() != genes.len() {
            bail!("there are {} genes, but {} rows of probabilities", genes.len(), weights.len());
        }
        let row = |(gene, row): (&Gene, &Vec<f64>)| {
            let (name, bins) = (gene.name(), gene.bins());
            if row.len() != bins {
                bail!("the gene `{name}` needs {bins} probabilities, not {}", row.len());
            }
            let is_finite = row.iter().sum::<f64>().is_finite();
            is_finite.then(|| WeightedIndex::new(row).ok()).flatten().ok_or_else(|| {
                error!(
                    "the probabilities of `{name}` must be finite, not negative, and not all zero"
                )
            })
        };
        genes.iter().zip(weights).map(row).collect::<crate::Result<_>>().map(Self)
    }
}

impl Distribution for Marginals {
    fn draw(&self, space: &dyn Space, random: &mut Random) -> Genome {
        let genes = space.genes().iter().zip(&self.0);
        let codes = genes.map(|(gene, bins)| gene.code_in(bins.sample(random), random.random()));
        space.assemble(codes.collect())
    }
}
