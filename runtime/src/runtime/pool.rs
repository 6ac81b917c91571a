//! Starting and joining worker threads.

use super::{BuildError, Handle, Preemption};
use crate::fault;
use crate::os::{self, Policy};
use crate::scheduler::{LaneId, WorkerId, run_worker};
use crate::shim::{Mutex, Parker, thread};
use std::sync::{Arc, mpsc};
use std::time::Duration;

#[derive(Clone, Default)]
pub(super) struct ThreadSetup {
    pub(super) preemption: Preemption,
    pub(super) cpus: Option<Vec<usize>>,
    pub(super) name: Option<String>,
    pub(super) stack_size: Option<usize>,
    pub(super) on_start: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl ThreadSetup {
    pub(super) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("redag")
    }

    /// Sets up the calling thread.
    fn apply(&self, policy: Option<Policy>) -> Result<(), BuildError> {
        if let Some(cpus) = &self.cpus {
            let allowed = os::allowed_cpus().map_err(BuildError::Affinity)?;
            if let Some(cpu) = os::confine_to(cpus).map_err(BuildError::Affinity)? {
                return Err(BuildError::CpuUnavailable { cpu, allowed });
            }
        }
        if let Some(policy) = policy {
            os::set_policy(policy).map_err(|source| self.preemption.refused(source))?;
        }
        // After the policy, since leaving a real-time one restores the slack.
        if let Err(error) = os::remove_timer_slack() {
            fault::report(log::Level::Warn, format_args!("timers may fire 50 µs late: {error}"));
        }
        let hook = || self.on_start.iter().for_each(|hook| hook());
        fault::catch(hook).map_err(|panic| BuildError::StartHook(panic.message()))
    }
}

pub(super) struct Pool {
    handle: Handle,
    setups: Arc<Setups>,
    lanes: Vec<Lane>,
}

struct Setups {
    wanted: ThreadSetup,
    results: Mutex<Vec<Result<(), BuildError>>>,
    builder: Parker,
}

struct Lane {
    policy: Option<Policy>,
    threads: Vec<(WorkerId, thread::JoinHandle<()>)>,
}

impl Pool {
    pub(super) fn new(handle: Handle, setup: ThreadSetup, policies: Vec<Option<Policy>>) -> Self {
        let lanes =
            policies.into_iter().map(|policy| Lane { policy, threads: Vec::new() }).collect();
        let setups =
            Setups { wanted: setup, results: Mutex::default(), builder: Parker::for_this_thread() };
        Self { handle, setups: Arc::new(setups), lanes }
    }

    pub(super) fn lanes(&self) -> usize {
        self.lanes.len()
    }

    /// Starts `workers` threads in each lane, and waits until they are set up.
    pub(super) fn start(&mut self, workers: usize) -> Result<(), BuildError> {
        for lane in (0..self.lanes()).flat_map(|lane| std::iter::repeat_n(lane, workers)) {
            self.add_worker(lane)?;
        }
        while self.setups.results.lock().len() < self.lanes() * workers {
            self.setups.builder.park(None);
        }
        self.setups.results.lock().drain(..).collect()
    }

    /// Starts one more thread in `lane`. It serves the lane even if its set-up fails.
    pub(super) fn add_worker(&mut self, lane: LaneId) -> Result<(), BuildError> {
        let (policy, number) = (self.lanes[lane].policy, self.lanes[lane].threads.len());
        let prefix = self.setups.wanted.name();
        let mut builder = thread::Builder::new().name(match self.lanes() {
            1 => format!("{prefix}-{number}"),
            _ => format!("{prefix}-{lane}-{number}"),
        });
        if let Some(bytes) = self.setups.wanted.stack_size {
            builder = builder.stack_size(bytes);
        }
        let scheduler = self.handle.scheduler();
        let id = scheduler.add_worker(lane);
        let (handle, setups) = (self.handle.clone(), self.setups.clone());
        let thread = builder.spawn(move || {
            let result = setups.wanted.apply(policy);
            setups.results.lock().push(result);
            setups.builder.unpark();
            let _entered = handle.enter();
            run_worker(handle.scheduler().clone(), id);
        });
        let thread = thread.inspect_err(|_| scheduler.remove_worker(id));
        self.lanes[lane].threads.push((id, thread.map_err(BuildError::Thread)?));
        Ok(())
    }

    /// Puts the caller above every `SCHED_FIFO` lane until the result is dropped.
    pub(super) fn outrank(&self) -> impl Sized + use<> {
        match self.lanes.last()?.policy? {
            Policy::Fifo(top) => Some(os::outrank(top)),
            Policy::Fair { .. } => None,
        }
    }

    /// Takes `SCHED_FIFO` away from those of the lane's workers that are stuck.
    pub(super) fn demote(&self, lane: LaneId, is_stuck: impl Fn(WorkerId) -> bool) {
        if let Lane { policy: Some(Policy::Fifo(_)), threads } = &self.lanes[lane] {
            let stuck = threads.iter().filter(|&&(worker, _)| is_stuck(worker));
            stuck.for_each(|(_, thread)| os::leave_realtime(thread));
        }
    }

    /// Joins every thread but the caller's, all of which must have been dismissed, and says whether
    /// they ended within `limit`. Workers run only users' thread-local destructors by then.
    pub(super) fn join(self, own_seat: Option<WorkerId>, limit: Option<Duration>) -> bool {
        let threads = self.lanes.into_iter().flat_map(|lane| lane.threads);
        let workers =
            threads.filter(move |&(id, _)| Some(id) != own_seat).map(|(_, thread)| thread);
        let others = self.handle.dags.background.threads.take_others();
        let join_all = move || {
            for thread in workers.chain(others) {
                if thread.join().is_err() {
                    fault::report(log::Level::Error, "a worker thread panicked");
                }
            }
        };
        let Some(limit) = limit else {
            join_all();
            return true;
        };
        // A join has no timeout of its own.
        let (joined, all_joined) = mpsc::channel();
        let joiner = thread::Builder::new().spawn(move || {
            join_all();
            joined.send(())
        });
        joiner.is_ok_and(|joiner| all_joined.recv_timeout(limit).is_ok() && joiner.join().is_ok())
    }
}
