//! Action servers.
//!
//! Goals are tasks. The protocol runs on a thread at the highest priority, so a cancel request is
//! answered even while a goal keeps every worker, and a goal's end is reported even at shutdown.

use super::book::Book;
use super::{Action, Goal, Outcome, part};
use crate::error::catch;
use crate::readers::Kind;
use crate::shared::{FLUSH_LIMIT, match_thread};
use crate::{Node, Publisher, Result, Server};
use futures::future::{Either, LocalBoxFuture, select};
use futures::stream::{self, FuturesUnordered, PollNext};
use futures::{FutureExt, Stream, StreamExt};
use r2r::action_msgs::msg::{GoalInfo, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;
use r2r::unique_identifier_msgs::msg::UUID;
use r2r::{QosProfile, ServiceRequest};
use redag::dag::StageFn;
use redag::sync::Latest;
use redag::time::sleep;
use redag::{JoinHandle, Priority};
use std::fmt;
use std::pin::pin;
use std::time::Duration;

impl Node {
    /// Starts describing a server for the action `name`, whose goals run as tasks of `priority`.
    ///
    /// ```no_run
    /// # let (ros, node) = redag_ros::start("counter", redag::Runtime::builder())?;
    /// use redag_ros::{action::Outcome, r2r::test_msgs::action::Fibonacci};
    ///
    /// node.action_server::<Fibonacci::Action>("fibonacci", redag::Priority::PLAIN)
    ///     .accept_if(|goal| goal.order < 40)
    ///     .spawn(async |goal| {
    ///         let mut sequence = vec![0, 1];
    ///         while sequence.len() <= goal.request.order as usize {
    ///             if goal.is_cancelled() {
    ///                 return Outcome::Cancelled(Fibonacci::Result { sequence });
    ///             }
    ///             sequence.push(sequence.iter().rev().take(2).sum());
    ///             _ = goal.publish_feedback(Fibonacci::Feedback { sequence: sequence.clone() });
    ///             redag::time::sleep(std::time::Duration::from_millis(100)).await;
    ///         }
    ///         Outcome::Succeeded(Fibonacci::Result { sequence })
    ///     })?;
    /// # Ok::<(), redag_ros::Error>(())
    /// ```
    pub fn action_server<A: Action>(
        &self,
        name: &str,
        priority: Priority,
    ) -> ActionServerBuilder<A> {
        ActionServerBuilder {
            node: self.clone(),
            name: name.to_owned(),
            priority,
            is_newest_first: false,
            cancel_timeout: Duration::from_secs(1),
            accepts: Box::new(|_| true),
        }
    }
}

type Filter<G> = Box<dyn FnMut(&G) -> bool + Send>;

/// An action server that is being described, from [`Node::action_server`].
///
/// By default it accepts up to 1,024 goals and runs them side by side. Every goal that it accepts
/// reaches a final status: one whose handler panics, or is dropped by shutdown, is aborted.
#[must_use = "no server starts until `spawn` is called"]
pub struct ActionServerBuilder<A: Action> {
    node: Node,
    name: String,
    priority: Priority,
    is_newest_first: bool,
    cancel_timeout: Duration,
    accepts: Filter<A::Goal>,
}

impl<A: Action> ActionServerBuilder<A> {
    /// Runs one goal at a time. A new one cancels the one that runs, and starts when that has ended.
    pub fn newest_first(mut self) -> Self {
        self.is_newest_first = true;
        self
    }

    /// Rejects the goals for which `accepts` is false. It runs above every task, so keep it short.
    pub fn accept_if(mut self, accepts: impl FnMut(&A::Goal) -> bool + Send + 'static) -> Self {
        self.accepts = Box::new(accepts);
        self
    }

    /// How long a handler has to wind up once its goal is [cancelled](Goal::is_cancelled), on the
    /// runtime's clock. Then it is dropped at its next await. The default is one second.
    pub fn cancel_timeout(mut self, limit: Duration) -> Self {
        self.cancel_timeout = limit;
        self
    }

    /// Starts the server, which calls `handler` for each goal that it accepts.
    ///
    /// # Errors
    ///
    /// If ROS refuses the name, or has shut down.
    pub fn spawn(self, handler: impl StageFn<Goal<A>, Outcome<A::Result>>) -> Result<Server> {
        let (node, name) = (self.node.clone(), self.name.clone());
        let reader = node.reader(Kind::Actions, Priority::HIGHEST)?;
        let feedback = node.publisher(&part(&name, "feedback"), QosProfile::default())?;
        let latched = QosProfile::default().keep_last(1).transient_local();
        let statuses = node.publisher(&part(&name, "status"), latched)?;
        let cancels = node.requests(&reader, &part(&name, "cancel_goal"))?.map(Event::Cancel);
        // A client that waits for a result may be long gone, and replying to it must hold up no cancel.
        let results = node.replies(&name, Priority::HIGHEST)?;
        let asks = node.requests(&node.0.main, &part(&name, "get_result"))?.map(Event::Ask);
        // It outlasts a stop, since clients take its end for the loss of their goals.
        let goals = node.requests(&reader, &part(&name, "send_goal"))?.map(Event::Goal);
        let (serving, stop) = stream::abortable(stream::pending());
        let closed = node.0.shared.closed().map(|()| Event::Close).into_stream();
        let life = serving
            .take_until(node.0.shared.stopping())
            .chain(stream::iter([Event::Stop]))
            .chain(closed);
        let requests = stream::select(stream::select(goals, cancels), asks);
        let events = stream::select_with_strategy(life, requests, |_: &mut ()| PollNext::Left);

        node.0.shared.spawn_helper("ros-action", async move || {
            match_thread(&self.node, Priority::HIGHEST);
            let (book, running) = (Book::new(results), FuturesUnordered::new());
            Desk { settings: self, handler, book, running, feedback, statuses }.serve(events).await;
        })?;
        Ok(Server(stop))
    }
}

impl<A: Action> fmt::Debug for ActionServerBuilder<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ActionServerBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}

enum Event<A: Action> {
    Goal(ServiceRequest<A::SendGoal>),
    Cancel(ServiceRequest<CancelGoal::Service>),
    Ask(ServiceRequest<A::GetResult>),
    Ended(UUID, Option<Outcome<A::Result>>),
    Stop,
    Close,
}

struct Desk<A: Action, H> {
    settings: ActionServerBuilder<A>,
    handler: H,
    book: Book<A>,
    running: FuturesUnordered<LocalBoxFuture<'static, Event<A>>>,
    feedback: Publisher<A::FeedbackMessage>,
    statuses: Publisher<GoalStatusArray>,
}

impl<A: Action, H: StageFn<Goal<A>, Outcome<A::Result>>> Desk<A, H> {
    async fn serve(mut self, events: impl Stream<Item = Event<A>>) {
        let (mut events, mut is_stopped) = (pin!(events.fuse()), false);
        while !(is_stopped && self.running.is_empty()) {
            // Ends come first, so that a goal which has finished is never reported as aborted.
            let event = futures::select_biased! {
                ended = self.running.select_next_some() => ended,
                event = events.next() => event.unwrap_or(Event::Close),
            };
            match event {
                Event::Close => break,
                Event::Stop => {
                    is_stopped = true;
                    self.book.stop_all();
                }
                Event::Ask(asker) => {
                    self.book.ask_for_result(asker);
                    continue;
                }
                Event::Goal(request) => self.consider(request, is_stopped),
                Event::Ended(id, outcome) => self.book.end(&id, outcome),
                Event::Cancel(request) => {
                    let response = self.book.cancel(&request.message.goal_info);
                    self.settings.node.0.shared.respond(&self.settings.name, request, response);
                }
            }
            self.start_waiting_goals();
            self.publish_statuses();
        }
        self.book.end_all();
        self.publish_statuses();

        // A client asks for the result only once it has heard that its goal is accepted.
        let mut last = pin!(events.take_until(sleep(FLUSH_LIMIT / 2)));
        while let Some(event) = last.next().await {
            if let Event::Ask(asker) = event {
                self.book.ask_for_result(asker);
            }
        }
    }

    fn consider(&mut self, mut request: ServiceRequest<A::SendGoal>, is_stopped: bool) {
        let ActionServerBuilder { node, name, accepts, is_newest_first, .. } = &mut self.settings;
        let (goal_id, goal) = A::destructure_goal_request_msg(std::mem::take(&mut request.message));
        let is_accepted =
            !is_stopped && self.book.has_room_for(&goal_id) && catch(|| accepts(&goal)) == Ok(true);
        let stamp = node.now();
        node.0.shared.respond(name, request, A::make_goal_response_msg(is_accepted, stamp.clone()));
        if is_accepted {
            if *is_newest_first {
                self.book.stop_all();
            }
            self.book.add(GoalInfo { goal_id, stamp }, goal);
        }
    }

    fn start_waiting_goals(&mut self) {
        let ActionServerBuilder { node, priority, cancel_timeout, is_newest_first, .. } =
            &self.settings;
        while !is_newest_first || self.running.is_empty() {
            let (tell_to_stop, stop) = node.latest();
            let Some((id, request)) = self.book.start_next(tell_to_stop) else { return };
            let (feedback, handler) = (self.feedback.clone(), self.handler.clone());
            let goal = Goal { request, id: id.clone(), feedback, stop: stop.clone() };
            let awaited = node.0.shared.goals.clone();
            let task = node.spawn_with_priority(*priority, async move {
                let _by_shutdown = awaited;
                handler(goal).await
            });
            let outcome = supervise(task, stop, *cancel_timeout);
            self.running.push(outcome.map(|outcome| Event::Ended(id, outcome)).boxed_local());
        }
    }

    fn publish_statuses(&self) {
        if let Err(error) = self.statuses.publish(&self.book.statuses()) {
            log::warn!("{error}");
        }
    }
}

/// Gives `None` if the handler was dropped.
async fn supervise<R: Default>(
    mut task: JoinHandle<Outcome<R>>,
    mut stop: Latest<()>,
    limit: Duration,
) -> Option<Outcome<R>> {
    let overdue = pin!(stop.recv().then(|_| sleep(limit)));
    let joined = match select(&mut task, overdue).await {
        Either::Left((joined, _)) => joined,
        Either::Right(_) => {
            task.abort();
            task.await
        }
    };
    joined.map_or_else(|error| error.is_panic().then(|| Outcome::Aborted(R::default())), Some)
}
