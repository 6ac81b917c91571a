//! Service servers.

use crate::reader::{Flow, Reader, take};
use crate::readers::Kind;
use crate::{Error, Node, Result, Service};
use futures::future::AbortHandle;
use futures::{FutureExt, StreamExt, stream};
use r2r::{QosProfile, ServiceRequest};
use redag::Priority;
use redag::dag::{StageFn, StatefulFn, Step};
use redag::sync::Receiver;
use std::panic::AssertUnwindSafe;

/// How many requests or replies may wait, in the middleware and in the bridge.
const MOST_WAITING: usize = 1024;

pub(crate) const QOS: QosProfile = QosProfile::services_default().keep_last(MOST_WAITING);

/// A service or action server that is running. Dropping it leaves the server running.
#[derive(Clone, Debug)]
pub struct Server(pub(crate) AbortHandle);

impl Server {
    /// Takes no more requests. A service finishes the one that it is handling, and an action cancels
    /// its goals and rejects new ones meanwhile. r2r withdraws the name only when the next request for
    /// it comes.
    pub fn stop(&self) {
        self.0.abort();
    }
}

impl Node {
    /// Serves `name` with `handler`, in a task of `priority`, one request at a time and in order.
    ///
    /// If the handler panics, that is logged and the request gets no reply. Beyond 1,024 waiting
    /// requests the oldest are dropped, which is logged too.
    ///
    /// ```no_run
    /// # let (ros, node) = redag_ros::start("drive", redag::Runtime::builder())?;
    /// use redag_ros::r2r::std_srvs::srv::Trigger;
    ///
    /// node.serve::<Trigger::Service>("ping", redag::Priority::PLAIN, async |_request| {
    ///     Trigger::Response { success: true, message: "pong".into() }
    /// })?;
    /// # Ok::<(), redag_ros::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If ROS refuses the name, or has shut down.
    pub fn serve<S: Service>(
        &self,
        name: &str,
        priority: Priority,
        handler: impl StageFn<S::Request, S::Response>,
    ) -> Result<Server> {
        self.start_server::<S, (), _>(name, priority, (), move |(): &mut (), request| {
            handler(request)
        })
    }

    /// Like [`serve`](Self::serve), with `state` that is kept between requests.
    ///
    /// # Errors
    ///
    /// As for `serve`.
    pub fn serve_with<S: Service, State: Send + 'static>(
        &self,
        name: &str,
        priority: Priority,
        state: State,
        handler: impl StatefulFn<State, S::Request, S::Response>,
    ) -> Result<Server> {
        self.start_server::<S, State, _>(name, priority, state, handler)
    }

    fn start_server<S: Service, State: Send + 'static, F>(
        &self,
        name: &str,
        priority: Priority,
        mut state: State,
        handler: F,
    ) -> Result<Server>
    where
        F: for<'a> Step<'a, State, S::Request, S::Response> + Clone + Send + Sync + 'static,
    {
        let requests = self.requests::<S>(&*self.reader(Kind::Services, priority)?, name)?;
        let (mut requests, stop) = stream::abortable(requests);
        let replies = self.replies::<S>(name, priority)?;
        let service = name.to_owned();
        self.spawn_with_priority(priority, async move {
            while let Some(mut request) = requests.next().await {
                let message = std::mem::take(&mut request.message);
                let handled = async { handler.clone().step(&mut state, message).await };
                match AssertUnwindSafe(handled).catch_unwind().await {
                    Ok(response) => _ = replies.send((request, response)).await,
                    Err(_) => log::error!("the handler of {service:?} panicked, and sent no reply"),
                }
            }
        });
        Ok(Server(stop))
    }

    pub(crate) fn requests<S: Service>(
        &self,
        reader: &Reader,
        name: &str,
    ) -> Result<Receiver<ServiceRequest<S>>> {
        let ((sender, requests), name) = (self.keep_last(MOST_WAITING), name.to_owned());
        reader.call(move |station| {
            let stream = station.node.create_service::<S>(&name, QOS);
            let mut stream = stream.map_err(|cause| Error::refused("the service", &name, cause))?;
            let mut next_warning = 1;
            station.pumps.push(Box::new(move |_, _| {
                if let Some(request) = take(&mut stream) {
                    sender.push(request).ok()?;
                    if sender.dropped() == next_warning {
                        log::warn!(
                            "{name:?} is overloaded, and has dropped {next_warning} requests"
                        );
                        next_warning *= 10;
                    }
                }
                (!sender.is_closed()).then_some(Flow::Idle)
            }));
            Ok(requests)
        })
    }
}
