//! The reference system's one message type, which carries its own history.

use std::sync::Arc;
use std::time::Duration;

const _: () = assert!(size_of::<Record>() == 64 && size_of::<Message>() == 4096);

pub struct Message {
    count: usize,
    records: [Record; 63],
    _data: [u64; 7],
}

/// One run of a node.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub node: &'static str,
    /// From the start of the system to that of the callback.
    pub stamp: Duration,
    pub sequence: u32,
    /// The gaps in its inputs' sequence numbers since its last run.
    pub drops: u32,
    pub _padding: [u64; 3],
}

impl Message {
    /// It has the first record of each node among `inputs`, and then `own`.
    pub fn new(inputs: &[Arc<Self>], own: Record, result: u64) -> Self {
        let mut message = Self { count: 0, records: [Record::default(); 63], _data: [result; 7] };
        for &record in inputs.iter().flat_map(|input| input.history()).chain([&own]) {
            if message.record_of(record.node).is_none() {
                message.records[message.count] = record;
                message.count += 1;
            }
        }
        message
    }

    pub fn history(&self) -> &[Record] {
        &self.records[..self.count]
    }

    pub fn record_of(&self, node: &str) -> Option<&Record> {
        self.history().iter().find(|record| record.node == node)
    }

    pub fn publisher(&self) -> &Record {
        &self.records[self.count - 1]
    }
}
