//! What a node does when it fires, which is the same on every executor.

use super::graph::{Kind, Node, Rank, VEHICLE};
use super::message::{Message, Record};
use super::system::System;
use crate::os::thread_cpu_time;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

/// Reading the CPU clock is a system call in each poll, which would slow a peer that yields. So
/// only one unit in this many is timed, and none on the hot path.
const TIMED_EVERY: u32 = 8;

pub struct Callback {
    system: Arc<System>,
    node: &'static Node,
    runs: u32,
    /// The sequence number that should come next from each input.
    expected: Vec<u32>,
}

impl Callback {
    pub fn new(system: &Arc<System>, node: &'static Node) -> Self {
        Self { system: system.clone(), node, runs: 0, expected: vec![0; node.inputs().len()] }
    }

    /// Returns the message to publish, if there is one.
    pub async fn run<F: Future<Output = ()>>(
        &mut self,
        inputs: &[Arc<Message>],
        checkpoint: impl Fn() -> F,
    ) -> Option<Arc<Message>> {
        let (node, stamp) = (self.node, self.system.elapsed());
        // With the timers silent, even a `SCHED_FIFO` run ends by itself.
        if node.has_timer() && self.system.is_over() {
            return None;
        }
        let drops = inputs.iter().map(|input| self.gap_before(input.publisher())).sum();
        let record =
            Record { node: node.name, stamp, sequence: self.runs, drops, ..Record::default() };
        self.runs += 1;

        let work = self.system.settings.unit.run(checkpoint);
        let (primes, cpu_time) = match node.works() {
            false => (0, None),
            true if node.rank == Rank::HotPath || self.runs % TIMED_EVERY != 1 => {
                (work.await, None)
            }
            true => timed(work).await,
        };
        self.system.log.ran(&record, cpu_time);
        if node.name == VEHICLE {
            self.system.log.reached_vehicle(&record, &inputs[0]);
        }
        let publishes = !matches!(node.kind, Kind::Command(_));
        publishes.then(|| Arc::new(Message::new(inputs, record, primes)))
    }

    fn gap_before(&mut self, &Record { node, sequence, .. }: &Record) -> u32 {
        let input = self.node.inputs().iter().position(|&input| input == node);
        let expected = &mut self.expected[input.expect("it came from an input")];
        sequence - std::mem::replace(expected, sequence + 1)
    }
}

/// Adds up the CPU time of each poll, since a task can move between threads.
async fn timed<T>(work: impl Future<Output = T>) -> (T, Option<Duration>) {
    let (mut work, mut total) = (pin!(work), Duration::ZERO);
    poll_fn(|cx| {
        let before = thread_cpu_time();
        let polled = work.as_mut().poll(cx);
        total += thread_cpu_time() - before;
        polled.map(|output| (output, Some(total)))
    })
    .await
}
