//! What a DAG's trigger tells it.

use super::{Control, State};
use crate::dag::releases::Event;
use std::sync::Arc;

/// What the trigger must know of the releases that wait.
#[derive(Clone, Copy, Debug)]
pub(in crate::dag) struct Intake {
    /// They are those of this many of its newest events.
    pub(in crate::dag) waiting: usize,
    /// It must read no more for now.
    pub(in crate::dag) is_full: bool,
}

impl Control {
    /// Takes an event, before which a join left `unused` messages. Returns its release's index if
    /// it has one.
    pub(in crate::dag) fn arrive(&self, event: Event, unused: u64) -> (Option<u64>, Intake) {
        let State { releases, ledger, .. } = &mut *self.state.lock();
        ledger.drop_messages(unused);
        let index = releases.arrive(event, ledger);
        (index, Intake { waiting: releases.pending().len(), is_full: releases.is_full() })
    }

    pub(in crate::dag) fn intake(&self) -> Intake {
        let releases = &self.state.lock().releases;
        Intake { waiting: releases.pending().len(), is_full: releases.is_full() }
    }

    /// Lets the DAG end once it has run the events that it has.
    pub(in crate::dag) fn exhaust(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.is_exhausted = true;
        self.cancel_if_done(&mut state);
        self.set_timer(&mut state);
    }
}
