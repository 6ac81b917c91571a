//! A node, and the readers that serve its priorities.

use crate::error::catch;
use crate::parameters::{Arguments, SIM_TIME, Store};
use crate::reader::Reader;
use crate::readers::{Kind, Readers};
use crate::shared::{Shared, match_thread};
use crate::{Error, Result, logger};
use r2r::builtin_interfaces::msg::Time;
use redag::{Handle, Priority};
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

/// A ROS node, from [`start`](crate::start) or [`Ros::node`](crate::Ros::node). Cloning it is cheap,
/// and it dereferences to the runtime's [`Handle`].
///
/// Entities can be created and dropped at any time. Creating one blocks for about a millisecond, so
/// a task that has a deadline should leave that to [`spawn_blocking`](Handle::spawn_blocking).
///
/// Each priority that its entities use gets a thread, which takes and decodes their messages. So a
/// flood or a huge message on a slow topic delays no faster one. r2r needs a node for each such
/// thread, so the ROS graph lists this node's name more than once.
#[derive(Clone)]
pub struct Node(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub(crate) shared: Arc<Shared>,
    /// It has the publishers, the parameters and the plain services.
    pub(crate) main: Arc<Reader>,
    pub(crate) readers: Mutex<Readers>,
    pub(crate) parameters: Store,
    /// Before remapping, which makes each reader's node the same one again.
    pub(crate) given_name: String,
    name: String,
    logger: String,
}

/// An r2r node that has no reader yet.
pub(crate) struct Seed {
    node: r2r::Node,
    given_name: String,
    name: String,
    arguments: Arguments,
}

/// The middleware starts its threads here, and they inherit the highest priority. They serve all
/// topics, so no stage may starve them.
pub(crate) fn create_r2r_node(name: &str, handle: &Handle) -> Result<r2r::Node> {
    let (namespace, own) = name.rsplit_once('/').unwrap_or(("", name));
    let create = || {
        match_thread(handle, Priority::HIGHEST);
        // r2r panics on wrong `--ros-args`.
        catch(|| r2r::Node::create(r2r::Context::create()?, own, namespace))
    };
    let created = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("ros-middleware".into());
        let thread = thread.spawn_scoped(scope, create).map_err(|error| error.to_string())?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    let node = created.map_err(|reason| Error::create("the node", name, reason))?;
    node.map_err(|cause| Error::refused("the node", name, cause))
}

impl Seed {
    pub(crate) fn new(name: &str, handle: &Handle) -> Result<Self> {
        let node = create_r2r_node(name, handle)?;
        let full_name =
            node.fully_qualified_name().map_err(|e| Error::refused("the node", name, e))?;
        let arguments = Arguments::of(&node, &full_name);
        Ok(Self { node, given_name: name.to_owned(), name: full_name, arguments })
    }

    pub(crate) fn uses_sim_time(&self) -> Result<bool> {
        let given = self
            .arguments
            .given
            .iter()
            .rfind(|(name, _)| name == SIM_TIME)
            .and_then(|(_, value)| value.as_ref());
        let refusal =
            || Error::create("the node", &self.given_name, "use_sim_time must be true or false");
        given.map_or(Some(false), toml::Value::as_bool).ok_or_else(refusal)
    }
}

impl Node {
    pub(crate) fn new(shared: Arc<Shared>, seed: Seed) -> Result<Self> {
        let Seed { mut node, given_name, name, arguments } = seed;
        let logger = node.logger().to_owned();
        logger::add_node(&mut node)
            .map_err(|cause| Error::refused("the publisher on", "/rosout", cause))?;
        arguments.warnings.iter().for_each(|warning| log::warn!(target: &logger, "{warning}"));
        let parameters = Store::new(arguments.given, shared.clock.is_some());
        let main = Reader::start(&shared, node, Priority::PLAIN)?;
        let readers =
            Mutex::new(Readers::from([((Kind::Services, Priority::PLAIN), main.clone())]));
        let node =
            Self(Arc::new(Inner { shared, main, readers, parameters, given_name, name, logger }));
        node.serve_parameters()?;
        Ok(node)
    }

    /// Its name with its namespace, after remapping.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The name of its ROS logger. Records go to the first node's, unless they have this one as their
    /// target: `log::info!(target: node.logger_name(), "ready")`.
    pub fn logger_name(&self) -> &str {
        &self.0.logger
    }

    /// ROS time, for a message's stamp: the wall clock, or with `use_sim_time` the last `/clock`, which
    /// is zero before the first. It never waits for the middleware.
    pub fn now(&self) -> Time {
        self.0.shared.ros_time()
    }

    /// Runs `action` on the r2r node, for what the bridge does not wrap, and waits for it.
    ///
    /// The bridge goes on spinning that node, so streams and futures made from it work in any task.
    /// Meanwhile it is not spun, so be brief.
    ///
    /// # Errors
    ///
    /// If ROS has shut down.
    pub fn with_r2r<R: Send + 'static>(
        &self,
        action: impl FnOnce(&mut r2r::Node) -> R + Send + 'static,
    ) -> Result<R> {
        let uses_sim_time = self.0.shared.clock.is_some();
        self.0.main.call(move |station| {
            if uses_sim_time {
                let enabled = station.node.get_time_source().enable_sim_time(&mut station.node);
                enabled.map_err(|cause| Error::refused("the subscription to", "/clock", cause))?;
            }
            Ok(action(&mut station.node))
        })
    }
}

impl Deref for Node {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.0.shared.handle
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node").field(&self.name()).finish()
    }
}
