//! Simulated hardware: two motors that lag, lose speed to friction, and carry encoders.

use super::Wheels;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

const LAG_SECONDS: f64 = 0.05;

/// The share of the speed asked for that a wheel reaches.
const GAIN: f64 = 0.8;

/// A connection to the robot's base. It keeps the time of the runtime that calls it.
#[derive(Clone, Debug, Default)]
pub struct Base(Arc<Mutex<Physics>>);

#[derive(Debug, Default)]
struct Physics {
    motors: Wheels,
    speeds: Wheels,
    travel: Wheels,
    updated: Option<Instant>,
    unplugged: bool,
}

impl Base {
    /// How far each wheel has rolled, and when that was read.
    pub fn read_encoders(&self) -> io::Result<(Wheels, Instant)> {
        let (physics, now) = self.up_to_date();
        match physics.unplugged {
            true => Err(io::Error::new(io::ErrorKind::NotConnected, "the encoders do not answer")),
            false => Ok((physics.travel, now)),
        }
    }

    pub fn set_motors(&self, speeds: Wheels) {
        self.up_to_date().0.motors = speeds;
    }

    /// What the motors were last asked for.
    pub fn motors(&self) -> Wheels {
        self.0.lock().unwrap().motors
    }

    /// How fast the wheels really turn.
    pub fn speeds(&self) -> Wheels {
        self.up_to_date().0.speeds
    }

    pub fn unplug_encoders(&self) {
        self.0.lock().unwrap().unplugged = true;
    }

    fn up_to_date(&self) -> (MutexGuard<'_, Physics>, Instant) {
        let mut physics = self.0.lock().unwrap();
        let now = redag::time::now();
        let dt = physics.updated.replace(now).map_or(0.0, |last| (now - last).as_secs_f64());
        let Physics { motors, speeds, travel, .. } = &mut *physics;
        roll(motors.left, &mut speeds.left, &mut travel.left, dt);
        roll(motors.right, &mut speeds.right, &mut travel.right, dt);
        (physics, now)
    }
}

/// The exact solution of a first-order lag over `dt` seconds.
fn roll(motor: f64, speed: &mut f64, travel: &mut f64, dt: f64) {
    let settled = GAIN * motor;
    let change = (settled - *speed) * (1.0 - (-dt / LAG_SECONDS).exp());
    *travel += settled * dt - change * LAG_SECONDS;
    *speed += change;
}
