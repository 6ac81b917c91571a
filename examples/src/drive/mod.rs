//! A 500 Hz controller for a differential drive.
//!
//! ```text
//! encoders --> speeds --+--> odometry
//!                       `--> pid --> motors
//! command ------------------^
//! ```
//!
//! The wheels are brought to rest when commands stop coming, and the motors are set to zero
//! however the DAG ends: by a stop, the emergency stop, a failed encoder or the runtime's shutdown.

mod base;
mod kinematics;
mod pid;

pub use base::Base;
pub use kinematics::{Pose, Twist, Wheels};

use futures::channel::oneshot;
use pid::Pid;
use redag::sync::{Latest, LatestSender};
use redag::{DagError, DagHandle, Handle, OnFailure, Priority, Skip, ThisJob};
use std::time::Duration;

pub const PERIOD: Duration = Duration::from_millis(2);
pub const COMMAND_TIMEOUT: Duration = Duration::from_millis(100);

/// A running controller, as the rest of the robot sees it.
#[derive(Clone, Debug)]
pub struct Drive {
    pub dag: DagHandle,
    command: LatestSender<Twist>,
    pose: Latest<Pose>,
}

impl Drive {
    /// Starts controlling `base`. A message on `emergency` stops it for good, and so does losing
    /// the sender, as a cut wire would.
    pub fn start(
        runtime: &Handle,
        base: &Base,
        emergency: oneshot::Receiver<()>,
    ) -> Result<Self, DagError> {
        let ((command, commands), (published, pose)) =
            (runtime.latest::<Twist>(), runtime.latest());
        let mut dag = runtime.dag("drive").period(PERIOD).on_failure(OnFailure::Stop);

        let hardware = base.clone();
        let travel = dag.try_source("encoders", async move |_job| Ok(hardware.read_encoders()?));

        // A speed takes two readings, so the first job has none and its successors skip it.
        let speeds = dag.try_stage_with("speeds", None, &travel, async |previous, reading| {
            let (travel, read_at) = *reading;
            let (earlier, earlier_at) = previous.replace(*reading).ok_or(Skip)?;
            let dt = read_at
                .checked_duration_since(earlier_at)
                .filter(|dt| !dt.is_zero())
                .ok_or(Skip)?;
            Ok((Wheels::rate(earlier, travel, dt), dt))
        });

        dag.stage_with("odometry", Pose::default(), &speeds, async move |pose, speeds| {
            let (speeds, dt) = *speeds;
            pose.advance(speeds.into(), dt);
            published.set(*pose);
        });

        let target = dag.stage("command", &commands, async |command| match command {
            Some(twist) if twist.age() <= COMMAND_TIMEOUT => Wheels::from(*twist),
            _ => Wheels::default(),
        });

        let pids = (Pid::default(), Pid::default());
        let inputs = (&target, &speeds, ThisJob);
        let drive =
            dag.stage_with("pid", pids, inputs, async |(left, right), (target, speeds, job)| {
                let (measured, dt) = (speeds.0, job.since_previous());
                Wheels {
                    left: left.step(target.left, measured.left, dt),
                    right: right.step(target.right, measured.right, dt),
                }
            });

        let motors = dag.stage_with("motors", base.clone(), &drive, async |base, drive| {
            base.set_motors(*drive);
        });
        dag.on_stop(&motors, async |base| base.set_motors(Wheels::default()));

        let dag = dag.spawn()?;
        let to_abort = dag.clone();
        runtime.spawn_with_priority(Priority::HIGHEST, async move {
            let _pressed_or_cut = emergency.await;
            to_abort.abort();
        });
        Ok(Self { dag, command, pose })
    }

    /// Drives at `twist` until the next command, or for [`COMMAND_TIMEOUT`] if none comes.
    pub fn command(&self, twist: Twist) {
        self.command.set(twist);
    }

    /// Where odometry puts the robot.
    pub fn pose(&self) -> Pose {
        self.pose.sample().map_or_else(Pose::default, |pose| *pose)
    }
}
