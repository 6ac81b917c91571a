//! A runtime whose workers and clock are virtual.

use super::kernel::Kernel;
use crate::dag::{DagHandle, Watcher};
use crate::runtime::{BuildError, Builder, Handle, PATIENCE};
use crate::scheduler::{ExternalClock, Remaining, Time};
use crate::task::drive_with;
use std::fmt;
use std::ops::Deref;
use std::time::{Duration, Instant};

/// More steps than this at one instant are taken for a loop that would never let time pass.
const MOST_STEPS_AT_ONCE: usize = 5_000_000;

impl Builder {
    /// Makes a [`Simulation`] instead of a runtime, with these [`workers`](Self::workers) and this
    /// [`preemption`](Self::preemption).
    ///
    /// So that it does not depend on the machine, it has one worker unless told otherwise. It has a
    /// clock of its own, and the settings for threads, CPUs and memory do not apply.
    ///
    /// # Errors
    ///
    /// If a setting is out of range.
    pub fn simulate(self) -> Result<Simulation, BuildError> {
        let (workers, clock) = (self.worker_count(1)?, ExternalClock::new());
        let (handle, lanes) = self.handle(Some(clock.clone()), workers, None)?;
        let kernel = Kernel::new(handle.scheduler().clone(), clock, lanes, workers);
        Ok(Simulation {
            start: kernel.now(),
            handle,
            kernel,
            steps_at_once: 0,
            watcher: Watcher::default(),
        })
    }
}

/// A runtime in virtual time, from [`Builder::simulate`]. See the [module](super) for an example.
///
/// It dereferences to a [`Handle`], so the code that sets up a real runtime sets up this one. Nothing
/// runs except inside [`run_for`](Self::run_for), [`block_on`](Self::block_on) and its drop, which
/// aborts the DAGs, runs their stop hooks and drops every task.
#[must_use = "nothing runs until the simulation is told to"]
pub struct Simulation {
    handle: Handle,
    kernel: Kernel,
    start: Time,
    steps_at_once: usize,
    watcher: Watcher,
}

enum Halt {
    /// Nothing is left to do before the limit.
    Idle,
    Spinning,
}

impl Simulation {
    /// A handle that can be cloned and given to tasks.
    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// The virtual time, which is also what [`time::now`](crate::time::now) gives inside.
    pub fn now(&self) -> Instant {
        self.handle.scheduler().clock.instant()
    }

    /// The virtual time that has passed since it was made.
    pub fn elapsed(&self) -> Duration {
        self.kernel.now().since(self.start)
    }

    /// Lets `span` pass, and does all that falls due up to and including its last instant.
    ///
    /// # Panics
    ///
    /// If tasks take five million steps without any time passing, as a loop does that neither
    /// sleeps nor [works](super::work()).
    #[track_caller]
    pub fn run_for(&mut self, span: Duration) {
        let _entered = self.handle.enter();
        let end = self.kernel.now().plus(span);
        assert!(self.run_until(end, |_| false), "{SPINNING}");
        self.watcher.look(&self.handle.dags);
    }

    /// Runs the simulation until `future` has finished.
    ///
    /// # Panics
    ///
    /// If it never can, because no task is ready and no timer is set, and as for
    /// [`run_for`](Self::run_for).
    pub fn block_on<F: IntoFuture>(&mut self, future: F) -> F::Output {
        let _entered = self.handle.enter();
        let scheduler = self.handle.scheduler().clone();
        drive_with(&scheduler, future.into_future(), |_, deadline| match self.step(deadline) {
            Ok(()) => {}
            Err(Halt::Spinning) => panic!("{SPINNING}"),
            Err(Halt::Idle) => panic!(
                "the simulation is deadlocked after {:?}: `block_on` waits for a future, \
                 but no task is ready and no timer is set",
                self.elapsed()
            ),
        })
    }

    /// Returns false if it gave up on tasks that spin.
    fn run_until(&mut self, limit: Time, is_done: impl Fn(&Self) -> bool) -> bool {
        while !is_done(self) {
            if let Err(halt) = self.step(limit) {
                return matches!(halt, Halt::Idle);
            }
        }
        true
    }

    fn step(&mut self, limit: Time) -> Result<(), Halt> {
        if self.kernel.act() || self.run_background() {
            self.steps_at_once += 1;
            let is_spinning = self.steps_at_once > MOST_STEPS_AT_ONCE
                && self.steps_at_once - MOST_STEPS_AT_ONCE > 10 * self.remaining().tasks;
            return if is_spinning { Err(Halt::Spinning) } else { Ok(()) };
        }
        self.steps_at_once = 0;
        (self.kernel.now() < limit && self.kernel.pass_time(limit)).then_some(()).ok_or(Halt::Idle)
    }

    fn run_background(&self) -> bool {
        self.handle.dags.background.run_one()
    }

    fn remaining(&self) -> Remaining {
        self.handle.scheduler().remaining()
    }
}

const SPINNING: &str = "tasks keep the simulation busy without any virtual time passing: \
                        a loop needs a `sim::work` or a sleep in it";

impl Deref for Simulation {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Simulation {
    /// The steps of a real shutdown, with virtual waits.
    fn drop(&mut self) {
        let _entered = self.handle.enter();
        let (dags, stop_timeout) = self.handle.dags.close();
        dags.iter().for_each(DagHandle::abort);
        for span in [PATIENCE, stop_timeout] {
            self.steps_at_once = 0;
            self.run_until(self.kernel.now().plus(span), |sim| sim.remaining().stages == 0);
            dags.iter().for_each(DagHandle::hurry);
        }
        self.handle.scheduler().cancel_tasks();
        self.steps_at_once = 0;
        self.run_until(Time::NEVER, |sim| sim.remaining().tasks == 0);
        self.handle.dags.background.close();
        while self.run_background() {}
        for thread in self.handle.dags.background.threads.take_others() {
            let _its_panics_are_caught = thread.join();
        }
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("elapsed", &self.elapsed()).finish_non_exhaustive()
    }
}
