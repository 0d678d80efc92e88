//! A cell as lines of text.

use crate::space::Diagram;

/// Draws each node on a line of its own. Its output runs down its column and turns right into the
/// nodes that use it.
pub fn draw(diagram: &Diagram) -> Vec<String> {
    let feeds = |from, to| diagram.edges.contains(&(from, to));
    let lines = diagram.nodes.iter().enumerate().map(|(row, label)| {
        let mut line = String::new();
        let mut joined = false;
        // Without edges, it is a plain list.
        for column in (0..row).filter(|_| !diagram.edges.is_empty()) {
            let goes_on = diagram.edges.iter().any(|&(from, to)| from == column && to > row);
            line.push(match (feeds(column, row), goes_on, joined) {
                (true, true, false) => '├',
                (true, false, false) => '╰',
                (true, true, true) => '┼',
                (true, false, true) => '┴',
                (false, true, _) => '│',
                (false, false, true) => '─',
                (false, false, false) => ' ',
            });
            joined |= feeds(column, row);
            line += if joined { "──" } else { "  " };
        }
        format!("{line}● {label}")
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crossing_differs_from_a_join() {
        let nodes = ["input", "a", "b", "output"].map(String::from).into();
        let diagram = Diagram { nodes, edges: vec![(0, 1), (0, 2), (1, 3), (2, 3)] };
        assert_eq!(draw(&diagram), ["● input", "├──● a", "╰──│──● b", "   ╰──┴──● output"]);
    }
}
