//! A 10 Hz lidar feeds a slow perception DAG, beside a 200 Hz IMU that feeds a control DAG.
//!
//! The robot drives straight on `cmd_vel`, and slows down for what `scan` sees. It stands still if the
//! scans stop, and its last command is always zero.

use redag_ros::r2r::QosProfile;
use redag_ros::r2r::geometry_msgs::msg::Twist;
use redag_ros::r2r::sensor_msgs::msg::{Imu, LaserScan};
use std::time::Duration;

const SCAN_GAP: Duration = Duration::from_millis(100);
const IMU_GAP: Duration = Duration::from_millis(5);

/// The nearest range that its neighbours confirm, so that a speck of dust stops nothing.
async fn clearance(scan: &LaserScan) -> f32 {
    let mut nearest = scan.range_max;
    for (beam, window) in scan.ranges.windows(3).enumerate() {
        nearest = nearest.min(window.iter().copied().fold(0.0, f32::max));
        if beam % 256 == 0 {
            redag::checkpoint().await;
        }
    }
    nearest
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (ros, node) = redag_ros::start("lidar_imu", redag::Runtime::builder())?;
    let newest = || QosProfile::sensor_data().keep_last(1);
    let (seen, ahead) = node.latest::<f32>();

    let mut dag = node.dag("perception").period(SCAN_GAP).watchdog(3 * SCAN_GAP);
    let scan = node.trigger::<LaserScan>(&mut dag, "scan", newest())?;
    dag.stage("clearance", &scan, async move |scan| seen.set(clearance(&scan).await));
    dag.spawn()?;

    let wheels = node.publisher::<Twist>("cmd_vel", QosProfile::default())?;
    let mut dag = node.dag("control").period(IMU_GAP);
    let imu = node.trigger::<Imu>(&mut dag, "imu", newest())?;
    let steer =
        dag.try_stage_with("steer", wheels, (&imu, &ahead), async |wheels, (imu, ahead)| {
            let metres =
                ahead.filter(|ahead| ahead.age() < 3 * SCAN_GAP).map_or(0.0, |ahead| *ahead);
            let mut twist = Twist::default();
            twist.linear.x = (f64::from(metres) - 0.5).clamp(0.0, 1.0);
            twist.angular.z = -0.5 * imu.angular_velocity.z;
            Ok(wheels.publish(&twist)?)
        });
    dag.on_stop(&steer, async |wheels| {
        wheels.publish(&Twist::default()).unwrap_or_else(|error| log::error!("{error}"));
    });
    dag.spawn()?;

    Ok(ros.run()?)
}
