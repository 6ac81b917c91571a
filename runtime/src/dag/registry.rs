//! A runtime's DAGs: starting them, and keeping track of them for reports and shutdown.

use super::control::Control;
use super::error::Problem;
use super::graph::Graph;
use super::seat::Seat;
use super::settings::Settings;
use super::{DagBuilder, DagError, DagHandle, Platform, Watcher, blame};
use crate::background::Background;
use crate::fault::{self, Interrupted};
use crate::monitor::{DagStats, Failure, Outbox, Report};
use crate::scheduler::{Runnable, Scheduler, StageName, TaskInfo, TaskName};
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
    pub(super) platform: Platform,
    /// Held from a DAG's admission to its start, so that each is analysed with all before it.
    admitting: Mutex<()>,
    next_id: AtomicU64,
    dags: Mutex<Dags>,
}

#[derive(Default)]
struct Dags {
    running: BTreeMap<u64, DagHandle>,
    ended: VecDeque<(u64, Arc<DagStats>)>,
    is_watched: bool,
    closed: bool,
}

/// A DAG whose tasks exist and have not been admitted.
struct Prepared {
    id: u64,
    control: Arc<Control>,
    stages: Vec<Runnable>,
}

impl Registry {
    pub(crate) fn new(
        scheduler: Arc<Scheduler>,
        background: Background,
        platform: Platform,
    ) -> Self {
        let (admitting, next_id, dags) = Default::default();
        Self { scheduler, background, platform, admitting, next_id, dags }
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
        builders.iter().for_each(|builder| builder.reminder.clear());
        builders.iter().try_for_each(|builder| builder.check(self))?;
        let _turn = self.platform.admission.map(|_| self.admitting.lock());
        self.admit(&builders)?;
        let prepared: Vec<_> = builders.into_iter().map(|builder| self.prepare(builder)).collect();

        // Held until the tasks are admitted, so that shutdown sees all of this or none.
        let mut dags = self.dags.lock();
        if let Some(first) = prepared.first().filter(|_| dags.closed) {
            return Err(DagError {
                dag: first.control.name.to_string(),
                problem: Problem::ShutDown,
            });
        }
        self.scheduler.journal.start_timing(self.scheduler.clock.now());
        // A simulation looks for itself, and loom has no thread to spare.
        if !(std::mem::replace(&mut dags.is_watched, true)
            || self.scheduler.is_simulated
            || cfg!(loom))
        {
            self.start_watcher();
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
        DagBuilder { name, settings, graph, stages, alert_hook, .. }: DagBuilder,
    ) -> Prepared {
        let id = self.next_id.fetch_add(1, Relaxed);
        let outbox =
            alert_hook.map(|hook| Outbox::new(self.background.alerts.clone(), &name, hook));
        let control = Control::new(self.scheduler.clone(), (id, name), (settings, graph), outbox);
        let (control, priority) = (Arc::new(control), settings.priority_at(settings.period));
        let stages = stages.into_iter().enumerate().map(|(index, plan)| {
            let full = control.graph.stages[index].name.clone();
            let stage = plan(Seat::new(control.clone(), self.clone(), index, full.clone()));
            let cost = control.graph.declared_cost(index, &settings);
            let declared_stretch = cost.map_or(Duration::ZERO, |cost| cost.stretch_or_work());
            let name = StageName { dag: control.name.clone(), full, declared_stretch };
            let name = TaskName::Stage(Arc::new(name));
            let task = TaskInfo::new(self.scheduler.clone(), name.clone(), priority);
            let (registry, control) = (self.clone(), control.clone());
            let whole_life = async move {
                // Only a destructor of the stage's state or captures can panic out here.
                if let Err(Interrupted::Panicked(panic)) = fault::contain(stage).await {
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
        let stats = Arc::new(control.stats());
        let mut dags = self.dags.lock();
        dags.running.remove(&id);
        dags.ended.push_back((id, stats));
        let forgotten = (dags.ended.len() > ENDED_KEPT).then(|| dags.ended.pop_front());
        drop(dags);
        control.ended.open();
        drop(forgotten);
    }

    pub(super) fn never_started(
        &self,
        name: Arc<str>,
        settings: Settings,
        refusal: Option<Failure>,
    ) -> DagHandle {
        let (id, shape) = (self.next_id.fetch_add(1, Relaxed), (settings, Graph::default()));
        let control = Control::new(self.scheduler.clone(), (id, name), shape, None);
        control.end_unstarted(refusal);
        DagHandle(Arc::new(control))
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
        let stuck = blame::stuck(&self.scheduler).into_iter().map(|(_, stuck)| stuck).collect();
        Report { dags: self.read_all(Control::stats), stuck }
    }

    pub(super) fn counts(&self) -> Vec<DagStats> {
        self.read_all(Control::counts)
    }

    pub(crate) fn reset(&self) {
        let _forgotten = std::mem::take(&mut self.dags.lock().ended);
        self.running().iter().for_each(DagHandle::reset_stats);
        self.scheduler.reset_census();
    }

    fn read_all(&self, read: fn(&Control) -> DagStats) -> Vec<DagStats> {
        let dags = self.dags.lock();
        let (running, ended) = (dags.running.clone(), dags.ended.clone());
        drop(dags);
        let running = running.into_iter().map(|(id, dag)| (id, read(&dag.0)));
        let ended = ended.into_iter().map(|(id, stats)| (id, DagStats::clone(&stats)));
        running.chain(ended).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// Without it, misses are still explained in the report, and only not logged.
    fn start_watcher(self: &Arc<Self>) {
        let registry = self.clone();
        let name = format!("{}-monitor", self.background.name);
        if let Err(error) = self.background.threads.spawn(&name, move || Watcher::serve(&registry))
        {
            fault::report(
                log::Level::Warn,
                format_args!("the causes of misses will not be logged: {error}"),
            );
        }
    }
}
