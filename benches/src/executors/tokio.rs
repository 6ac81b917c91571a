//! A scenario on tokio's multi-threaded runtime.

use super::{Peer, Scenario, Timer};
use anyhow::Result;
use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, timerfd_create, timerfd_settime,
};
use std::marker::PhantomData;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::io::{Interest, unix::AsyncFd};
use tokio::sync::mpsc;

pub fn run<T: Timer>(scenario: &Arc<impl Scenario>, yields: bool) -> Result<()> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(scenario.workers()).enable_all().build()?;
    let tasks = scenario.peer_tasks::<Tokio<T>>(yields).into_iter();
    let tasks: Vec<_> = tasks.map(|task| runtime.spawn(task.future)).collect();
    scenario.wait();
    for task in tasks.into_iter().filter(|task| task.is_finished()) {
        runtime.block_on(task)?;
    }
    Ok(())
}

pub struct Tokio<T>(PhantomData<T>);

impl<T: Timer> Peer for Tokio<T> {
    type Sender = mpsc::Sender<u64>;
    type Receiver = mpsc::Receiver<u64>;
    type Timer = T;

    fn channel() -> (Self::Sender, Self::Receiver) {
        mpsc::channel(1)
    }

    fn send(sender: &Self::Sender, job: u64) -> Option<()> {
        sender.try_send(job).ok()
    }

    async fn receive(receiver: &mut Self::Receiver) -> Option<u64> {
        receiver.recv().await
    }

    async fn yield_now() {
        tokio::task::yield_now().await;
    }
}

/// tokio's own timers, which round up to a millisecond.
pub struct Wheel;

impl Timer for Wheel {
    fn new() -> Self {
        Self
    }

    async fn sleep_until(&mut self, deadline: Instant, _: impl Fn() -> bool + Send) {
        tokio::time::sleep_until(deadline.into()).await;
    }
}

pub struct Timerfd(AsyncFd<OwnedFd>);

impl Timer for Timerfd {
    #[allow(unsafe_code)]
    fn new() -> Self {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let fd = timerfd_create(TimerfdClockId::Monotonic, flags).expect("a free file descriptor");
        // SAFETY: an `OwnedFd` stays open and the same for as long as the `AsyncFd` owns it.
        let registered = unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) };
        Self(registered.expect("a timerfd can be polled"))
    }

    async fn sleep_until(&mut self, deadline: Instant, _: impl Fn() -> bool + Send) {
        // Zero would disarm the timer.
        let left = deadline.saturating_duration_since(Instant::now()).max(Duration::from_nanos(1));
        let it_value = left.try_into().expect("at most an hour");
        let once = Itimerspec { it_interval: Default::default(), it_value };
        timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &once).expect("a valid time");
        // Setting the timer again resets its count, so there is no need to read it.
        if let Ok(mut ready) = self.0.readable().await {
            ready.clear_ready();
        }
    }
}
