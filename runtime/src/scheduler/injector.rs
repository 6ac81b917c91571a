//! The global ready queue: first come first served within each priority level.

use super::Priority;
use super::lanes::Span;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// The scheduler's lock is held for every use, so these never spin on another thread.
type Queue<T> = Box<crossbeam_deque::Injector<T>>;

/// Emptied queues kept for reuse, since a new one allocates.
const MOST_SPARES: usize = 16;

pub(super) struct Injector<T> {
    /// Only levels with a ready task are present.
    levels: BTreeMap<Priority, Level<T>>,
    spares: Vec<Queue<T>>,
}

/// A level usually has one ready task, which then needs no queue.
struct Level<T> {
    first: T,
    rest: Option<Queue<T>>,
}

impl<T> Injector<T> {
    pub(super) fn new() -> Self {
        Self { levels: BTreeMap::new(), spares: Vec::with_capacity(MOST_SPARES) }
    }

    pub(super) fn push(&mut self, priority: Priority, task: T) {
        match self.levels.entry(priority) {
            Entry::Vacant(level) => {
                level.insert(Level { first: task, rest: None });
            }
            Entry::Occupied(level) => {
                let spare = || self.spares.pop().unwrap_or_default();
                level.into_mut().rest.get_or_insert_with(spare).push(task);
            }
        }
    }

    /// Takes the task that has waited longest at `priority`.
    pub(super) fn pop(&mut self, priority: Priority) -> Option<T> {
        let Entry::Occupied(mut level) = self.levels.entry(priority) else {
            return None;
        };
        // `steal` asks for a retry only after a race, which the lock rules out.
        if let Some(next) = level.get().rest.as_ref().and_then(|rest| rest.steal().success()) {
            return Some(std::mem::replace(&mut level.get_mut().first, next));
        }
        let Level { first, rest } = level.remove();
        if self.spares.len() < MOST_SPARES {
            self.spares.extend(rest);
        }
        Some(first)
    }

    /// The highest priority in `span` with a ready task.
    pub(super) fn top(&self, span: Span) -> Priority {
        self.levels.range(span).next_back().map_or(Priority::NONE, |(&priority, _)| priority)
    }

    /// How many tasks in `span` are ready. Counting stops once there are `enough`.
    pub(super) fn count(&self, span: Span, enough: usize) -> usize {
        let levels = self.levels.range(span).take(enough);
        levels.map(|(_, level)| 1 + level.rest.as_ref().map_or(0, |rest| rest.len())).sum()
    }
}
