//! Writing a file so that a crash or a reader never meets half of it.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use crate::{Error, Result};

/// How the name of a file begins while it is written.
const DRAFT: &str = ".nasrhai-draft";

/// The folder that holds a file.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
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

/// Removes what [`replace`] was writing when its process died. Nobody else may be writing there.
pub fn remove_drafts(folder: &Path) {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT)) {
        _ = std::fs::remove_file(draft.path());
    }
}

/// Makes the names in a folder durable, on the systems that can.
pub fn sync_folder(path: &Path) {
    _ = File::open(path).and_then(|folder| folder.sync_all());
}
