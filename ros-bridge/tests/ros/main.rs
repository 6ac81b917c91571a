//! The bridge against rclpy, over real DDS. Run it through `with-ros`.

mod actions;
mod examples;
mod idle;
mod parameters;
mod process;
mod rig;
mod services;
#[path = "../../../runtime/tests/wall_clock/stepping.rs"]
mod stepping;
mod time;
mod topics;
