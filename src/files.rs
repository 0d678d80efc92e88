//! Writing a file so that a crash or a reader never meets half of it.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use crate::{Error, Result};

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
            .prefix(".draft")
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

/// Makes the names in a folder durable, on the systems that can.
pub fn sync_folder(path: &Path) {
    _ = File::open(path).and_then(|folder| folder.sync_all());
}
