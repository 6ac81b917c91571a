//! A node's parameters, as one typed struct.

mod arguments;
mod services;
mod store;
mod values;

pub(crate) use arguments::Arguments;
pub(crate) use store::{SIM_TIME, Store};

use crate::{Error, Node, Result};
use redag::sync::Latest;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt;
use std::sync::Arc;

impl Node {
    /// Declares the node's parameters: each field of `P`, with its value in `P::default()` unless
    /// `--ros-args` gives another. The fields of a nested struct are named `outer.inner`.
    ///
    /// A change from outside is made only if it has the right type and `validate` accepts the whole
    /// struct. Otherwise the caller is given the reason. `validate` runs on a thread of the bridge.
    ///
    /// ```no_run
    /// # let (ros, node) = redag_ros::start("drive", redag::Runtime::builder())?;
    /// #[derive(Default, serde::Serialize, serde::Deserialize)]
    /// struct Limits {
    ///     slowest: f64,
    ///     fastest: f64,
    /// }
    ///
    /// let limits = node.parameters(|limits: &Limits| match limits.slowest <= limits.fastest {
    ///     true => Ok(()),
    ///     false => Err("slowest is above fastest".into()),
    /// })?;
    /// node.spawn_periodic_with(std::time::Duration::from_millis(2), limits, async |limits, _job| {
    ///     let limits = limits.get();
    ///     println!("{}", 0.4_f64.clamp(limits.slowest, limits.fastest));
    /// });
    /// # Ok::<(), redag_ros::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a value from `--ros-args` is refused, if a field is not a boolean, number, string, list of
    /// one of those, struct or `Option`, or if the node has parameters already.
    pub fn parameters<P>(
        &self,
        validate: impl FnMut(&P) -> Result<(), String> + Send + 'static,
    ) -> Result<Parameters<P>>
    where
        P: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let (sender, latest) = self.latest();
        let refused = |reason| Error::Parameters { node: self.name().to_owned(), reason };
        for name in self.0.parameters.declare(sender, validate).map_err(refused)? {
            log::warn!(target: self.logger_name(), "{name:?} was given, but is no parameter of this node");
        }
        Ok(Parameters(latest))
    }
}

/// A node's parameters, from [`Node::parameters`]. Clone it for each stage that reads them.
pub struct Parameters<P>(Latest<P>);

impl<P> Parameters<P> {
    /// Their values now, all from one moment. It never waits for a change that is being validated.
    pub fn get(&self) -> Arc<P> {
        self.0.sample().expect("they are set as they are declared").into_shared()
    }

    /// A stream of their values, now and after each change.
    pub fn changes(&self) -> Latest<P> {
        self.0.clone()
    }
}

impl<P> Clone for Parameters<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<P> fmt::Debug for Parameters<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parameters").finish_non_exhaustive()
    }
}
