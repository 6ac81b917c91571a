//! The global ready queue: first come first served within each priority level.

use super::Priority;
use super::lanes::Span;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::RangeBounds;

/// The scheduler's lock is held for every use, so these never spin on another thread.
type Queue<T> = Box<crossbeam_deque::Injector<T>>;

/// Emptied queues kept for reuse, since a new one allocates.
const MOST_SPARES: usize = 16;

/// Only levels with a ready task are present.
pub(super) struct Injector<T> {
    /// Apart from the others, because nearly every push and pop is here.
    highest: Option<(Priority, Level<T>)>,
    lower: BTreeMap<Priority, Level<T>>,
    spares: Vec<Queue<T>>,
}

/// A level usually has one ready task, which then needs no queue.
struct Level<T> {
    first: T,
    rest: Option<Queue<T>>,
    len: usize,
}

impl<T> Level<T> {
    fn of(first: T) -> Self {
        Self { first, rest: None, len: 1 }
    }

    fn push(&mut self, task: T, spares: &mut Vec<Queue<T>>) {
        self.rest.get_or_insert_with(|| spares.pop().unwrap_or_default()).push(task);
        self.len += 1;
    }

    /// Takes the first task, unless it is the only one.
    fn pop_one_of_several(&mut self) -> Option<T> {
        // `steal` asks for a retry only after a race, which the lock rules out.
        let next = self.rest.as_ref().filter(|_| self.len > 1)?.steal().success()?;
        self.len -= 1;
        Some(std::mem::replace(&mut self.first, next))
    }
}

impl<T> Injector<T> {
    pub(super) fn new() -> Self {
        Self { highest: None, lower: BTreeMap::new(), spares: Vec::with_capacity(MOST_SPARES) }
    }

    #[inline]
    pub(super) fn push(&mut self, priority: Priority, task: T) {
        let Some((top, level)) = &mut self.highest else {
            self.highest = Some((priority, Level::of(task)));
            return;
        };
        match priority.cmp(top) {
            Ordering::Equal => level.push(task, &mut self.spares),
            Ordering::Greater => {
                self.lower.extend(self.highest.replace((priority, Level::of(task))))
            }
            Ordering::Less => match self.lower.entry(priority) {
                Entry::Vacant(level) => _ = level.insert(Level::of(task)),
                Entry::Occupied(level) => level.into_mut().push(task, &mut self.spares),
            },
        }
    }

    /// Takes the task that has waited longest at `priority`.
    #[inline]
    pub(super) fn pop(&mut self, priority: Priority) -> Option<T> {
        let (top, level) = self.highest.as_mut()?;
        let is_highest = *top == priority;
        let level = if is_highest { level } else { self.lower.get_mut(&priority)? };
        if let Some(task) = level.pop_one_of_several() {
            return Some(task);
        }
        let Level { first, rest, .. } = match is_highest {
            true if self.lower.is_empty() => self.highest.take()?.1,
            true => std::mem::replace(&mut self.highest, self.lower.pop_last())?.1,
            false => self.lower.remove(&priority)?,
        };
        if self.spares.len() < MOST_SPARES {
            self.spares.extend(rest);
        }
        Some(first)
    }

    /// The highest priority in `span` with a ready task.
    #[inline]
    pub(super) fn top(&self, span: Span) -> Priority {
        match self.highest {
            Some((top, _)) if span.contains(&top) => top,
            Some((top, _)) if top > span.ceiling => {
                self.lower.range(span).next_back().map_or(Priority::NONE, |(&top, _)| top)
            }
            _ => Priority::NONE,
        }
    }

    /// How many tasks in `span` are ready. Counting stops once there are `enough`.
    pub(super) fn count(&self, span: Span, enough: usize) -> usize {
        let highest = self.highest.as_ref().filter(|(top, _)| span.contains(top));
        let lower = self.lower.range(span).take(enough).map(|(_, level)| level.len);
        highest.map_or(0, |(_, level)| level.len) + lower.sum::<usize>()
    }
}
