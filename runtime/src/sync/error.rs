//! Why a send, a receive or a lock did not happen.

use crate::scheduler::Priority;
use std::fmt;

/// The receiver is gone. It holds the value that was not sent.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the value was not sent, because the channel's receiver is gone")]
pub struct SendError<T>(pub T);

impl<T> fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SendError(..)")
    }
}

/// Why [`try_send`](super::LosslessSender::try_send) gave its value back.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum TrySendError<T> {
    /// There is no room, or a sender that waits has the right to it.
    #[error("the value was not sent, because the channel is full")]
    Full(T),
    /// The receiver is gone.
    #[error("{}", SendError(()))]
    Closed(T),
}

impl<T> fmt::Debug for TrySendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full(_) => "Full(..)",
            Self::Closed(_) => "Closed(..)",
        })
    }
}

/// Why [`try_recv`](super::Receiver::try_recv) gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TryRecvError {
    /// There is none now.
    #[error("the channel is empty")]
    Empty,
    /// There will be none again.
    #[error("the channel is empty, and all of its senders are gone")]
    Closed,
}

/// Why a [`Mutex`](super::Mutex) was not locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LockError {
    /// The caller's priority is above the ceiling, so a holder could keep it waiting without bound.
    #[error(
        "a task of {priority:?} cannot lock a mutex whose ceiling is {ceiling:?}; \
         create the mutex with the highest priority of the tasks that use it, \
         and of the mutexes that they hold meanwhile"
    )]
    AboveCeiling {
        /// The caller's priority, which a mutex that it holds may have raised.
        priority: Priority,
        /// The mutex's ceiling.
        ceiling: Priority,
    },
    /// The caller is not a redag task, so it cannot be raised to the ceiling.
    #[error(
        "only a redag task or stage can be raised to a mutex's ceiling; \
         lock it in a task, as in `runtime.block_on(runtime.spawn(..))`"
    )]
    OutsideTask,
}
