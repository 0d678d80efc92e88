//! The network of Dong and Yang (2020).

use super::body;
use crate::space::nasbench201::{EDGES, classes};
use crate::space::{Genome, Space};

pub fn module(space: &dyn Space, genome: &Genome, benchmark: &str) -> String {
    let side = if benchmark == "nasbench201/imagenet16" { 16 } else { 32 };
    let ops = space.values(genome).into_iter().map(|op| op.to_string());
    let edges = Vec::from_iter(EDGES.into_iter().zip(ops).filter(|(_, op)| op != "none"));
    let mut needed = [false, false, false, true];
    edges.iter().rev().for_each(|&((from, to), _)| needed[from] |= needed[to]);

    // The benchmark builds and counts an op even where nothing reads its result.
    let layers = edges.iter().map(|((from, to), op)| {
        let layer = match &op[..] {
            "nor_conv_1x1" => "relu_conv_bn(channels, channels, 1)",
            "nor_conv_3x3" => "relu_conv_bn(channels, channels, 3)",
            "avg_pool_3x3" => "nn.AvgPool2d(3, 1, 1, count_include_pad=False)",
            _ => "nn.Identity()",
        };
        let remark = if needed[*to] { "" } else { "  # unused" };
        format!("self.edge{from}_{to} = {layer}{remark}")
    });
    let steps = (1..needed.len()).filter(|&node| needed[node]).map(|node| {
        let sources = edges.iter().map(|edge| edge.0).filter(|edge| edge.1 == node);
        let terms =
            Vec::from_iter(sources.map(|(from, _)| format!("self.edge{from}_{node}(x{from})")));
        let sum = if terms.is_empty() { "torch.zeros_like(x0)".into() } else { terms.join(" + ") };
        format!("x{node}{} = {sum}", if node == 3 { ": torch.Tensor" } else { "" })
    });
    format!(
        include_str!("nasbench201.py.in"),
        cell = space.text(genome).replace("|+|", "|+\n|"),
        layers = body(&Vec::from_iter(["super().__init__()".into()].into_iter().chain(layers))),
        steps = body(&Vec::from_iter(steps)),
        classes = classes(benchmark),
        side = side,
    )
}
