//! The order in which ready tasks are served.

use std::fmt;
use std::time::Duration;

/// How urgent a task is. The greater priority runs first.
///
/// ```
/// use redag::Priority;
/// use std::time::Duration;
///
/// let control = Priority::from_period(Duration::from_millis(1));
/// let mapping = Priority::from_period(Duration::from_millis(100));
/// assert!(Priority::HIGHEST > control && control > mapping && mapping > Priority::PLAIN);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Priority(pub(super) u64);

impl Priority {
    /// Above every period: for rare, urgent work such as an emergency stop.
    pub const HIGHEST: Self = Self(u64::MAX);

    /// Below every period: the priority of a task spawned from outside the runtime.
    pub const PLAIN: Self = Self(1);

    /// Below every task. It stands for "nothing is ready".
    pub(super) const NONE: Self = Self(0);

    /// The priority of a DAG with this period.
    ///
    /// A period that is one nanosecond shorter is strictly higher, up to periods of 584 years.
    /// A zero period gives [`Priority::HIGHEST`].
    pub const fn from_period(period: Duration) -> Self {
        const LONGEST: u64 = u64::MAX - Priority::PLAIN.0 - 1;
        match period.as_nanos() {
            nanos if nanos < LONGEST as u128 => Self(u64::MAX - nanos as u64),
            _ => Self(u64::MAX - LONGEST),
        }
    }

    pub(crate) fn period(self) -> Duration {
        Duration::from_nanos(u64::MAX - self.0)
    }
}

impl Default for Priority {
    fn default() -> Self {
        Self::PLAIN
    }
}

impl fmt::Debug for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::HIGHEST => f.write_str("Priority::HIGHEST"),
            Self::PLAIN => f.write_str("Priority::PLAIN"),
            _ => write!(f, "Priority::from_period({:?})", self.period()),
        }
    }
}
