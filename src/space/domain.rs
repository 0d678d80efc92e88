//! The part of a space that a benchmark can evaluate, and drawing cells from it.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Cell, Random, Space};
use crate::Result;

/// Cell identities in ascending order, as little-endian `u32`s that may lie in a mapped file.
#[derive(Debug, Clone)]
pub struct IdList(pub(crate) Bytes);

impl IdList {
    fn items(&self) -> &[[u8; 4]] {
        self.0.as_chunks().0
    }

    /// The number of identities.
    pub fn len(&self) -> usize {
        self.items().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.items().is_empty()
    }

    /// The identity at a position.
    pub fn get(&self, position: usize) -> u64 {
        u32::from_le_bytes(self.items()[position]).into()
    }

    /// The identities, ascending.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.items().iter().map(|&id| u32::from_le_bytes(id).into())
    }

    /// Where an identity stands.
    pub fn position(&self, id: u64) -> Option<usize> {
        let id = u32::try_from(id).ok()?;
        // A space that numbers its cells from zero needs no search.
        if self.items().get(id as usize) == Some(&id.to_le_bytes()) {
            return Some(id as usize);
        }
        self.items().binary_search_by_key(&id, |&item| u32::from_le_bytes(item)).ok()
    }
}

impl FromIterator<u32> for IdList {
    fn from_iter<I: IntoIterator<Item = u32>>(ids: I) -> Self {
        Self(ids.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

/// How [`Domain::sample`] weighs cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sampler {
    /// Every distinct cell is as likely as any other.
    Uniform,
    /// Each gene is drawn on its own and invalid cells are redrawn, as in NAS-Bench-101's notebook.
    Reference,
}

/// A space, and which of its cells are valid on a benchmark.
#[derive(Clone)]
pub struct Domain {
    space: Arc<dyn Space>,
    ids: IdList,
    whole: bool,
}

impl Domain {
    /// The cells of `space` that `ids` lists.
    pub fn listed(space: Arc<dyn Space>, ids: IdList) -> Self {
        let whole = space.size() == Some(ids.len() as u64);
        Self { space, ids, whole }
    }

    /// The space.
    pub fn space(&self) -> &dyn Space {
        &*self.space
    }

    /// The number of valid cells.
    pub fn size(&self) -> u64 {
        self.ids.len() as u64
    }

    /// Every valid cell, in a fixed order.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.ids.iter().map(|id| Cell::with_id(self.space(), id))
    }

    /// Whether the cell is valid here.
    pub fn contains(&self, cell: &Cell) -> bool {
        cell.id().is_some_and(|id| self.whole || self.ids.position(id).is_some())
    }

    /// The cell's identity, or the rule of the space that it breaks.
    pub fn identify(&self, cell: &Cell) -> Result<u64> {
        cell.id().ok_or_else(|| {
            let (text, flaw) = (self.space.text(cell.genome()), self.space.flaw(cell.genome()));
            error!("the cell {text} is not valid: {flaw}").hint("`is_valid(cell)` tells beforehand")
        })
    }

    /// Draws `count` distinct valid cells that `accept` allows, or all of them if they are fewer.
    pub fn sample(
        &self,
        count: usize,
        sampler: Sampler,
        random: &mut Random,
        accept: impl Fn(&Cell) -> bool,
    ) -> Vec<Cell> {
        let mut cells = Vec::new();
        let mut taken = HashSet::default();
        // Redrawing for about as long as a scan takes keeps both rare and common cells cheap.
        for _ in 0..self.ids.len() + 64 {
            if cells.len() == count {
                return cells;
            }
            let cell = match sampler {
                Sampler::Uniform => self.any(random),
                Sampler::Reference => Cell::new(self.space(), self.space.draw(random)),
            };
            let valid = sampler == Sampler::Uniform || self.contains(&cell);
            if valid && accept(&cell) && taken.insert(cell.id) {
                cells.push(cell);
            }
        }
        let mut rest: Vec<_> =
            self.cells().filter(|c| accept(c) && !taken.contains(&c.id)).collect();
        cells.extend_from_slice(rest.partial_shuffle(random, count - cells.len()).0);
        cells
    }

    /// One cell, drawn uniformly.
    pub fn any(&self, random: &mut Random) -> Cell {
        Cell::with_id(self.space(), self.ids.get(random.random_range(0..self.ids.len())))
    }
}
