//! The handlers, which are the same for every contender: each notes when it started.

use crate::ros::schedule::now;
use crate::ros::source::{CLOUD_BYTES, TICKS};
use redag_ros::r2r::sensor_msgs::msg::PointCloud2;
use redag_ros::r2r::std_msgs::msg::UInt64;
use serde::{Deserialize, Serialize};
use std::sync::Mutex;
use std::time::Duration;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Arrival {
    pub stamp: Duration,
    pub handled: Duration,
}

pub struct Inbox {
    ticks: Mutex<Vec<Arrival>>,
    clouds: Mutex<Vec<Arrival>>,
}

impl Inbox {
    pub fn new(window: Duration) -> Self {
        // Room for the warm-up too, so that no handler has to grow it.
        let ticks = Vec::with_capacity(2 * window.div_duration_f64(TICKS.period) as usize);
        Self { ticks: Mutex::new(ticks), clouds: Mutex::default() }
    }

    pub fn tick(&self, tick: &UInt64) {
        let arrival = Arrival { handled: now(), stamp: Duration::from_nanos(tick.data) };
        self.ticks.lock().unwrap().push(arrival);
    }

    /// Only a whole cloud counts.
    pub fn cloud(&self, cloud: &PointCloud2) {
        let (handled, stamp) = (now(), &cloud.header.stamp);
        if cloud.data.len() == CLOUD_BYTES {
            let stamp = Duration::new(stamp.sec as u64, stamp.nanosec);
            self.clouds.lock().unwrap().push(Arrival { stamp, handled });
        }
    }

    /// The ticks and the clouds so far, in the order of their stamps.
    pub fn arrivals(&self) -> (Vec<Arrival>, Vec<Arrival>) {
        (self.ticks.lock().unwrap().clone(), self.clouds.lock().unwrap().clone())
    }
}
