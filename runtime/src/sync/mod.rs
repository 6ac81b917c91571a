//! What tasks share: the edges of a DAG, and a signal that is given once.

mod edge;
mod latch;

pub(crate) use edge::Edge;
pub(crate) use latch::Latch;
