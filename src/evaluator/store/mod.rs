//! The user's cache, which holds NAS-Bench-101 once it has been downloaded or imported.

mod download;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::table::Table;
use crate::{Error, Result};

/// The name of the benchmark that the cache holds.
pub const NAME: &str = "nasbench101";
const ADDRESS: &str = "https://storage.googleapis.com/nasbench/";
const CREDIT: &str = "NAS-Bench-101: Ying et al. 2019, Apache-2.0";

/// A file that the benchmark's authors publish.
struct Official {
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

/// The 108-epoch file, and the one with all four budgets.
const OFFICIAL: [Official; 2] = [
    Official {
        name: "nasbench_only108.tfrecord",
        bytes: 522_767_376,
        sha256: "4c39c3936e36a85269881d659e44e61a245babcb72cb374eacacf75d0e5f4fd1",
    },
    Official {
        name: "nasbench_full.tfrecord",
        bytes: 2_085_986_016,
        sha256: "3d64db8180fb1b0207212f9032205064312b6907a3bbc81eabea10db2f5c7e9c",
    },
];

/// A file to download.
#[derive(Debug, Clone)]
pub struct Remote {
    /// Its address.
    pub url: String,
    /// Its SHA-256, in hexadecimal.
    pub sha256: String,
}

impl Remote {
    /// The official file: with all four budgets if `full`, and otherwise with 108 epochs only.
    pub fn official(full: bool) -> Self {
        let file = &OFFICIAL[usize::from(full)];
        Self { url: format!("{ADDRESS}{}", file.name), sha256: file.sha256.into() }
    }
}

/// What a download or an import is doing.
#[derive(Debug, Clone, Copy)]
pub enum Stage {
    /// Waiting for another process that is writing the cache.
    Waiting,
    /// Downloading, with the bytes so far and in all.
    Downloading(u64, Option<u64>),
    /// Checking and converting.
    Converting,
}

/// The cache folder.
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The folder that `NASRHAI_DATA` names, or else ours in the user's cache folder.
    pub fn locate() -> Result<Self> {
        let named =
            std::env::var_os("NASRHAI_DATA").filter(|path| !path.is_empty()).map(PathBuf::from);
        let folder = named.or_else(|| Some(dirs::cache_dir()?.join("nasrhai")));
        let folder = folder
            .ok_or_else(|| error!("there is no cache folder").hint("name one in NASRHAI_DATA"))?;
        Ok(Self { folder })
    }

    /// Where the table is, or would be.
    pub fn path(&self) -> PathBuf {
        self.folder.join(format!("{NAME}.table"))
    }

    /// The table. Nothing is downloaded, and nothing stands in for it.
    pub fn open(&self) -> Result<Table> {
        if !self.path().exists() {
            return Err(error!("the NAS-Bench-101 table is not in {}", self.folder.display())
                .hint(
                    "download it (523 MB) with `nasrhai data get nasbench101`,\n\
                 convert a copy with `nasrhai data import FILE`,\n\
                 or search predicted values with `--on nasbench101-surrogate`",
                ));
        }
        Table::read(&self.path())
    }

    /// Downloads a file, checks it and converts it, unless the cache has all that it holds.
    pub fn get(&self, remote: &Remote, force: bool, tell: &dyn Fn(Stage)) -> Result<Table> {
        let sha256 = remote.sha256.to_lowercase();
        if sha256.len() != 64 || hex::decode(&sha256).is_err() {
            bail!("a SHA-256 has 64 hexadecimal digits, which `{sha256}` does not");
        }
        let _lock = self.lock(tell)?;
        if !force && let Some(kept) = self.keep_instead_of(Some(&sha256))? {
            return Ok(kept);
        }
        let part = self.folder.join(format!("{}.part", &sha256[..16]));
        download::fetch(&remote.url, &part, tell)?;
        tell(Stage::Converting);
        let (table, found) = read_and_hash(&part);
        if found != sha256 {
            _ = fs::remove_file(&part);
            let cause =
                table.err().map(|error| format!(" ({})", error.message())).unwrap_or_default();
            return Err(error!("the download from {} has the wrong SHA-256{cause}", remote.url)
                .hint("it was removed, and the cache is as it was; try again"));
        }
        let table = self.install(table?, &remote.url, Some(sha256))?;
        _ = fs::remove_file(&part);
        Ok(table)
    }

    /// Converts a `.tfrecord` or CSV file of NAS-Bench-101 runs.
    pub fn import(&self, file: &Path, force: bool, tell: &dyn Fn(Stage)) -> Result<Table> {
        let bytes = fs::metadata(file).map_err(Error::io("open", file))?.len();
        let _lock = self.lock(tell)?;
        tell(Stage::Converting);
        let (table, sha256) = match OFFICIAL.iter().any(|official| official.bytes == bytes) {
            true => read_and_hash(file),
            false => (Table::read(file), String::new()),
        };
        let (table, sha256) = (table?, Some(sha256).filter(|sha256| !sha256.is_empty()));
        if table.domain().space().name() != NAME {
            return Err(error!("{} does not hold NAS-Bench-101 cells", file.display())
                .hint("it needs no import: pass its path to --on"));
        }
        if !force && let Some(kept) = self.keep_instead_of(sha256.as_deref())? {
            return Ok(kept);
        }
        self.install(table, &file.file_name().unwrap_or_default().to_string_lossy(), sha256)
    }

    /// The cached table, if it has all that the file with this SHA-256 has. An official table is
    /// never given up for another file.
    fn keep_instead_of(&self, sha256: Option<&str>) -> Result<Option<Table>> {
        let rank =
            |sha256: Option<&str>| OFFICIAL.iter().position(|file| Some(file.sha256) == sha256);
        let Ok(kept) = self.open() else { return Ok(None) };
        let kept_sha256 = kept.origin().and_then(|origin| origin.sha256.as_deref());
        match (rank(kept_sha256), rank(sha256)) {
            (Some(_), None) => Err(error!(
                "the cache holds the official table, and this file is not official"
            )
            .hint(
                "pass its path to --on to search it as it is, or pass --force to replace the table",
            )),
            (Some(have), Some(offered)) => Ok((have >= offered).then_some(kept)),
            (None, _) => Ok((sha256.is_some() && kept_sha256 == sha256).then_some(kept)),
        }
    }

    fn install(&self, table: Table, file: &str, sha256: Option<String>) -> Result<Table> {
        let official = OFFICIAL.iter().any(|official| Some(official.sha256) == sha256.as_deref());
        let origin = super::table::Origin { file: file.into(), sha256, official };
        let table = table.imported(NAME, if official { CREDIT } else { "" }, origin);
        table.save(&self.path())?;
        Ok(table)
    }

    /// Waits for the sole right to write, and clears away what an interrupted writer left.
    fn lock(&self, tell: &dyn Fn(Stage)) -> Result<File> {
        let failed = Error::io("write in", &self.folder);
        let lock =
            fs::create_dir_all(&self.folder).and_then(|()| File::create(self.folder.join(".lock")));
        let lock =
            lock.map_err(|cause| failed(cause).hint("name another folder in NASRHAI_DATA"))?;
        if lock.try_lock().is_err() {
            tell(Stage::Waiting);
            lock.lock().map_err(&failed)?;
        }
        crate::files::remove_drafts(&self.folder);
        Ok(lock)
    }
}

/// A `.tfrecord` file's table, and the SHA-256 of as much of the file as could be read.
fn read_and_hash(path: &Path) -> (Result<Table>, String) {
    let mut hash = Sha256::new();
    let table = Table::read_tfrecord(path, |bytes| hash.update(bytes));
    (table, hex::encode(hash.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_official_table_gives_way_only_to_a_fuller_one() {
        let folder = tempfile::tempdir().unwrap();
        let (store, file) = (Store { folder: folder.path().into() }, folder.path().join("t.csv"));
        fs::write(&file, "adjacency,ops,validation\n0100,\"input,output\",0.5\n").unwrap();
        let [only108, full] = OFFICIAL.map(|file| file.sha256);
        let install = |sha256: &str| {
            store.install(Table::read(&file).unwrap(), "t", Some(sha256.into())).unwrap()
        };
        let keeps = |sha256| store.keep_instead_of(Some(sha256)).unwrap().is_some();

        assert!(install(only108).notes().is_empty());
        assert_eq!([keeps(only108), keeps(full)], [true, false]);
        install(full);
        assert_eq!([keeps(only108), keeps(full)], [true, true]);
        assert!(
            store
                .import(&file, false, &|_| ())
                .is_err_and(|error| error.to_string().contains("--force"))
        );
        assert!(
            store.import(&file, true, &|_| ()).unwrap().notes()[0].contains("not the official")
        );
        assert!(!keeps(only108));
    }
}
