//! Reading a text file, and writing a file so that a crash or a reader never meets half of it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

/// How the name of a file begins while it is written.
const DRAFT: &str = ".nasrhai-draft";

/// The largest script or TOML file.
const MAX_TEXT_BYTES: u64 = 4 << 20;

/// The bytes of a text file without its byte-order mark, and as UTF-8 if that says UTF-16.
pub(crate) fn decoded<R: Read>(source: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// A script or a TOML file, without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::io("open", path))?;
    let mut bytes = Vec::new();
    decoded(file)
        .take(MAX_TEXT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(Error::io("read", path))?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        bail!("{} is larger than {} MB, which is the limit", path.display(), MAX_TEXT_BYTES >> 20);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The folder that holds a file.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether a file's name ends in this extension, in any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Writes a file beside `path`, waits until it is on disk, and renames it to `path`.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        // Unlike a temporary file's usual mode, `File::create_new`'s lets others read as usual.
        let draft = tempfile::Builder::new()
            .prefix(DRAFT)
            .make_in(parent(path), |path| File::create_new(path))?;
        let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file());
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        draft.persist(path)?;
        sync_folder(parent(path));
        Ok(())
    };
    attempt().map_err(Error::io("write", path))
}

/// Like [`replace`], with the whole text at hand.
pub fn replace_text(path: &Path, text: &str) -> Result<()> {
    replace(path, |file| file.write_all(text.as_bytes()))
}

/// Removes what [`replace`] was writing when its process died. Nobody else may be writing there.
pub fn remove_drafts(folder: &Path) {
    let is_draft = |name: &OsStr| name.to_string_lossy().starts_with(DRAFT);
    for draft in entries(folder).filter(|path| path.file_name().is_some_and(is_draft)) {
        _ = std::fs::remove_file(draft);
    }
}

/// What a folder holds, as far as it can be read.
pub(crate) fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Makes the names in a folder durable, on the systems that can.
pub fn sync_folder(path: &Path) {
    _ = File::open(path).and_then(|folder| folder.sync_all());
}
