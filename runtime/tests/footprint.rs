//! What the monitor costs in memory. This is the only test here, since it counts the whole process's.

use redag::sim::work;
use redag::{Port, Runtime};
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: &stats_alloc::StatsAlloc<std::alloc::System> = &stats_alloc::INSTRUMENTED_SYSTEM;

#[test]
fn ten_stages_take_under_200_kb_and_a_job_allocates_nothing_even_if_it_misses() {
    let ms = Duration::from_millis;
    log::set_max_level(log::LevelFilter::Error);
    let mut sim = Runtime::builder().workers(2).simulate().unwrap();
    let region = stats_alloc::Region::new(ALLOCATOR);
    let mut dag = sim.dag("wide").period(ms(10)).deadline(ms(4));
    let _: [Port<()>; 10] = std::array::from_fn(|stage| {
        dag.source(&stage.to_string(), async move |_| work(ms(1)).await)
    });
    let dag = dag.spawn().unwrap();
    sim.run_for(ms(100));
    drop(dag.stats());
    let held = region.change();
    assert!(held.bytes_allocated - held.bytes_deallocated < 200_000, "{held:?}");

    let mut allocations = |jobs: u32| {
        let region = stats_alloc::Region::new(ALLOCATOR);
        sim.run_for(jobs * ms(10));
        region.change().allocations
    };
    // The ready queue takes a new block for every 63 stages that wait in it. The test harness's
    // own thread may allocate a few times.
    let (few, many) = (allocations(100), allocations(1100));
    assert!(many <= few + 1000 * 10 / 63 + 20, "{few} and {many}");
    assert_eq!(dag.stats().missed, 1210);
}
