//! What a DAG's trigger tells it.

use super::Control;
use crate::dag::releases::{Admission, Event};
use std::sync::Arc;

impl Control {
    /// Takes an event, before which a join left `unused` messages. Also says [`Control::is_full`].
    pub(in crate::dag) fn arrive(self: &Arc<Self>, event: Event, unused: u64) -> (Admission, bool) {
        let state = &mut *self.state.lock();
        state.ledger.drop_messages(unused);
        let admission = state.releases.arrive(event, &mut state.ledger);
        if state.overseer.is_none() {
            self.oversee(state);
        }
        (admission, state.releases.is_full())
    }

    /// Whether the trigger must read no more for now.
    pub(in crate::dag) fn is_full(&self) -> bool {
        self.state.lock().releases.is_full()
    }

    /// Lets the DAG end once it has run the events that it has.
    pub(in crate::dag) fn exhaust(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.is_exhausted = true;
        self.cancel_if_done(&mut state);
        self.set_timer(&mut state);
    }
}
