//! Drives the simulated base along an arc, goes silent, drives again, and hits the emergency stop.

use futures::channel::oneshot;
use redag::time::sleep;
use redag_examples::drive::{Base, Drive, Pose, Twist, Wheels};
use std::time::Duration;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = redag::Runtime::builder().workers(1).build()?;
    let base = Base::default();
    let (emergency_button, emergency) = oneshot::channel();
    let drive = Drive::start(&runtime, &base, emergency)?;

    let show = |moment: &str| {
        let (Pose { x, y, heading }, Wheels { left, right }) = (drive.pose(), base.motors());
        println!(
            "{moment:<16} at ({x:.2}, {y:.2}) m, {heading:.2} rad; motors {left:.2} and {right:.2} m/s"
        );
    };
    let steer = async |twist| {
        for _ in 0..25 {
            drive.command(twist);
            sleep(Duration::from_millis(20)).await;
        }
    };
    runtime.block_on(async {
        steer(Twist { linear: 0.5, angular: 1.0 }).await;
        show("turning");
        sleep(Duration::from_millis(500)).await;
        show("command timeout");
        steer(Twist { linear: 1.0, angular: 0.0 }).await;
        show("straight on");
        emergency_button.send(()).expect("the drive listens");
        drive.dag.join().await
    })?;
    show("emergency stop");
    println!("\n{}", runtime.report());
    Ok(())
}
