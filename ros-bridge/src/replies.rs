//! Sends a service's replies, from a thread, because the middleware waits for a client that has gone.

use crate::error::catch;
use crate::shared::{FLUSH_LIMIT, match_thread};
use crate::{Node, Result, Service};
use futures::{FutureExt, StreamExt};
use r2r::ServiceRequest;
use redag::Priority;
use redag::sync::LosslessSender;
use std::pin::pin;

pub(crate) type Replies<S> =
    LosslessSender<(ServiceRequest<S>, <S as r2r::WrappedServiceTypeSupport>::Response)>;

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
                respond::<S>(&name, request, response);
            }
        })?;
        Ok(replies)
    }
}

pub(crate) fn respond<S: Service>(name: &str, request: ServiceRequest<S>, response: S::Response) {
    let sent = catch(|| request.respond(response).map_err(|error| error.to_string()));
    if let Err(reason) = sent.flatten() {
        log::warn!("a reply of {name:?} could not be sent: {reason}");
    }
}
