//! The network of Ying et al. (2019), with the vertices numbered as in the official table.

use super::{BODY, body};
use crate::space::nasbench101::{CELLS_PER_STACK, CLASSES, vertex_channels};
use crate::space::{Diagram, Genome, Space};

/// The longest line that Black and Ruff leave whole.
const LINE: usize = 88;

pub fn module(space: &dyn Space, genome: &Genome) -> String {
    let (Diagram { nodes, edges }, stacks) = (space.diagram(genome), vertex_channels(genome));
    let output = nodes.len() - 1;
    let sources = |to| edges.iter().filter(move |edge| edge.1 == to).map(|edge| edge.0);
    let (mut layers, mut steps) = (Vec::new(), Vec::new());
    for (vertex, op) in nodes.iter().enumerate().skip(1) {
        let width = format!("widths[{vertex}]");
        let mut terms = Vec::new();
        if sources(vertex).any(|source| source == 0) {
            layers.push(format!("self.project{vertex} = conv_bn_relu(inputs, {width}, 1)"));
            terms.push(format!("self.project{vertex}(x)"));
        }
        let inner = sources(vertex).filter(|&source| source > 0);
        if vertex == output {
            match &Vec::from_iter(inner.map(|source| format!("v{source}")))[..] {
                [] => {}
                [only] => terms.insert(0, only.clone()),
                all => terms.insert(0, format!("torch.cat([{}], dim=1)", all.join(", "))),
            }
            steps.push(format!("output: torch.Tensor = {}", terms.join(" + ")));
            continue;
        }
        terms.extend(inner.map(|source| {
            let is_wider = stacks.iter().any(|widths| widths[source] > widths[vertex]);
            if is_wider { format!("v{source}[:, : self.{width}]") } else { format!("v{source}") }
        }));
        layers.push(match &op[..] {
            "conv3x3" => format!("self.op{vertex} = conv_bn_relu({width}, {width}, 3)"),
            "conv1x1" => format!("self.op{vertex} = conv_bn_relu({width}, {width}, 1)"),
            _ => format!("self.op{vertex} = nn.MaxPool2d(3, stride=1, padding=1)"),
        });
        steps.push(call(&format!("v{vertex} = self.op{vertex}"), &terms));
    }
    let row = |widths: &Vec<usize>| {
        format!("    ({}),", Vec::from_iter(widths.iter().map(usize::to_string)).join(", "))
    };
    let edges = Vec::from_iter(edges.iter().map(|(from, to)| format!("{from}-{to}")));
    format!(
        include_str!("nasbench101.py.in"),
        cell = format_args!("{}/{}", nodes[1..output].join(","), edges.join(",")),
        widths = Vec::from_iter(stacks.iter().map(row)).join("\n"),
        cells = CELLS_PER_STACK,
        classes = CLASSES,
        layers = body(&layers),
        steps = body(&steps),
    )
}

/// A call on the sum of these terms, broken into lines as those formatters would.
fn call(head: &str, terms: &[String]) -> String {
    let sum = terms.join(" + ");
    let forms = [format!("{head}({sum})"), format!("{head}(\n    {sum}\n)")];
    let fits = |form: &String| form.lines().all(|line| BODY.len() + line.len() <= LINE);
    let fitting = forms.into_iter().find(fits);
    fitting.unwrap_or_else(|| format!("{head}(\n    {}\n)", terms.join("\n    + ")))
}
