//! Stands in for the operating system: it decides which workers have a CPU, and lets time pass.
//!
//! Everything else is the scheduler's own code, which each virtual worker calls as a thread would.

use super::work::Stretch;
use crate::scheduler::context::{self, Role, Worker};
use crate::scheduler::{ExternalClock, LaneId, Scheduler, Step, TaskInfo, Time, WorkerId};
use crate::shim::Mutex;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Wake;
use std::time::Duration;

pub(super) struct Kernel {
    scheduler: Arc<Scheduler>,
    clock: ExternalClock,
    now: Time,
    cpus: usize,
    /// By [`WorkerId`].
    threads: Vec<Thread>,
    /// Those that do not sleep: the highest lane first, then in order of waking. The first `cpus`
    /// of them run.
    awake: Vec<WorkerId>,
    alarms: BTreeSet<(Time, WorkerId)>,
    unparked: Arc<Mutex<Vec<WorkerId>>>,
}

struct Thread {
    worker: Rc<Worker>,
    lane: LaneId,
    sleeps_until: Option<Time>,
    has_cpu: bool,
    computing: Option<(Stretch, Arc<TaskInfo>)>,
}

struct Unparker(WorkerId, Arc<Mutex<Vec<WorkerId>>>);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.1.lock().push(self.0);
    }
}

impl Kernel {
    pub(super) fn new(
        scheduler: Arc<Scheduler>,
        clock: ExternalClock,
        lanes: usize,
        cpus: usize,
    ) -> Self {
        let unparked = Arc::<Mutex<Vec<_>>>::default();
        let start = |lane| {
            let id = scheduler.add_worker(lane);
            let unparker = Arc::new(Unparker(id, unparked.clone())).into();
            let worker = Rc::new(Worker::new(scheduler.clone(), id, unparker, Arc::default()));
            worker.lane.set(lane);
            Thread { worker, lane, sleeps_until: None, has_cpu: true, computing: None }
        };
        let seats = (0..lanes).rev().flat_map(|lane| std::iter::repeat_n(lane, cpus));
        let threads: Vec<_> = seats.map(start).collect();
        let (awake, now) = ((0..threads.len()).collect(), scheduler.clock.now());
        Self { scheduler, clock, now, cpus, threads, awake, alarms: BTreeSet::new(), unparked }
    }

    pub(super) fn now(&self) -> Time {
        self.now
    }

    /// Does one thing that takes no time, and says whether there was one.
    pub(super) fn act(&mut self) -> bool {
        // Work that ends just as a higher lane wakes has not been preempted.
        let has_ended =
            |thread: &Thread| thread.computing.as_ref().is_some_and(|(s, _)| s.left == 0);
        let next = self.find_running(has_ended).or_else(|| {
            self.wake_sleepers();
            self.find_running(|thread| thread.computing.is_none())
                .or_else(|| self.find_running(|thread| thread.next_stop(self.now) == self.now))
        });
        next.inspect(|&id| self.run(id)).is_some()
    }

    /// Lets time pass until there may be something to do, and at most until `limit`. Returns false
    /// if there never will be.
    pub(super) fn pass_time(&mut self, limit: Time) -> bool {
        let stops = self.running().map(|id| self.threads[id].next_stop(self.now));
        let next = stops.chain(self.alarms.first().map(|&(at, _)| at)).fold(limit, Time::min);
        if next == Time::NEVER {
            return false;
        }
        let span = next.since(self.now);
        for (place, &id) in self.awake.iter().enumerate() {
            self.threads[id].spend(self.now, span, place < self.cpus);
        }
        self.clock.advance(span);
        self.now = self.scheduler.clock.now();
        self.now >= next
    }

    fn running(&self) -> impl Iterator<Item = WorkerId> {
        self.awake.iter().take(self.cpus).copied()
    }

    fn find_running(&self, wanted: impl Fn(&Thread) -> bool) -> Option<WorkerId> {
        self.running().find(|&id| wanted(&self.threads[id]))
    }

    fn run(&mut self, id: WorkerId) {
        let thread = &mut self.threads[id];
        let _entered = context::enter(Role::Worker(thread.worker.clone()));
        thread.has_cpu = true;
        thread.worker.forget_close();
        let (over, mut step) = (thread.computing.take().map(|(stretch, _)| stretch), Step::GoOn);
        let begun = Stretch::during(over, || match over {
            Some(_) => thread.worker.resume(),
            None => step = thread.worker.step(false),
        });
        thread.computing = begun.zip(begun.and_then(|_| thread.worker.task_to_resume()));
        if let Step::SleepUntil(deadline) = step {
            thread.sleeps_until = Some(deadline);
            self.awake.retain(|&other| other != id);
            self.alarms.extend((deadline != Time::NEVER).then_some((deadline, id)));
        }
    }

    fn wake_sleepers(&mut self) {
        while let Some(&(_, id)) = self.alarms.first().filter(|&&(at, _)| at <= self.now) {
            self.wake(id);
        }
        while let Some(id) = { self.unparked.lock().pop() } {
            self.wake(id);
        }
    }

    fn wake(&mut self, id: WorkerId) {
        if let Some(deadline) = self.threads[id].sleeps_until.take() {
            self.alarms.remove(&(deadline, id));
            self.threads[id].worker.wakes(self.now);
            let lane = self.threads[id].lane;
            let place = self.awake.partition_point(|&other| self.threads[other].lane >= lane);
            self.awake.insert(place, id);
        }
    }
}

impl Thread {
    fn spend(&mut self, now: Time, span: Duration, has_cpu: bool) {
        let had_cpu = std::mem::replace(&mut self.has_cpu, has_cpu);
        let Some((stretch, task)) = &mut self.computing else { return };
        if !has_cpu {
            return self.worker.loses_cpu(task, span, had_cpu);
        }
        let before = stretch.spent;
        stretch.left -= span.as_nanos() as u64;
        stretch.spent += span.as_nanos() as u64;
        // A checkpoint that it is at now may yet give way.
        if let Some(between) = stretch.between_checkpoints
            && let Some(first) = before.max(1).checked_next_multiple_of(between)
            && first < stretch.spent
        {
            let count = (stretch.spent - first).div_ceil(between);
            let at = now.plus(Duration::from_nanos(first - before));
            self.worker.passes_checkpoints(task, at, count, between);
        }
    }

    /// When its computation ends or gives way, or when that must be worked out again.
    fn next_stop(&self, now: Time) -> Time {
        let Some((stretch, task)) = &self.computing else {
            return now;
        };
        let after = |nanos| now.plus(Duration::from_nanos(nanos));
        let Some(between) = stretch.between_checkpoints else {
            return after(stretch.left);
        };
        let calm_until = self.worker.undisturbed_until(task).min(stretch.time_limit);
        let checkpoint = stretch.spent.max(1).checked_next_multiple_of(between);
        let stop = match calm_until > now {
            true => calm_until,
            false => checkpoint.map_or(Time::NEVER, |at| after(at - stretch.spent)),
        };
        stop.min(after(stretch.left))
    }
}
