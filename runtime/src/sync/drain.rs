//! How long a reader goes on reading to get to a stream's newest item.

use super::trail::Trail;
use std::time::{Duration, Instant};

const MOST_ITEMS: usize = 4096;
const LONGEST: Duration = Duration::from_millis(1);

/// Without a limit, a stream that is always ready would never let its reader use an item.
#[derive(Debug, Default)]
pub(crate) struct Drain {
    began: Option<Instant>,
    items: usize,
}

impl Drain {
    /// Counts the item that left `trail`, and says whether to settle for it.
    pub(crate) fn is_enough(&mut self, trail: &Trail) -> bool {
        let began = *self.began.get_or_insert_with(crate::time::now);
        // What a channel held at the start is bounded, and is all read.
        if trail.stamp.is_some_and(|stamp| !trail.is_vague && stamp.arrival < began) {
            return false;
        }
        self.items += 1;
        self.items > MOST_ITEMS.max(trail.source.map_or(0, |source| source.depth))
            || crate::time::now() - began >= LONGEST
    }
}
