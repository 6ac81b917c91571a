//! Action clients.

use super::{Action, Outcome, part, status};
use crate::shared::lock;
use crate::subscription::Destination;
use crate::{Client, Error, Node, Result};
use futures::StreamExt;
use futures::future::{Either, select};
use futures::stream::FuturesUnordered;
use r2r::QosProfile;
use r2r::action_msgs::msg::GoalInfo;
use r2r::action_msgs::srv::CancelGoal;
use r2r::unique_identifier_msgs::msg::UUID;
use redag::sync::{KeepLastSender, Receiver};
use redag::time::timeout;
use redag::{Handle, JoinHandle, Priority};
use std::collections::HashMap;
use std::fmt;
use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

/// How many feedback messages each goal holds for a slow reader.
const FEEDBACK_DEPTH: usize = 64;

/// How long it waits before it asks for a result again. Each request is kept until the goal ends.
const FIRST_REMINDER: Duration = Duration::from_secs(2);
const LONGEST_REMINDER: Duration = Duration::from_secs(60);

impl Node {
    /// A client of the action `name`, whose replies and feedback are taken at `priority`. As with a
    /// [service's](Self::client), make it once and clone it.
    ///
    /// ```no_run
    /// # async fn count(node: redag_ros::Node) -> redag_ros::Result<()> {
    /// use redag_ros::r2r::test_msgs::action::Fibonacci;
    /// use std::time::Duration;
    ///
    /// let client = node.action_client::<Fibonacci::Action>("fibonacci", redag::Priority::PLAIN)?;
    /// let mut goal = client.send_goal(Fibonacci::Goal { order: 10 }, Duration::from_secs(1)).await?;
    /// while let Some(feedback) = goal.feedback.recv().await {
    ///     println!("so far {:?}", feedback.sequence);
    /// }
    /// println!("{:?}", goal.outcome().await?);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// If ROS refuses the name, or has shut down.
    pub fn action_client<A: Action>(
        &self,
        name: &str,
        priority: Priority,
    ) -> Result<ActionClient<A>> {
        let inner = Arc::new(Inner {
            name: name.to_owned(),
            handle: Handle::clone(self),
            priority,
            goals: self.client(&part(name, "send_goal"), priority)?,
            results: self.client(&part(name, "get_result"), priority)?,
            cancels: self.client(&part(name, "cancel_goal"), priority)?,
            listeners: Mutex::default(),
        });
        // All goals' feedback shares the topic, so no goal's is dropped here for another's.
        let qos = QosProfile::default().keep_all();
        self.subscribe_to(&part(name, "feedback"), qos, priority, Router(Arc::downgrade(&inner)))?;
        Ok(ActionClient(inner))
    }
}

/// Sends goals to an action server. It comes from [`Node::action_client`].
#[derive(Clone)]
#[must_use = "r2r keeps a client for as long as its node, even an unused one"]
pub struct ActionClient<A: Action>(Arc<Inner<A>>);

struct Inner<A: Action> {
    name: String,
    handle: Handle,
    priority: Priority,
    goals: Client<A::SendGoal>,
    results: Client<A::GetResult>,
    cancels: Client<CancelGoal::Service>,
    /// By goal id.
    listeners: Mutex<HashMap<Vec<u8>, KeepLastSender<A::Feedback>>>,
}

struct Router<A: Action>(Weak<Inner<A>>);

impl<A: Action> Destination<A::FeedbackMessage> for Router<A> {
    fn deliver(&self, message: A::FeedbackMessage) {
        let (id, feedback) = A::destructure_feedback_msg(message);
        let listener =
            self.0.upgrade().and_then(|inner| lock(&inner.listeners).get(&id.uuid).cloned());
        let _nobody_may_be_listening = listener.map(|listener| listener.push(feedback));
    }

    fn is_closed(&self) -> bool {
        self.0.strong_count() == 0
    }
}

/// A goal's claim on its feedback, which ends when this is dropped.
struct Listening<A: Action>(Arc<Inner<A>>, UUID);

impl<A: Action> Drop for Listening<A> {
    fn drop(&mut self) {
        let _sender = lock(&self.0.listeners).remove(&self.1.uuid);
    }
}

impl<A: Action> ActionClient<A> {
    /// Waits for a server if there is none, and for it to accept `goal`, all within `limit` on the
    /// runtime's clock.
    ///
    /// # Errors
    ///
    /// [`GoalRejected`](Error::GoalRejected), or as for [`Client::call`].
    pub async fn send_goal(&self, goal: A::Goal, limit: Duration) -> Result<SentGoal<A>> {
        let id = UUID { uuid: r2r::uuid::Uuid::new_v4().into() };
        let (sender, feedback) = self.0.handle.keep_last(FEEDBACK_DEPTH);
        lock(&self.0.listeners).insert(id.uuid.clone(), sender);
        let listening = Listening(self.0.clone(), id.clone());

        let response =
            self.0.goals.call(&A::make_goal_request_msg(id.clone(), goal), limit).await?;
        if !A::destructure_goal_response_msg(response).0 {
            return Err(Error::GoalRejected { name: self.0.name.clone() });
        }
        let outcome = self.0.handle.spawn_with_priority(self.0.priority, listening.outcome());
        Ok(SentGoal { feedback, client: self.clone(), id, outcome })
    }

    /// Whether a server has been found.
    pub fn is_available(&self) -> bool {
        self.0.goals.is_available()
    }

    /// Waits until a server has been found.
    ///
    /// # Errors
    ///
    /// If ROS shuts down first.
    pub async fn wait_for_server(&self) -> Result<()> {
        self.0.goals.wait_for_server().await
    }
}

impl<A: Action> Listening<A> {
    async fn outcome(self) -> Result<Outcome<A::Result>> {
        let Inner { name, goals, results, .. } = &*self.0;
        let request = A::make_result_request_msg(self.1.clone());
        // A server that has replaced a killed one says that it does not know the goal, if it is asked.
        let reply = pin!(async {
            results.wait_for_server().await?;
            let (mut asked, mut pause) = (FuturesUnordered::new(), FIRST_REMINDER);
            loop {
                asked.push(results.request(&request));
                if let Ok(Some(response)) = timeout(pause, asked.next()).await {
                    return response;
                }
                pause = (2 * pause).min(LONGEST_REMINDER);
            }
        });
        let response = match select(reply, pin!(goals.wait_until_available_is(false))).await {
            Either::Left((response, _)) => response?,
            Either::Right((gone, _)) => {
                return gone.and(Err(Error::GoalLost { name: name.clone() }));
            }
        };
        match A::destructure_result_response_msg(response) {
            (status::SUCCEEDED, result) => Ok(Outcome::Succeeded(result)),
            (status::ABORTED, result) => Ok(Outcome::Aborted(result)),
            (status::CANCELED, result) => Ok(Outcome::Cancelled(result)),
            _ => Err(Error::GoalLost { name: name.clone() }),
        }
    }
}

impl<A: Action> fmt::Debug for ActionClient<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ActionClient").field(&self.0.name).finish()
    }
}

/// A goal that a server has accepted. Dropping it leaves the goal running.
#[derive(Debug)]
pub struct SentGoal<A: Action> {
    /// Its newest 64 feedback messages. The stream ends with the goal.
    pub feedback: Receiver<A::Feedback>,
    client: ActionClient<A>,
    id: UUID,
    outcome: JoinHandle<Result<Outcome<A::Result>>>,
}

impl<A: Action> SentGoal<A> {
    /// Asks the server to cancel it, and says whether the server is doing so. It is not if it refuses,
    /// or if the goal has ended.
    ///
    /// # Errors
    ///
    /// As for [`Client::call`].
    pub async fn cancel(&self, limit: Duration) -> Result<bool> {
        let goal_info = GoalInfo { goal_id: self.id.clone(), ..GoalInfo::default() };
        let response =
            self.client.0.cancels.call(&CancelGoal::Request { goal_info }, limit).await?;
        Ok(!response.goals_canceling.is_empty())
    }

    /// Waits for the goal to end, however long that takes.
    ///
    /// # Errors
    ///
    /// [`GoalLost`](Error::GoalLost) if the server goes or is restarted. Noticing one that was killed
    /// can take up to a minute.
    pub async fn outcome(self) -> Result<Outcome<A::Result>> {
        self.outcome.await.unwrap_or(Err(Error::ShutDown))
    }
}
