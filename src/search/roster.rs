//! A list that stays quick to index, and to remove from, however long it is.

use std::collections::VecDeque;

/// The items in a full block. A removal moves at most half of one, and one item of each later block.
const BLOCK: usize = if cfg!(test) { 64 } else { 4096 };

/// A tiered vector: blocks that are all full, but for the last.
#[derive(Debug, Clone)]
pub struct Roster<T> {
    /// Apart from the others, so that a short list is one allocation.
    first: VecDeque<T>,
    /// None of these is empty.
    rest: Vec<VecDeque<T>>,
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self { first: VecDeque::new(), rest: Vec::new() }
    }
}

impl<T: Copy> Roster<T> {
    pub fn len(&self) -> usize {
        self.rest.len() * BLOCK + self.rest.last().unwrap_or(&self.first).len()
    }

    pub fn get(&self, position: usize) -> Option<T> {
        let later = || self.rest.get((position / BLOCK).checked_sub(1)?)?.get(position % BLOCK);
        self.first.get(position).or_else(later).copied()
    }

    pub fn last(&self) -> Option<T> {
        self.rest.last().unwrap_or(&self.first).back().copied()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + Clone {
        self.first.iter().chain(self.rest.iter().flatten()).copied()
    }

    pub fn push(&mut self, item: T) {
        match self.rest.last_mut().unwrap_or(&mut self.first) {
            last if last.len() < BLOCK => last.push_back(item),
            _ => self.rest.push(VecDeque::from([item])),
        }
    }

    pub fn remove(&mut self, position: usize) -> Option<T> {
        let mut blocks = [&mut self.first].into_iter().chain(&mut self.rest).skip(position / BLOCK);
        let mut short = blocks.next()?;
        let item = short.remove(position % BLOCK)?;
        for next in blocks {
            short.extend(next.pop_front());
            short = next;
        }
        self.rest.pop_if(|last| last.is_empty());
        Some(item)
    }

    /// The number of items that pass the test, which must all stand before those that do not.
    pub fn partition_point(&self, passes: impl Fn(&T) -> bool) -> usize {
        let before = self.rest.partition_point(|block| passes(&block[0]));
        let block = before.checked_sub(1).map_or(&self.first, |at| &self.rest[at]);
        before * BLOCK + block.partition_point(passes)
    }
}

impl<T: Copy> From<Vec<T>> for Roster<T> {
    fn from(items: Vec<T>) -> Self {
        if items.len() <= BLOCK {
            return Self { first: items.into(), rest: Vec::new() };
        }
        let mut blocks = items.chunks(BLOCK).map(|block| block.to_vec().into());
        Self { first: blocks.next().unwrap_or_default(), rest: blocks.collect() }
    }
}
