//! One thread's engine, with the script compiled for it, which runs trial after trial.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rhai::{AST, Dynamic, Engine, EvalAltResult, Module, ModuleResolver, Position, Scope, Shared};

use super::host::{Defaults, Event, Halt, Host, Setup, State};
use super::source::{File, Script};
use super::{Fallible, diagnose, language, primitives, properties, shield, values};
use crate::Result;
use crate::evaluator::Benchmark;
use crate::search::{Search, Stop, Trial};
use crate::space::Value;

/// The steps that printing a line counts for.
const PRINT_STEPS: usize = 200;

/// Receives what is still pending when a script ends.
const DRAIN: &str = "while pending() > 0 { receive(); }";

pub struct Interpreter {
    pub engine: Engine,
    pub host: Rc<Host>,
    modules: Modules,
    shielded: shield::Captured,
}

/// The script's files, compiled, and those that the current trial has imported.
#[derive(Clone, Default)]
struct Modules {
    files: Rc<[(File, AST)]>,
    imported: Rc<RefCell<BTreeMap<usize, Shared<Module>>>>,
}

impl ModuleResolver for Modules {
    fn resolve(
        &self,
        engine: &Engine,
        from: Option<&str>,
        path: &str,
        at: Position,
    ) -> Fallible<Shared<Module>> {
        let importer = self.files.iter().find(|(file, _)| Some(&file.name[..]) == from);
        let index = importer.and_then(|(file, _)| file.imports.get(path));
        let &index = index.ok_or_else(|| EvalAltResult::ErrorModuleNotFound(path.into(), at))?;
        if let Some(module) = self.imported.borrow().get(&index) {
            return Ok(module.clone());
        }
        let (file, ast) = &self.files[index];
        let module = Module::eval_ast_as_new(Scope::new(), ast, engine)
            .map_err(|error| EvalAltResult::ErrorInModule(file.name.clone(), error, at))?;
        Ok(self.imported.borrow_mut().entry(index).or_insert(module.into()).clone())
    }
}

impl Interpreter {
    /// Without a benchmark it can only [`Interpreter::probe`].
    pub fn new(script: &Script, benchmark: Option<&Benchmark>, setup: Setup) -> Result<Self> {
        let mut engine = language::engine();
        let asts = script.files.iter().map(|file| file.compile(&engine));
        let asts = asts.collect::<Result<_>>()?;
        let host = Rc::new(Host::new(setup));
        values::register(&mut engine, &host);
        primitives::register(&mut engine, &host);
        if let Some(benchmark) = benchmark {
            properties::register(&mut engine, &host, benchmark);
        }
        let [stepper, printer] = [(); 2].map(|()| host.clone());
        let print = move |text: &str| {
            printer.charge(PRINT_STEPS);
            (printer.setup.listener)(Event::Print(text));
        };
        engine.on_progress(move |_| (!stepper.step()).then_some(Dynamic::UNIT));
        engine.on_print(print.clone()).on_debug(move |text, _, _| print(text));
        let mut interpreter =
            Self { engine, host, modules: Modules::default(), shielded: Vec::new() };
        interpreter.load(&script.files, asts)?;
        Ok(interpreter)
    }

    /// Puts these files in place of those that it had. A module that is unchanged stays imported.
    pub fn load(&mut self, files: &[File], mut asts: Vec<AST>) -> Result<()> {
        let shielded = shield::protect(&mut self.engine, files, &mut asts)?;
        let old =
            std::mem::replace(&mut self.modules.files, files.iter().cloned().zip(asts).collect());
        let is_current = |index: usize| files.get(index) == old.get(index).map(|old| &old.0);
        // A module holds on to those that it imports.
        let mut imported = self.modules.imported.borrow_mut();
        if shielded != self.shielded || !imported.keys().all(|&index| is_current(index)) {
            imported.clear();
        }
        self.shielded = shielded;
        self.engine.set_module_resolver(self.modules.clone());
        Ok(())
    }

    /// The script and then its imports, each with its syntax tree.
    pub fn files(&self) -> &[(File, AST)] {
        &self.modules.files
    }

    /// Whether the script's import of this path has run without an error.
    pub fn has_imported(&self, path: &str) -> bool {
        let index = self.files()[0].0.imports.get(path);
        index.is_some_and(|index| self.modules.imported.borrow().contains_key(index))
    }

    /// Makes it end the script once `interrupt` is set. Plain runs are spared this look at each step.
    pub fn obey(&mut self, interrupt: Arc<AtomicBool>) {
        let host = self.host.clone();
        self.engine.on_progress(move |_| {
            if interrupt.load(Ordering::Relaxed) {
                host.interrupt();
            }
            (!host.step()).then_some(Dynamic::UNIT)
        });
    }

    /// Runs the script as far as it goes without a benchmark, to learn its `defaults`.
    pub fn probe(&self) -> Result<Defaults> {
        self.run(None).map(|(_, state)| state.defaults)
    }

    /// Runs the script to its end. Gives the trial and the parameters that the script read.
    pub fn trial(&self, search: Search) -> Result<(Trial, BTreeMap<String, Value>)> {
        let (search, state) = self.run(Some(search))?;
        let stop = match state.halt {
            Some(Halt::Stop { reason, name, file, position }) => {
                // Inside a closure, Rhai may name the file of the closure's caller.
                let files = self.modules.files.iter().map(|(file, _)| file);
                let named = files.clone().filter(|known| Some(&known.name) == file.as_ref());
                let file = named.chain(files).find(|file| file.text_at(position).starts_with(name));
                let at =
                    file.zip(position.line()).map(|(file, line)| format!("{}:{line}", file.name));
                Some(Stop { reason, at })
            }
            _ => None,
        };
        Ok((
            search.expect("the host gives back the search that it began with").finish(stop)?,
            state.params,
        ))
    }

    fn run(&self, search: Option<Search>) -> Result<(Option<Search>, State)> {
        self.host.begin(search);
        let main = &self.modules.files[0].1;
        let mut outcome = self.engine.run_ast(main);
        // What was submitted is paid for.
        if (outcome.is_ok() || self.host.state.borrow().halt.is_some())
            && let Some(halt) = self.host.revive()
        {
            outcome = self.engine.run(DRAIN);
            let state = &mut *self.host.state.borrow_mut();
            state.halt = state.halt.take().or(halt);
        }
        self.modules.imported.take();
        let (search, state) = self.host.end();
        let error = match (&state.halt, outcome) {
            (Some(Halt::Suspended(fault)), _) | (Some(Halt::Fault(fault)), Ok(())) => fault.clone(),
            (Some(Halt::Fault(fault)), Err(error)) => self.explain(&error, Some(fault.clone())),
            (Some(Halt::Failing), Ok(())) => diagnose::failed_fitness(),
            (None | Some(Halt::Failing), Err(error)) => self.explain(&error, None),
            _ => return Ok((search, state)),
        };
        search.into_iter().for_each(Search::abandon);
        Err(error)
    }

    /// An error at run time, with its places in the files. `fault` replaces its cause.
    pub fn explain(&self, error: &EvalAltResult, fault: Option<crate::Error>) -> crate::Error {
        let files = &self.modules.files;
        diagnose::runtime(error, fault, &files[0].0, |function, source| {
            let defines = |ast: &AST| {
                function.is_empty() || ast.iter_functions().any(|own| own.name == function)
            };
            let named = files.iter().filter(|(file, _)| file.name == source);
            named.chain(files.iter()).find(|(_, ast)| defines(ast)).map(|(file, _)| file)
        })
    }
}
