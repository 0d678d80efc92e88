//! A script and all that it imports, read once, so that running it opens no file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use include_dir::{Dir, include_dir};
use rhai::{AST, Engine, Position};
use serde::{Deserialize, Serialize};

use super::loader::{Loader, MAX_FILES, is_rhai, resolve};
use super::scan::is_word;
use super::{Extension, diagnose, language, lint};
use crate::error::Excerpt;
use crate::files::{entries, read_text};
use crate::{Error, Result};

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");
static STDLIB: Dir = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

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

    /// The name of each script that is built in.
    pub fn shipped_names() -> impl Iterator<Item = &'static str> {
        Self::shipped().map(|(name, _)| name)
    }

    /// The text of the script that is built in under this name.
    pub fn shipped_text(name: &str) -> Option<&'static str> {
        Self::shipped().find(|script| script.0 == name).map(|(_, text)| text)
    }

    /// Opens a shipped script by its name, or a file by its path.
    pub fn open(script: &str) -> Result<Self> {
        Self::open_with(script, &[])
    }

    /// Like [`Script::open`], for a script that may also call these primitives of yours.
    pub fn open_with(script: &str, extensions: &[Extension]) -> Result<Self> {
        if let Some(text) = Self::shipped_text(script) {
            let file = format!("scripts/{script}.rhai");
            return Self::load(script, &file, text.into(), None, extensions);
        }
        let path = Path::new(script);
        if !path.exists() && path.extension().is_none() && path.components().count() == 1 {
            let files = entries(".").filter(|file| is_rhai(file));
            let files = files.filter_map(|file| Some(file.file_name()?.to_str()?.to_owned()));
            let known = Self::shipped_names().map(String::from).chain(files);
            return Err(Error::unknown("script", script, known));
        }
        // A script that was handed in as a link must not make an error quote another kind of file.
        if is_rhai(path) && path.is_symlink() {
            resolve(path, "open")?;
        }
        Self::load(script, script, read_text(path)?, path.parent(), extensions)
    }

    /// A script with this text, which may import only from `std`.
    pub fn from_text(name: &str, text: &str) -> Result<Self> {
        Self::from_text_with(name, text, &[])
    }

    /// Like [`Script::from_text`], for a script that may also call these primitives of yours.
    pub fn from_text_with(name: &str, text: &str, extensions: &[Extension]) -> Result<Self> {
        Self::load(name, name, text.trim_start_matches('\u{feff}').into(), None, extensions)
    }

    fn load(
        name: &str,
        file: &str,
        text: String,
        folder: Option<&Path>,
        extensions: &[Extension],
    ) -> Result<Self> {
        language::on_deep_stack(|| {
            let loader = Loader::read(file, text, folder)?;
            let lint::Findings { params, sets_defaults } = loader.check(extensions)?;
            let (name, extensions) = (name.into(), extensions.into());
            Ok(Self { name, files: loader.files, params, sets_defaults, extensions })
        })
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
        let word = rest.find(|letter| !is_word(letter)).unwrap_or(rest.len());
        let sign = rest.chars().next().filter(|&c| c != '\n').map_or(0, char::len_utf8);
        Excerpt {
            file: self.name.clone(),
            text: self.text.clone(),
            span: start..start + word.max(sign),
        }
    }
}
