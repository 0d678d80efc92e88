//! A table as the CSV that `--on` reads back.

use std::io::{self, Write};

use rayon::prelude::*;

use super::Table;
use crate::evaluator::Source;
use crate::space::{Genome, Space, nasbench101};

/// The cells that one thread writes out at a time, and the number of such shares held in memory.
const SHARE: usize = 256;
const SHARES: usize = 64;

/// The levels with one length of schedule: at its end, and at its halfway point.
type Schedule = (Option<u32>, [Option<usize>; 2]);

fn cell_columns(space: &dyn Space) -> Vec<String> {
    match space.name() {
        "nasbench101" => ["hash", "adjacency", "ops"].map(String::from).into(),
        "nasbench201" => vec!["arch".into()],
        _ => space.genes().iter().map(|gene| gene.name().into()).collect(),
    }
}

fn cell_fields(space: &dyn Space, genome: &Genome) -> Vec<String> {
    match space.name() {
        "nasbench101" => {
            let (adjacency, ops) = nasbench101::to_official(genome);
            vec![space.fact(genome, "hash").to_string(), adjacency, ops]
        }
        "nasbench201" => vec![space.text(genome)],
        _ => space.values(genome).iter().map(|value| value.to_field()).collect(),
    }
}

impl Table {
    /// Writes a row for each training run. Predictions get a `source` column that says so.
    pub fn export(&self, mut out: impl Write) -> io::Result<()> {
        let mut schedules: Vec<Schedule> = Vec::new();
        for (level, fidelity) in self.fidelities.iter().enumerate() {
            let known = schedules.iter().position(|schedule| schedule.0 == fidelity.epochs);
            let at = known.unwrap_or(schedules.len());
            schedules.extend(known.is_none().then_some((fidelity.epochs, [None; 2])));
            schedules[at].1[usize::from(fidelity.halfway)] = Some(level);
        }
        let pairs = [0, 1]
            .into_iter()
            .flat_map(|half| (0..self.metrics.len()).map(move |metric| (half, metric)));
        let measured = |&(half, metric): &(usize, usize)| {
            let mut levels = schedules.iter().filter_map(|schedule| schedule.1[half]);
            levels.any(|level| self.levels[level].columns[metric].is_some())
                && !(half == 1 && self.metrics[metric] == "params")
        };
        let measures: Vec<(usize, usize)> = pairs.filter(measured).collect();

        let mut header = cell_columns(self.domain.space());
        header.extend(schedules[0].0.map(|_| "epochs".into()));
        header.push("repeat".into());
        header.extend(
            measures
                .iter()
                .map(|&(half, metric)| [["", "halfway_"][half], &self.metrics[metric]].concat()),
        );
        header.extend((self.source() == Source::Predicted).then(|| "source".into()));
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(
            header.iter().map(|name| crate::space::Value::from(&name[..]).to_field()),
        )?;
        out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)?;

        let entries: Vec<usize> = (0..self.ids.len()).collect();
        for block in entries.chunks(SHARE * SHARES) {
            let shares =
                block.par_chunks(SHARE).map(|share| self.rows(share, &schedules, &measures));
            shares
                .collect::<io::Result<Vec<_>>>()?
                .iter()
                .try_for_each(|rows| out.write_all(rows))?;
        }
        out.flush()
    }

    fn rows(
        &self,
        entries: &[usize],
        schedules: &[Schedule],
        measures: &[(usize, usize)],
    ) -> io::Result<Vec<u8>> {
        let space = self.domain.space();
        let source = (self.source() == Source::Predicted).then_some(Source::Predicted);
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        for &entry in entries {
            let cell = cell_fields(space, &space.genome(self.ids.get(entry)));
            for (epochs, levels) in schedules {
                let repeats =
                    levels.map(|level| level.map_or(0, |level| self.repeats(entry, level)));
                for repeat in 0..repeats[0].max(repeats[1]) {
                    let values = measures.iter().map(|&(half, metric)| {
                        let level = levels[half].filter(|_| repeat < repeats[half])?;
                        Some(self.value(entry, level, metric, repeat))
                            .filter(|value| !value.is_nan())
                    });
                    writer.serialize((
                        &cell,
                        epochs.as_slice(),
                        repeat,
                        Vec::from_iter(values),
                        source.as_slice(),
                    ))?;
                }
            }
        }
        writer.into_inner().map_err(|error| error.into_error())
    }
}
