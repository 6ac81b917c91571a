//! What went wrong in a stage.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A panic or error in a stage.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The stage's name, as `dag/stage`. For a periodic task it is the task's name alone.
    pub stage: Arc<str>,
    /// What the stage was doing.
    pub during: Activity,
    /// What happened.
    pub cause: Cause,
}

impl Failure {
    /// The [index](crate::Job::index) of the job that failed, if one did.
    pub fn job(&self) -> Option<u64> {
        if let Activity::Job(index) = self.during { Some(index) } else { None }
    }
}

/// What a stage was doing at a [`Failure`]. Any failure outside a job ends the DAG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity {
    /// Running the job with this [index](crate::Job::index).
    Job(u64),
    /// Building the state of a [stage that owns a thread](crate::DagBuilder::thread_stage).
    Building,
    /// Reading the stream that [triggers](crate::DagBuilder::trigger) the DAG.
    Trigger,
    /// Running its [stop hook](crate::DagBuilder::on_stop).
    StopHook,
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
        let Self { stage, during, cause } = self;
        match during {
            Activity::Job(index) => write!(f, "job {index} of {stage} {cause}"),
            Activity::Building => write!(f, "building the state of {stage} {cause}"),
            Activity::Trigger => write!(f, "the stream of {stage} {cause}"),
            Activity::StopHook => write!(f, "the stop hook of {stage} {cause}"),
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
