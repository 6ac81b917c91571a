//! redag's behaviour through its public interface, checked by the order of events and on a manual
//! clock. A name such as `rclcpp#2771` marks a fault that users of another executor reported.

mod bad_input;
mod dags;
mod faults;
#[cfg(target_os = "linux")]
mod lanes;
mod order;
mod permits;
mod preemption;
mod races;
mod random_systems;
mod releases;
mod rig;
#[cfg(target_os = "linux")]
mod scale;
mod shutdown;
mod statistics;
mod steering;
mod stopping;
mod tasks;
#[cfg(target_os = "linux")]
mod threads;
mod timers;
