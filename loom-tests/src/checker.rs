//! Runs a scenario on a fresh runtime, once for each interleaving.

use crate::Log;
use redag::time::ExternalClock;
use redag::{Handle, Runtime};
use std::io::Write;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};

/// In words, as loom counts it.
const STACK: usize = 1 << 13;

#[derive(Clone, Copy, Debug)]
pub struct Model {
    workers: usize,
    preemptions: usize,
    from_start_up: bool,
}

impl Model {
    /// At most two workers fit beside a scenario and one thread of its own.
    pub fn workers(workers: usize) -> Self {
        Self { workers, preemptions: 3, from_start_up: false }
    }

    /// The most forced thread switches in one interleaving. `LOOM_MAX_PREEMPTIONS` overrides it.
    pub fn preemptions(self, preemptions: usize) -> Self {
        Self { preemptions, ..self }
    }

    /// Also interleaves the workers' start, which otherwise ends with all of them asleep.
    pub fn from_start_up(self) -> Self {
        Self { from_start_up: true, ..self }
    }

    /// Shutdown is interleaved only if the scenario does it.
    pub fn check(self, scenario: impl Fn(&mut Rig) + Send + Sync + 'static) {
        // Once, because loom wraps the hook to hide the panics that it uses itself.
        static HOOK: Once = Once::new();
        HOOK.call_once(exit_at_first_panic);
        let mut checker = loom::model::Builder::new();
        checker.preemption_bound.get_or_insert(self.preemptions);
        checker.max_branches = 5_000;
        checker.expect_explicit_explore = !self.from_start_up;
        let (scenario, runs) = (Arc::new(scenario), Arc::new(AtomicUsize::new(0)));
        let counted = runs.clone();
        checker.check(move || {
            counted.fetch_add(1, Relaxed);
            let scenario = scenario.clone();
            // loom's own first thread has too small a stack.
            let main = loom::thread::Builder::new().stack_size(STACK).spawn(move || {
                let mut rig = Rig::new(self.workers);
                if !self.from_start_up {
                    loom::explore();
                }
                scenario(&mut rig);
                loom::stop_exploring();
            });
            main.unwrap().join().unwrap();
        });
        println!("{self:?}: {} interleavings", runs.load(Relaxed));
        assert!(runs.load(Relaxed) > 1, "the scenario has no race in it");
    }
}

/// Unwinding through a model that loom has abandoned would bury the message under further panics.
fn exit_at_first_panic() {
    std::panic::set_hook(Box::new(|panic| {
        let model = std::thread::current();
        let message = format!("\nmodel {} failed: {panic}\n", model.name().unwrap_or_default());
        std::io::stderr().write_all(message.as_bytes()).unwrap();
        std::process::exit(101);
    }));
}

/// A runtime on a manual clock. It dereferences to the runtime's handle.
#[derive(Debug)]
pub struct Rig {
    handle: Handle,
    runtime: Option<Runtime>,
    pub clock: ExternalClock,
}

impl Rig {
    fn new(workers: usize) -> Self {
        let clock = ExternalClock::new();
        let builder = Runtime::builder().workers(workers).stack_size(STACK).clock(clock.clone());
        // loom has room for five threads in all.
        let runtime = builder.blocking_threads(1).build().unwrap();
        Self { handle: runtime.handle().clone(), runtime: Some(runtime), clock }
    }

    /// Starts the one other thread that a scenario has room for.
    pub fn thread<T: Send + 'static>(
        &self,
        body: impl FnOnce(Handle) -> T + Send + 'static,
    ) -> loom::thread::JoinHandle<T> {
        let handle = self.handle.clone();
        loom::thread::Builder::new().stack_size(STACK).spawn(move || body(handle)).unwrap()
    }

    pub fn take_runtime(&mut self) -> Runtime {
        self.runtime.take().expect("there is one runtime")
    }

    /// Runs `race` on another thread while this one drops the runtime. Also returns what had been
    /// logged when the drop returned.
    pub fn drop_runtime_during<T: Send + 'static>(
        &mut self,
        log: &Log,
        race: impl FnOnce(Handle) -> T + Send + 'static,
    ) -> (T, Vec<&'static str>) {
        let racer = self.thread(race);
        drop(self.take_runtime());
        let at_return = log.events();
        (racer.join().unwrap(), at_return)
    }

    /// Does `set_up` in one interleaving only, which keeps the model small.
    pub fn unexplored<T>(&self, set_up: impl FnOnce() -> T) -> T {
        loom::stop_exploring();
        let result = set_up();
        loom::explore();
        result
    }

    /// Like [`Rig::unexplored`], and then lets the workers come to rest.
    pub fn prepare<T>(&self, set_up: impl FnOnce() -> T) -> T {
        self.unexplored(|| {
            let prepared = set_up();
            self.block_on(self.spawn(async {})).unwrap();
            prepared
        })
    }
}

impl Deref for Rig {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}
