//! Making channels, which keep time by their runtime's clock.

use super::Handle;
use crate::sync::{self, KeepLastSender, Latest, LatestSender, LosslessSender, Receiver};

impl Handle {
    /// A channel that holds the newest `depth` messages. Sending never waits: it drops the oldest
    /// message, and counts it.
    ///
    /// Messages are moved, not copied. To give one to several channels, send an `Arc`.
    ///
    /// ```
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let (lidar, mut scans) = runtime.keep_last(2);
    /// (1..=5).try_for_each(|scan| lidar.push(scan))?;
    /// assert_eq!(runtime.block_on(scans.recv()), Some(4));
    /// assert_eq!(scans.dropped(), 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `depth` is not from 1 to 1,048,576. Room for that many is allocated at once.
    #[track_caller]
    pub fn keep_last<T>(&self, depth: usize) -> (KeepLastSender<T>, Receiver<T>) {
        sync::keep_last(self.scheduler().clone(), depth)
    }

    /// A channel that holds `capacity` messages and drops none: senders wait for room.
    ///
    /// A fast DAG that sends to a slow one is then held to its pace, whatever their priorities.
    ///
    /// ```
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let (planner, mut waypoints) = runtime.lossless(1);
    /// runtime.spawn(async move {
    ///     for waypoint in 0..100 {
    ///         planner.send(waypoint).await?;
    ///     }
    ///     Ok::<_, redag::sync::SendError<_>>(())
    /// });
    /// assert!(std::iter::from_fn(|| waypoints.blocking_recv()).eq(0..100));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `capacity` is not from 1 to 1,048,576. Room for that many is allocated at once.
    #[track_caller]
    pub fn lossless<T>(&self, capacity: usize) -> (LosslessSender<T>, Receiver<T>) {
        sync::lossless(self.scheduler().clone(), capacity)
    }

    /// A cell that holds the newest value, which any number of readers share. Neither sending nor
    /// sampling waits.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let (joystick, command) = runtime.latest::<f64>();
    /// runtime.spawn_periodic_with(Duration::from_millis(2), command, async |command, _job| {
    ///     let fresh = command.sample().filter(|speed| speed.age() < Duration::from_millis(100));
    ///     println!("driving at {}", fresh.map_or(0.0, |speed| *speed));
    /// });
    /// joystick.set(0.5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn latest<T>(&self) -> (LatestSender<T>, Latest<T>) {
        sync::latest(self.scheduler().clone())
    }
}
