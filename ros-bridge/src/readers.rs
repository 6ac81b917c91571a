//! Which of a node's readers serves what.

use crate::node::create_r2r_node;
use crate::reader::Reader;
use crate::shared::lock;
use crate::{Node, Result};
use redag::Priority;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Of each kind. Further priorities share the nearest of these.
const MOST_READERS: usize = 8;

/// Kinds never share a reader. Replying to a client that has just gone takes the middleware 100 ms, and
/// r2r cannot spin that service's node meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Subscriptions and clients.
    Topics,
    Services,
    /// Goal and cancel requests.
    Actions,
}

pub(crate) type Readers = BTreeMap<(Kind, Priority), Arc<Reader>>;

impl Node {
    pub(crate) fn reader(&self, kind: Kind, priority: Priority) -> Result<Arc<Reader>> {
        let mut readers = lock(&self.0.readers);
        if let Some(reader) = readers.get(&(kind, priority)) {
            return Ok(reader.clone());
        }
        let of_kind = readers.range((kind, Priority::PLAIN)..=(kind, Priority::HIGHEST));
        let above = of_kind.clone().find(|((_, level), _)| *level > priority);
        if let Some(((_, level), reader)) = above.or(of_kind.clone().next_back())
            && of_kind.count() >= MOST_READERS
        {
            log::warn!(
                target: self.logger_name(),
                "with over {MOST_READERS} priorities, {priority:?} shares a thread with {level:?}, \
                 and their messages can delay each other"
            );
            return Ok(reader.clone());
        }
        let node = create_r2r_node(&self.0.given_name, self)?;
        let reader = Reader::start(&self.0.shared, node, priority)?;
        Ok(readers.entry((kind, priority)).or_insert(reader).clone())
    }
}
