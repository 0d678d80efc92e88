//! The limit on a script's memory. Each trial has a thread, whose allocations are counted.

use std::cell::Cell;

use crate::Result;

/// What a script's own values may take. The record of its evaluations comes on top.
pub const LIMIT: isize = 1 << 30;

thread_local! {
    /// The bytes that this thread may still allocate.
    static ALLOWANCE: Cell<isize> = const { Cell::new(LIMIT) };
}

/// Starts the count for a new trial.
pub fn reset() {
    ALLOWANCE.set(LIMIT);
}

/// Allows `bytes` more, for what is not the script's own.
pub fn grant(bytes: isize) {
    ALLOWANCE.set(ALLOWANCE.get().wrapping_add(bytes));
}

pub fn is_over() -> bool {
    ALLOWANCE.get() < 0
}

/// Fails if `bytes` more would pass the limit.
pub fn check(bytes: usize) -> Result<()> {
    if usize::try_from(ALLOWANCE.get()).is_ok_and(|allowance| bytes <= allowance) {
        return Ok(());
    }
    Err(error!("the script's values need more memory than the limit of {} GB", LIMIT >> 30)
        .hint("a string or an array may be growing without end"))
}

#[cfg(feature = "allocator")]
mod counting {
    use std::alloc::{GlobalAlloc, Layout};

    use mimalloc::MiMalloc;

    use super::grant;

    struct Counting;

    #[global_allocator]
    static ALLOCATOR: Counting = Counting;

    // SAFETY: every call goes to mimalloc unchanged, and counting neither allocates nor panics.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            grant(-(layout.size() as isize));
            unsafe { MiMalloc.alloc(layout) }
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            grant(-(layout.size() as isize));
            unsafe { MiMalloc.alloc_zeroed(layout) }
        }

        unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            grant(layout.size() as isize - size as isize);
            unsafe { MiMalloc.realloc(pointer, layout, size) }
        }

        unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
            grant(layout.size() as isize);
            unsafe { MiMalloc.dealloc(pointer, layout) }
        }
    }
}
