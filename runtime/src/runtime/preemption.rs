//! The three ways to preempt, each of which is only a list of lanes.

use super::BuildError;
use crate::os::{self, Policy};
use crate::scheduler::Fill;
use std::ops::RangeInclusive;
use std::time::Duration;

/// How urgent work gets a CPU that is busy with less urgent work.
///
/// In every mode a task gives way at its await points. The other two modes add *lanes*: sets of
/// [`workers`](crate::Builder::workers) threads at different OS priorities, between which the
/// kernel preempts. The highest priorities in use get a lane each, the rest share one, and plain
/// tasks have the lowest to themselves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preemption {
    /// At await points alone, in one lane. It needs no privileges. It suits stages that await or
    /// call [`checkpoint`](crate::checkpoint), on CPUs that other processes leave alone.
    #[default]
    AwaitPoints,
    /// At any instruction, with a `SCHED_FIFO` lane for each priority in this range (within 1 to
    /// 99; about eight is plenty), and a normal lane for plain tasks.
    ///
    /// It needs Linux, and an rtprio limit or `CAP_SYS_NICE`. It holds for stages that never await
    /// and against other busy processes, which it can starve.
    ///
    /// Give it more lanes than you have periods. Otherwise a task spawned at a new priority takes
    /// over a lane, and waits there for the polls that are under way.
    ///
    /// redag's own locks inherit priority. Those of the allocator, of logging and of other
    /// libraries do not.
    Realtime(RangeInclusive<u8>),
    /// At the kernel's discretion, with lanes of rising nice value and time slice: one for
    /// [`Priority::HIGHEST`](crate::Priority::HIGHEST), three for periods and one for plain tasks.
    ///
    /// It needs Linux and no privileges, and is a best effort for stages that never await. Time
    /// slices need Linux 6.12. The lower lanes, and so all plain tasks, lose almost entirely to
    /// other busy processes.
    Nice,
}

const NICEST: i32 = 19;

/// Lowest first: each lane's steps of nice value from the caller's to the nicest, in nineteenths,
/// and its time slice. A shorter slice lets a thread that wakes preempt a longer one at once.
const NICE_LANES: [(i32, Duration); 5] = [
    (19, Duration::from_millis(6)),
    (18, Duration::from_millis(3)),
    (12, Duration::from_micros(1500)),
    (0, Duration::from_micros(200)),
    (0, Duration::from_micros(100)),
];

impl Preemption {
    /// How many lanes there are, and how they are used.
    pub(super) fn lanes(&self) -> Result<(usize, Fill), BuildError> {
        match self {
            Self::AwaitPoints => Ok((1, Fill::FromTop)),
            Self::Realtime(range)
                if range.is_empty() || *range.start() < 1 || *range.end() > 99 =>
            {
                Err(BuildError::RealtimeRange(range.clone()))
            }
            Self::Realtime(range) => Ok((1 + range.len(), Fill::FromBottom)),
            Self::Nice => Ok((NICE_LANES.len(), Fill::FromTop)),
        }
    }

    /// Each lane's policy, lowest first. `None` keeps the one that the thread inherits.
    pub(super) fn policies(&self) -> Result<Vec<Option<Policy>>, BuildError> {
        let own_nice = || os::nice().map_err(|cause| self.refused(cause));
        match self {
            Self::AwaitPoints => Ok(vec![None]),
            Self::Realtime(range) => {
                let plain = Policy::Fair { nice: own_nice()?, slice: None };
                let policies = [plain].into_iter().chain(range.clone().map(Policy::Fifo));
                Ok(policies.map(Some).collect())
            }
            Self::Nice => {
                let own = own_nice()?;
                let values = NICE_LANES.map(|(steps, _)| own + (NICEST - own) * steps / 19);
                // The top two differ only in their slices.
                if !values[..values.len() - 1].is_sorted_by(|lower, higher| lower > higher) {
                    return Err(BuildError::AlreadyTooNice(own));
                }
                let lanes = values.into_iter().zip(NICE_LANES);
                let policies =
                    lanes.map(|(nice, (_, slice))| Policy::Fair { nice, slice: Some(slice) });
                Ok(policies.map(Some).collect())
            }
        }
    }

    pub(super) fn refused(&self, cause: std::io::Error) -> BuildError {
        match self {
            Self::Realtime(range) => BuildError::RealtimeRefused { highest: *range.end(), cause },
            Self::AwaitPoints | Self::Nice => BuildError::NiceRefused(cause),
        }
    }
}
