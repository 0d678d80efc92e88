//! What runs, and is probably not meant. A dry run warns of it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rhai::{ASTNode, Expr, NativeCallContext, Position};

use super::interpreter::Interpreter;
use super::outline::{Body, bodies, definition, function_call, has_node};
use super::primitives::Primitive;
use super::scan::Scan;
use super::{Fallible, habits};
use crate::Error;

/// Whether the last node is a division that is written or used as a fraction: `1 / n`, `1 - a / b`,
/// `0.5 * (a / b)` or `exp(a / b)`.
fn is_fraction(path: &[ASTNode]) -> bool {
    let mut calls = path.iter().rev().map(|&node| {
        function_call(node).map_or(("", &[][..]), |call| (&call.name[..], &call.args[..]))
    });
    match (calls.next(), calls.next()) {
        (Some(("/", [Expr::IntegerConstant(..), _])), _) => true,
        (Some(("/", _)), Some((user, operands))) => matches!(
            (user, operands),
            ("exp" | "ln" | "sqrt" | "chance", _)
                | ("-", [Expr::IntegerConstant(1, _), _])
                | (_, [Expr::FloatConstant(..), _] | [_, Expr::FloatConstant(..)])
        ),
        _ => false,
    }
}

/// Gathers a warning for each fraction that gives 0. Only running tells whether its parts are whole.
pub fn watch_divisions(interpreter: &mut Interpreter) -> Rc<RefCell<BTreeMap<Position, Error>>> {
    let mut suspects = BTreeMap::new();
    for (file, ast) in interpreter.files() {
        ast.walk(&mut |path| {
            if is_fraction(path) {
                let at = path[path.len() - 1].position();
                let warning =
                    error!("this divides whole numbers, so it drops the remainder and gives 0")
                        .hint(
                            "for a fraction, make one side a float: `1.0 / n`, `a.to_float() / b`",
                        );
                suspects.insert(at, warning.at(file.excerpt(at)));
            }
            true
        });
    }
    let found = Rc::<RefCell<BTreeMap<_, _>>>::default();
    if !suspects.is_empty() {
        let noted = found.clone();
        let divide = move |context: NativeCallContext, a: i64, b: i64| -> Fallible<i64> {
            let quotient = a.checked_div(b).ok_or_else(|| error!("cannot divide {a} by {b}"))?;
            let at = context.call_position();
            if let Some(warning) = suspects.get(&at).filter(|_| quotient == 0 && a != 0) {
                noted.borrow_mut().entry(at).or_insert_with(|| warning.clone());
            }
            Ok(quotient)
        };
        interpreter.engine.set_fast_operators(false).register_fn("/", divide);
    }
    found
}

/// The warnings that show without running.
pub fn in_text(interpreter: &Interpreter) -> Vec<Error> {
    let mut warnings = Vec::new();
    for (file, ast) in interpreter.files() {
        for (line, number) in Scan::new(&file.text).lines().zip(1..=u16::MAX) {
            if habits::divides_with_a_comment(line) {
                let column = line.text.get(..line.code.trim_end().len()).unwrap_or_default();
                let column = u16::try_from(column.chars().count() + 2).unwrap_or(1);
                let warning = error!("this is a comment, and no division");
                let at = file.excerpt(Position::new(number, column));
                warnings.push(warning.hint(habits::FLOOR_DIVISION).at(at));
            }
        }
        let captures = |own: &Body| {
            has_node(ast, |node| {
                matches!(node, ASTNode::Expr(Expr::MethodCall(call, _))
                    if own.is(&call.name) && own.params.len() == call.args.len())
            })
        };
        for own in bodies(ast) {
            if let Some(name) = own.name.as_deref().filter(|name| Primitive::named(name).is_some())
                && !own.uses_this()
                && captures(&own)
            {
                let warning =
                    error!("this function also gets the calls `x.{name}(…)`, without their `x`")
                        .hint(format!("if they mean the primitive, rename it to `my_{name}`"));
                warnings.push(warning.at(file.excerpt(definition(file, name))));
            }
        }
    }
    warnings
}
