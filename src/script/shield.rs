//! Keeps a script's own functions from capturing the calls that the standard library makes.
//!
//! Rhai looks for a function in all the files on the way to a call before it looks at the
//! primitives. So a script's `fn softmax` would serve the library too.

use std::collections::BTreeSet;

use rhai::{AST, ASTNode, Dynamic, Engine, Expr, Position, Stmt, Token};

use super::language;
use super::source::File;
use crate::Result;

/// Before a name, makes one that no script can define.
const PREFIX: &str = "std$";

/// Whether the file at `index` is a module of the standard library.
pub fn is_standard(files: &[File], index: usize) -> bool {
    let mut imports = files.iter().flat_map(|file| &file.imports);
    imports.any(|(path, &target)| target == index && path.starts_with("std/"))
}

/// The places of the calls that another file would capture, for each module that has some.
pub type Captured = Vec<(usize, BTreeSet<Position>)>;

/// Compiles anew each standard module whose calls another file would capture.
pub fn protect(engine: &mut Engine, files: &[File], asts: &mut [AST]) -> Result<Captured> {
    let mut all = Captured::new();
    let signatures = |ast: &AST| -> BTreeSet<(String, usize)> {
        ast.iter_functions().map(|own| (own.name.into(), own.params.len())).collect()
    };
    let defined: BTreeSet<_> = asts.iter().flat_map(signatures).collect();
    for (index, ast) in asts.iter_mut().enumerate().filter(|&(at, _)| is_standard(files, at)) {
        let foreign = &defined - &signatures(ast);
        let mut captured: BTreeSet<Position> = BTreeSet::new();
        ast.walk(&mut |path| {
            let (call, position, receivers) = match path[path.len() - 1] {
                ASTNode::Expr(Expr::FnCall(call, at)) | ASTNode::Stmt(Stmt::FnCall(call, at)) => {
                    (call, at, 0)
                }
                ASTNode::Expr(Expr::MethodCall(call, at)) => (call, at, 1),
                _ => return true,
            };
            if call.namespace.is_empty()
                && foreign.contains(&(call.name.to_string(), call.args.len()))
            {
                forward(engine, &call.name, call.args.len() + receivers);
                captured.insert(*position);
            }
            true
        });
        if !captured.is_empty() {
            all.push((index, captured.clone()));
            let mut renamer = language::engine();
            #[expect(deprecated, reason = "Rhai marks it as volatile, and its version is pinned")]
            renamer.on_parse_token(move |token, position, _| match token {
                Token::Identifier(name) if captured.contains(&position) => {
                    Token::Identifier(Box::new(format!("{PREFIX}{name}").into()))
                }
                other => other,
            });
            *ast = files[index].compile(&renamer)?;
        }
    }
    Ok(all)
}

/// Registers the prefixed name, which passes over every function of a script.
fn forward(engine: &mut Engine, name: &str, arity: usize) {
    let (name, types) = (name.to_owned(), vec![std::any::TypeId::of::<Dynamic>(); arity]);
    engine.register_raw_fn(format!("{PREFIX}{name}"), types, move |context, args| {
        context.call_native_fn_raw(&name, arity > 0, args)
    });
}
