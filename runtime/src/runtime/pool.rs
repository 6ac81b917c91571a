//! Starting and joining worker threads.

use super::{BuildError, Handle, Preemption};
use crate::fault;
use crate::os::{self, Policy};
use crate::scheduler::{LaneId, WorkerId, run_worker};
use crate::shim::{Mutex, Parker, thread};
use std::sync::Arc;

#[derive(Clone, Default)]
pub(super) struct ThreadSetup {
    pub(super) preemption: Preemption,
    pub(super) cpus: Option<Vec<usize>>,
    pub(super) name: Option<String>,
    pub(super) stack_size: Option<usize>,
    pub(super) on_start: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl ThreadSetup {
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
    threads: Vec<(WorkerId, thread::JoinHandle<()>)>,
}

struct Setups {
    wanted: ThreadSetup,
    results: Mutex<Vec<Result<(), BuildError>>>,
    builder: Parker,
}

struct Lane {
    policy: Option<Policy>,
    workers: usize,
}

impl Pool {
    pub(super) fn new(handle: Handle, setup: ThreadSetup, policies: Vec<Option<Policy>>) -> Self {
        let lanes = policies.into_iter().map(|policy| Lane { policy, workers: 0 }).collect();
        let setups =
            Setups { wanted: setup, results: Mutex::default(), builder: Parker::for_this_thread() };
        Self { handle, setups: Arc::new(setups), lanes, threads: Vec::new() }
    }

    pub(super) fn lanes(&self) -> usize {
        self.lanes.len()
    }

    /// Starts `workers` threads in each lane, and waits until they are set up.
    pub(super) fn start(&mut self, workers: usize) -> Result<(), BuildError> {
        for lane in (0..self.lanes()).flat_map(|lane| std::iter::repeat_n(lane, workers)) {
            self.add_worker(lane)?;
        }
        while self.setups.results.lock().len() < self.threads.len() {
            self.setups.builder.park(None);
        }
        self.setups.results.lock().drain(..).collect()
    }

    /// Starts one more thread in `lane`. It serves the lane even if its set-up fails.
    pub(super) fn add_worker(&mut self, lane: LaneId) -> Result<(), BuildError> {
        let Lane { policy, workers: number } = self.lanes[lane];
        let prefix = self.setups.wanted.name.as_deref().unwrap_or("redag");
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
        self.threads.push((id, thread.map_err(BuildError::Thread)?));
        self.lanes[lane].workers += 1;
        Ok(())
    }

    /// Joins every thread but the caller's. All of them must have been dismissed.
    pub(super) fn join(self, own_seat: Option<WorkerId>) {
        for (_, thread) in self.threads.into_iter().filter(|&(id, _)| Some(id) != own_seat) {
            if thread.join().is_err() {
                fault::report(log::Level::Error, "a worker thread panicked");
            }
        }
    }
}
