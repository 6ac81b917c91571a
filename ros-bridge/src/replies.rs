//! Sends services' replies, from threads, because that can block.
//!
//! A request can arrive before the middleware has discovered where its reply should go. Fast DDS then
//! waits 100 ms and gives the reply up, so the bridge sends it again. A client that has just gone looks
//! the same, and each attempt holds up the service's reader, so the attempts are spaced and limited.

use crate::error::catch;
use crate::real_time::block_until;
use crate::shared::{FLUSH_LIMIT, Shared, match_thread};
use crate::{Node, Result, Service};
use futures::{FutureExt, StreamExt};
use r2r::ServiceRequest;
use redag::Priority;
use redag::sync::{LosslessSender, Receiver};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How many of a process's replies can wait for their clients to be discovered.
pub(crate) const MOST_UNSENT: usize = 16;

/// Discovery can take seconds to repeat an announcement that was lost.
const RETRY_LIMIT: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub(crate) type Replies<S> =
    LosslessSender<(ServiceRequest<S>, <S as r2r::WrappedServiceTypeSupport>::Response)>;

pub(crate) struct Reply {
    service: String,
    given_up_at: Instant,
    send: Box<dyn Fn() -> r2r::Result<()> + Send>,
}

impl Node {
    /// The thread ends with the last sender, or a moment after shutdown.
    pub(crate) fn replies<S: Service>(&self, name: &str, priority: Priority) -> Result<Replies<S>> {
        let ((replies, to_send), shared, name) =
            (self.lossless(64), self.0.shared.clone(), name.to_owned());
        self.0.shared.spawn_helper("ros-replies", async move || {
            let over = shared.closed().then(|()| redag::time::sleep(FLUSH_LIMIT));
            let mut to_send = pin!(to_send.take_until(over));
            loop {
                match_thread(&shared.handle, priority);
                let Some((request, response)) = to_send.next().await else { break };
                shared.respond::<S>(&name, request, response);
            }
        })?;
        Ok(replies)
    }
}

impl Shared {
    pub(crate) fn respond<S: Service>(
        &self,
        service: &str,
        request: ServiceRequest<S>,
        response: S::Response,
    ) {
        self.attempt(Reply {
            service: service.to_owned(),
            given_up_at: Instant::now() + RETRY_LIMIT,
            send: Box::new(move || request.clone().respond(response.clone())),
        });
    }

    /// Starts the thread that takes what [`respond`](Self::respond) could not send.
    pub(crate) fn retry_replies(self: &Arc<Self>, unsent: Receiver<Reply>) -> Result<()> {
        let shared = self.clone();
        self.spawn_helper("ros-retries", async move || {
            // Readers of any priority wait for its attempts.
            match_thread(&shared.handle, Priority::HIGHEST);
            let mut unsent = pin!(unsent.take_until(shared.closed()));
            while let Some(reply) = unsent.next().await
                && block_until(Instant::now() + RETRY_PAUSE, shared.closed()).is_none()
            {
                shared.attempt(reply);
            }
        })
    }

    fn attempt(&self, reply: Reply) {
        const UNKNOWN_CLIENT: &str = "its client has gone, or was not discovered in time";
        let (service, reason) = match catch(&reply.send) {
            Ok(Ok(())) => return,
            Ok(Err(r2r::Error::RCL_RET_TIMEOUT)) => {
                let service = reply.service.clone();
                if Instant::now() < reply.given_up_at && self.unsent.try_send(reply).is_ok() {
                    return;
                }
                (service, UNKNOWN_CLIENT.to_owned())
            }
            Ok(Err(error)) => (reply.service, error.to_string()),
            Err(panic) => (reply.service, panic),
        };
        log::warn!("a reply of {service:?} could not be sent: {reason}");
    }
}
