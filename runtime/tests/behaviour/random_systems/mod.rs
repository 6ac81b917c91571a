//! Random sets of DAGs on real threads, with their events checked against the promises.

mod checks;
mod plan;
mod system;

use crate::rig::seeded;
use proptest::test_runner::TestRunner;

#[test]
fn random_systems_keep_the_promises() {
    let result = TestRunner::new(seeded(256)).run(&plan::systems(), |plan| {
        for (dag, record) in plan.dags.iter().zip(system::run(&plan)) {
            checks::all(dag, &record);
        }
        Ok(())
    });
    result.unwrap();
}
