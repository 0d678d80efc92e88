//! The official NAS-Bench-101 files: TFRecord frames around JSON around base64 around protobuf.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use prost::Message;
use rayon::prelude::*;
use serde::de::IgnoredAny;

use super::builder::Builder;
use super::{STANDARD, Table};
use crate::evaluator::Fidelity;
use crate::space::{self, Space, nasbench101};
use crate::{Error, Result};

/// The longest record. The official ones have about 400 bytes.
const MAX_RECORD: usize = 1 << 20;
/// The bytes decoded at a time.
const BLOCK: u64 = 1 << 20;
/// A record's length and the checksum of that length.
const HEAD: usize = 12;

#[derive(Message)]
struct ModelMetrics {
    /// At the start, the halfway point and the end of training.
    #[prost(message, repeated, tag = "1")]
    checkpoints: Vec<Checkpoint>,
    #[prost(int64, optional, tag = "2")]
    params: Option<i64>,
}

#[derive(Message)]
struct Checkpoint {
    #[prost(double, optional, tag = "1")]
    epoch: Option<f64>,
    #[prost(double, optional, tag = "2")]
    time: Option<f64>,
    #[prost(double, optional, tag = "3")]
    train: Option<f64>,
    #[prost(double, optional, tag = "4")]
    validation: Option<f64>,
    #[prost(double, optional, tag = "5")]
    test: Option<f64>,
}

struct Frame<'a> {
    body: &'a [u8],
    checksum: &'a [u8],
}

struct Run {
    id: u64,
    epochs: u32,
    halfway_epoch: Option<f64>,
    halfway: [f64; STANDARD.len()],
    end: [f64; STANDARD.len()],
}

impl Table {
    /// Shows every byte of the file to `watch`, in order, so that a checksum needs no second pass.
    pub(in crate::evaluator) fn read_tfrecord(
        path: &Path,
        watch: impl FnMut(&[u8]) + Send,
    ) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("open", path))?;
        decode(file, path, watch).map_err(|error| error.within(path.display()))
    }
}

fn decode(
    mut source: impl Read,
    path: &Path,
    mut watch: impl FnMut(&[u8]) + Send,
) -> Result<Table> {
    let space = space::named("nasbench101")?;
    let mut builder = Builder::new(STANDARD.map(String::from).into());
    let mut block = Vec::new();
    let mut records = 0;
    let mut early_halfway = None;
    while let fresh @ 1.. =
        (&mut source).take(BLOCK).read_to_end(&mut block).map_err(|cause| error!("{cause}"))?
    {
        if records == 0 {
            recognise(&block)?;
        }
        let numbered = |index: usize, error: Error| {
            error.within(format_args!("record {}", records + index + 1))
        };
        let mut rest = &block[..];
        let mut frames = Vec::new();
        while let Some(frame) =
            next_frame(&mut rest).map_err(|error| numbered(frames.len(), error))?
        {
            frames.push(frame);
        }
        let (runs, ()): (Vec<Result<Run>>, _) = rayon::join(
            || {
                frames
                    .par_iter()
                    .map_init(|| None, |last, frame| frame.decode(&*space, last))
                    .collect()
            },
            || watch(&block[block.len() - fresh..]),
        );
        for (index, run) in runs.into_iter().enumerate() {
            let run = run.map_err(|error| numbered(index, error))?;
            let odd =
                run.halfway_epoch.filter(|epoch| (2.0 * epoch - f64::from(run.epochs)).abs() > 1.0);
            early_halfway = early_halfway.or(odd.map(|epoch| (epoch, run.epochs)));
            for (halfway, values) in [(true, &run.halfway), (false, &run.end)] {
                builder.add(run.id, Fidelity { epochs: Some(run.epochs), halfway }, values)?;
            }
        }
        records += frames.len();
        let used = block.len() - rest.len();
        block.drain(..used);
    }
    if !block.is_empty() {
        return Err(error!(
            "the file is truncated: it ends in the middle of record {}",
            records + 1
        )
        .hint("its download or copy was cut short; get it again"));
    }
    let mut table = builder.finish(path, space)?;
    table.about.early_halfway = early_halfway;
    Ok(table)
}

/// Names what people get in place of the file.
fn recognise(start: &[u8]) -> Result<()> {
    if start.len() >= HEAD && checksum(&start[..8]) == start[8..HEAD] {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&start[..start.len().min(200)]).to_lowercase();
    if text.starts_with("version https://git-lfs") {
        Err(error!("this is a Git LFS pointer, not the table")
            .hint("`git lfs pull` fetches the file"))
    } else if ["<!doctype", "<html", "<?xml"].iter().any(|tag| text.contains(tag)) {
        Err(error!("this is an HTML or XML error page, not the table")
            .hint("the download failed; get it again"))
    } else if start.starts_with(&[0x1f, 0x8b]) {
        Err(error!("this is a gzip archive").hint("unpack it first"))
    } else {
        Err(error!("this is not a TFRecord file, or is corrupt: its first checksum is wrong"))
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

fn verify(bytes: &[u8], expected: &[u8]) -> Result<()> {
    if checksum(bytes) != expected {
        return Err(error!("the checksum is wrong, so the file is corrupt").hint("get it again"));
    }
    Ok(())
}

/// Takes the next record off `bytes`, if all of it is there.
fn next_frame<'a>(bytes: &mut &'a [u8]) -> Result<Option<Frame<'a>>> {
    let Some((length, rest)) = bytes.split_first_chunk().filter(|_| bytes.len() >= HEAD) else {
        return Ok(None);
    };
    verify(length, &rest[..4])?;
    let length = u64::from_le_bytes(*length);
    if length > MAX_RECORD as u64 {
        bail!("it has {length} bytes, and the limit is {MAX_RECORD}");
    }
    let Some((record, rest)) = rest[4..].split_at_checked(length as usize + 4) else {
        return Ok(None);
    };
    *bytes = rest;
    let (body, checksum) = record.split_at(length as usize);
    Ok(Some(Frame { body, checksum }))
}

#[derive(serde::Deserialize)]
struct Row<'a>(IgnoredAny, u32, &'a str, &'a str, #[serde(borrow)] Cow<'a, str>);

impl<'a> Frame<'a> {
    /// `last` is the previous record's cell, with its identity: a cell's runs often stand together.
    fn decode(&self, space: &dyn Space, last: &mut Option<([&'a str; 2], u64)>) -> Result<Run> {
        fn foreign(cause: impl std::fmt::Display) -> Error {
            error!("it is not a NAS-Bench-101 training run ({cause})")
        }
        verify(self.body, self.checksum)?;
        let Row(_hash, epochs, adjacency, ops, metrics) =
            serde_json::from_slice(self.body).map_err(foreign)?;
        let id = match *last {
            Some((cell, id)) if cell == [adjacency, ops] => id,
            _ => {
                let genome = nasbench101::from_official(adjacency, ops)?;
                let invalid = || error!("its cell is not valid: {}", space.flaw(&genome));
                last.insert(([adjacency, ops], space.identify(&genome).ok_or_else(invalid)?)).1
            }
        };
        let mut metrics = metrics.into_owned().into_bytes();
        let metrics = base64_simd::forgiving_decode_inplace(&mut metrics).map_err(foreign)?;
        let ModelMetrics { checkpoints, params } =
            ModelMetrics::decode(&*metrics).map_err(foreign)?;
        let [_, halfway, end] = &checkpoints[..] else {
            return Err(foreign(format!("it has {} checkpoints, not 3", checkpoints.len())));
        };
        let halfway_epoch = halfway.epoch;
        let [halfway, end] = [halfway, end].map(|at| {
            [at.validation, at.test, at.train, at.time, params.map(|count| count as f64)]
                .map(|value| value.unwrap_or(f64::NAN))
        });
        if let Some(odd) = halfway.iter().chain(&end).find(|it| it.is_infinite() || **it < 0.0) {
            return Err(foreign(format!("it has measured {odd:e}")));
        }
        Ok(Run { id, epochs, halfway_epoch, halfway, end })
    }
}
