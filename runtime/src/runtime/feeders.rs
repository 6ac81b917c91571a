//! The OS priority of users' own threads that feed tasks.

use super::Handle;
use crate::os::{self, Policy};
use crate::scheduler::Priority;
use crate::shim::per_thread;
use std::cell::Cell;
use std::io;
use std::time::Duration;

per_thread!(static MATCHED: Cell<Option<Policy>> = Cell::new(None));

/// The time slices that Linux accepts.
const SLICES: (Duration, Duration) = (Duration::from_micros(100), Duration::from_millis(100));

impl Handle {
    /// Gives the calling thread the OS priority that suits one which feeds tasks of `priority`, such
    /// as a driver's. Threads that it then starts inherit that.
    ///
    /// With several lanes, that is the policy of the lane that serves `priority`. Lanes change as DAGs
    /// come and go, so call it again now and then: if nothing has changed it makes no system call. In
    /// the default mode it is a time slice of a tenth of the period, with which a thread for a fast
    /// task preempts a busy worker as it wakes, on Linux 6.12 or later.
    ///
    /// # Errors
    ///
    /// If the OS refuses, as it does when a thread without privileges would become less nice. It is
    /// not asked again until the answer could differ.
    pub fn match_thread_to(&self, priority: Priority) -> io::Result<()> {
        let policy =
            match self.dags.background.lane_policies.get(self.scheduler().lane_of(priority)) {
                Some(&Some(policy)) => policy,
                // The whole process was started under a real-time policy, which its workers have too.
                _ if MATCHED.with(Cell::get).is_none() && os::is_realtime() => return Ok(()),
                _ => {
                    let slice = Some((priority.period() / 10).clamp(SLICES.0, SLICES.1));
                    let nice = match MATCHED.with(Cell::get) {
                        Some(Policy::Fair { nice, .. }) => nice,
                        _ => os::nice()?,
                    };
                    Policy::Fair { nice, slice }
                }
            };
        match MATCHED.with(|matched| matched.replace(Some(policy))) == Some(policy) {
            true => Ok(()),
            false => os::set_policy(policy),
        }
    }
}
