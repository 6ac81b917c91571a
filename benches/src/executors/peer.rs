//! What a scenario needs of a peer, and what it gives one to run.

use futures::future::BoxFuture;
use std::time::Instant;

pub struct Task {
    /// How many priorities are above its own. `None` is below them all, and never real-time.
    pub rank: Option<u32>,
    pub future: BoxFuture<'static, Option<()>>,
}

/// An executor's own primitives. Messages are job indices.
pub trait Peer: 'static {
    type Sender: Send + Sync;
    type Receiver: Send;
    type Timer: Timer;

    /// Has room for one message, which is all that a DAG with one job in flight needs.
    fn channel() -> (Self::Sender, Self::Receiver);
    /// Fails only once the run is over.
    fn send(sender: &Self::Sender, job: u64) -> Option<()>;
    fn receive(receiver: &mut Self::Receiver) -> impl Future<Output = Option<u64>> + Send;
    fn yield_now() -> impl Future<Output = ()> + Send;
}

pub trait Timer: Send + 'static {
    fn new() -> Self;
    /// May return early once the run `is_over`.
    fn sleep_until(
        &mut self,
        deadline: Instant,
        is_over: impl Fn() -> bool + Send,
    ) -> impl Future<Output = ()> + Send;
}
