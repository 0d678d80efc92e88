//! A script and all that it imports, read once, so that running it opens no file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use rhai::{AST, Engine, Position};
use serde::{Deserialize, Serialize};

use super::{Extension, diagnose, language, lint, outline};
use crate::error::Excerpt;
use crate::files::read_text;
use crate::{Error, Result};

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");
static STDLIB: Dir = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

const MAX_FILES: usize = 200;

/// A search policy that has passed the checks that need no benchmark.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Script {
    name: String,
    /// The script itself, and then its imports.
    pub(super) files: Vec<File>,
    /// The names given to `param`, unless some are computed.
    pub(super) params: Option<BTreeSet<String>>,
    pub(super) sets_defaults: bool,
    #[serde(skip)]
    pub(super) extensions: Vec<Extension>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct File {
    pub name: String,
    pub text: String,
    /// For each path after `import`, an index into the script's files.
    pub imports: BTreeMap<String, usize>,
}

fn built_in(folder: &'static Dir) -> impl Iterator<Item = (&'static str, &'static str)> {
    folder
        .files()
        .filter_map(|file| file.path().to_str()?.strip_suffix(".rhai").zip(file.contents_utf8()))
}

/// The name and text of each module of the standard library.
pub(super) fn standard_modules() -> impl Iterator<Item = (&'static str, &'static str)> {
    built_in(&STDLIB)
}

impl Script {
    /// The name and text of each script that is built in.
    pub fn shipped() -> impl Iterator<Item = (&'static str, &'static str)> {
        built_in(&SHIPPED)
    }

    /// Opens a shipped script by its name, or a file by its path.
    pub fn open(script: &str) -> Result<Self> {
        Self::open_with(script, &[])
    }

    /// Like [`Script::open`], for a script that may also call these primitives of yours.
    pub fn open_with(script: &str, extensions: &[Extension]) -> Result<Self> {
        if let Some((name, text)) = Self::shipped().find(|&(name, _)| name == script) {
            return Loader::load(
                name,
                &format!("scripts/{name}.rhai"),
                text.into(),
                None,
                extensions,
            );
        }
        let path = Path::new(script);
        if !path.exists() && path.extension().is_none() && path.components().count() == 1 {
            let files = std::fs::read_dir(".").into_iter().flatten().flatten();
            let files = files.filter_map(|file| file.file_name().into_string().ok());
            let shipped = Self::shipped().map(|(name, _)| name.to_owned());
            return Err(Error::unknown(
                "script",
                script,
                shipped.chain(files.filter(|name| name.ends_with(".rhai"))),
            ));
        }
        // A script that was handed in as a link must not make an error quote another kind of file.
        if is_rhai(path) && path.is_symlink() {
            resolve(path, "open")?;
        }
        Loader::load(script, script, read_text(path)?, path.parent(), extensions)
    }

    /// A script with this text, which may import only from `std`.
    pub fn from_text(name: &str, text: &str) -> Result<Self> {
        Self::from_text_with(name, text, &[])
    }

    /// Like [`Script::from_text`], for a script that may also call these primitives of yours.
    pub fn from_text_with(name: &str, text: &str, extensions: &[Extension]) -> Result<Self> {
        Loader::load(name, name, text.trim_start_matches('\u{feff}').into(), None, extensions)
    }

    /// Whether it is one of those that are built in, word for word.
    pub(super) fn is_shipped(&self) -> bool {
        Self::shipped().any(|(_, text)| text.lines().eq(self.files[0].text.lines()))
    }

    /// Whether a script that was stored has its own file and all its imports, in no circle.
    pub(crate) fn is_whole(&self) -> bool {
        let mut whole = BTreeSet::new();
        for _ in 0..self.files.len().min(MAX_FILES) {
            for (index, file) in self.files.iter().enumerate().take(MAX_FILES) {
                whole.extend(file.imports.values().all(|at| whole.contains(at)).then_some(index));
            }
        }
        !whole.is_empty() && whole.len() == self.files.len()
    }

    /// Its name or path, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of its parameters, unless it computes some of them.
    pub fn params(&self) -> Option<&BTreeSet<String>> {
        self.params.as_ref()
    }
}

impl File {
    pub fn compile(&self, engine: &Engine) -> Result<AST> {
        let mut ast = engine.compile(&self.text).map_err(|error| diagnose::syntax(self, &error))?;
        ast.set_source(&self.name);
        Ok(ast)
    }

    /// The text from a position on.
    pub fn text_at(&self, position: Position) -> &str {
        let line = self.text.split_inclusive('\n').take(position.line().unwrap_or(1) - 1);
        let rest = &self.text[line.map(str::len).sum()..];
        let before =
            rest.chars().take_while(|&c| c != '\n').take(position.position().unwrap_or(1) - 1);
        &rest[before.map(char::len_utf8).sum()..]
    }

    /// The word or the sign at a position, for an error to point at.
    pub fn excerpt(&self, position: Position) -> Excerpt {
        let rest = self.text_at(position);
        let rest = rest.strip_prefix('.').unwrap_or(rest);
        let start = self.text.len() - rest.len();
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let sign = rest.chars().next().filter(|&c| c != '\n').map_or(0, char::len_utf8);
        Excerpt {
            file: self.name.clone(),
            text: self.text.clone(),
            span: start..start + word.max(sign),
        }
    }
}

fn is_rhai(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rhai")
}

/// Where a `.rhai` file really is, which must be a plain `.rhai` file too.
fn resolve(file: &Path, action: &str) -> Result<PathBuf> {
    let real = file.canonicalize().map_err(Error::io(action, file))?;
    if !is_rhai(&real) || !real.is_file() {
        bail!("{} leads to something other than a .rhai file", file.display());
    }
    Ok(real)
}

pub(super) struct Loader {
    engine: Engine,
    pub files: Vec<File>,
    pub asts: Vec<AST>,
    /// What each file is on disk, so that two ways to spell its path load it once.
    identities: Vec<PathBuf>,
    /// The files whose imports are being loaded.
    open: Vec<usize>,
}

impl Loader {
    fn load(
        name: &str,
        file: &str,
        text: String,
        folder: Option<&Path>,
        extensions: &[Extension],
    ) -> Result<Script> {
        language::on_deep_stack(|| {
            let loader = Self::read(file, text, folder)?;
            let lint::Findings { params, sets_defaults } = loader.check(extensions)?;
            let (name, extensions) = (name.into(), extensions.into());
            Ok(Script { name, files: loader.files, params, sets_defaults, extensions })
        })
    }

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
        let file = File {
            name: name.into(),
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
            imports: BTreeMap::new(),
        };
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
