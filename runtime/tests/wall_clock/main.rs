//! Releases do not depend on the wall clock (ros2#1080).

#![cfg(target_os = "linux")]

mod stepping;

#[test]
fn a_step_of_the_wall_clock_moves_no_release() {
    stepping::check(&redag::Runtime::builder().workers(1).build().unwrap());
}
