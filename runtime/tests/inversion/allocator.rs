//! The system allocator behind a lock that inherits priority. Its own locks do not, and they are
//! no part of what these tests check.

#![allow(unsafe_code)]

use rustix::thread::futex::{Flags, lock_pi, unlock_pi};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicU32;

#[global_allocator]
static ALLOCATOR: Inheriting = Inheriting(AtomicU32::new(0));

struct Inheriting(AtomicU32);

impl Inheriting {
    fn locked<T>(&self, action: impl FnOnce() -> T) -> T {
        while lock_pi(&self.0, Flags::PRIVATE, None).is_err() {}
        let result = action();
        while unlock_pi(&self.0, Flags::PRIVATE).is_err() {}
        result
    }
}

// SAFETY: both methods pass their arguments to the system allocator, and return what it does.
unsafe impl GlobalAlloc for Inheriting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's obligations are the same.
        self.locked(|| unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above, and `pointer` came from `System`.
        self.locked(|| unsafe { System.dealloc(pointer, layout) });
    }
}
