//! What the holder of a DAG's handle learns of a panic.

use crate::rig::*;
use redag::OnFailure;
use redag::monitor::Cause;

/// ros2_rust#613
#[test]
fn the_handle_names_the_stage_that_panicked_and_another_dag_loses_no_job() {
    for (on_failure, completed) in [(OnFailure::Continue, 99), (OnFailure::Stop, 5)] {
        let mut sim = simulation(1);
        let mut dag = sim.dag("panicky").period(ms(10)).on_failure(on_failure);
        let (log, first) = (Log::default(), dag.source("first", async |job| job.index()));
        let middle =
            dag.stage("middle", &first, async |n| if *n == 5 { panic!("planned") } else { *n });
        dag.stage_with("last", log.clone(), &middle, async |log, n| log.push(n));
        let (dag, other) = (dag.spawn().unwrap(), sim.spawn_periodic(ms(10), |_| async {}));
        sim.run_for(ms(995));

        let failure = match on_failure {
            OnFailure::Stop => sim.block_on(dag.join()).unwrap_err(),
            _ => dag.stats().last_failure.unwrap(),
        };
        assert_eq!((&*failure.stage, failure.job()), ("panicky/middle", Some(5)));
        assert!(matches!(failure.cause, Cause::Panic(_)), "{failure:?}");
        assert!(!log.has("5"));
        assert_eq!((balanced(&dag).completed, balanced(&other).completed), (completed, 100));
    }
}
