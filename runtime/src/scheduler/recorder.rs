//! The last events of a runtime, for a trace.

use super::{TaskName, Time, WorkerId};
use crate::shim::Mutex;
use std::collections::VecDeque;
use std::panic::Location;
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

impl Ring {
    /// Its memory is written now, so that no worker takes the page faults.
    fn new(capacity: usize) -> Self {
        let task = TaskName::SpawnedAt(Location::caller());
        let filler = Record::Poll { worker: 0, task, from: Time::NEVER, to: Time::NEVER };
        let mut records = VecDeque::from(std::hint::black_box(vec![filler; capacity]));
        records.clear();
        Self { records, frozen_at: None }
    }
}

impl Recorder {
    pub(crate) fn new(start: Time, capacity: usize, freezes_on_miss: bool) -> Self {
        Self { start, capacity, freezes_on_miss, ring: Mutex::new(Ring::new(capacity)) }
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
        let fresh = Ring::new(self.capacity);
        let Ring { records, frozen_at } = std::mem::replace(&mut *self.ring.lock(), fresh);
        (records, frozen_at)
    }
}
