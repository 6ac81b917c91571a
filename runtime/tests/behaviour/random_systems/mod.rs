//! Random sets of DAGs on real threads, with their events checked against the promises.

mod checks;
mod plan;
mod system;

use proptest::test_runner::{Config, RngSeed, TestRunner};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for more, or others.
#[test]
fn random_systems_keep_the_promises() {
    let mut config =
        Config { failure_persistence: None, max_shrink_time: 20_000, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let result = TestRunner::new(config).run(&plan::systems(), |plan| {
        for (dag, record) in plan.dags.iter().zip(system::run(&plan)) {
            checks::all(dag, &record);
        }
        Ok(())
    });
    result.unwrap();
}
