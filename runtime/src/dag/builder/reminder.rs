//! Warns of a DAG that was given stages and never spawned, which `#[must_use]` cannot see.

use crate::fault;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(in crate::dag) struct Reminder {
    dag: Arc<str>,
    is_due: AtomicBool,
}

impl Reminder {
    pub(super) fn new(dag: Arc<str>) -> Self {
        Self { dag, is_due: false.into() }
    }

    pub(super) fn set(&self) {
        self.is_due.store(true, Relaxed);
    }

    /// The stages so far have been put to some use.
    pub(in crate::dag) fn clear(&self) {
        self.is_due.store(false, Relaxed);
    }
}

impl Drop for Reminder {
    fn drop(&mut self) {
        if self.is_due.load(Relaxed) && !std::thread::panicking() {
            let dag = &self.dag;
            let warning =
                format_args!("DAG {dag:?} never ran: call `spawn` after adding its stages");
            fault::report(log::Level::Warn, warning);
        }
    }
}
