//! Service clients.

use crate::reader::{Flow, TICK};
use crate::readers::Kind;
use crate::{Error, Node, Result, Service, service};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use redag::Priority;
use redag::sync::Latest;
use redag::time::timeout;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

impl Node {
    /// A client of the service `name`, whose replies are taken at `priority`.
    ///
    /// r2r keeps a client for as long as its node, so make it once and clone it.
    ///
    /// ```no_run
    /// # async fn ping(node: redag_ros::Node) -> redag_ros::Result<()> {
    /// use redag_ros::r2r::std_srvs::srv::Trigger;
    /// use std::time::Duration;
    ///
    /// let ping = node.client::<Trigger::Service>("ping", redag::Priority::PLAIN)?;
    /// let reply = ping.call(&Trigger::Request {}, Duration::from_secs(1)).await?;
    /// println!("{}", reply.message);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// If ROS refuses the name, or has shut down.
    pub fn client<S: Service>(&self, name: &str, priority: Priority) -> Result<Client<S>> {
        let ((report, is_available), name) = (self.latest(), Arc::<str>::from(name));
        self.reader(Kind::Topics, priority)?.call(move |station| {
            let client = station.node.create_client::<S>(&name, service::QOS);
            let client = Arc::new(client.map_err(|e| Error::refused("the client of", &name, e))?);

            // r2r says only when a server is there, at the next spin after it is asked.
            let (asked, mut was_available, mut next_look) = (client.clone(), false, Instant::now());
            let ask = move || r2r::Node::is_available(&*asked).ok().map(FutureExt::boxed_local);
            let mut answer: Option<LocalBoxFuture<'static, r2r::Result<()>>> = ask();
            station.pumps.push(Box::new(move |_, _| {
                if let Some(pending) = &mut answer {
                    let said = pending.now_or_never();
                    let is_available = matches!(said, Some(Ok(())));
                    if std::mem::replace(&mut was_available, is_available) != is_available {
                        report.set(is_available);
                    }
                    answer.take_if(|_| said.is_some());
                }
                if answer.is_none() && Instant::now() >= next_look {
                    answer = ask();
                    next_look = Instant::now() + TICK;
                }
                (!report.is_closed()).then_some(Flow::Idle)
            }));
            Ok(Client { name, client, is_available })
        })
    }
}

/// Calls a service, from any task or stage. It comes from [`Node::client`].
#[derive(Clone)]
#[must_use = "r2r keeps a client for as long as its node, even an unused one"]
pub struct Client<S: Service> {
    name: Arc<str>,
    client: Arc<r2r::Client<S>>,
    is_available: Latest<bool>,
}

impl<S: Service> Client<S> {
    /// Waits for a server if there is none, sends `request`, and waits for the reply, all within
    /// `limit` on the runtime's clock. It holds no worker meanwhile.
    ///
    /// # Errors
    ///
    /// [`Unavailable`](Error::Unavailable) if nothing was sent, and [`TimedOut`](Error::TimedOut) if
    /// no reply came. Otherwise if the middleware refuses the request, or ROS has shut down.
    pub async fn call(&self, request: &S::Request, limit: Duration) -> Result<S::Response> {
        let mut was_sent = false;
        let exchange = async {
            self.wait_for_server().await?;
            was_sent = true;
            self.request(request).await
        };
        timeout(limit, exchange).await.unwrap_or_else(|_| {
            let name = self.name.to_string();
            Err(if was_sent {
                Error::TimedOut { name, limit }
            } else {
                Error::Unavailable { name, limit }
            })
        })
    }

    /// Whether a server has been found. One that was killed counts until the middleware gives it up.
    pub fn is_available(&self) -> bool {
        self.is_available.sample().is_some_and(|is_available| *is_available)
    }

    /// Waits until a server has been found.
    ///
    /// # Errors
    ///
    /// If ROS shuts down first.
    pub async fn wait_for_server(&self) -> Result<()> {
        self.wait_until_available_is(true).await
    }

    pub(crate) async fn wait_until_available_is(&self, wanted: bool) -> Result<()> {
        let mut changes = self.is_available.clone();
        while self.is_available() != wanted {
            changes.recv().await.ok_or(Error::ShutDown)?;
        }
        Ok(())
    }

    pub(crate) async fn request(&self, request: &S::Request) -> Result<S::Response> {
        let reply = self.client.request(request).map_err(|cause| Error::send(&self.name, cause))?;
        reply.await.map_err(|cause| Error::send(&self.name, cause))
    }
}

impl<S: Service> fmt::Debug for Client<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.name).finish()
    }
}
