//! Takes alerts to a DAG's hook, on a thread that no worker waits for.

use super::Alert;
use crate::background::Pool;
use crate::fault;
use crate::scheduler::Priority;
use crate::shim::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

/// How many alerts wait for a slow hook before further ones are only counted.
const MOST_WAITING: usize = 1024;

pub(crate) type Hook = Box<dyn FnMut(Alert) + Send>;

/// The alerts on their way to one DAG's hook.
pub(crate) struct Outbox {
    pool: Arc<Pool>,
    name: Arc<String>,
    state: Mutex<State>,
}

struct State {
    waiting: VecDeque<Alert>,
    /// `None` during a delivery, and after the last.
    hook: Option<Hook>,
    /// A delivery is queued or under way.
    is_dispatched: bool,
    is_closed: bool,
}

impl Outbox {
    pub(crate) fn new(pool: Arc<Pool>, dag: &str, hook: Hook) -> Self {
        let state = State {
            waiting: VecDeque::new(),
            hook: Some(hook),
            is_dispatched: false,
            is_closed: false,
        };
        Self { pool, name: Arc::new(format!("alert hook of {dag}")), state: Mutex::new(state) }
    }

    /// Runs none of the user's code, so it may be called under a DAG's lock.
    pub(super) fn post(self: &Arc<Self>, alert: Alert) {
        let mut state = self.state.lock();
        let is_full = state.waiting.len() >= MOST_WAITING;
        match (state.waiting.back_mut(), alert) {
            (Some(Alert::Skipped(earlier)), Alert::Skipped(more)) => *earlier += more,
            (Some(Alert::Lost(lost)), _) if is_full => *lost += 1,
            _ if is_full => state.waiting.push_back(Alert::Lost(1)),
            (_, alert) => state.waiting.push_back(alert),
        }
        self.dispatch(&mut state);
    }

    /// Has the hook dropped after its last alert, since it may hold the DAG's own handle.
    pub(crate) fn close(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.is_closed = true;
        self.dispatch(&mut state);
    }

    fn dispatch(self: &Arc<Self>, state: &mut State) {
        if !state.is_dispatched {
            let outbox = self.clone();
            let deliver = move || outbox.deliver();
            state.is_dispatched =
                self.pool.submit(Priority::PLAIN, self.name.clone(), deliver).is_ok();
        }
    }

    /// Takes turns with the other DAGs' hooks, a batch at a time.
    fn deliver(self: Arc<Self>) {
        let Some(mut hook) = self.state.lock().hook.take() else { return };
        loop {
            let batch = std::mem::take(&mut self.state.lock().waiting);
            batch.into_iter().for_each(|alert| fault::shielded(|| hook(alert)));
            let mut state = self.state.lock();
            match (state.is_closed, state.waiting.is_empty()) {
                // The pool may be closed too by now, so the rest is not left to another call.
                (true, false) => {}
                (true, true) => return drop(state),
                (false, is_done) => {
                    (state.hook, state.is_dispatched) = (Some(hook), false);
                    if !is_done {
                        self.dispatch(&mut state);
                    }
                    return;
                }
            }
        }
    }
}
