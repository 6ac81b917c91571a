//! The 500 Hz differential drive of `redag-examples`, as a ROS node.
//!
//! | | |
//! |---|---|
//! | `cmd_vel` (in) | the speed to drive at; the wheels stop 100 ms after the last |
//! | `odom` (out) | the pose and speed, at 50 Hz |
//! | `~/emergency_stop` | stops the motors for good |
//! | `top_speed` | a parameter, in m/s |

use futures::channel::oneshot;
use redag::Priority;
use redag_examples::drive::{Base, Drive, Pose, Twist};
use redag_ros::Node;
use redag_ros::r2r::nav_msgs::msg::Odometry;
use redag_ros::r2r::std_srvs::srv::Trigger;
use redag_ros::r2r::{QosProfile, geometry_msgs};
use serde::{Deserialize, Serialize};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
struct Limits {
    top_speed: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { top_speed: 1.0 }
    }
}

fn odometry(node: &Node, Pose { x, y, heading }: Pose, twist: Twist) -> Odometry {
    let mut odom = Odometry { child_frame_id: "base_link".into(), ..Odometry::default() };
    (odom.header.stamp, odom.header.frame_id) = (node.now(), "odom".into());
    let (pose, speed) = (&mut odom.pose.pose, &mut odom.twist.twist);
    (pose.position.x, pose.position.y) = (x, y);
    (pose.orientation.z, pose.orientation.w) = (heading / 2.0).sin_cos();
    (speed.linear.x, speed.angular.z) = (twist.linear, twist.angular);
    odom
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (ros, node) = redag_ros::start("diff_drive", redag::Runtime::builder())?;
    let limits = node.parameters(|limits: &Limits| match limits.top_speed {
        0.0..=2.0 => Ok(()),
        _ => Err("top_speed must be from 0 to 2 m/s".into()),
    })?;
    let (base, (button, emergency)) = (Base::default(), oneshot::channel());
    let drive = Drive::start(&node, &base, emergency)?;

    let mut dag = node.dag("cmd_vel").period(PERIOD);
    let qos = QosProfile::default().keep_last(1);
    let wish = node.trigger::<geometry_msgs::msg::Twist>(&mut dag, "cmd_vel", qos)?;
    dag.stage_with("limit", (drive.clone(), limits), &wish, async |(drive, limits), wish| {
        let top = limits.get().top_speed;
        drive.command(Twist { linear: wish.linear.x.clamp(-top, top), angular: wish.angular.z });
    });
    dag.spawn()?;

    let odom =
        node.queued_publisher("odom", QosProfile::default(), Priority::from_period(PERIOD))?;
    let (mut dag, clock, wheels) = (node.dag("odom").period(PERIOD), node.clone(), base.clone());
    dag.try_source("publish", async move |_job| {
        Ok(odom.publish(odometry(&clock, drive.pose(), wheels.speeds().into()))?)
    });
    dag.spawn()?;

    let press = async |button: &mut Option<oneshot::Sender<()>>, _request| {
        let _it_may_have_stopped = button.take().map(|button| button.send(()));
        Trigger::Response { success: true, message: "stopped".into() }
    };
    node.serve_with::<Trigger::Service, _>(
        "~/emergency_stop",
        Priority::HIGHEST,
        Some(button),
        press,
    )?;

    log::info!("ready");
    ros.run()?;
    println!("motors at {:?}", base.motors());
    Ok(())
}
