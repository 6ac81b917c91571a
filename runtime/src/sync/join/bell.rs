//! Tells a join which of its inputs have woken it, so that it need not poll them all.

use crate::shim::Mutex;
use crate::sync::waiters::{Listener, wake};
use fixedbitset::FixedBitSet;
use std::sync::Arc;
use std::task::{Wake, Waker};

#[derive(Clone)]
pub(super) struct Bell(Arc<Mutex<State>>);

struct State {
    rung_by: FixedBitSet,
    reader: Listener,
}

struct Button {
    bell: Bell,
    input: usize,
}

impl Wake for Button {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut state = self.bell.0.lock();
        state.rung_by.insert(self.input);
        let reader = state.reader.call();
        drop(state);
        wake(reader);
    }
}

impl Bell {
    pub(super) fn new(inputs: usize) -> Self {
        let state =
            State { rung_by: FixedBitSet::with_capacity(inputs), reader: Listener::default() };
        Self(Arc::new(Mutex::new(state)))
    }

    pub(super) fn waker_for(&self, input: usize) -> Waker {
        Arc::new(Button { bell: self.clone(), input }).into()
    }

    /// Adds the inputs that have rung to `inputs`, and has the next to ring wake `reader`.
    pub(super) fn answer(&self, inputs: &mut FixedBitSet, reader: &Waker) {
        let mut state = self.0.lock();
        inputs.union_with(&state.rung_by);
        state.rung_by.clear();
        let _replaced = state.reader.listen(reader);
        drop(state);
    }
}
