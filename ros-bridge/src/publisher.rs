//! Publishers: one that sends at once, and one that never blocks.

use crate::error::catch;
use crate::reader::{Flow, Reader};
use crate::shared::{FLUSH_LIMIT, LINGER, lock, match_thread};
use crate::subscription::depth_of;
use crate::{Error, Message, Node, Result};
use futures::StreamExt;
use r2r::QosProfile;
use redag::Priority;
use redag::sync::KeepLastSender;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{fmt, iter};

const WHAT: &str = "the publisher on";

impl Node {
    /// A publisher that sends on its caller's thread.
    ///
    /// # Errors
    ///
    /// If ROS refuses the name or the QoS, or has shut down.
    pub fn publisher<T: Message>(&self, topic: &str, qos: QosProfile) -> Result<Publisher<T>> {
        let (reader, topic) = (self.0.main.clone(), topic.to_owned());
        depth_of(&topic, &qos)?;
        self.0.main.call(move |station| {
            let publisher = station.node.create_publisher(&topic, qos);
            let publisher = publisher.map_err(|cause| Error::refused(WHAT, &topic, cause))?;
            Ok(Publisher(Arc::new(Inner { topic, reader, publisher: Mutex::new(publisher) })))
        })
    }

    /// A publisher that never blocks its caller. A thread of its own converts and sends the messages,
    /// at the OS priority that suits `priority`.
    ///
    /// The newest `qos.depth` messages wait for that thread.
    ///
    /// # Errors
    ///
    /// As for [`publisher`](Self::publisher), and for keep-all QoS.
    pub fn queued_publisher<T: Message>(
        &self,
        topic: &str,
        qos: QosProfile,
        priority: Priority,
    ) -> Result<QueuedPublisher<T>> {
        let reason =
            "it keeps the newest messages, which keep-all forbids; use keep-last, or `publisher`";
        let depth = depth_of(topic, &qos)?
            .ok_or_else(|| Error::create("the queued publisher on", topic, reason))?;
        let (publisher, (queue, mut messages)) =
            (self.publisher(topic, qos)?, self.keep_last(depth));
        let (inline, lost, shared) = (publisher.clone(), Arc::default(), self.0.shared.clone());
        let queued = QueuedPublisher { queue, inline, lost: Arc::clone(&lost) };
        self.0.shared.spawn_helper("ros-publisher", async move || {
            let send = |message| publisher.send_or_count(&message, &lost);
            let mut until_closed = pin!((&mut messages).take_until(shared.closed()));
            loop {
                match_thread(&shared.handle, priority);
                let Some(message) = until_closed.next().await else { break };
                send(message);
            }
            // The queue is closed first, as a thread outside the runtime could refill it for ever.
            let mut rest = Vec::from_iter(iter::from_fn(|| messages.try_recv().ok()).take(depth));
            lost.fetch_add(messages.len() as u64, Relaxed);
            drop(messages);
            // If time is short, the last message matters most: it may be a stop hook's.
            let (last, start) = (rest.pop(), Instant::now());
            for message in rest {
                match start.elapsed() < FLUSH_LIMIT {
                    true => send(message),
                    false => _ = lost.fetch_add(1, Relaxed),
                }
            }
            last.into_iter().for_each(send);
        })?;
        Ok(queued)
    }
}

/// Sends messages on a topic, from any task or thread. It comes from [`Node::publisher`], and leaves
/// the ROS graph with its last clone.
#[must_use = "dropping the last clone removes the publisher"]
pub struct Publisher<T: Message>(Arc<Inner<T>>);

struct Inner<T: Message> {
    topic: String,
    reader: Arc<Reader>,
    /// r2r's is not `Sync`. This is locked only to copy it.
    publisher: Mutex<r2r::Publisher<T>>,
}

impl<T: Message> Publisher<T> {
    /// Converts `message` and hands it to the middleware, on this thread.
    ///
    /// That takes time for a large message, and can block when a reliable subscriber is slow. Where a
    /// deadline matters more than the microseconds of a hand-over, use a [`QueuedPublisher`].
    ///
    /// # Errors
    ///
    /// If the middleware refuses it, or ROS has shut down.
    ///
    /// # Panics
    ///
    /// As r2r does, on a fixed array of the wrong length or a string with a NUL.
    pub fn publish(&self, message: &T) -> Result<()> {
        self.0.copy().publish(message).map_err(|cause| Error::send(&self.0.topic, cause))
    }

    /// How many subscriptions it is matched with. A message reaches only those, unless it is
    /// transient-local.
    pub fn subscriber_count(&self) -> usize {
        self.0.copy().get_inter_process_subscription_count().unwrap_or(0)
    }

    /// Logs the first failure and every tenfold of them.
    fn send_or_count(&self, message: &T, lost: &AtomicU64) {
        let sent = catch(|| self.publish(message).map_err(|error| error.to_string())).flatten();
        if let Err(reason) = sent {
            let count = lost.fetch_add(1, Relaxed) + 1;
            if 10_u64.pow(count.ilog10()) == count {
                log::warn!("{count} queued for {:?} could not be sent: {reason}", self.0.topic);
            }
        }
    }
}

impl<T: Message> Inner<T> {
    fn copy(&self) -> r2r::Publisher<T> {
        lock(&self.publisher).clone()
    }
}

impl<T: Message> Drop for Inner<T> {
    fn drop(&mut self) {
        let (publisher, due) = (self.copy(), Instant::now() + LINGER);
        self.reader.post(move |station| {
            station.pumps.push(Box::new(move |node, _| {
                if Instant::now() < due {
                    return Some(Flow::Idle);
                }
                node.destroy_publisher(publisher.clone());
                None
            }));
        });
    }
}

impl<T: Message> Clone for Publisher<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Message> fmt::Debug for Publisher<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Publisher").field(&self.0.topic).finish()
    }
}

/// A publisher that never blocks, from [`Node::queued_publisher`].
#[derive(Clone)]
#[must_use = "dropping the last clone removes the publisher"]
pub struct QueuedPublisher<T: Message> {
    queue: KeepLastSender<T>,
    inline: Publisher<T>,
    /// Messages that left the queue and were not sent.
    lost: Arc<AtomicU64>,
}

impl<T: Message> QueuedPublisher<T> {
    /// Queues `message`. If the queue is full, its oldest is dropped and counted. What is queued at
    /// shutdown is still sent, at least the newest.
    ///
    /// # Errors
    ///
    /// If ROS has shut down.
    pub fn publish(&self, message: T) -> Result<()> {
        self.queue.push(message).map_err(|_| Error::ShutDown)
    }

    /// How many messages were pushed out of the queue, or refused by the middleware.
    pub fn dropped(&self) -> u64 {
        self.queue.dropped() + self.lost.load(Relaxed)
    }

    /// How many subscriptions it is matched with.
    pub fn subscriber_count(&self) -> usize {
        self.inline.subscriber_count()
    }
}

impl<T: Message> fmt::Debug for QueuedPublisher<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("QueuedPublisher").field(&self.inline.0.topic).finish()
    }
}
