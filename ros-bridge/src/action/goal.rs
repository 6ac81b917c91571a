//! A goal as its handler sees it, and how it ends.

use super::Action;
use crate::{Publisher, Result};
use r2r::unique_identifier_msgs::msg::UUID;
use redag::sync::Latest;

/// How a goal ended, with the action's result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "the goal may have been aborted or cancelled"]
pub enum Outcome<R> {
    /// It was reached.
    Succeeded(R),
    /// The server gave it up.
    Aborted(R),
    /// It was stopped on request. If that was for a newer goal or because the server stopped, and not
    /// the client's wish, the client sees it as aborted.
    Cancelled(R),
}

/// An accepted goal, which a server's handler works on.
#[derive(Debug)]
pub struct Goal<A: Action> {
    /// What the client asked for.
    pub request: A::Goal,
    pub(super) id: UUID,
    pub(super) feedback: Publisher<A::FeedbackMessage>,
    pub(super) stop: Latest<()>,
}

impl<A: Action> Goal<A> {
    /// Sends feedback to the client, as [`Publisher::publish`] does.
    ///
    /// # Errors
    ///
    /// If the middleware refuses it, or ROS has shut down.
    pub fn publish_feedback(&self, feedback: A::Feedback) -> Result<()> {
        self.feedback.publish(&A::make_feedback_msg(self.id.clone(), feedback))
    }

    /// Whether the handler should wind up: the client has cancelled, a newer goal waits, or the server
    /// has been stopped. At shutdown it has 200 ms for that.
    pub fn is_cancelled(&self) -> bool {
        self.stop.sample().is_some()
    }

    /// Waits until [`is_cancelled`](Self::is_cancelled).
    pub async fn cancelled(&self) {
        self.stop.clone().recv().await;
    }
}
