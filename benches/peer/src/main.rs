//! `convert TFRECORD OUT` writes the crate's own table file. `evolve TABLE EVALS` runs regularized
//! evolution (population 50, tournament 10, one edit a child) and prints the loop's seconds.

use std::collections::VecDeque;
use std::error::Error;
use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::time::Instant;

use nasbench::{AdjacencyMatrix, ModelSpec, NasBench, Op};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

const OPS: [Op; 3] = [Op::Conv3x3, Op::Conv1x1, Op::MaxPool3x3];

#[derive(Clone)]
struct Genome {
    matrix: [[bool; 7]; 7],
    ops: [Op; 7],
}

impl Genome {
    fn draw(random: &mut Random) -> Self {
        let matrix =
            std::array::from_fn(|from| std::array::from_fn(|to| from < to && random.random()));
        let mut ops = std::array::from_fn(|_| OPS[random.random_range(0..3)]);
        (ops[0], ops[6]) = (Op::Input, Op::Output);
        Self { matrix, ops }
    }

    fn edit(&self, random: &mut Random) -> Self {
        let mut child = self.clone();
        if random.random_ratio(21, 31) {
            let (a, b) = (random.random_range(0..7), random.random_range(1..7));
            let (from, to) = (usize::min(a, (a + b) % 7), usize::max(a, (a + b) % 7));
            child.matrix[from][to] ^= true;
        } else {
            let vertex = random.random_range(1..6);
            let op = OPS.iter().position(|&op| op == child.ops[vertex]).unwrap_or(0);
            child.ops[vertex] = OPS[(op + random.random_range(1..3)) % 3];
        }
        child
    }

    fn spec(&self) -> Option<ModelSpec> {
        ModelSpec::new(
            self.ops.into(),
            AdjacencyMatrix::new(self.matrix.map(Vec::from).into()).ok()?,
        )
        .ok()
    }
}

fn evolve(table: &NasBench, evals: usize) -> f64 {
    let random = &mut Random::seed_from_u64(0);
    let mut population: VecDeque<(Genome, ModelSpec, f64)> = VecDeque::new();
    let mut best = 0.0;
    for _ in 0..evals {
        let parent = (population.len() == 50).then(|| {
            let mut entrants: [usize; 50] = std::array::from_fn(|index| index);
            (0..10).for_each(|slot| entrants.swap(slot, random.random_range(slot..50)));
            entrants[..10].iter().map(|&at| &population[at]).max_by(|a, b| a.2.total_cmp(&b.2))
        });
        let parent = parent.flatten();
        let child = loop {
            let genome = match parent {
                Some(parent) => parent.0.edit(random),
                None => Genome::draw(random),
            };
            let spec = genome.spec().filter(|spec| parent.is_none_or(|parent| parent.1 != *spec));
            if let Some((stats, spec)) =
                spec.and_then(|spec| Some((table.models().get(&spec)?, spec)))
            {
                let runs = &stats.epochs[&108];
                break (
                    genome,
                    spec,
                    runs[random.random_range(0..runs.len())].complete.validation_accuracy,
                );
            }
        };
        best = f64::max(best, child.2);
        if population.len() == 50 {
            population.pop_front();
        }
        population.push_back(child);
    }
    best
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["convert", source, out] => {
            let table = NasBench::from_tfrecord_reader(BufReader::new(File::open(source)?), false)?;
            table.to_writer(BufWriter::new(File::create(out)?))?;
        }
        ["evolve", table, evals] => {
            let table = NasBench::new(table)?;
            let start = Instant::now();
            std::hint::black_box(evolve(&table, evals.parse()?));
            println!("{}", start.elapsed().as_secs_f64());
        }
        _ => return Err("usage: convert TFRECORD OUT, or evolve TABLE EVALS".into()),
    }
    Ok(())
}
