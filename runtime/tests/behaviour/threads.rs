//! The worker threads, as Linux sees them.

use crate::bad_input::assert_says;
use crate::faults::LOGGED;
use crate::lanes::{first_cpu, modes};
use crate::rig::*;
use procfs::process::{Process, Status, Task};
use redag::{BuildError, Runtime};
use rustix::thread::{CapabilitySet, capabilities, sched_getaffinity, set_capabilities};
use std::hint::black_box;

/// Linux can leave some out while other threads end.
pub fn threads_named(prefix: &str) -> Vec<Status> {
    let statuses =
        Process::myself().unwrap().tasks().unwrap().flatten().flat_map(|task| task.status());
    statuses.filter(|status| status.name.starts_with(prefix)).collect()
}

pub fn this_thread() -> Task {
    Process::myself()
        .unwrap()
        .task_from_tid(rustix::thread::gettid().as_raw_nonzero().get())
        .unwrap()
}

pub fn allowed_cpus() -> Vec<usize> {
    let set = sched_getaffinity(None).unwrap();
    (0..1024).filter(|&cpu| set.is_set(cpu)).collect()
}

/// Capabilities belong to a thread, and each test has its own.
pub fn give_up(capability: CapabilitySet) {
    let mut sets = capabilities(None).unwrap();
    sets.effective.remove(capability);
    set_capabilities(None, sets).unwrap();
}

#[test]
fn workers_are_named_and_set_up_before_build_returns_and_joined_by_the_drop() {
    let log = Log::default();
    let started = log.clone();
    let hook = move || started.push(std::thread::current().name().unwrap());
    let rig = Rig::from(Runtime::builder().workers(2).thread_name("named").on_thread_start(hook));
    let mut names = log.take();
    names.sort();
    assert_eq!(names, ["named-0", "named-1"]);

    let guard = log.on_drop("thread ended");
    rig.block_on(rig.spawn(async { AT_EXIT.set(Some(guard)) })).unwrap();
    drop(rig);
    assert_eq!(log.take(), ["thread ended"]);
    wait_until(|| threads_named("named-").is_empty());
}

#[test]
fn a_larger_stack_holds_a_larger_frame() {
    let rig = Rig::from(Runtime::builder().workers(1).stack_size(64 << 20));
    let task = rig.spawn(async { black_box(&mut [1_u8; 16 << 20])[12_345] });
    assert_eq!(rig.block_on(task).unwrap(), 1);
}

#[test]
fn workers_are_pinned_to_the_chosen_cpus() {
    let last = *allowed_cpus().last().unwrap();
    let rig = Rig::from(Runtime::builder().cpus([last, last]).thread_name("pinned"));
    assert_eq!(rig.block_on(rig.spawn(async { allowed_cpus() })).unwrap(), [last]);
    wait_until(|| threads_named("pinned-").len() == 1);
}

#[test]
fn a_cpu_that_is_not_there_is_refused_and_no_thread_is_left() {
    let real = allowed_cpus()[0];
    for (cpus, missing) in
        [(vec![1023], 1023), (vec![real, 1023], 1023), (vec![usize::MAX], usize::MAX)]
    {
        let error = Runtime::builder().cpus(cpus).thread_name("absent").build().unwrap_err();
        assert_says(error, &format!("CPU {missing} is not available"), &format!("such as [{real}"));
        wait_until(|| threads_named("absent-").is_empty());
    }
}

#[test]
fn more_workers_than_cpus_draws_a_warning() {
    let logged = &*LOGGED;
    Rig::from(Runtime::builder().cpus([allowed_cpus()[0]]).workers(7));
    assert!(logged.has(
        "7 workers share 1 CPUs, so the OS decides which runs and urgent work can wait for \
         milliseconds; pass at most 1 to `workers`"
    ));
}

/// Run in a process of its own by the next test, since it changes the whole process.
#[test]
#[ignore]
fn memory_locking_in_this_process() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    let build = || Runtime::builder().workers(1).lock_memory(true).build();
    match build() {
        Ok(_) => assert!(this_thread().status().unwrap().vmlck.unwrap() > 0),
        Err(error) => assert!(matches!(error, BuildError::LockMemory(_))),
    }
    rustix::mm::munlockall().unwrap();
    give_up(CapabilitySet::IPC_LOCK);
    setrlimit(Resource::Memlock, Rlimit { current: Some(0), maximum: Some(0) }).unwrap();
    assert_says(build().unwrap_err(), "memory could not be locked", "ulimit -l");
}

#[test]
fn memory_is_locked_or_the_refusal_names_the_remedy() {
    let mut test = std::process::Command::new(std::env::current_exe().unwrap());
    let output = test.args(["--ignored", "memory_locking_in_this_process"]).output().unwrap();
    assert_says(String::from_utf8_lossy(&output.stdout), "1 passed", "0 failed");
}

/// ros2_rust#666
#[test]
fn an_idle_runtime_makes_no_wake_ups() {
    for mode in modes() {
        let runtime =
            Runtime::builder().workers(2).preemption(mode).thread_name("idle").build().unwrap();
        (0..100).for_each(|_| drop(runtime.spawn(hold(()))));
        runtime.spawn(async { redag::time::sleep(HOUR).await });
        runtime.spawn_periodic(HOUR, |_| async {});
        runtime.spawn_periodic(ms(1), |_| async {}).pause();

        // A worker that ticked or spun, however slowly, would never be still for this long.
        let activity = || {
            let of =
                |status: &Status| (status.state.starts_with('S'), status.voluntary_ctxt_switches);
            Vec::from_iter(threads_named("idle-").iter().map(of))
        };
        wait_until(|| {
            let before = activity();
            std::thread::sleep(ms(1100));
            before.len() >= 2 && before.iter().all(|&(asleep, _)| asleep) && before == activity()
        });
    }
}

#[test]
fn a_timed_shutdown_leaves_only_the_stuck_thread_and_that_ends_with_its_poll() {
    let _turn = first_cpu();
    for mode in modes() {
        let rig = Rig::from(Runtime::builder().workers(2).preemption(mode).thread_name("left"));
        let dag = rig.spawn_periodic_with(HOUR, rig.log.clone(), async |log, _| {
            log.push("stuck");
            log.wait_for("go on");
        });
        rig.log.wait_for("stuck");
        assert_eq!(rig.runtime.shutdown_timeout(ms(500)).unwrap_err().stuck.len(), 1);
        wait_until(|| threads_named("left-").len() == 1);
        rig.log.push("go on");
        wait_until(|| threads_named("left-").is_empty());
        assert!(dag.is_finished());
    }
}
