//! ROS 2 nodes as [redag] pipelines, through [r2r](https://docs.rs/r2r).
//!
//! Nobody spins: messages, requests and goals reach tasks and DAGs at the priority that you give
//! them. It needs the `ros` feature, and a sourced ROS 2 to build.
//!
//! ```no_run
//! # #[cfg(feature = "ros")] {
//! use redag_ros::r2r::{QosProfile, geometry_msgs::msg::Twist, sensor_msgs::msg::LaserScan};
//! use std::time::Duration;
//!
//! let (ros, node) = redag_ros::start("brake", redag::Runtime::builder())?;
//! let wheels = node.publisher::<Twist>("cmd_vel", QosProfile::default())?;
//!
//! let mut dag = node.dag("brake").period(Duration::from_millis(25));
//! let scan = node.trigger::<LaserScan>(&mut dag, "scan", QosProfile::sensor_data())?;
//! let drive = dag.try_stage_with("drive", wheels, &scan, async |wheels, scan| {
//!     let mut twist = Twist::default();
//!     twist.linear.x = if scan.ranges.iter().all(|&range| range > 0.5) { 0.3 } else { 0.0 };
//!     Ok(wheels.publish(&twist)?)
//! });
//! dag.on_stop(&drive, async |wheels| _ = wheels.publish(&Twist::default()));
//! dag.spawn()?;
//!
//! ros.run()?; // until Ctrl-C or SIGTERM
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Call on a `Node` |
//! |---|---|
//! | receive messages | `trigger` to release a DAG, `subscribe_latest` to sample, `subscribe` in a task |
//! | send messages | `publisher`, or `queued_publisher` where it must not block |
//! | offer or use a service | `serve`, `client` |
//! | offer or use an action | `action_server`, `action_client` |
//! | declare parameters | `parameters` |

#![cfg(feature = "ros")]
#![warn(missing_docs, unreachable_pub, unnameable_types, clippy::missing_errors_doc)]

pub mod action;
mod client;
mod diagnostics;
mod error;
mod logger;
mod mismatch;
mod node;
mod parameters;
mod publisher;
mod reader;
mod readers;
mod real_time;
mod replies;
mod ros;
mod service;
mod shared;
mod signals;
mod subscription;

pub use client::Client;
pub use error::{Error, Result};
pub use node::Node;
pub use parameters::Parameters;
pub use publisher::{Publisher, QueuedPublisher};
pub use r2r;
pub use ros::{Ros, start};
pub use service::Server;

/// Tests the programs in those pages of the manual that need ROS.
#[cfg(doctest)]
#[doc = include_str!("../../docs/tutorial.md")]
#[doc = include_str!("../../docs/from-rclcpp.md")]
struct Manual;

/// A ROS message type, as r2r generates them.
pub trait Message: r2r::WrappedTypesupport + Send + Sync + 'static {}

impl<T: r2r::WrappedTypesupport + Send + Sync + 'static> Message for T {}

/// A ROS service type, such as `r2r::std_srvs::srv::Trigger::Service`.
pub trait Service:
    r2r::WrappedServiceTypeSupport<Request: Message, Response: Message> + Send + Sync + 'static
{
}

impl<T> Service for T where
    T: r2r::WrappedServiceTypeSupport<Request: Message, Response: Message> + Send + Sync + 'static
{
}
