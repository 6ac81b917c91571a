//! A stage's output, as a value that later stages are given.

use super::Optional;
use super::progress::StageId;
use crate::shim::Mutex;
use crate::sync::Edge;
use futures::future::BoxFuture;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// The output of a stage. Pass a reference to it as an input of later stages in the same DAG, which
/// share each value as an `Arc<T>`.
///
/// A port exists only once its stage does, so a graph cannot have a cycle.
pub struct Port<T> {
    /// The DAG's name, whose address is also its identity.
    pub(super) dag: Arc<str>,
    pub(super) stage: StageId,
    pub(super) name: Arc<str>,
    /// Grows while the DAG is built, and goes to the stage when it starts.
    pub(super) edges: Arc<Mutex<Vec<Arc<Edge<T>>>>>,
}

impl<T> Port<T> {
    /// This output as an input that may be absent. The stage that takes it also runs in a job where
    /// this one failed or had nothing to pass on, and then receives `None`.
    pub fn optional(&self) -> Optional<'_, T> {
        Optional(self)
    }
}

impl<T> Clone for Port<T> {
    fn clone(&self) -> Self {
        let Self { dag, stage, name, edges } = self;
        Self { dag: dag.clone(), stage: *stage, name: name.clone(), edges: edges.clone() }
    }
}

impl<T> fmt::Debug for Port<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Port").field(&self.name).finish()
    }
}

pub(super) type StopHook<S> = Box<dyn FnOnce(S) -> BoxFuture<'static, ()> + Send>;

/// The [`Port`] of a stage that keeps state `S`, which can also be given a
/// [stop hook](crate::DagBuilder::on_stop).
pub struct StatefulPort<T, S> {
    pub(super) port: Port<T>,
    pub(super) hook: Arc<Mutex<Option<StopHook<S>>>>,
}

impl<T, S> Deref for StatefulPort<T, S> {
    type Target = Port<T>;

    fn deref(&self) -> &Port<T> {
        &self.port
    }
}

impl<T, S> fmt::Debug for StatefulPort<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StatefulPort").field(&self.port.name).finish()
    }
}
