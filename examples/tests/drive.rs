//! The differential drive, on a clock that the tests advance.

use futures::channel::oneshot;
use redag::Runtime;
use redag::time::ExternalClock;
use redag_examples::drive::{Base, COMMAND_TIMEOUT, Drive, PERIOD, Twist, Wheels};
use std::time::Duration;

const FORWARD: Twist = Twist { linear: 0.5, angular: 0.0 };
const SECOND: Duration = Duration::from_secs(1);

struct Robot {
    runtime: Runtime,
    clock: ExternalClock,
    base: Base,
    drive: Drive,
    button: oneshot::Sender<()>,
}

impl Robot {
    fn after_a_second_of(twist: Twist) -> Self {
        let clock = ExternalClock::new();
        let runtime = Runtime::builder().workers(1).clock(clock.clone()).build().unwrap();
        let (base, (button, emergency)) = (Base::default(), oneshot::channel());
        let drive = Drive::start(&runtime, &base, emergency).unwrap();
        let robot = Self { runtime, clock, base, drive, button };
        robot.run(SECOND, Some(twist));
        assert_ne!(robot.base.motors(), Wheels::default());
        robot
    }

    fn run(&self, span: Duration, command: Option<Twist>) {
        self.runtime.block_on(async {
            for _ in 0..span.as_nanos() / PERIOD.as_nanos() {
                // With one worker, a plain task runs only once the job is over.
                redag::spawn(async {}).await.unwrap();
                command.into_iter().for_each(|twist| self.drive.command(twist));
                self.clock.advance(PERIOD);
            }
            redag::spawn(async {}).await.unwrap();
        });
    }

    fn assert_moves_at(&self, expected: Twist) {
        let actual = Twist::from(self.runtime.block_on(async { self.base.speeds() }));
        let error = (actual.linear - expected.linear).hypot(actual.angular - expected.angular);
        assert!(error < 0.001, "{actual:?} is not {expected:?}");
    }
}

#[test]
fn the_pid_overcomes_friction_and_odometry_follows_the_arc() {
    let arc = Twist { linear: 0.5, angular: 1.0 };
    let robot = Robot::after_a_second_of(arc);
    robot.assert_moves_at(arc);

    let pose = robot.drive.pose();
    assert!((0.95..1.0).contains(&pose.heading), "{pose:?}");
    assert!((pose.x.hypot(pose.y - 0.5) - 0.5).abs() < 0.001, "{pose:?} is off the circle");
    let stats = robot.drive.dag.stats();
    assert_eq!((stats.completed, stats.missed), (501, 0));
}

#[test]
fn silence_brings_the_wheels_to_rest_and_a_new_command_moves_them() {
    let robot = Robot::after_a_second_of(FORWARD);
    robot.run(COMMAND_TIMEOUT - PERIOD, None);
    robot.assert_moves_at(FORWARD);
    robot.run(SECOND, None);
    robot.assert_moves_at(Twist::default());
    robot.run(SECOND, Some(FORWARD));
    robot.assert_moves_at(FORWARD);
}

#[test]
fn the_emergency_stop_zeroes_the_motors_when_pressed_or_cut() {
    for pressed in [true, false] {
        let Robot { runtime, base, drive, button, .. } = Robot::after_a_second_of(FORWARD);
        if pressed {
            button.send(()).unwrap()
        } else {
            drop(button)
        }
        runtime.block_on(drive.dag.join()).unwrap();
        assert_eq!(base.motors(), Wheels::default());
    }
}

#[test]
fn a_stop_zeroes_the_motors() {
    let robot = Robot::after_a_second_of(FORWARD);
    robot.drive.dag.stop();
    robot.runtime.block_on(robot.drive.dag.join()).unwrap();
    assert_eq!(robot.base.motors(), Wheels::default());
}

#[test]
fn a_failed_encoder_zeroes_the_motors_and_is_named() {
    let robot = Robot::after_a_second_of(FORWARD);
    robot.base.unplug_encoders();
    robot.run(PERIOD, Some(FORWARD));
    let failure = robot.runtime.block_on(robot.drive.dag.join()).unwrap_err();
    assert_eq!(failure.to_string(), "job 501 of drive/encoders failed: the encoders do not answer");
    assert_eq!(robot.base.motors(), Wheels::default());
}

#[test]
fn dropping_the_runtime_zeroes_the_motors() {
    let robot = Robot::after_a_second_of(FORWARD);
    drop(robot.runtime);
    assert_eq!(robot.base.motors(), Wheels::default());
}
