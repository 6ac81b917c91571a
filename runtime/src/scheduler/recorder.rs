//! The last events of a runtime, for a trace.

use super::{TaskName, Time, WorkerId};
use crate::shim::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) enum Record {
    Poll { worker: WorkerId, task: TaskName, from: Time, to: Time },
    Dag { id: u64, name: Arc<str>, at: Time, mark: Mark },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    /// At its release.
    Began {
        job: u64,
        deadline: Time,
    },
    Ended {
        job: u64,
        release: Time,
        deadline: Time,
        is_miss: bool,
    },
    Skipped(u64),
}

pub(crate) struct Recorder {
    pub(crate) start: Time,
    capacity: usize,
    freezes_on_miss: bool,
    ring: Mutex<Ring>,
}

struct Ring {
    records: VecDeque<Record>,
    frozen_at: Option<Time>,
}

impl Recorder {
    pub(crate) fn new(start: Time, capacity: usize, freezes_on_miss: bool) -> Self {
        let ring = Ring { records: VecDeque::with_capacity(capacity), frozen_at: None };
        Self { start, capacity, freezes_on_miss, ring: Mutex::new(ring) }
    }

    pub(crate) fn add(&self, record: Record) {
        let mut ring = self.ring.lock();
        // What was running at the miss may be its cause.
        let began = if let Record::Poll { from, .. } = record { from } else { Time::NEVER };
        if ring.frozen_at.is_some_and(|at| began >= at) {
            return;
        }
        if ring.records.len() == self.capacity {
            ring.records.pop_front();
        }
        // Not at a skip, since the job that shows its cause is still to end.
        if let Record::Dag { at, mark: Mark::Ended { is_miss: true, .. }, .. } = record {
            ring.frozen_at = self.freezes_on_miss.then_some(at);
        }
        ring.records.push_back(record);
    }

    /// Also says when it froze. It records again from now.
    pub(crate) fn take(&self) -> (VecDeque<Record>, Option<Time>) {
        let fresh = Ring { records: VecDeque::with_capacity(self.capacity), frozen_at: None };
        let Ring { records, frozen_at } = std::mem::replace(&mut *self.ring.lock(), fresh);
        (records, frozen_at)
    }
}
