//! A kernel density estimate over genomes, as BOHB has (Falkner, Klein and Hutter 2018).

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Distribution, Gene, Genome, Kind, Random, Space};
use crate::decay::decay;

/// Keeps a gene on which all genomes agree from being fixed for good.
const LEAST_BANDWIDTH: f64 = 0.03;

/// A kernel around each of some genomes, which is the product of a kernel for each gene.
///
/// A choice is kept or, with the bandwidth as its probability, drawn afresh. A range has a normal
/// kernel on its own scale from 0 to 1, folded back at the ends.
pub struct Density {
    /// For each gene, its [`coordinate`] in each genome.
    centres: Vec<Vec<f64>>,
    bandwidths: Vec<f64>,
}

fn coordinate(gene: &Gene, code: f64) -> f64 {
    match gene.kind() {
        Kind::Choice { .. } => code,
        Kind::Range(range) => range.share(code),
    }
}

/// Half the mean squared distance between two of the values. Unlike choices are 1 apart.
fn variance(gene: &Gene, values: &[f64]) -> f64 {
    let count = values.len() as f64;
    match gene.kind() {
        Kind::Choice { choices } => {
            let mut shares = vec![0.0; choices.len()];
            values.iter().for_each(|&code| shares[code as usize] += 1.0 / count);
            (1.0 - shares.iter().map(|share| share * share).sum::<f64>()).max(0.0) / 2.0
        }
        Kind::Range(_) => {
            let mean = values.iter().sum::<f64>() / count;
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count
        }
    }
}

impl Density {
    /// Takes the bandwidths from Scott's rule. `None` without genomes.
    pub fn fit(space: &dyn Space, genomes: &[&Genome]) -> Option<Self> {
        let column = |(index, gene)| {
            Vec::from_iter(genomes.iter().map(|genome| coordinate(gene, space.get(genome, index))))
        };
        let centres = Vec::from_iter(space.genes().iter().enumerate().map(column));
        let factor = 1.06 * libm::pow(genomes.len() as f64, -1.0 / (centres.len() + 4) as f64);
        let width = |(gene, values): (&Gene, &Vec<f64>)| {
            (factor * variance(gene, values).sqrt()).max(LEAST_BANDWIDTH)
        };
        let bandwidths = space.genes().iter().zip(&centres).map(width).collect();
        (!genomes.is_empty()).then_some(Self { centres, bandwidths })
    }

    /// The numbers that it holds, all of which [`Density::log_at`] goes through.
    pub fn size(&self) -> usize {
        self.centres.len() * self.centres[0].len()
    }

    /// The natural logarithm of the density.
    pub fn log_at(&self, space: &dyn Space, genome: &Genome) -> f64 {
        let mut logs = vec![0.0; self.centres[0].len()];
        for (index, (gene, &width)) in space.genes().iter().zip(&self.bandwidths).enumerate() {
            let here = coordinate(gene, space.get(genome, index));
            let each = logs.iter_mut().zip(self.centres[index].iter().copied());
            if let Kind::Choice { choices } = gene.kind() {
                let afresh = width / choices.len() as f64;
                let [unlike, alike] = [afresh, afresh + 1.0 - width].map(libm::log);
                each.for_each(|(log, centre)| *log += if centre == here { alike } else { unlike });
            } else {
                let bell = |centre: f64| libm::exp(-((here - centre) / width).powi(2) / 2.0);
                let folded = |centre: f64| bell(centre) + bell(-centre) + bell(2.0 - centre);
                let area = width * TAU.sqrt();
                each.for_each(|(log, centre)| *log += libm::log(folded(centre) / area));
            }
        }
        let peak = logs.iter().copied().fold(f64::MIN, f64::max);
        logs.iter_mut().for_each(|log| *log = decay(peak - *log));
        peak + libm::log(logs.iter().sum::<f64>() / logs.len() as f64)
    }
}

impl Distribution for Density {
    fn draw(&self, space: &dyn Space, random: &mut Random) -> Genome {
        let at = random.random_range(0..self.centres[0].len());
        let centre = self.centres.iter().map(|values| values[at]);
        let genes = space.genes().iter().zip(centre).zip(&self.bandwidths);
        let codes = genes.map(|((gene, centre), &width)| match gene.kind() {
            Kind::Choice { .. } if random.random_bool(width) => gene.draw(random),
            Kind::Choice { .. } => centre,
            Kind::Range(range) => {
                range.folded(centre + width * random.sample::<f64, _>(StandardNormal))
            }
        });
        space.assemble(codes.collect())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::space::{GeneSpace, Marginals, Range};

    #[test]
    fn the_density_sums_to_one_and_is_what_the_draws_follow() {
        let rate = Range { min: 1e-4, max: 1.0, log: true, integer: false };
        let genes = vec![Gene::choice("kind", ["a", "b", "c"]), Gene::range("rate", rate)];
        let space = &GeneSpace::new("test", genes).unwrap();
        let data = [[0.0, 1e-4], [0.0, 3e-4], [0.0, 1e-3], [1.0, 0.02]];
        let data = data.map(|codes| space.assemble(codes.into()));
        let density = Density::fit(space, &Vec::from_iter(&data)).unwrap();

        let mut masses = [vec![0.0; 3], vec![0.0; 8]];
        for (kind, step) in (0..3).flat_map(|kind| (0..400).map(move |step| (kind, step))) {
            let genome = space.assemble(vec![kind as f64, rate.at((step as f64 + 0.5) / 400.0)]);
            let mass = density.log_at(space, &genome).exp() / 400.0;
            masses[0][kind] += mass;
            masses[1][step / 50] += mass;
        }
        assert!((masses[0].iter().sum::<f64>() - 1.0).abs() < 1e-4);
        assert!(masses[0][0] > 0.5 && masses[1][0] > 10.0 * masses[1][7]);

        let random = &mut Random::seed_from_u64(0);
        let draws = Vec::from_iter((0..20_000).map(|_| density.draw(space, random)));
        let shares = Marginals::shares(space, &Vec::from_iter(&draws));
        for (share, mass) in shares.concat().into_iter().zip(masses.concat()) {
            assert!((share - mass).abs() < 0.01, "{share} against {mass}");
        }
    }
}
