//! What can go wrong between a node and ROS.

use std::time::Duration;

/// The result of the bridge's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call to the bridge failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The runtime could not be built.
    #[error(transparent)]
    Runtime(#[from] redag::BuildError),

    /// ROS refused to create a node or an entity.
    #[error("{what} {name:?} could not be created: {reason}")]
    #[non_exhaustive]
    Create {
        /// Such as "the subscription to".
        what: &'static str,
        /// Its name, as it was given.
        name: String,
        /// The cause.
        reason: String,
    },

    /// The middleware refused a message or a request.
    #[error("sending on {name:?} failed: {cause}")]
    #[non_exhaustive]
    Send {
        /// The topic or service.
        name: String,
        /// What r2r said.
        cause: r2r::Error,
    },

    /// A parameter has a wrong value from the start, or the struct cannot be parameters.
    #[error("the parameters of {node} were refused: {reason}")]
    #[non_exhaustive]
    Parameters {
        /// The node's full name.
        node: String,
        /// The cause.
        reason: String,
    },

    /// No server was found in time, so nothing was sent.
    #[error("no server for {name:?} was found within {limit:?}")]
    #[non_exhaustive]
    Unavailable {
        /// The service.
        name: String,
        /// The time limit.
        limit: Duration,
    },

    /// The request was sent, and no reply came in time. The server may still act on it.
    #[error("{name:?} did not reply within {limit:?}")]
    #[non_exhaustive]
    TimedOut {
        /// The service.
        name: String,
        /// The time limit.
        limit: Duration,
    },

    /// The server rejected the goal.
    #[error("{name:?} rejected the goal")]
    #[non_exhaustive]
    GoalRejected {
        /// The action.
        name: String,
    },

    /// The server has gone, or no longer knows the goal.
    #[error("the server of {name:?} has gone or has forgotten the goal, so its outcome is unknown")]
    #[non_exhaustive]
    GoalLost {
        /// The action.
        name: String,
    },

    /// ROS has shut down.
    #[error("ROS has shut down; keep the `Ros` alive for as long as its nodes are used")]
    ShutDown,

    /// Some task or stage did not end in time at shutdown.
    #[error(transparent)]
    Stuck(#[from] redag::ShutdownError),
}

impl Error {
    pub(crate) fn create(what: &'static str, name: &str, reason: impl ToString) -> Self {
        Self::Create { what, name: name.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn refused(what: &'static str, name: &str, cause: r2r::Error) -> Self {
        use r2r::Error::*;
        let rule = match cause {
            RCL_RET_TOPIC_NAME_INVALID
            | RCL_RET_SERVICE_NAME_INVALID
            | RCL_RET_INVALID_ARGUMENT => {
                "; a name has only letters, digits and `_` between slashes, and no part begins with a digit"
            }
            RCL_RET_NODE_INVALID_NAME | RCL_RET_NODE_INVALID_NAMESPACE => {
                "; write `name` or `/namespace/name`, with only letters, digits and `_`"
            }
            _ => "",
        };
        Self::create(what, name, format_args!("{cause}{rule}"))
    }

    pub(crate) fn send(name: &str, cause: r2r::Error) -> Self {
        use r2r::Error::*;
        match cause {
            RCL_RET_PUBLISHER_INVALID | RCL_RET_CLIENT_INVALID => Self::ShutDown,
            cause => Self::Send { name: name.to_owned(), cause },
        }
    }
}

/// Runs code that may panic, on a thread that others depend on. The panic hook reports it too.
///
/// r2r panics on a message that ROS cannot carry, such as one with a fixed array of the wrong length.
pub(crate) fn catch<T>(action: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(action)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().map(|message| message.to_string());
        literal.or_else(|| payload.downcast_ref().cloned()).unwrap_or_else(|| "a panic".to_owned())
    })
}
