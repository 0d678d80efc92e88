//! The part of a space that a benchmark can evaluate, and drawing cells from it.

use std::sync::Arc;

use foldhash::HashSet;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Cell, IdList, Random, Space};
use crate::Result;

/// How [`Domain::sample`] weighs cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sampler {
    /// Every distinct cell is as likely as any other.
    Uniform,
    /// Each gene is drawn on its own and invalid cells are redrawn, as in NAS-Bench-101's notebook.
    Reference,
}

/// The most cells that are ever gone through one by one.
const MAX_LISTED: u64 = 5_000_000;
/// Where they cannot be, the fruitless draws after which no more are taken to exist.
const MAX_MISSES: u64 = 200_000;

/// A space, and which of its cells are valid on a benchmark.
#[derive(Clone)]
pub struct Domain {
    space: Arc<dyn Space>,
    /// Without a list, a finite space numbers its cells from zero.
    ids: Option<IdList>,
    size: Option<u64>,
    whole: bool,
}

impl Domain {
    /// The cells of `space` that `ids` lists.
    pub fn listed(space: Arc<dyn Space>, ids: IdList) -> Self {
        let size = Some(ids.len() as u64);
        Self { whole: space.size() == size, space, ids: Some(ids), size }
    }

    /// All the cells of a space that is endless, or that numbers them from zero.
    pub fn whole(space: Arc<dyn Space>) -> Self {
        Self { size: space.size(), space, ids: None, whole: true }
    }

    /// The space.
    pub fn space(&self) -> &dyn Space {
        &*self.space
    }

    /// The number of valid cells, if that is finite and known.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    fn nth(&self, position: u64) -> Cell {
        Cell::with_id(
            self.space(),
            self.ids.as_ref().map_or(position, |ids| ids.get(position as usize)),
        )
    }

    /// Every valid cell, in a fixed order.
    pub fn cells(&self) -> Result<impl Iterator<Item = Cell>> {
        let size = self.size.filter(|&size| size <= MAX_LISTED || self.ids.is_some()).ok_or_else(
            || {
                error!("this space has too many cells to go through, as the limit is {MAX_LISTED}")
                    .hint("draw some, with `unseen().random(n)`")
            },
        )?;
        Ok((0..size).map(|position| self.nth(position)))
    }

    /// Whether the cell is valid here.
    pub fn contains(&self, cell: &Cell) -> bool {
        let is_listed = |id| self.ids.as_ref().is_some_and(|ids| ids.position(id).is_some());
        cell.id().is_some_and(|id| self.whole || is_listed(id))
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
        let all = self.size.and_then(|_| self.cells().ok());
        // Missing for about as long as a scan takes keeps both rare and common cells cheap.
        let mut misses = self.size.filter(|_| all.is_some()).map_or(MAX_MISSES, |size| size + 64);
        while cells.len() < count && misses > 0 {
            let (cell, valid) = match self.size.filter(|_| sampler == Sampler::Uniform) {
                Some(size) => (self.nth(random.random_range(0..size as usize) as u64), true),
                None => {
                    let cell = Cell::new(self.space(), self.space.draw(random));
                    let valid = self.contains(&cell);
                    (cell, valid)
                }
            };
            if valid && accept(&cell) && taken.insert(cell.id) {
                cells.push(cell);
                misses = if all.is_some() { misses } else { MAX_MISSES };
            } else {
                misses -= 1;
            }
        }
        if let Some(all) = all.filter(|_| cells.len() < count) {
            let mut rest: Vec<_> =
                all.filter(|cell| accept(cell) && !taken.contains(&cell.id)).collect();
            cells.extend_from_slice(rest.partial_shuffle(random, count - cells.len()).0);
        }
        cells
    }
}
