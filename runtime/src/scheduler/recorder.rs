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
    is_frozen: bool,
}

impl Recorder {
    pub(crate) fn new(start: Time, capacity: usize, freezes_on_miss: bool) -> Self {
        let ring = Ring { records: VecDeque::with_capacity(capacity), is_frozen: false };
        Self { start, capacity, freezes_on_miss, ring: Mutex::new(ring) }
    }

    pub(crate) fn add(&self, record: Record) {
        let mut ring = self.ring.lock();
        if ring.is_frozen {
            return;
        }
        if ring.records.len() == self.capacity {
            ring.records.pop_front();
        }
        // Not at a skip, since the job that shows its cause is still to end.
        let is_miss = matches!(record, Record::Dag { mark: Mark::Ended { is_miss: true, .. }, .. });
        ring.is_frozen = self.freezes_on_miss && is_miss;
        ring.records.push_back(record);
    }

    /// Also says whether it was frozen. It records again from now.
    pub(crate) fn take(&self) -> (VecDeque<Record>, bool) {
        let fresh = Ring { records: VecDeque::with_capacity(self.capacity), is_frozen: false };
        let Ring { records, is_frozen } = std::mem::replace(&mut *self.ring.lock(), fresh);
        (records, is_frozen)
    }
}
