//! The last events of a runtime, for a trace.

use super::{Scheduler, TaskName, Time, WorkerId};
use crate::shim::Mutex;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::Arc;

const LARGEST_BATCH: usize = 128;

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

/// Polls on their way to the ring.
pub(super) struct Batch(Mutex<Vec<Record>>);

impl Default for Batch {
    fn default() -> Self {
        Self(Mutex::new(Vec::new()))
    }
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
        self.push(&mut self.ring.lock(), record);
    }

    /// Keeps a worker's poll in its own `batch`, so that workers seldom meet at the ring.
    pub(super) fn add_later(&self, batch: &Batch, record: Record) {
        let mut records = batch.0.lock();
        records.push(record);
        let is_full = records.len() > (self.capacity / 64).min(LARGEST_BATCH);
        drop(records);
        if is_full {
            self.flush(batch);
        }
    }

    pub(super) fn flush(&self, batch: &Batch) {
        let mut records = batch.0.lock();
        if !records.is_empty() {
            let mut ring = self.ring.lock();
            records.drain(..).for_each(|record| self.push(&mut ring, record));
        }
    }

    fn push(&self, ring: &mut Ring, record: Record) {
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
    pub(crate) fn take(&self, scheduler: &Scheduler) -> (VecDeque<Record>, Option<Time>) {
        let posts = scheduler.update(|synced| {
            Vec::from_iter(synced.seats.iter().flat_map(|seat| seat.post.clone()))
        });
        posts.iter().for_each(|post| self.flush(&post.polls));
        let fresh = Ring::new(self.capacity);
        let Ring { records, frozen_at } = std::mem::replace(&mut *self.ring.lock(), fresh);
        (records, frozen_at)
    }
}
