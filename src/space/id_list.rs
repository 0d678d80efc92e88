//! A list of cells, by their identities.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

/// Cell identities in ascending order, as little-endian `u32`s that may lie in a mapped file.
#[derive(Debug, Clone)]
pub struct IdList {
    bytes: Bytes,
    /// Where the identities with each value of the upper half of the bits begin. It spares a
    /// search most of its trips to memory.
    directory: Arc<OnceLock<Vec<u32>>>,
}

impl IdList {
    pub(crate) fn new(bytes: Bytes) -> Self {
        Self { bytes, directory: Arc::default() }
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    fn items(&self) -> &[[u8; 4]] {
        self.bytes.as_chunks().0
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
        let directory = self.directory.get_or_init(|| {
            let mut starts = Vec::new();
            for (id, position) in self.iter().zip(0..) {
                starts.resize(starts.len().max((id >> 16) as usize + 1), position);
            }
            starts.push(self.len() as u32);
            starts
        });
        let &[start, end] = directory.get(id as usize >> 16..)?.first_chunk()?;
        let near = &self.items()[start as usize..end as usize];
        near.binary_search_by_key(&id, |&item| u32::from_le_bytes(item))
            .ok()
            .map(|at| start as usize + at)
    }
}

impl FromIterator<u32> for IdList {
    fn from_iter<I: IntoIterator<Item = u32>>(ids: I) -> Self {
        Self::new(ids.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}
