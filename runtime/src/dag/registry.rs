//! A runtime's DAGs: starting them, and keeping track of them for reports and shutdown.

use super::control::Control;
use super::error::Problem;
use super::progress::Progress;
use super::seat::Seat;
use super::settings::Settings;
use super::{DagBuilder, DagError, DagHandle};
use crate::background::Background;
use crate::fault::{self, Interrupted};
use crate::monitor::{DagStats, Ledger, Outbox, Report};
use crate::scheduler::{Runnable, Scheduler, TaskInfo, TaskName};
use crate::shim::{Mutex, per_thread};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// How many DAGs that have ended stay in the report. A program that starts and stops them for ever
/// must not grow.
const ENDED_KEPT: usize = 64;

per_thread!(static CURRENT: RefCell<Option<Arc<Registry>>> = RefCell::new(None));

pub(crate) struct Registry {
    pub(crate) scheduler: Arc<Scheduler>,
    pub(crate) background: Background,
    next_id: AtomicU64,
    dags: Mutex<Dags>,
}

#[derive(Default)]
struct Dags {
    running: BTreeMap<u64, DagHandle>,
    ended: VecDeque<(u64, DagStats)>,
    closed: bool,
}

/// A DAG whose tasks exist and have not been admitted.
struct Prepared {
    id: u64,
    control: Arc<Control>,
    stages: Vec<Runnable>,
}

impl Registry {
    pub(crate) fn new(scheduler: Arc<Scheduler>, background: Background) -> Self {
        Self { scheduler, background, next_id: AtomicU64::new(0), dags: Mutex::default() }
    }

    /// That of the runtime which the calling thread works for.
    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.borrow().clone()).ok()?
    }

    /// Makes this the current one for as long as the result is held.
    pub(crate) fn enter(self: &Arc<Self>) -> impl Sized + use<> {
        struct Entered(Option<Arc<Registry>>);
        impl Drop for Entered {
            fn drop(&mut self) {
                let _left = CURRENT.with(|current| current.replace(self.0.take()));
            }
        }
        Entered(CURRENT.with(|current| current.replace(Some(self.clone()))))
    }

    /// Starts all of `builders` from one moment, or none of them.
    pub(crate) fn spawn_together(
        self: &Arc<Self>,
        builders: Vec<DagBuilder>,
    ) -> Result<Vec<DagHandle>, DagError> {
        builders.iter().try_for_each(|builder| builder.check(self))?;
        let prepared: Vec<_> = builders.into_iter().map(|builder| self.prepare(builder)).collect();

        // Held until the tasks are admitted, so that shutdown sees all of this or none.
        let mut dags = self.dags.lock();
        if let Some(first) = prepared.first().filter(|_| dags.closed) {
            return Err(DagError {
                dag: first.control.name.to_string(),
                problem: Problem::ShutDown,
            });
        }
        let now = self.scheduler.clock.now();
        let (mut handles, mut followers, mut leaders) = (Vec::new(), Vec::new(), Vec::new());
        for Prepared { id, control, mut stages } in prepared {
            control.start(&stages, now);
            leaders.push(stages.remove(control.leader));
            followers.append(&mut stages);
            dags.running.insert(id, DagHandle(control.clone()));
            handles.push(DagHandle(control));
        }
        // With the other stages already waiting, the first job runs in the same order as the rest.
        self.scheduler.admit(followers.into_iter().chain(leaders));
        Ok(handles)
    }

    fn prepare(
        self: &Arc<Self>,
        DagBuilder { name, settings, stages, alert_hook, .. }: DagBuilder,
    ) -> Prepared {
        let id = self.next_id.fetch_add(1, Relaxed);
        let predecessors = stages.iter().map(|stage| stage.predecessors.as_slice());
        let Settings { trigger, max_active, max_in_flight, .. } = settings;
        let progress = Progress::new(predecessors, trigger, max_active, max_in_flight);
        let outbox =
            alert_hook.map(|hook| Outbox::new(self.background.alerts.clone(), &name, hook));
        let (scheduler, ledger) = (self.scheduler.clone(), Ledger::new(id, outbox));
        let control = Arc::new(Control::new(scheduler, name, settings, progress, ledger));
        let priority = settings.priority_at(settings.period);
        let stages = stages.into_iter().enumerate().map(|(index, plan)| {
            let seat = Seat::new(control.clone(), self.clone(), index, plan.name.clone());
            let stage = (plan.into_future)(seat);
            let name = TaskName::Stage(plan.name);
            let task = TaskInfo::new(self.scheduler.clone(), name.clone(), priority);
            let (registry, control) = (self.clone(), control.clone());
            let whole_life = async move {
                // Only a destructor of the stage's state or captures can panic out here.
                if let Err(Interrupted::Panicked(panic)) = fault::contain(stage, || false).await {
                    fault::report_at_end(name, &panic);
                }
                if control.stage_ended() {
                    registry.retire(id, &control);
                }
            };
            crate::task::unscheduled(task, whole_life).0
        });
        let stages = stages.collect();
        Prepared { id, control, stages }
    }

    fn retire(&self, id: u64, control: &Control) {
        let stats = control.stats();
        let mut dags = self.dags.lock();
        dags.running.remove(&id);
        dags.ended.push_back((id, stats));
        let forgotten = (dags.ended.len() > ENDED_KEPT).then(|| dags.ended.pop_front());
        drop(dags);
        control.ended.open();
        drop(forgotten);
    }

    pub(super) fn never_started(&self, name: Arc<str>, settings: Settings) -> DagHandle {
        let mut ledger = Ledger::new(self.next_id.fetch_add(1, Relaxed), None);
        ledger.close();
        DagHandle(Arc::new(Control::ended(self.scheduler.clone(), name, settings, ledger)))
    }

    /// Refuses new DAGs, and returns those that run, with the longest of their stop timeouts.
    pub(crate) fn close(&self) -> (Vec<DagHandle>, Duration) {
        let mut dags = self.dags.lock();
        dags.closed = true;
        let longest = dags.running.values().map(|dag| dag.0.settings.stop_timeout).max();
        (dags.running.values().cloned().collect(), longest.unwrap_or_default())
    }

    pub(crate) fn running(&self) -> Vec<DagHandle> {
        self.dags.lock().running.values().cloned().collect()
    }

    pub(crate) fn report(&self) -> Report {
        let dags = self.dags.lock();
        let (running, ended) = (dags.running.clone(), dags.ended.clone());
        drop(dags);
        let running = running.into_iter().map(|(id, dag)| (id, dag.stats()));
        running.chain(ended).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}
