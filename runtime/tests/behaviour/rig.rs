//! What the tests share.

use proptest::test_runner::{Config, RngSeed};
use redag::sim::Simulation;
use redag::time::ExternalClock;
use redag::{Builder, DagHandle, DagStats, Handle, Priority, Runtime};
use std::cell::Cell;
use std::fmt::Display;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

/// Reached only when a test hangs.
pub const PATIENCE: Duration = Duration::from_secs(120);
pub const HOUR: Duration = Duration::from_secs(3600);

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn us(micros: u64) -> Duration {
    Duration::from_micros(micros)
}

pub const fn rate(period_ms: u64) -> Priority {
    Priority::from_period(ms(period_ms))
}

/// A runtime on a clock that the test advances.
pub struct Rig {
    pub runtime: Runtime,
    pub clock: ExternalClock,
    pub start: Instant,
    pub log: Log,
    _watchdog: Watchdog,
}

impl Rig {
    pub fn new(workers: usize) -> Self {
        Self::from(Runtime::builder().workers(workers))
    }

    pub fn from(builder: Builder) -> Self {
        let (clock, _watchdog) = (ExternalClock::new(), Watchdog::start());
        let runtime = builder.clock(clock.clone()).build().unwrap();
        Self { runtime, start: clock.now(), clock, log: Log::default(), _watchdog }
    }

    /// With one worker, returns once nothing above plain priority is ready or due, and the plain
    /// tasks that were ready have run.
    pub fn settle(&self) {
        self.block_on(self.spawn(async {})).unwrap();
    }

    /// Lets `span` pass in one jump, with the worker settled on both sides of it.
    pub fn advance(&self, span: Duration) {
        self.settle();
        self.clock.advance(span);
        self.settle();
    }

    pub fn advance_in_steps(&self, step: Duration, steps: u32) {
        (0..steps).for_each(|_| self.advance(step));
    }

    /// Blocks one worker until the result is dropped.
    pub fn hold_worker(&self) -> mpsc::Sender<()> {
        let ((hold, released), (holding, held)) = (mpsc::channel(), mpsc::channel());
        self.spawn(async move {
            holding.send(()).unwrap();
            released.recv().unwrap_err();
        });
        held.recv().unwrap();
        hold
    }

    pub fn stop(&self, dag: &DagHandle) -> DagStats {
        dag.stop();
        self.block_on(dag.join()).unwrap();
        balanced(dag)
    }
}

impl Deref for Rig {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.runtime
    }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for more cases, or others.
pub fn seeded(cases: u32) -> Config {
    let asked = Config { failure_persistence: None, max_shrink_time: 20_000, ..Config::default() };
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { asked.cases } else { cases },
        rng_seed: if asked.rng_seed == RngSeed::Random {
            RngSeed::Fixed(1)
        } else {
            asked.rng_seed
        },
        ..asked
    }
}

pub fn simulation(workers: usize) -> Simulation {
    Runtime::builder().workers(workers).simulate().unwrap()
}

/// Milliseconds since `start`, on the runtime's clock.
pub fn since(start: Instant) -> u128 {
    (redag::time::now() - start).as_millis()
}

/// A DAG's statistics, once they are seen to add up.
pub fn balanced(dag: &DagHandle) -> DagStats {
    let stats = dag.stats();
    let DagStats { released, completed, skipped, failed, cancelled, in_flight, .. } = stats;
    assert_eq!(released, completed + skipped + failed + cancelled + in_flight, "{stats:?}");
    stats
}

/// Events in the order in which they happened.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn push(&self, event: impl Display) {
        self.0.lock().unwrap().push(event.to_string());
    }

    /// A future that logs `event` when it runs.
    pub fn entry<E: Display>(&self, event: E) -> impl Future<Output = ()> + use<E> {
        let (log, event) = (self.clone(), event.to_string());
        async move { log.push(event) }
    }

    pub fn on_drop(&self, event: impl Display) -> OnDrop {
        let (log, event) = (self.clone(), event.to_string());
        on_drop(move || log.push(event))
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn has(&self, event: &str) -> bool {
        self.0.lock().unwrap().iter().any(|logged| logged == event)
    }

    pub fn containing(&self, part: &str) -> Vec<String> {
        self.0.lock().unwrap().iter().filter(|event| event.contains(part)).cloned().collect()
    }

    pub fn wait_for(&self, event: &str) {
        wait_until(|| self.has(event));
    }
}

thread_local!(pub static AT_EXIT: Cell<Option<OnDrop>> = const { Cell::new(None) });

pub struct OnDrop(Option<Box<dyn FnOnce() + Send + Sync>>);

pub fn on_drop(action: impl FnOnce() + Send + Sync + 'static) -> OnDrop {
    OnDrop(Some(Box::new(action)))
}

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.take().unwrap()();
    }
}

/// A waker that does nothing but keep `value` alive.
pub fn waker_owning<T: Send + Sync + 'static>(value: T) -> Waker {
    waker_calling(move || _ = std::hint::black_box(&value))
}

pub fn waker_calling(action: impl Fn() + Send + Sync + 'static) -> Waker {
    struct Caller<F>(F);
    impl<F: Fn()> Wake for Caller<F> {
        fn wake(self: Arc<Self>) {
            self.0();
        }
    }
    Arc::new(Caller(action)).into()
}

/// Waits for ever, and keeps `value` until it is dropped.
pub async fn hold<T>(value: T) {
    std::future::pending::<()>().await;
    drop(value);
}

pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE / 2, "the condition never came true");
        std::thread::sleep(us(200));
    }
}

pub fn panic_message<T>(action: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(action)).err().expect("it did not panic");
    let literal = payload.downcast_ref::<&str>().map(|message| message.to_string());
    literal.unwrap_or_else(|| *payload.downcast().unwrap())
}

/// Prints past the test harness, which would capture it.
pub fn announce(message: String) {
    std::io::Write::write_all(&mut std::io::stderr(), (message + "\n").as_bytes()).unwrap();
}

/// Turns a hang into a failure that names the test.
pub struct Watchdog {
    _until_dropped: mpsc::Sender<()>,
}

impl Watchdog {
    pub fn start() -> Self {
        let (_until_dropped, ended) = mpsc::channel();
        let test = std::thread::current();
        std::thread::spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                announce(format!("{} hangs", test.name().unwrap_or("a test")));
                std::process::abort();
            }
        });
        Self { _until_dropped }
    }
}

/// Computes for ever, with a checkpoint every millisecond of `clock`.
pub async fn compute(clock: ExternalClock) {
    loop {
        clock.advance(ms(1));
        redag::checkpoint().await;
    }
}
