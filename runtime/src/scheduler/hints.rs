//! What a running task can learn about its lane without taking the lock.

use super::lanes::Span;
use super::{Priority, Time};
use crate::shim::atomic::AtomicU64;
use crate::shim::atomic::Ordering::{Acquire, Relaxed, Release};

#[derive(Clone, Copy, Debug)]
pub(super) struct Outlook {
    /// The highest priority that is ready or known to be due.
    pub(super) top: Priority,
    pub(super) next_deadline: Time,
    pub(super) span: Span,
}

/// A lane's [`Outlook`], written under the scheduler's lock and read at every await point.
///
/// A timer that falls due moves from `next_deadline` into `top`. The writer stores `top` first and
/// the reader loads it last, so the timer is always seen in one of the two.
#[repr(align(128))]
pub(super) struct Hints {
    top: AtomicU64,
    next_deadline: AtomicU64,
    floor: AtomicU64,
    ceiling: AtomicU64,
    /// How often work has become ready when there was none. It orders nothing.
    refills: std::sync::atomic::AtomicU64,
}

impl Hints {
    pub(super) fn new(outlook: Outlook) -> Self {
        Self {
            top: AtomicU64::new(outlook.top.0),
            next_deadline: AtomicU64::new(outlook.next_deadline.0),
            floor: AtomicU64::new(outlook.span.floor.0),
            ceiling: AtomicU64::new(outlook.span.ceiling.0),
            refills: 0.into(),
        }
    }

    /// Stores only what differs from `old`, to leave the readers' cache line alone.
    pub(super) fn publish(&self, old: Outlook, new: Outlook) {
        if old.span != new.span {
            self.floor.store(new.span.floor.0, Relaxed);
            self.ceiling.store(new.span.ceiling.0, Relaxed);
        }
        if old.top != new.top {
            self.top.store(new.top.0, Relaxed);
            self.refills.store(self.refills() + u64::from(old.top == Priority::NONE), Relaxed);
        }
        if old.next_deadline != new.next_deadline {
            self.next_deadline.store(new.next_deadline.0, Release);
        }
    }

    pub(super) fn refills(&self) -> u64 {
        self.refills.load(Relaxed)
    }

    #[inline]
    pub(super) fn next_deadline(&self) -> Time {
        Time(self.next_deadline.load(Acquire))
    }

    #[inline]
    pub(super) fn read(&self) -> Outlook {
        let next_deadline = self.next_deadline();
        let top = Priority(self.top.load(Relaxed));
        let floor = Priority(self.floor.load(Relaxed));
        let ceiling = Priority(self.ceiling.load(Relaxed));
        Outlook { top, next_deadline, span: Span { floor, ceiling } }
    }
}
