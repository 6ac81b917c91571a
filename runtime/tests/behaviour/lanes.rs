//! The modes that let the kernel preempt.

use crate::bad_input::assert_says;
use crate::rig::*;
use crate::threads::{allowed_cpus, give_up, this_thread};
use redag::{BuildError, DagHandle, Preemption, Priority, Runtime};
use rustix::process::{Resource, getrlimit, setpriority_process};
use rustix::thread::CapabilitySet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// `None`, with a message, where `SCHED_FIFO` is refused.
pub fn realtime(lowest: u8, highest: u8) -> Option<Preemption> {
    let mode = Preemption::Realtime(lowest..=highest);
    match Runtime::builder().workers(1).preemption(mode.clone()).build() {
        Err(error @ BuildError::RealtimeRefused { .. }) => {
            announce(format!("not testing Realtime: {error}"));
            None
        }
        built => built.map(|_| Some(mode)).unwrap(),
    }
}

pub fn modes() -> impl Iterator<Item = Preemption> {
    [Preemption::AwaitPoints, Preemption::Nice].into_iter().chain(realtime(42, 49))
}

/// For tests that fill the first CPU under `SCHED_FIFO`, which would starve each other.
pub fn first_cpu() -> impl Sized {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock()
}

pub fn one_worker(mode: Preemption) -> Rig {
    Rig::from(Runtime::builder().workers(1).preemption(mode))
}

/// This thread's `SCHED_FIFO` priority, or 0, and its nice value.
pub fn os_priority() -> (u32, i64) {
    let stat = this_thread().stat().unwrap();
    (stat.rt_priority.unwrap(), stat.nice)
}

/// The OS priority that a task gets at `priority`.
pub fn lane_of(rig: &Rig, priority: Priority) -> (u32, i64) {
    rig.block_on(rig.spawn_with_priority(priority, async { os_priority() })).unwrap()
}

fn idle_dags<const N: usize>(rig: &Rig, periods: [u64; N]) -> [DagHandle; N] {
    periods.map(|period| rig.spawn_periodic(ms(period), |_| async {}))
}

#[test]
fn a_fast_task_interrupts_a_stage_that_never_awaits_on_the_same_cpu() {
    let _turn = first_cpu();
    for mode in modes().skip(1) {
        let _watchdog = Watchdog::start();
        let runtime = Runtime::builder().workers(1).preemption(mode).build().unwrap();
        let [spinning, interrupted] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
        let (saw_spinning, interrupt) = (spinning.clone(), interrupted.clone());
        runtime.spawn_periodic(ms(1), move |_| {
            interrupt.store(saw_spinning.load(SeqCst), SeqCst);
            async {}
        });
        let slow = runtime.spawn_with_priority(rate(100), async move {
            spinning.store(true, SeqCst);
            let start = Instant::now();
            while !interrupted.load(SeqCst) && start.elapsed() < ms(5000) {}
            (interrupted.load(SeqCst), allowed_cpus())
        });
        assert_eq!(runtime.block_on(slow).unwrap(), (true, vec![allowed_cpus()[0]]));
    }
}

#[test]
fn the_fastest_levels_get_a_lane_each_and_the_rest_share_the_lowest() {
    let Some(mode) = realtime(42, 44) else { return };
    let rig = one_worker(mode);
    let fifo = |periods: &[u64]| Vec::from_iter(periods.iter().map(|&p| lane_of(&rig, rate(p)).0));
    let _slow = idle_dags(&rig, [30, 40]);
    assert_eq!(fifo(&[30, 40]), [43, 42]);
    let fast = idle_dags(&rig, [20, 10]);
    assert_eq!(fifo(&[10, 20, 30, 40]), [44, 43, 42, 42]);
    fast.iter().for_each(|dag| drop(rig.stop(dag)));
    wait_until(|| fifo(&[30, 40]) == [43, 42]);
    assert_eq!(lane_of(&rig, Priority::HIGHEST).0, 44);
    assert_eq!(lane_of(&rig, Priority::PLAIN), os_priority());
}

#[test]
fn no_level_moves_down_when_a_slower_one_ends() {
    let Some(mode) = realtime(42, 49) else { return };
    let rig = one_worker(mode);
    let [_, _, slowest] = idle_dags(&rig, [10, 20, 30]);
    rig.stop(&slowest);
    assert_eq!([10, 20].map(|period| lane_of(&rig, rate(period)).0), [44, 43]);
}

#[test]
fn nice_lanes_get_nicer_as_they_get_slower() {
    let rig = one_worker(Preemption::Nice);
    let _dags = idle_dags(&rig, [10, 20, 30]);
    let nice = [rate(10), rate(20), rate(30), Priority::PLAIN].map(|level| lane_of(&rig, level).1);
    assert!(nice.is_sorted_by(|a, b| a < b), "{nice:?}");
    assert_eq!((nice[0], nice[3]), (os_priority().1, 19));
}

#[test]
fn a_level_takes_its_timers_along_to_another_lane() {
    let rig = one_worker(Preemption::Nice);
    let log = rig.log.clone();
    rig.spawn_periodic(ms(50), move |job| log.entry(job.index()));
    rig.log.wait_for("0");
    // This takes over the lane that the timer was set in, and blocks it.
    let log = rig.log.clone();
    let blocker = rig.spawn_with_priority(rate(1), async move {
        log.push("blocking");
        log.wait_for("1");
    });
    rig.log.wait_for("blocking");
    rig.clock.advance(ms(50));
    assert!(rig.block_on(blocker).is_ok());
}

#[test]
fn a_running_task_moves_to_its_new_lane_at_a_checkpoint() {
    let rig = one_worker(Preemption::Nice);
    let moved = rig.spawn_with_priority(rate(50), async {
        let before = os_priority();
        redag::spawn_with_priority(rate(1), hold(()));
        redag::checkpoint().await;
        (before.1, os_priority().1)
    });
    let (before, after) = rig.block_on(moved).unwrap();
    assert!(before < after, "{before} then {after}");
}

#[test]
fn realtime_without_the_privilege_is_refused_with_the_remedy() {
    give_up(CapabilitySet::SYS_NICE);
    let allowed = getrlimit(Resource::Rtprio).current.unwrap_or(99);
    let built = Runtime::builder().preemption(Preemption::Realtime(98..=99)).build();
    match allowed {
        99.. => assert!(built.is_ok()),
        _ => {
            assert_says(built.unwrap_err(), "SCHED_FIFO was refused", "rtprio limit of at least 99")
        }
    }
}

#[test]
fn nice_needs_no_privilege_and_is_refused_where_its_lanes_would_be_equal() {
    give_up(CapabilitySet::SYS_NICE);
    let build = || Runtime::builder().preemption(Preemption::Nice).build();
    assert!(build().is_ok());
    setpriority_process(None, 18).unwrap();
    assert_says(build().unwrap_err(), "at nice value 18", "less nice");
}

/// Spins without awaiting until `event` is logged, for ten seconds at most.
fn spin_until(log: &Log, event: &str) {
    log.push("spinning");
    let start = Instant::now();
    while !log.has(event) && start.elapsed() < ms(10_000) {
        // Mostly outside the log's lock, which does not inherit priority.
        (0..100_000).for_each(|_| std::hint::spin_loop());
    }
    log.push("spun");
}

#[test]
fn an_emergency_task_interrupts_the_only_dag() {
    let _turn = first_cpu();
    for mode in modes().skip(1) {
        let rig = one_worker(mode);
        let dag = rig.spawn_periodic_with(HOUR, rig.log.clone(), async |log, _| {
            redag::spawn_with_priority(Priority::HIGHEST, log.entry("brake"));
            spin_until(log, "brake");
        });
        rig.log.wait_for("spun");
        rig.stop(&dag);
        assert_eq!(rig.log.take()[2], "spun");
    }
}

#[test]
fn a_stage_that_spins_under_realtime_keeps_no_stop_hook_from_running() {
    let _turn = first_cpu();
    let Some(mode) = realtime(42, 49) else { return };
    for victim_period in [10, 20] {
        let rig = one_worker(mode.clone());
        let mut victim = rig.dag("victim").period(ms(victim_period));
        let motor = victim.source_with("motor", rig.log.clone(), async |_, _| ());
        victim.on_stop(&motor, async |log| log.push("hook"));
        victim.spawn().unwrap();
        rig.spawn_periodic_with(ms(10), rig.log.clone(), async |log, _| spin_until(log, "hook"));
        rig.log.wait_for("spinning");
        let own = os_priority();
        drop(rig.runtime);
        assert_eq!(os_priority(), own);
        assert_eq!(rig.log.take(), ["spinning", "hook", "spun"]);
    }
}

#[test]
fn a_running_task_moves_up_when_the_level_above_it_ends() {
    let rig = one_worker(Preemption::Nice);
    let [faster] = idle_dags(&rig, [1]);
    let moved = rig.spawn_with_priority(rate(50), async move {
        let before = os_priority();
        faster.stop();
        while os_priority() == before {
            redag::checkpoint().await;
        }
        os_priority()
    });
    assert_eq!(rig.block_on(moved).unwrap(), os_priority());
}

#[test]
fn a_new_period_moves_a_dag_to_another_lane() {
    let rig = one_worker(Preemption::Nice);
    let [first, _second] = idle_dags(&rig, [10, 20]);
    let [top, next] = [10, 20].map(|period| lane_of(&rig, rate(period)));
    first.set_period(ms(30));
    assert_eq!(lane_of(&rig, rate(20)), top);
    first.set_period(ms(5));
    assert_eq!(lane_of(&rig, rate(20)), next);
}

#[test]
fn the_last_worker_serves_every_lane_after_a_stage_drops_its_runtime() {
    modes().skip(1).map(one_worker).for_each(crate::shutdown::drop_from_a_stage);
}
