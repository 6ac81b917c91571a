//! The hook for misses and failures.

use crate::rig::*;
use redag::sim::work;
use redag::{Alert, DagHandle};
use std::sync::{Arc, OnceLock, mpsc};

#[test]
fn each_miss_and_failure_is_told_in_order() {
    let (mut sim, log) = (simulation(1), Log::default());
    let hook = log.clone();
    let dag = sim.dag("alerts").period(ms(10)).cancel_at_deadline();
    let mut dag = dag.on_alert(move |alert| hook.push(alert));
    dag.try_source("stage", async |job| {
        match job.index() {
            1 => work(ms(32)).await,
            5 => work(HOUR).checkpoint_every(ms(1)).await,
            7 => return Err("planned".into()),
            _ => {}
        }
        Ok(())
    });
    let dag = dag.spawn().unwrap();
    sim.run_for(ms(100));
    let expected = [
        "job 1 ended 22ms after its deadline",
        "2 releases were skipped",
        "job 5 was cancelled at its deadline",
        "job 7 of alerts/stage failed: planned",
    ];
    assert_eq!((log.take(), balanced(&dag).missed), (expected.map(String::from).into(), 5));
}

#[test]
fn a_hook_that_blocks_delays_no_job_and_is_told_what_it_missed() {
    let rig = Rig::new(1);
    let ((hold, released), (told, alerts)) = (mpsc::channel::<()>(), mpsc::channel());
    let clock = rig.clock.clone();
    let dag = rig.dag("late").period(ms(2)).deadline(us(1)).on_alert(move |alert| {
        told.send(alert).unwrap();
        released.recv().unwrap_err();
    });
    let dag = dag.spawn_periodic_with(clock, async |clock, _| clock.advance(ms(1))).unwrap();
    assert!(matches!(alerts.recv().unwrap(), Alert::Late { job: 0, .. }));
    rig.advance_in_steps(ms(1), 1500);
    assert_eq!(rig.stop(&dag).completed, 1501);
    drop(hold);
    let rest = Vec::from_iter(alerts);
    assert!(rest.len() == 1025 && matches!(rest[1024], Alert::Lost(476)), "{:?}", rest.last());
}

#[test]
fn a_hook_may_panic_or_hold_its_own_dag_and_is_dropped_by_shutdown() {
    let Rig { runtime, log, clock, .. } = Rig::new(1);
    let own = Arc::new(OnceLock::<DagHandle>::new());
    let (hook, guard, held) = (log.clone(), log.on_drop("hook dropped"), own.clone());
    let dag = runtime.dag("own").period(ms(1)).offset(ms(1)).on_alert(move |alert| {
        let _kept = (&guard, &held);
        hook.push(alert);
        panic!("planned");
    });
    own.set(dag.spawn_periodic(|_| async { panic!("too") }).unwrap()).unwrap();
    for job in 0..2 {
        clock.advance(ms(1));
        log.wait_for(&format!("job {job} of own panicked: too"));
    }
    drop(runtime);
    assert!(log.has("hook dropped"));
}

#[test]
fn a_dag_that_hangs_or_starves_is_told_of_while_it_does() {
    let (mut sim, log) = (simulation(1), Log::default());
    let watched = |name: &'static str| {
        let log = log.clone();
        sim.dag(name).period(ms(20)).on_alert(move |alert| log.push(format!("{name}: {alert}")))
    };
    watched("hung").priority(rate(1)).spawn_periodic(|_| hold(())).unwrap();
    watched("starved").spawn_periodic(|_| async {}).unwrap();
    sim.spawn_with_priority(rate(2), work(HOUR).checkpoint_every(ms(1)));
    sim.run_for(ms(22));
    assert_eq!(log.take(), ["hung: job 0 is past its deadline", "starved: 1 release was skipped"]);
    sim.run_for(ms(100));
    assert_eq!(
        [log.containing("hung: "), log.containing("starved: ")].map(|l| l.len() >= 2),
        [true; 2]
    );
    assert!(sim.report().dags[0].is_overdue);
}
