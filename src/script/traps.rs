//! Code that Rhai accepts, and that does not do what it seems to.

use rhai::{ASTNode, BinaryExpr, Expr, FnCallExpr, Position, Stmt};

use super::outline::function_call;
use super::source::File;
use crate::{Error, Result};

/// Refuses a node of this file's syntax tree if it is such code.
pub fn check(file: &File, node: ASTNode) -> Result<()> {
    match node {
        _ if let Some(call) = function_call(node).filter(|call| call.op_token.is_some()) => {
            operator(call).and_then(|()| negated_power(file, call, node.position()))
        }
        ASTNode::Expr(Expr::Dot(dot, ..)) => borrowed_receiver(dot),
        ASTNode::Stmt(Stmt::Assignment(assignment))
            if assignment.0.get_op_assignment_info().is_some_and(|info| info.5 == "^") =>
        {
            Err(caret_is_xor())
        }
        _ => Ok(()),
    }
}

/// Rhai reads `-x ** 2` as `(-x) ** 2`, unlike mathematics and Python.
fn negated_power(file: &File, call: &FnCallExpr, operator: Position) -> Result<()> {
    let base = call.args.first().filter(|base| {
        call.name == "**" && !matches!(base, Expr::FnCall(inner, _) if inner.args.len() > 1)
    });
    let Some(base) =
        base.map(|base| file.text_at(base.position())).filter(|base| base.starts_with('-'))
    else {
        return Ok(());
    };
    // The tree has lost the brackets, so the text must tell whether one closes around the sign.
    let base = &base[..base.len().saturating_sub(file.text_at(operator).len())];
    if base.matches(')').count() > base.matches('(').count() {
        return Ok(());
    }
    Err(error!("Rhai takes the minus sign before the power, unlike mathematics")
        .hint("write `-(x ** 2)`, or `(-x) ** 2`"))
}

fn caret_is_xor() -> Error {
    error!("`^` is not a power in Rhai, but exclusive or")
        .hint("write `**` for a power, as in `2 ** 3`; for bits, write `xor(a, b)`")
}

/// Rhai locks `pop` for the whole of `pop.a().filter(…)`, so no closure in that chain can use it.
fn borrowed_receiver(dot: &BinaryExpr) -> Result<()> {
    let Expr::Variable(receiver, ..) = &dot.lhs else { return Ok(()) };
    let receiver = &receiver.1;
    let captures = |closure: &Expr| {
        matches!(closure, Expr::Stmt(block) if matches!(block.statements(),
            [Stmt::Share(captured), _] if captured.iter().any(|variable| variable.0.name == *receiver)))
    };
    let (mut rest, mut is_first) = (Some(&dot.rhs), true);
    while let Some(chain) = rest {
        let link;
        (link, rest) = match chain {
            Expr::Dot(chain, ..) | Expr::Index(chain, ..) => (&chain.lhs, Some(&chain.rhs)),
            last => (last, None),
        };
        if let Expr::MethodCall(call, _) = link
            && call.args.iter().any(captures)
        {
            let method = &call.name;
            let hint = match is_first {
                true => format!(
                    "write `{method}({receiver}, |x| …)` in place of `{receiver}.{method}(|x| …)`, or work the value out before the call"
                ),
                false => format!(
                    "a chain holds `{receiver}` to its end, so split it: `let part = {receiver}…; part.{method}(|x| …)`"
                ),
            };
            return Err(error!(
                "a closure cannot use `{receiver}` inside a method of `{receiver}`"
            )
            .hint(hint));
        }
        is_first = false;
    }
    Ok(())
}

fn operator(call: &FnCallExpr) -> Result<()> {
    match (&call.name[..], &call.args[..]) {
        ("^", _) => Err(caret_is_xor()),
        ("/", [Expr::IntegerConstant(a, _), Expr::IntegerConstant(b, _)])
            if a.checked_rem(*b).is_some_and(|rest| rest != 0) =>
        {
            Err(error!(
                "`{a} / {b}` divides whole numbers, so it drops the remainder and gives {}",
                a / b
            )
            .hint(format!("write `{a}.0 / {b}` for {}", *a as f64 / *b as f64)))
        }
        _ => Ok(()),
    }
}
