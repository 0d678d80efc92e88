//! Taking one cell away: as a PyTorch module, as data, or as a drawing.

mod pytorch;
mod subject;

use std::path::Path;
use std::str::FromStr;

pub use subject::Subject;

use crate::report::{Portrait, printable};
use crate::{Error, Result, files};

/// What a cell can be written as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A Python file with the whole network, which needs only PyTorch.
    PyTorch,
    /// Its [`Portrait`].
    Json,
    /// A graph for Graphviz.
    Dot,
    /// A drawing.
    Svg,
}

impl Format {
    /// Each with its name and the extensions of its files.
    const ALL: [(Self, &str, &[&str]); 4] = [
        (Self::PyTorch, "pytorch", &["py"]),
        (Self::Json, "json", &["json"]),
        (Self::Dot, "dot", &["dot", "gv"]),
        (Self::Svg, "svg", &["svg"]),
    ];

    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Result<Self> {
        let mut all = Self::ALL.into_iter();
        let found = all.find(|it| it.2.iter().any(|known| files::has_extension(path, known)));
        found.map(|it| it.0).ok_or_else(|| {
            error!("cannot tell from its name what {} should hold", path.display())
                .hint("end it in .py, .json, .dot or .svg, or give --format")
        })
    }

    /// The text of the file.
    pub fn write(self, subject: &Subject) -> Result<String> {
        let portrait = &subject.portrait;
        match self {
            Self::PyTorch => pytorch::module(subject),
            Self::Json => serde_json::to_string_pretty(portrait)
                .map(|text| text + "\n")
                .map_err(|cause| error!("cannot write the cell as JSON: {cause}")),
            Self::Dot => Ok(dot(portrait)),
            Self::Svg => Ok(portrait.svg() + "\n"),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.to_lowercase();
        let found = Self::ALL.into_iter().find(|it| it.1 == lower || it.2.contains(&&lower[..]));
        found.map(|it| it.0).ok_or_else(|| Error::unknown("format", name, Self::ALL.map(|it| it.1)))
    }
}

fn dot(Portrait { cell, diagram, .. }: &Portrait) -> String {
    // Graphviz reads escapes such as `\N`, and entities such as `&lt;`, within a label.
    let quoted = |text: &str| {
        printable(text).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    let mut text = format!("digraph cell {{\n  comment=\"{}\";\n", quoted(cell));
    text += "  node [shape=box, style=rounded, fontname=Helvetica];\n";
    if diagram.edges.is_empty() {
        // One column in the nodes' order, where Graphviz would make one row.
        text += "  packmode=array_il1;\n";
    }
    for (node, label) in diagram.nodes.iter().enumerate() {
        text += &format!("  {node} [label=\"{}\"];\n", quoted(label));
    }
    text.extend(diagram.edges.iter().map(|(from, to)| format!("  {from} -> {to};\n")));
    text + "}\n"
}
