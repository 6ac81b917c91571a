//! The report says why deadlines were missed.

use crate::faults::LOGGED;
use crate::rig::*;
use redag::monitor::Delay;
use redag::sim::{Simulation, work};
use redag::time::sleep;
use redag::{DagHandle, Preemption, Runtime};
use std::sync::mpsc;

fn control(sim: &Simulation, name: &str) -> DagHandle {
    sim.dag(name).period(ms(5)).spawn_periodic(|_| work(ms(1))).unwrap()
}

/// Its one cause, which must account for every miss.
#[track_caller]
fn cause(dag: &DagHandle) -> Delay {
    let stats = balanced(dag);
    assert!(stats.blames.len() == 1 && stats.blames[0].misses == stats.missed, "{stats:#?}");
    stats.blames[0].delay.clone()
}

#[test]
fn a_stage_that_does_not_await_is_named_and_logged_once() {
    let (mut sim, logged) = (simulation(1), &*LOGGED);
    let steering = control(&sim, "steering");
    let mut dag = sim.dag("mapping").period(ms(100));
    let scan = dag.source("scan", async |_| work(ms(1)).await);
    dag.stage("optimise", &scan, async |_| work(ms(30)).await);
    dag.spawn().unwrap();
    (0..10).for_each(|_| sim.run_for(ms(99)));

    let said = "steering missed 50 of 199: mapping/optimise held a worker for up to 30 ms without awaiting. \
                Call checkpoint() there, or use Preemption::Realtime.";
    assert_eq!(sim.report().diagnoses(), [said]);
    assert!(
        matches!(cause(&steering), Delay::Blocked { .. })
            && sim.report().to_string().ends_with(said)
    );
    assert_eq!(logged.containing("steering missed").len(), 1);
}

#[test]
fn a_plain_task_is_named_by_where_it_was_spawned() {
    let mut sim = simulation(1);
    control(&sim, "control");
    sim.spawn(work(ms(12)));
    sim.run_for(ms(50));
    let said = sim.report().diagnoses().concat();
    assert!(
        said.contains("task spawned at runtime/tests/behaviour/blame.rs:") && !said.contains("cap"),
        "{said}"
    );
}

#[test]
fn a_poll_that_began_before_the_first_dag_is_timed_from_then_on() {
    let outcome = |task: redag::sim::Work| {
        let mut sim = simulation(1);
        sim.spawn(task);
        sim.run_for(ms(3000));
        let control = control(&sim, "control");
        sim.run_for(ms(2000));
        let is_blocked =
            |blame: &redag::monitor::Blame| matches!(blame.delay, Delay::Blocked { .. });
        let blames = Vec::from_iter(control.stats().blames.iter().map(is_blocked));
        (blames, Vec::from_iter(sim.report().stuck.iter().map(|stuck| stuck.held)))
    };
    assert_eq!(outcome(work(HOUR)), (vec![true], vec![ms(2000)]));
    assert_eq!(outcome(work(ms(3050))), (vec![true], vec![]));
    assert_eq!(outcome(work(HOUR).checkpoint_every(ms(1))), (vec![], vec![]));
}

/// One CPU, on which the top rate has a lane and the other rates share one.
fn two_realtime_lanes() -> Simulation {
    Runtime::builder().preemption(Preemption::Realtime(42..=43)).simulate().unwrap()
}

#[test]
fn a_poll_that_ended_before_the_first_dag_is_not_blamed() {
    let mut sim = two_realtime_lanes();
    sim.spawn_with_priority(rate(100), async {
        redag::spawn_with_priority(rate(1), work(HOUR));
        hold(()).await
    });
    sim.run_for(ms(10));
    let control = control(&sim, "control");
    sim.run_for(ms(500));
    assert_eq!(cause(&control), Delay::Overload);
}

#[test]
fn time_lost_before_the_first_dag_does_not_excuse_a_later_blocker() {
    let mut sim = two_realtime_lanes();
    sim.spawn_with_priority(rate(1), hold(()));
    sim.spawn_with_priority(rate(100), work(ms(60)));
    sim.run_for(ms(10));
    sim.spawn_with_priority(rate(1), work(ms(200)));
    sim.run_for(ms(201));
    let control = control(&sim, "control");
    sim.run_for(ms(100));
    assert!(matches!(cause(&control), Delay::Blocked { .. }), "{}", sim.report());
}

#[test]
fn tasks_that_are_stuck_since_the_same_moment_are_each_logged() {
    let logged = &*LOGGED;
    let builder = Runtime::builder().workers(2).preemption(Preemption::Realtime(42..=43));
    let mut sim = builder.simulate().unwrap();
    sim.spawn_with_priority(rate(1), work(HOUR));
    sim.spawn_with_priority(rate(100), work(HOUR));
    sim.run_for(ms(10));
    sim.spawn_periodic(HOUR, |_| async {});
    (0..30).for_each(|_| sim.run_for(ms(100)));
    let times_logged = sim
        .report()
        .stuck
        .into_iter()
        .map(|stuck| logged.containing(&format!("{} is stuck", stuck.name)).len());
    assert_eq!(Vec::from_iter(times_logged), [1, 1]);
}

#[test]
fn overload_blames_no_stage_even_if_a_lower_one_is_long() {
    for mode in [Preemption::AwaitPoints, Preemption::Realtime(42..=49)] {
        let mut sim = Runtime::builder().preemption(mode).simulate().unwrap();
        let busy = sim.dag("busy").period(ms(10));
        busy.spawn_periodic(|_| work(ms(8)).checkpoint_every(us(50))).unwrap();
        let squeezed = sim.dag("squeezed").period(ms(50));
        let squeezed = squeezed.spawn_periodic(|_| work(ms(20)).checkpoint_every(us(50))).unwrap();
        sim.spawn_periodic(ms(500), |_| work(ms(1)));
        sim.run_for(ms(1000));
        assert_eq!(
            Vec::from_iter(squeezed.stats().blames.into_iter().map(|b| b.delay)),
            [Delay::Overload]
        );
        let said = sim.report().diagnoses();
        assert!(
            said[0].contains("overload") && said[0].contains("busy 0.80, squeezed 0.20"),
            "{said:?}"
        );
    }
}

#[test]
fn a_dag_that_never_gets_a_worker_is_explained_meanwhile() {
    let mut sim = simulation(1);
    sim.spawn_with_priority(rate(1), work(HOUR).checkpoint_every(ms(1)));
    let starved = control(&sim, "starved");
    sim.run_for(ms(2000));
    assert_eq!((cause(&starved), sim.report().stuck), (Delay::Overload, vec![]));
    starved.abort();
    assert_eq!(cause(&starved), Delay::Overload);
}

#[test]
fn its_own_work_its_own_waits_and_its_cap_are_told_apart() {
    let mut sim = simulation(4);
    let mut long = sim.dag("long").period(ms(20)).deadline(ms(5));
    let short = long.source("short", async |_| work(ms(1)).await);
    long.stage("slow", &short, async |_| work(ms(6)).await);
    let mut capped = sim.dag("capped").period(ms(20)).deadline(ms(5)).max_active(1);
    for name in ["a", "b", "c"] {
        capped.source(name, async |_| work(ms(2)).await);
    }
    let mut sleepy = sim.dag("sleepy").period(ms(20)).deadline(ms(5)).cancel_at_deadline();
    sleepy.source("call", async |_| sleep(ms(9)).await);
    let mut hung = sim.dag("hung").period(ms(20));
    hung.source("call", async |_| hold(()).await);
    let dags = sim.spawn_together([long, capped, sleepy, hung]).unwrap();
    sim.run_for(ms(219));
    let awaiting = |stage: &str| Delay::Awaiting { stage: stage.into() };
    let own = Delay::OwnWork { stage: "long/slow".into() };
    assert_eq!(
        Vec::from_iter(dags.iter().map(cause)),
        [own, Delay::Cap, awaiting("sleepy/call"), awaiting("hung/call")]
    );
}

#[test]
fn jobs_that_catch_up_after_an_overrun_share_its_cause() {
    let mut sim = simulation(1);
    let dag = sim.dag("behind").period(ms(10)).backlog(4);
    let dag = dag.spawn_periodic(|job| work(ms(if job.index() == 0 { 45 } else { 1 }))).unwrap();
    sim.run_for(ms(100));
    assert_eq!((cause(&dag), dag.stats().missed), (Delay::OwnWork { stage: "behind".into() }, 4));
}

#[test]
fn a_stage_that_never_returns_is_reported_and_logged_while_it_is_stuck() {
    let (logged, runtime) = (&*LOGGED, Runtime::builder().workers(1).build().unwrap());
    let (hold, released) = mpsc::channel::<()>();
    let victim = runtime.dag("victim").period(ms(50)).spawn_periodic(|_| async {}).unwrap();
    let mut dag = runtime.dag("driver").period(HOUR);
    dag.source_with("read", released, async |released, _| released.recv().ok());
    dag.spawn().unwrap();
    wait_until(|| !logged.containing("driver/read is stuck: it has held a worker").is_empty());
    wait_until(|| {
        logged.containing("victim missed").iter().any(|line| line.contains("driver/read held"))
    });
    assert_eq!(&*runtime.report().stuck[0].name, "driver/read");
    drop(hold);
    wait_until(|| runtime.report().stuck.is_empty() && !victim.stats().is_overdue);
    assert_eq!(logged.containing("driver/read is stuck").len(), 1);
}

/// A `SCHED_FIFO` runtime stands in for another program, and takes the CPU for 60 ms.
#[cfg(target_os = "linux")]
#[test]
fn workers_that_the_os_did_not_run_are_not_blamed_on_a_stage() {
    use crate::lanes::{first_cpu, realtime};
    use redag::monitor::Blame;
    use std::time::Instant;

    let (_turn, Some(mode)) = (first_cpu(), realtime(42, 42)) else { return };
    let cpu = [crate::threads::allowed_cpus()[0]];
    let other = Runtime::builder().cpus(cpu).preemption(mode).build().unwrap();
    for is_busy in [false, true] {
        let runtime = Runtime::builder().cpus(cpu).build().unwrap();
        if is_busy {
            // So the worker never sleeps once there is a DAG.
            let (started, has_started) = std::sync::mpsc::channel();
            runtime.spawn(async move {
                started.send(()).unwrap();
                loop {
                    redag::checkpoint().await;
                }
            });
            has_started.recv().unwrap();
        }
        let control = runtime.spawn_periodic(ms(10), |_| async {});
        wait_until(|| control.stats().completed > 2);
        let hog = async {
            let start = Instant::now();
            while start.elapsed() < ms(60) {}
        };
        wait_until(|| control.stats().completed > 4);
        other.block_on(other.spawn_with_priority(rate(1), hog)).unwrap();
        let before = control.stats().completed;
        wait_until(|| control.stats().completed > before + 1);
        // On a busy machine there are other misses too.
        let is_the_hogs = |it: &Blame| it.delay == Delay::WorkersNotRun && it.worst >= ms(40);
        assert!(control.stats().blames.iter().any(is_the_hogs), "{}", runtime.report());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_worker_that_has_yet_to_get_its_cpu_back_is_not_taken_for_overload() {
    use crate::lanes::{first_cpu, realtime};
    use std::time::Instant;

    let (_turn, Some(mode)) = (first_cpu(), realtime(42, 42)) else { return };
    let cpu = [crate::threads::allowed_cpus()[0]];
    let other = Runtime::builder().cpus(cpu).preemption(mode).build().unwrap();
    let runtime = Runtime::builder().cpus(cpu).thread_name("put-off").build().unwrap();
    let dag = runtime.dag("control").period(ms(10)).offset(ms(100));
    let control = dag.spawn_periodic(|_| async {}).unwrap();
    runtime.block_on(runtime.spawn(async {})).unwrap();
    let worker = || crate::threads::threads_named("put-off-0").pop();
    wait_until(|| worker().is_some_and(|worker| worker.state.starts_with('S')));
    // It asks while it still has the CPU, so the worker cannot have noted anything.
    let hog = other.spawn_with_priority(rate(1), async move {
        let start = Instant::now();
        while start.elapsed() < ms(300) {}
        control.stats().blames
    });
    assert_eq!(other.block_on(hog).unwrap()[0].delay, Delay::WorkersNotRun);
}

#[cfg(target_os = "linux")]
#[test]
fn a_higher_lane_that_was_busy_before_the_first_dag_is_not_taken_for_another_program() {
    use crate::lanes::{first_cpu, realtime};
    use std::time::Instant;

    let (_turn, Some(mode)) = (first_cpu(), realtime(42, 43)) else { return };
    let cpu = [crate::threads::allowed_cpus()[0]];
    for has_checkpoints in [false, true] {
        let runtime = Runtime::builder().cpus(cpu).preemption(mode.clone()).build().unwrap();
        // Gives each rate its lane, and lets the lower one's worker start.
        for period in [1, 10] {
            runtime.spawn_with_priority(rate(period), hold(()));
            runtime.block_on(runtime.spawn_with_priority(rate(period), sleep(ms(5)))).unwrap();
        }
        let handle = runtime.handle().clone();
        let hog = runtime.spawn_with_priority(rate(1), async move {
            let (control, start) = (handle.spawn_periodic(ms(10), |_| async {}), Instant::now());
            while start.elapsed() < ms(200) {
                if has_checkpoints {
                    redag::checkpoint().await;
                }
            }
            control.stats().blames
        });
        assert_eq!(runtime.block_on(hog).unwrap()[0].delay, Delay::Overload);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn time_lost_between_polls_is_not_taken_off_the_next_stage() {
    use crate::lanes::{first_cpu, realtime};
    use std::time::Instant;

    /// A detached task's output is dropped after its poll.
    struct TakesTheCpu(redag::Handle);
    impl Drop for TakesTheCpu {
        fn drop(&mut self) {
            let hog = self.0.spawn_with_priority(rate(1), async {
                let start = Instant::now();
                while start.elapsed() < ms(60) {}
            });
            while !hog.is_finished() {}
        }
    }

    let (_turn, Some(mode)) = (first_cpu(), realtime(42, 42)) else { return };
    let cpu = [crate::threads::allowed_cpus()[0]];
    let other = Runtime::builder().cpus(cpu).preemption(mode).build().unwrap();
    let runtime = Runtime::builder().cpus(cpu).build().unwrap();
    let first = runtime.spawn_periodic(HOUR, |_| async {});
    wait_until(|| first.stats().completed == 1);
    // In short spins, so that a busy machine takes little away from the 10 ms.
    let compute = async |_| {
        for _ in 0..1000 {
            let start = Instant::now();
            while start.elapsed() < us(10) {}
        }
    };
    let (handle, other, (send, next)) =
        (runtime.handle().clone(), other.handle().clone(), mpsc::channel());
    runtime.spawn(async move {
        redag::spawn(async move {
            send.send(handle.spawn_periodic(HOUR, compute)).unwrap();
            TakesTheCpu(other)
        });
    });
    let next = next.recv().unwrap();
    wait_until(|| next.stats().completed == 1);
    assert!(next.stats().stages[0].running >= ms(5), "{:#}", runtime.report());
}

#[test]
fn a_cap_is_suggested_where_it_could_leave_a_worker_free() {
    let mut sim = simulation(2);
    control(&sim, "control");
    let mut dag = sim.dag("wide").period(ms(100));
    for name in ["left", "right"] {
        dag.source(name, async |_| work(ms(30)).await);
    }
    dag.spawn().unwrap();
    sim.run_for(ms(50));
    let diagnoses = sim.report().diagnoses();
    assert!(
        diagnoses[0].ends_with("there, cap wide, or use Preemption::Realtime."),
        "{diagnoses:?}"
    );
}

#[test]
fn a_lower_stage_that_began_after_the_wait_is_not_blamed() {
    let mut sim = simulation(2);
    let mut high = sim.dag("high").period(ms(20));
    for name in ["left", "right"] {
        high.source(name, async |_| work(ms(6)).await);
    }
    high.spawn().unwrap();
    let middle = sim.dag("middle").period(ms(40)).deadline(ms(10)).offset(us(10));
    let middle = middle.spawn_periodic(|_| work(ms(6))).unwrap();
    sim.dag("low").period(ms(80)).offset(us(20)).spawn_periodic(|_| work(ms(8))).unwrap();
    sim.run_for(ms(799));
    assert_eq!(cause(&middle), Delay::Overload);
}

#[test]
fn a_blocker_is_remembered_through_many_short_stretches() {
    let mut sim = simulation(1);
    let victim = sim.dag("victim").period(ms(100)).deadline(ms(50)).offset(ms(1));
    let chatty = async |_| {
        for _ in 0..300 {
            work(us(120)).await;
            redag::checkpoint().await;
        }
    };
    let victim = victim.spawn_periodic(chatty).unwrap();
    sim.spawn_periodic(ms(1000), |_| work(ms(40)));
    sim.run_for(ms(2990));
    assert!(matches!(cause(&victim), Delay::Blocked { .. }));
}

#[test]
fn a_sleep_that_no_worker_is_free_to_end_is_not_blamed() {
    let mut sim = simulation(1);
    let napper = sim.spawn_periodic(ms(50), |_| sleep(ms(2)));
    sim.run_for(ms(1));
    sim.spawn(work(ms(800)));
    sim.run_for(ms(500));
    assert!(matches!(cause(&napper), Delay::Blocked { .. }));
}

#[test]
fn a_stage_that_is_starved_or_declared_to_be_long_is_neither_stuck_nor_blamed() {
    let realtime = || Runtime::builder().preemption(Preemption::Realtime(42..=49)).simulate();
    let mut sim = realtime().unwrap();
    sim.spawn_periodic(ms(1), |_| work(us(950)));
    let starved = sim.spawn_periodic(ms(1000), |_| work(ms(100)));
    sim.run_for(ms(1600));
    assert_eq!((cause(&starved), sim.report().stuck), (Delay::Overload, vec![]));

    let mut sim = realtime().unwrap();
    let long = sim.dag("long").period(HOUR).cost(redag::analysis::Cost::new(ms(2000)));
    long.spawn_periodic(|_| work(HOUR)).unwrap();
    let stuck_after = [3900, 200].map(|span| (sim.run_for(ms(span)), sim.report().stuck.len()).1);
    assert_eq!(stuck_after, [0, 1]);
}

#[test]
fn a_burst_that_queues_behind_its_own_jobs_is_not_taken_for_overload() {
    let mut sim = simulation(1);
    sim.spawn_periodic(ms(1), |_| work(us(10)));
    let (events, received) = sim.lossless(20);
    let mut dag = sim.dag("burst").period(ms(10));
    let event = dag.trigger("event", received);
    dag.stage("handle", &event, async |_| work(ms(3)).checkpoint_every(us(100)).await);
    let burst = dag.spawn().unwrap();
    (0..20).for_each(|number| events.try_send(number).unwrap());
    sim.run_for(ms(100));
    assert_eq!(cause(&burst), Delay::OwnWork { stage: "burst/handle".into() });
}
