//! The stage that turns a stream's items into releases.
//!
//! Its task reads whenever the stream has something, also while jobs run, so the backlog is here and
//! is bounded. It does so at the DAG's priority, so a flood delays no faster DAG. The DAG holds
//! the releases, and this task holds their values.

use super::arrivals::Arrivals;
use super::outputs::Outputs;
use super::releases::Admission;
use super::seat::Seat;
use crate::fault;
use crate::monitor::{Activity, Alert, Cause};
use crate::task::poll_give_way;
use crate::time::{self, Sleep};
use futures::Stream;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

pub(super) struct Trigger<S: Stream> {
    seat: Seat,
    outputs: Outputs<S::Item>,
    /// `None` once the stream has ended.
    arrivals: Option<Arrivals<S>>,
    /// With their releases' indices, oldest first.
    values: VecDeque<(u64, S::Item)>,
    /// It has stopped reading, to hold a lossless sender back.
    is_full: bool,
    watchdog: Option<Watchdog>,
}

impl<S: Stream> Trigger<S> {
    pub(super) async fn run(seat: Seat, outputs: Outputs<S::Item>, stream: S) {
        let watchdog = seat.control.settings.watchdog.map(Watchdog::new);
        let arrivals = Some(Arrivals::new(stream, seat.control.scheduler.clone()));
        let values = VecDeque::new();
        let mut trigger = Self { seat, outputs, arrivals, values, is_full: false, watchdog };
        poll_fn(|cx| trigger.poll(cx)).await;
        fault::drop_each(trigger.values.drain(..));
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        // Reading comes first, so that the job gets the newest event.
        ready!(self.poll_read(cx));
        if !ready!(self.seat.turn()) {
            return Poll::Ready(());
        }
        // Those before it were cancelled by a pause.
        fault::drop_each(self.values.drain(..self.place_of(self.seat.assignment().job.index)));
        let (_, value) = self.values.pop_front().expect("every release has its value");
        let packed = fault::catch(|| self.outputs.pack(value));
        self.outputs.send(packed.ok().flatten());
        if self.is_full {
            let _woken_if_it_gave_way = self.poll_read(cx);
        }
        self.seat.finish();
        Poll::Pending
    }

    /// Reads what the stream has. It is pending only if it gave way before it had read all.
    fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if self.seat.control.task(self.seat.id).is_aborted() {
            return Poll::Ready(());
        }
        fault::catch(|| self.poll_stream(cx)).unwrap_or_else(|panic| {
            self.seat.report(Activity::Trigger, Cause::Panic(panic.message()));
            Poll::Ready(())
        })
    }

    fn poll_stream(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.is_full = self.is_full && self.seat.control.is_full();
        let mut has_read = false;
        while let Some(arrivals) = self.arrivals.as_mut().filter(|_| !self.is_full) {
            if arrivals.has_read_enough() {
                arrivals.take_a_break(cx);
                break;
            }
            if has_read {
                ready!(poll_give_way(cx));
            }
            let polled = arrivals.poll_next(cx);
            let unused = arrivals.take_unused();
            match polled {
                Poll::Ready(Some((value, event))) => {
                    let (Admission { queued, evicted }, is_full) =
                        self.seat.control.arrive(event, unused);
                    self.is_full = is_full;
                    self.values.extend(queued.map(|index| (index, value)));
                    evicted.and_then(|index| self.values.remove(self.place_of(index)));
                    self.watchdog.iter_mut().for_each(|watchdog| watchdog.feed());
                    has_read = true;
                    continue;
                }
                _ if unused > 0 => self.seat.control.record(|ledger| ledger.drop_messages(unused)),
                _ => {}
            }
            if polled.is_ready() {
                self.arrivals = None;
                if self.watchdog.take().is_some() {
                    self.seat.control.record(|ledger| ledger.stream_ended());
                    self.seat.log.warning(format_args!(
                        "{}: {}",
                        self.seat.name,
                        Alert::StreamEnded
                    ));
                }
                self.seat.control.exhaust();
            } else if arrivals.gave_way() {
                return Poll::Pending;
            } else if let Some(limit) = self.watchdog.as_mut().and_then(|dog| dog.poll_bark(cx)) {
                self.seat.control.record(|ledger| ledger.silence(limit));
                self.seat.log.warning(format_args!("{}: {}", self.seat.name, Alert::Silent(limit)));
            }
            break;
        }
        Poll::Ready(())
    }

    fn place_of(&self, index: u64) -> usize {
        self.values.partition_point(|&(earlier, _)| earlier < index)
    }
}

/// Notices each silence once.
struct Watchdog {
    limit: Duration,
    /// `None` once this silence has been reported.
    last_fed: Option<Instant>,
    /// Left to expire and then set again, which costs less than moving it for each event.
    alarm: Option<Sleep>,
}

impl Watchdog {
    fn new(limit: Duration) -> Self {
        Self { limit, last_fed: Some(time::now()), alarm: None }
    }

    fn feed(&mut self) {
        self.last_fed = Some(time::now());
    }

    /// Gives the limit when a silence has lasted that long.
    fn poll_bark(&mut self, cx: &mut Context<'_>) -> Option<Duration> {
        let due = self.last_fed?.checked_add(self.limit)?;
        while self.alarm.get_or_insert_with(|| time::sleep_until(due)).poll_elapsed(cx).is_ready() {
            self.alarm = None;
            if time::now() >= due {
                self.last_fed = None;
                return Some(self.limit);
            }
        }
        None
    }
}
