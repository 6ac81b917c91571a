//! A panic or error fails one task or job, and is reported with its name.

use crate::rig::*;
use futures::{FutureExt, StreamExt};
use redag::OnFailure;
use redag::monitor::Cause;
use std::sync::LazyLock;
use std::time::Duration;

/// What redag has logged, in all tests.
pub static LOGGED: LazyLock<Log> = LazyLock::new(|| {
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            LOGGED.push(record.args());
        }
        fn flush(&self) {}
    }
    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    Log::default()
});

#[test]
fn a_panic_fails_its_task_alone_and_is_logged_with_its_place() {
    let (rig, logged) = (Rig::new(1), &*LOGGED);
    let (line, task) = (line!(), rig.spawn(async { panic!("number {}", 7) }));
    let error = rig.block_on(task).unwrap_err();
    let message = error.to_string();
    assert!(message.starts_with(&format!("task spawned at {}:{line}:", file!())), "{message}");
    assert!(message.ends_with("panicked: number 7") && logged.has(&message), "{message}");
    assert!(error.is_panic() && error.into_panic().is_some());
    assert_eq!(rig.block_on(rig.spawn(async { 1 })).unwrap(), 1);
}

/// ros2_rust#613
#[test]
fn a_panic_fails_one_job_and_is_named_even_if_nobody_holds_the_handle() {
    let (rig, logged) = (Rig::new(1), &*LOGGED);
    let mut dag = rig.dag("faulty").period(ms(10));
    let first = dag.source("first", async |job| job.index());
    let middle =
        dag.stage("middle", &first, async |n| if *n == 5 { panic!("planned") } else { *n });
    let log = rig.log.clone();
    dag.stage("last", &middle, async move |n| log.push(n));
    drop(dag.spawn().unwrap());
    rig.spawn_periodic(ms(10), |_| async {});
    rig.advance_in_steps(ms(10), 99);

    assert_eq!(rig.log.take()[3..7], ["3", "4", "6", "7"]);
    let report = rig.report();
    let counts = report.dags.iter().map(|dag| (dag.completed, dag.failed, dag.missed));
    assert_eq!(Vec::from_iter(counts), [(99, 1, 1), (100, 0, 0)]);
    let message = "job 5 of faulty/middle panicked: planned";
    assert!(logged.has(message) && report.to_string().ends_with(message));
}

#[test]
fn a_stage_that_always_fails_keeps_its_state_and_each_new_cause_is_logged() {
    let (rig, logged) = (Rig::new(1), &*LOGGED);
    let mut dag = rig.dag("noisy").period(ms(1000));
    let number = dag.try_source_with("read", 0, async |tries, _| {
        *tries += 1;
        Err::<u8, _>(if *tries == 3 { "overheated" } else { "bad checksum" }.into())
    });
    let log = rig.log.clone();
    dag.stage("fallback", number.optional(), async move |number| log.push(number.is_none()));
    let dag = dag.spawn().unwrap();
    rig.advance_in_steps(ms(1000), 11);

    assert_eq!(rig.log.take(), ["true"; 12]);
    assert_eq!(balanced(&dag).failed, 12);
    let expected = [
        "job 0 of noisy/read failed: bad checksum",
        "job 2 of noisy/read failed: overheated (after 1 not logged)",
        "job 10 of noisy/read failed: bad checksum (after 7 not logged)",
    ];
    assert_eq!(logged.containing("noisy/read"), expected);
}

#[test]
fn errors_that_all_differ_do_not_flood_the_log_or_hide_a_failed_hook() {
    let (rig, logged) = (Rig::new(1), &*LOGGED);
    let mut dag = rig.dag("varied").period(ms(1));
    let stage = dag
        .try_source_with("read", (), async |_, job| Err::<(), _>(job.index().to_string().into()));
    dag.on_stop(&stage, async |()| panic!("planned"));
    dag.spawn().unwrap();
    rig.advance_in_steps(ms(1), 99);
    drop(rig);
    let lines = logged.containing("varied/read");
    assert_eq!(
        lines[10..],
        ["the stop hook of varied/read panicked: planned (after 90 not logged)"]
    );
}

#[test]
fn a_dag_that_stops_on_failure_gives_the_error_to_join() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("strict").period(ms(10)).on_failure(OnFailure::Stop);
    dag.try_source("parse", async |job| Ok(["1", "x"][job.index() as usize].parse::<u8>()?));
    dag.source("slow", async |job| redag::time::sleep(HOUR * job.index() as u32).await);
    let dag = dag.spawn().unwrap();
    rig.advance(ms(10));
    let failure = rig.block_on(dag.join()).unwrap_err();
    assert_eq!((&*failure.stage, failure.job()), ("strict/parse", Some(1)));
    assert!(matches!(failure.cause, Cause::Error(error) if error.is::<std::num::ParseIntError>()));
    let stats = balanced(&dag);
    assert_eq!((stats.completed, stats.failed, stats.released), (1, 1, 2));
}

/// tokio#4430
#[test]
fn an_unclaimed_output_may_panic_in_its_destructor() {
    let rig = Rig::new(1);
    let bomb = || {
        let log = rig.log.clone();
        async move {
            on_drop(move || {
                log.push("went off");
                panic!("planned");
            })
        }
    };
    let hold = rig.hold_worker();
    drop(rig.spawn(bomb()));
    let dropped_later = rig.spawn(bomb());
    drop(hold);
    rig.settle();
    drop(dropped_later);
    rig.settle();
    assert_eq!(rig.log.take(), ["went off"; 2]);
}

#[test]
fn a_future_or_a_payload_may_panic_in_its_destructor() {
    let rig = Rig::new(1);
    let aborted = rig.spawn(hold(on_drop(|| panic!("planned"))));
    aborted.abort();
    assert!(rig.block_on(aborted).unwrap_err().is_panic());
    let payload = rig.spawn(async { std::panic::panic_any(on_drop(|| panic!("planned"))) });
    assert!(rig.block_on(payload).unwrap_err().to_string().ends_with("(not a string)"));
}

#[test]
fn a_stages_values_and_state_may_panic_in_their_destructors() {
    let rig = Rig::new(1);
    let bomb = || on_drop(|| panic!("planned"));
    let mut dag = rig.dag("bombs").period(ms(10));
    let value = dag.source_with("source", bomb(), async move |_, _| bomb());
    let nothing = dag.try_source("nothing", async |_| Err::<(), _>(redag::Skip.into()));
    dag.stage("skipped", (&value, &nothing), async |_| ());
    dag.source("sink", async move |_| bomb());
    let dag = dag.spawn().unwrap();
    rig.advance(ms(10));
    assert_eq!(rig.stop(&dag).failed, 2);
}

#[test]
fn a_job_that_panics_as_it_is_cancelled_is_followed_by_its_stop_hook() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("bomb").period(ms(10));
    let stage = dag.source_with("stage", rig.log.clone(), async |_, _| {
        hold(on_drop(|| panic!("planned"))).await
    });
    dag.on_stop(&stage, async |log| log.push("hook"));
    let dag = dag.spawn().unwrap();
    rig.settle();
    dag.abort();
    rig.block_on(dag.join()).unwrap();
    assert_eq!(rig.log.take(), ["hook"]);
    assert_eq!(
        dag.stats().last_failure.unwrap().to_string(),
        "job 0 of bomb/stage panicked: planned"
    );
}

#[test]
fn several_unread_messages_may_panic_in_their_destructors() {
    let (mut sim, log) = (simulation(1), Log::default());
    let filled = || {
        let (sender, receiver) = sim.keep_last(4);
        for _ in 0..3 {
            let log = log.clone();
            let bomb = on_drop(move || {
                log.push("dropped");
                panic!("planned");
            });
            assert!(sender.push((ms(1), bomb)).is_ok());
        }
        (sender, receiver)
    };
    drop(filled());

    let ((_open, held), silent) = (filled(), futures::stream::pending::<(Duration, ())>());
    let mut join = redag::sync::join::by_stamp(ms(1), 4, (held, silent));
    assert!(join.next().now_or_never().is_none());
    drop(join);

    let ((_open, events), mut dag) = (filled(), sim.dag("backlog").period(ms(1)));
    let event = dag.trigger("event", events);
    dag.stage("slow", &event, async |event| hold(event).await);
    dag.spawn().unwrap();
    sim.run_for(ms(1));
    drop(sim);
    assert_eq!(log.take().len(), 9);
}
