//! Many cells and their drawings, with each label and each set of edges stored once.

use std::hash::Hash;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::space::{Cell, Space};

/// Distinct cells, as columns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    /// For each cell, the text that it had when it was first evaluated.
    pub text: Vec<String>,
    /// For each cell, its place among the `shapes`.
    pub shape: Vec<u32>,
    /// For each cell, the places of its nodes among the `labels`.
    pub nodes: Vec<Vec<u32>>,
    /// The distinct [`Diagram::edges`](crate::space::Diagram::edges).
    pub shapes: Vec<Vec<(usize, usize)>>,
    /// The distinct labels of nodes.
    pub labels: Vec<String>,
}

/// The place of an item in a list, to which it is added if it is new.
fn place<T: Hash + Eq + Clone>(item: T, list: &mut Vec<T>, places: &mut HashMap<T, u32>) -> u32 {
    *places.entry(item).or_insert_with_key(|item| {
        list.push(item.clone());
        list.len() as u32 - 1
    })
}

impl Catalogue {
    /// The catalogue of these cells, and the place of each in it.
    pub(super) fn of(space: &dyn Space, cells: &[&Cell]) -> (Self, Vec<u32>) {
        let mut all = Self::default();
        let (mut ids, mut shapes, mut labels) =
            (HashMap::default(), HashMap::default(), HashMap::default());
        let places = cells.iter().map(|cell| {
            *ids.entry(cell.id()).or_insert_with(|| {
                let diagram = space.diagram(cell.genome());
                let label = |label| place(label, &mut all.labels, &mut labels);
                all.nodes.push(diagram.nodes.into_iter().map(label).collect());
                all.shape.push(place(diagram.edges, &mut all.shapes, &mut shapes));
                all.text.push(space.text(cell.genome()));
                all.text.len() as u32 - 1
            })
        });
        let places = places.collect();
        (all, places)
    }
}
