//! What went wrong in a stage.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A panic or error in a stage or in its stop hook.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The stage's name, as `dag/stage`. For a periodic task it is the task's name alone.
    pub stage: Arc<str>,
    /// The [index](crate::Job::index) of the job that failed, or `None` for a stop hook.
    pub job: Option<u64>,
    /// What happened.
    pub cause: Cause,
}

/// The cause of a [`Failure`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cause {
    /// The stage returned this error.
    Error(Arc<dyn Error + Send + Sync>),
    /// It panicked with this message.
    Panic(String),
    /// The stop hook was cancelled after this long.
    TimedOut(Duration),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stage, job, cause } = self;
        match job {
            Some(index) => write!(f, "job {index} of {stage} {cause}"),
            None => write!(f, "the stop hook of {stage} {cause}"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => write!(f, "failed: {error}"),
            Self::Panic(message) => write!(f, "panicked: {message}"),
            Self::TimedOut(limit) => write!(f, "did not finish within {limit:?}"),
        }
    }
}

impl Error for Failure {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.cause {
            Cause::Error(error) => error.source(),
            Cause::Panic(_) | Cause::TimedOut(_) => None,
        }
    }
}
