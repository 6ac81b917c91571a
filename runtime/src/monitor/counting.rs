//! How a release counts in [`DagStats`], in the totals and in a snapshot alike.

use super::{Blame, DagStats};
use crate::scheduler::Time;
use std::time::Duration;

/// A further cause of misses takes the place of the rarest.
pub(super) const MOST_CAUSES: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Release {
    pub(crate) index: u64,
    pub(crate) at: Time,
    pub(crate) origin: Time,
    /// The relative deadline that held when it came due.
    pub(crate) allowed: Duration,
}

impl Release {
    pub(crate) fn deadline(&self) -> Time {
        self.at.plus(self.allowed)
    }
}

/// What became of a release that was not skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Completed,
    Failed,
    Cancelled,
    /// Cancelled because its deadline came.
    Expired,
    /// Only in a snapshot.
    InFlight,
}

impl DagStats {
    /// Counts what has become of `release` by `now`, and says whether it is late.
    pub(crate) fn count(&mut self, ending: Ending, release: Release, now: Time) -> bool {
        *match ending {
            Ending::Completed => &mut self.completed,
            Ending::Failed => &mut self.failed,
            Ending::Cancelled | Ending::Expired => &mut self.cancelled,
            Ending::InFlight => &mut self.in_flight,
        } += 1;
        let lateness = now.since(release.deadline());
        let late = !lateness.is_zero() || ending == Ending::Expired;
        self.late += u64::from(late);
        self.is_overdue |= late && ending == Ending::InFlight;
        self.missed += u64::from(late || ending == Ending::Failed);
        self.max_lateness = self.max_lateness.max(lateness);
        late
    }

    /// Counts releases that wait to begin, of which `late` are up to `lateness` past their deadline.
    pub(crate) fn count_waiting(&mut self, waiting: u64, late: u64, lateness: Duration) {
        self.in_flight += waiting;
        self.late += late;
        self.missed += late;
        self.is_overdue |= late > 0;
        self.max_lateness = self.max_lateness.max(lateness);
    }

    /// Keeps the causes in order, the commonest first.
    pub(crate) fn blame(&mut self, new: Blame) {
        match self.blames.iter_mut().find(|known| known.delay == new.delay) {
            Some(known) => {
                (known.misses, known.worst) =
                    (known.misses + new.misses, known.worst.max(new.worst))
            }
            None => {
                self.blames.truncate(MOST_CAUSES - 1);
                self.blames.push(new);
            }
        }
        self.blames.sort_by_key(|blame| std::cmp::Reverse(blame.misses));
    }
}
