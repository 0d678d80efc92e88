//! One search that is driven entry by entry, as at a prompt.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rhai::{AST, Dynamic, Scope};

use super::host::{Event, Fitness, Halt};
use super::interpreter::Interpreter;
use super::language::on_deep_stack;
use super::loader::Loader;
use super::outline::{self, Import};
use super::primitives::Primitive;
use super::scan::{Scan, is_word, unix_lines};
use super::source::File;
use super::{Observer, Run, memory};
use crate::Result;
use crate::search::{Ending, Property, Site};

/// What errors call the session's text.
const NAME: &str = "repl";
const KEYWORDS: &str = "break catch const continue else false for import let loop print return \
                        switch throw true try while";
/// The handiest of Rhai's own methods.
const METHODS: &str = "all cell keys parents pop push some sort to_float to_int to_string values";

/// A search whose script comes one entry at a time. Variables, functions and imports last.
pub struct Session<'a> {
    run: &'a Run,
    interpreter: Interpreter,
    interrupt: Arc<AtomicBool>,
    scope: Scope<'static>,
    functions: AST,
    imports: Vec<Import>,
    /// All the entries, so that an error can point into an earlier one.
    transcript: String,
}

/// What came of an entry.
#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    /// The value of its last statement, if it has one.
    Value(Option<String>),
    /// It was cut short. [`Ending::Unfinished`] is an interruption.
    Ended(Ending),
}

/// The names that a session knows, for completion.
#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    words: BTreeSet<String>,
    /// What may follow a dot.
    members: BTreeSet<String>,
}

impl Run {
    /// Hands `work` a session with this run's benchmark, options and budget; its script is not
    /// run. Setting `interrupt` cuts an entry short. Real training needs a `site`.
    pub fn interact<T: Send>(
        &self,
        site: Option<&Site>,
        observer: Arc<dyn Observer>,
        interrupt: Arc<AtomicBool>,
        work: impl FnOnce(&mut Session) -> Result<T> + Send,
    ) -> Result<T> {
        on_deep_stack(|| {
            let mut interpreter = self.interpreter(move |event| {
                if let Event::Print(line) = event {
                    observer.print(line);
                }
            })?;
            interpreter.obey(interrupt.clone());
            interpreter.host.begin(Some(self.search(0, site)?));
            let (scope, functions, imports, transcript) = Default::default();
            let mut session = Session {
                run: self,
                interpreter,
                interrupt,
                scope,
                functions,
                imports,
                transcript,
            };
            let outcome = work(&mut session);
            session.interpreter.host.end().0.into_iter().for_each(|search| search.abandon());
            outcome
        })
    }
}

impl Session<'_> {
    /// Whether an entry needs more lines.
    pub fn is_unfinished(entry: &str) -> bool {
        Scan::new(entry).is_unfinished()
    }

    /// Checks an entry and runs it. The session goes on after an error.
    pub fn enter(&mut self, entry: &str) -> Result<Reply> {
        let (main, imports) = self.load(entry)?;
        self.interrupt.store(false, Ordering::Relaxed);
        let Interpreter { engine, host, .. } = &self.interpreter;
        let outcome =
            engine.eval_ast_with_scope(&mut self.scope, &main).and_then(|value: Dynamic| {
                let show = |value| {
                    let mut scope = Scope::new();
                    engine.eval_with_scope(scope.push_dynamic("value", value), "to_debug(value)")
                };
                Some(value).filter(|value| !value.is_unit()).map(show).transpose()
            });
        self.functions = main.clone_functions_only();
        self.imports = imports;
        self.imports.retain(|import| self.interpreter.has_imported(&import.path));

        let outcome = match (host.resume(), outcome) {
            (Some(Halt::Stop { reason, .. }), _) => Ok(Reply::Ended(reason)),
            (Some(Halt::Suspended(fault)), _) | (Some(Halt::Fault(fault)), Ok(_)) => Err(fault),
            (Some(Halt::Fault(fault)), Err(error)) => {
                Err(self.interpreter.explain(&error, Some(fault)))
            }
            (_, Err(error)) => Err(self.interpreter.explain(&error, None)),
            (_, Ok(value)) => Ok(Reply::Value(value)),
        };
        let state = &mut *host.state.borrow_mut();
        if std::mem::take(&mut state.defaults.calls) > 0 {
            return Err(error!("`defaults` has no effect in a session")
                .hint("start it with --on, --evals or --time"));
        }
        outcome
    }

    /// Whether an error has left it unable to go on: its fitness function failed, or its values
    /// fill the memory.
    pub fn is_broken(&self) -> bool {
        matches!(self.interpreter.host.state.borrow().fitness, Fitness::Busy) || memory::is_over()
    }

    /// Compiles an entry at its place in the transcript. What earlier ones declared is declared
    /// again on the first line.
    fn load(&mut self, entry: &str) -> Result<(AST, Vec<Import>)> {
        let entry = unix_lines(entry);
        let placed = "\n".repeat(self.transcript.lines().count()) + &entry[..];
        self.transcript.extend([&entry, "\n"]);
        let imports = self.imports.iter().map(|Import { path, alias, .. }| match &alias[..] {
            "" => String::new(),
            _ => format!("import {} as {alias};", serde_json::json!(path)),
        });
        let imports = String::from_iter(imports);
        let (mut checked, mut executed) = (imports.clone(), imports);
        for name in BTreeSet::from_iter(self.scope.iter_raw().map(|variable| variable.0)) {
            if self.scope.is_constant(name) == Some(true) {
                checked += &format!("const {name} = ();");
                // Only a declaration makes a constant `global::`.
                executed += &format!("const {name} = {name};");
            } else {
                checked += &format!("let {name};");
            }
        }
        let extensions = &self.run.script().extensions;
        let mut loader = Loader::read(NAME, checked + &placed[..], Some(Path::new("")))?;
        let main = File { text: executed + &placed[..], ..loader.files[0].clone() };
        loader.files[0].text.clone_from(&self.transcript);
        loader.asts[0] = self.functions.merge(&loader.asts[0]);
        loader.check(extensions)?;

        let mut main = self.functions.merge(&main.compile(&self.interpreter.engine)?);
        main.set_source(NAME);
        loader.asts[0] = main.clone();
        self.interpreter.load(&loader.files, loader.asts)?;
        let mut imports = outline::imports(&main);
        // Of two imports under one name, the later counts.
        let mut aliases = BTreeSet::new();
        imports.reverse();
        imports.retain(|import| aliases.insert(import.alias.clone()));
        imports.reverse();
        Ok((main, imports))
    }

    /// The names that it knows now.
    pub fn vocabulary(&self) -> Vocabulary {
        let named = |ast: &AST| {
            let names = ast.iter_functions().map(|function| function.name.to_owned());
            Vec::from_iter(names.filter(|name| !name.contains('$')))
        };
        let mut words = BTreeSet::from_iter(named(&self.functions));
        words.extend(self.scope.iter_raw().map(|variable| variable.0.to_owned()));
        words.extend(
            Primitive::all().map(Primitive::name).chain(KEYWORDS.split(' ')).map(Into::into),
        );
        let files = self.interpreter.files();
        for Import { path, alias, .. } in &self.imports {
            let functions = files[0].0.imports.get(path).map(|&at| named(&files[at].1));
            words.extend(functions.iter().flatten().map(|name| format!("{alias}::{name}")));
        }
        let benchmark = self.run.benchmark();
        let properties = Property::all(benchmark, benchmark.metrics()).map(|(name, _)| name);
        let methods = Primitive::all().filter(|primitive| primitive.arities().any(|n| n > 0));
        let members = properties.chain(methods.map(|it| it.name())).chain(METHODS.split(' '));
        Vocabulary { words, members: members.map(Into::into).collect() }
    }
}

impl Vocabulary {
    /// Where the last word of `typed` begins, and the names that begin like it.
    pub fn complete(&self, typed: &str) -> (usize, Vec<String>) {
        let before = typed.trim_end_matches(|letter| is_word(letter) || letter == ':');
        let word = &typed[before.len()..];
        let is_member = before.ends_with('.') && !before.ends_with("..");
        let names = if is_member { &self.members } else { &self.words };
        (before.len(), names.iter().filter(|name| name.starts_with(word)).cloned().collect())
    }
}
