//! Following a script's imports, and parsing each file once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rhai::{AST, Engine};

use super::scan::unix_lines;
use super::source::{File, standard_modules};
use super::{Extension, language, lint, outline};
use crate::files::read_text;
use crate::{Error, Result};

pub const MAX_FILES: usize = 200;

pub fn is_rhai(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rhai")
}

/// Where a `.rhai` file really is, which must be a plain `.rhai` file too.
pub fn resolve(file: &Path, action: &str) -> Result<PathBuf> {
    let real = file.canonicalize().map_err(Error::io(action, file))?;
    if !is_rhai(&real) || !real.is_file() {
        bail!("{} leads to something other than a .rhai file", file.display());
    }
    Ok(real)
}

pub struct Loader {
    engine: Engine,
    pub files: Vec<File>,
    pub asts: Vec<AST>,
    /// What each file is on disk, so that two ways to spell its path load it once.
    identities: Vec<PathBuf>,
    /// The files whose imports are being loaded.
    open: Vec<usize>,
}

impl Loader {
    /// Parses a text and all that it imports. Only with a `folder` may that be files.
    pub fn read(file: &str, text: String, folder: Option<&Path>) -> Result<Self> {
        let (files, asts, identities, open) = Default::default();
        let mut loader = Self { engine: language::engine(), files, asts, identities, open };
        let identity = folder.and_then(|_| Path::new(file).canonicalize().ok());
        loader.add(file, identity.unwrap_or_default(), text, folder)?;
        Ok(loader)
    }

    pub fn check(&self, extensions: &[Extension]) -> Result<lint::Findings> {
        lint::check(&self.engine, &self.files, &self.asts, extensions)
    }

    fn add(
        &mut self,
        name: &str,
        identity: PathBuf,
        text: String,
        folder: Option<&Path>,
    ) -> Result<usize> {
        let index = self.files.len();
        let file = File { name: name.into(), text: unix_lines(&text), imports: BTreeMap::new() };
        let ast = file.compile(&self.engine)?;
        let imports = outline::imports(&ast);
        self.files.push(file);
        self.asts.push(ast);
        self.identities.push(identity);
        self.open.push(index);
        for import in imports {
            let at = self.files[index].excerpt(import.position);
            let module = self.import(&import.path, folder).map_err(|error| error.at(at))?;
            self.files[index].imports.insert(import.path, module);
        }
        self.open.pop();
        Ok(index)
    }

    fn import(&mut self, path: &str, folder: Option<&Path>) -> Result<usize> {
        let stem = path.strip_suffix(".rhai").unwrap_or(path);
        let (file, identity, text) = if let Some(module) = stem.strip_prefix("std/") {
            let known = || standard_modules().map(|(name, _)| format!("std/{name}"));
            let found = standard_modules().find(|&(name, _)| name == module);
            let (_, text) = found.ok_or_else(|| Error::unknown("module", path, known()))?;
            (PathBuf::from(format!("{stem}.rhai")), PathBuf::from(stem), Some(text))
        } else {
            let folder =
                folder.ok_or_else(|| error!("only a script in a file can import `{path}`"))?;
            let file = folder.join(format!("{stem}.rhai"));
            let identity = resolve(&file, "import")?;
            (file, identity, None)
        };
        match self.identities.iter().position(|known| *known == identity) {
            Some(index) if self.open.contains(&index) => {
                bail!("`{path}` imports itself, directly or through other files")
            }
            Some(index) => Ok(index),
            None if self.files.len() == MAX_FILES => {
                bail!("a script may import at most {MAX_FILES} files")
            }
            None => match text {
                Some(text) => self.add(&file.to_string_lossy(), identity, text.into(), None),
                None => {
                    self.add(&file.to_string_lossy(), identity, read_text(&file)?, file.parent())
                }
            },
        }
    }
}
