//! redag's behaviour through its public interface, checked by the order of events and in virtual
//! time. A name such as `rclcpp#2771` marks a fault that users of another executor reported.

mod alerts;
mod bad_input;
mod blame;
#[cfg(target_os = "linux")]
mod blocking;
mod bursts;
mod channels;
mod clocks;
mod dags;
mod faults;
mod joins;
#[cfg(target_os = "linux")]
mod lanes;
mod monitor;
mod mutex;
mod order;
mod overlap;
mod overruns;
#[cfg(target_os = "linux")]
mod own_threads;
mod panics_by_handle;
mod permits;
mod preemption;
mod races;
mod random_systems;
mod releases;
mod rig;
#[cfg(target_os = "linux")]
mod scale;
mod shutdown;
mod simulation;
mod statistics;
mod steering;
mod stopping;
mod tasks;
#[cfg(target_os = "linux")]
mod threads;
mod timers;
mod traces;
mod triggers;
