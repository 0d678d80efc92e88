//! A cell's whole network as a Python file. A module for each space fills in the template beside it.
//!
//! Only numbers and the spaces' own names go into a file, never a text of the user's.

mod nasbench101;
mod nasbench201;
mod pong;

use super::Subject;
use crate::{Result, space};

/// The indentation of a method's statements.
const BODY: &str = "        ";

pub fn module(Subject { portrait, cell }: &Subject) -> Result<String> {
    let known = cell.as_ref().and_then(|(benchmark, cell)| {
        let (space, genome) = (benchmark.domain().space(), cell.genome());
        // A table of the user's genes may have any name, but it has no ops.
        match (space.name(), space.op_gene()) {
            ("nasbench101", Some(_)) => Some(nasbench101::module(space, genome)),
            ("nasbench201", Some(_)) => {
                Some(nasbench201::module(space, genome, &portrait.benchmark))
            }
            _ => space::pong::net(space, genome).map(|net| pong::module(&net)),
        }
    });
    known.ok_or_else(|| {
        error!("nasrhai does not know what network the genes of {} make", portrait.benchmark).hint(
            "`--format json` gives their values; PyTorch is for NAS-Bench-101, NAS-Bench-201 and Pong",
        )
    })
}

/// The lines of a method's body.
fn body(statements: &[String]) -> String {
    let lines = statements.iter().flat_map(|statement| statement.lines());
    Vec::from_iter(lines.map(|line| format!("{BODY}{line}"))).join("\n")
}
