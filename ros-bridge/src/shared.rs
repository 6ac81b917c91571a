//! What a process's nodes share: the runtime, the clock, and the bridge's threads.

use crate::reader::Reader;
use crate::replies::Reply;
use crate::{Error, Result, logger};
use r2r::builtin_interfaces::msg::Time;
use redag::sync::{Latest, LatestSender, LosslessSender};
use redag::time::ExternalClock;
use redag::{DagHandle, Handle, Priority, Runtime};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

/// What the jobs in flight and the stop hooks get. With the other limits, that ends a node within a
/// second.
const RUNTIME_LIMIT: Duration = Duration::from_millis(500);

/// The part of that which goals have to wind up in.
const GOAL_LIMIT: Duration = Duration::from_millis(200);

/// How long the bridge's threads go on sending what they hold.
pub(crate) const FLUSH_LIMIT: Duration = Duration::from_millis(100);

/// How long a publisher outlives its last message. A subscriber discards what it has not taken once
/// it sees the publisher go.
pub(crate) const LINGER: Duration = Duration::from_millis(150);

pub(crate) struct Shared {
    pub(crate) handle: Handle,
    /// With `use_sim_time`.
    pub(crate) clock: Option<ExternalClock>,
    /// It gets a value as shutdown begins, and its stream ends once the runtime has shut down.
    closing: Latest<()>,
    /// Each goal that runs holds a count of it.
    pub(crate) goals: Arc<()>,
    /// Replies that are to be sent again.
    pub(crate) unsent: LosslessSender<Reply>,
    /// `None` from the start of shutdown, which holds this lock to its end.
    runtime: Mutex<Option<Runtime>>,
    /// `None` once they are told to end.
    threads: Mutex<Option<Threads>>,
}

struct Threads {
    open: LatestSender<()>,
    helpers: Vec<JoinHandle<()>>,
    readers: Vec<(Arc<Reader>, JoinHandle<()>)>,
}

/// The bridge changes nothing halfway under a lock, so a panic leaves nothing to mend.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the calling thread the OS priority for `priority`.
pub(crate) fn match_thread(handle: &Handle, priority: Priority) {
    if let Err(error) = handle.match_thread_to(priority) {
        let thread = thread::current();
        log::warn!("{} keeps its old OS priority: {error}", thread.name().unwrap_or("a thread"));
    }
}

impl Shared {
    pub(crate) fn new(
        runtime: Runtime,
        clock: Option<ExternalClock>,
        unsent: LosslessSender<Reply>,
    ) -> Self {
        let (handle, (open, closing)) = (runtime.handle().clone(), runtime.latest());
        let threads = Threads { open, helpers: Vec::new(), readers: Vec::new() };
        let (runtime, threads) = (Mutex::new(Some(runtime)), Mutex::new(Some(threads)));
        Self { handle, clock, closing, goals: Arc::default(), unsent, runtime, threads }
    }

    pub(crate) fn ros_time(&self) -> Time {
        let since_epoch = match &self.clock {
            Some(clock) => clock.reading(),
            None => SystemTime::UNIX_EPOCH.elapsed().ok(),
        };
        r2r::Clock::to_builtin_time(&since_epoch.unwrap_or_default())
    }

    /// Finishes once the runtime has shut down, and with it every stop hook.
    pub(crate) fn closed(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut closing = self.closing.clone();
        async move { while closing.recv().await.is_some() {} }
    }

    /// Finishes as shutdown begins, while the tasks still run.
    pub(crate) fn stopping(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut closing = self.closing.clone();
        async move { drop(closing.recv().await) }
    }

    /// Runs a future on a new thread. It must end soon after [`Shared::closed`] does.
    pub(crate) fn spawn_helper<F: Future<Output = ()>>(
        &self,
        name: &'static str,
        body: impl FnOnce() -> F + Send + 'static,
    ) -> Result<()> {
        self.with_threads(|threads| {
            threads.helpers.retain(|helper| !helper.is_finished());
            threads.helpers.push(self.spawn(name, body)?);
            Ok(())
        })
    }

    /// Runs `reader`'s loop on a new thread, which ends after the helpers.
    pub(crate) fn spawn_reader(
        &self,
        reader: Arc<Reader>,
        body: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        self.with_threads(|threads| {
            threads.readers.push((reader, self.spawn("ros-reader", async || body())?));
            Ok(())
        })
    }

    fn with_threads(&self, add: impl FnOnce(&mut Threads) -> Result<()>) -> Result<()> {
        lock(&self.threads).as_mut().ok_or(Error::ShutDown).and_then(add)
    }

    fn spawn<F: Future<Output = ()>>(
        &self,
        name: &'static str,
        body: impl FnOnce() -> F + Send + 'static,
    ) -> Result<JoinHandle<()>> {
        let handle = self.handle.clone();
        let thread =
            thread::Builder::new().name(name.into()).spawn(move || handle.block_on(body()));
        thread.map_err(|error| Error::create("the thread", name, error))
    }

    /// Ends the runtime, then the helpers, then the nodes. A second caller waits for the first.
    pub(crate) fn shut_down(&self) -> Result<()> {
        let mut held = lock(&self.runtime);
        let Some(runtime) = held.take() else {
            return Ok(());
        };
        let start = Instant::now();
        runtime.running_dags().iter().for_each(DagHandle::stop);
        lock(&self.threads).iter().for_each(|threads| threads.open.set(()));
        while Arc::strong_count(&self.goals) > 1 && start.elapsed() < GOAL_LIMIT {
            thread::sleep(Duration::from_millis(1));
        }
        let stopped = runtime.shutdown_timeout(RUNTIME_LIMIT - start.elapsed().min(GOAL_LIMIT));
        let threads = lock(&self.threads).take();
        if let Some(Threads { open, helpers, readers }) = threads {
            drop(open);
            helpers.into_iter().for_each(join);
            logger::flush();
            thread::sleep(LINGER);
            readers.iter().for_each(|(reader, _)| reader.close());
            readers.into_iter().for_each(|(_, thread)| join(thread));
        }
        logger::flush();
        Ok(stopped?)
    }
}

fn join(thread: JoinHandle<()>) {
    if thread.thread().id() != thread::current().id() && thread.join().is_err() {
        log::error!("one of the bridge's threads panicked");
    }
}
