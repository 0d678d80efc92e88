//! Fetching one large file, from wherever an earlier attempt stopped.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::Stage;
use crate::{Error, Result};

/// The largest download. The larger official file has 2.1 GB.
const MAX_BYTES: u64 = 16 << 30;
/// How long the server may stay silent.
const PATIENCE: Duration = Duration::from_secs(60);
/// The attempts in a row that may bring nothing new.
const FRUITLESS_ATTEMPTS: u32 = 3;

enum Failure {
    /// The connection broke, and another may do better.
    Broken(String),
    Final(Error),
}

/// Completes `part`, which may hold the start of the file. The agent reads the proxy variables.
pub fn fetch(url: &str, part: &Path, tell: &dyn Fn(Stage)) -> Result<()> {
    #[allow(
        deprecated,
        reason = "ring builds far faster, and a public file needs no post-quantum keys"
    )]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
        .root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder().http_status_as_error(false).tls_config(tls.build());
    let agent: Agent =
        config.timeout_connect(Some(PATIENCE)).timeout_per_read(Some(PATIENCE)).build().into();
    // Not in append mode, in which Windows would refuse to empty the file.
    let file = File::options().create(true).truncate(false).write(true).open(part);
    let file = file.map_err(Error::io("write", part))?;
    let length = || file.metadata().map(|metadata| metadata.len()).map_err(Error::io("read", part));

    let (mut furthest, mut fruitless) = (length()?, 0);
    loop {
        let cause = match attempt(&agent, url, (&file, part), length()?, tell) {
            Ok(()) => return Ok(()),
            Err(Failure::Final(error)) => return Err(error),
            Err(Failure::Broken(cause)) => cause,
        };
        fruitless = if length()? > furthest { 0 } else { fruitless + 1 };
        furthest = furthest.max(length()?);
        if fruitless == FRUITLESS_ATTEMPTS {
            return Err(error!(
                "the download from {url} broke off after {} bytes: {cause}",
                length()?
            )
            .hint("the same command goes on from there; behind a proxy, set HTTPS_PROXY"));
        }
        std::thread::sleep(Duration::from_millis(250) * fruitless);
    }
}

fn attempt(
    agent: &Agent,
    url: &str,
    (mut file, part): (&File, &Path),
    have: u64,
    tell: &dyn Fn(Stage),
) -> Result<(), Failure> {
    let response = agent.get(url).header("Range", format!("bytes={have}-")).call();
    let response = response.map_err(|cause| Failure::Broken(cause.to_string()))?;
    let range = response.headers().get("Content-Range").and_then(|range| range.to_str().ok());
    let mut written = match response.status().as_u16() {
        206 if range.is_some_and(|range| range.starts_with(&format!("bytes {have}-"))) => have,
        // A login page must not take the place of what has been fetched so far.
        200 if response.body().mime_type() == Some("text/html") => {
            let error = error!("{url} answered with an HTML page, not the table");
            return Err(Failure::Final(error.hint("a proxy or a login page may be in the way")));
        }
        200 => 0,
        416 => return Ok(()),
        500.. => return Err(Failure::Broken(format!("the server answered {}", response.status()))),
        _ => return Err(Failure::Final(error!("{url} answered {}", response.status()))),
    };
    let total = response.body().content_length().map(|rest| written.saturating_add(rest));
    let cannot_write = |cause| Failure::Final(Error::io("write", part)(cause));
    file.set_len(written)
        .and_then(|()| file.seek(SeekFrom::Start(written)))
        .map_err(cannot_write)?;

    let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 18]);
    loop {
        if total.unwrap_or(written) > MAX_BYTES {
            return Err(Failure::Final(error!(
                "{url} is larger than the limit of {} GB",
                MAX_BYTES >> 30
            )));
        }
        tell(Stage::Downloading(written, total));
        match body.read(&mut buffer).map_err(|cause| Failure::Broken(cause.to_string()))? {
            0 => return Ok(()),
            count => {
                file.write_all(&buffer[..count]).map_err(cannot_write)?;
                written += count as u64;
            }
        }
    }
}
