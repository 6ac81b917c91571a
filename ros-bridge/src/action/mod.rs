//! Actions: goals that take time, give feedback, and can be cancelled.
//!
//! Start with [`Node::action_server`](crate::Node::action_server) or
//! [`Node::action_client`](crate::Node::action_client).

// An action is three services and two topics, and is built here from those. r2r's own server never
// reports a cancelled goal as ended, keeps every goal for good, and spins once the first expires.

mod book;
mod client;
mod goal;
mod server;

pub use client::{ActionClient, SentGoal};
pub use goal::{Goal, Outcome};
pub use server::ActionServerBuilder;

use crate::{Message, Service};
use r2r::WrappedActionTypeSupport;

/// A ROS action type, such as `r2r::nav2_msgs::action::Spin::Action`.
pub trait Action:
    WrappedActionTypeSupport<
        Goal: Message,
        Result: Message,
        Feedback: Message,
        FeedbackMessage: Message,
        SendGoal: Service,
        GetResult: Service,
    > + Send
    + Sync
    + 'static
{
}

impl<T> Action for T where
    T: WrappedActionTypeSupport<
            Goal: Message,
            Result: Message,
            Feedback: Message,
            FeedbackMessage: Message,
            SendGoal: Service,
            GetResult: Service,
        > + Send
        + Sync
        + 'static
{
}

/// The name of one of an action's services or topics.
fn part(action: &str, part: &str) -> String {
    format!("{action}/_action/{part}")
}

/// The values of `action_msgs/GoalStatus`.
mod status {
    use r2r::action_msgs::msg::GoalStatus;

    pub(super) const UNKNOWN: i8 = GoalStatus::STATUS_UNKNOWN as i8;
    pub(super) const ACCEPTED: i8 = GoalStatus::STATUS_ACCEPTED as i8;
    pub(super) const EXECUTING: i8 = GoalStatus::STATUS_EXECUTING as i8;
    pub(super) const CANCELING: i8 = GoalStatus::STATUS_CANCELING as i8;
    pub(super) const SUCCEEDED: i8 = GoalStatus::STATUS_SUCCEEDED as i8;
    pub(super) const CANCELED: i8 = GoalStatus::STATUS_CANCELED as i8;
    pub(super) const ABORTED: i8 = GoalStatus::STATUS_ABORTED as i8;
}
