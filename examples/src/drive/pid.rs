//! One wheel's speed controller.

use std::time::Duration;

const KP: f64 = 2.0;
const KI: f64 = 60.0;
const KD: f64 = 0.001;

/// The most that a motor may be asked for, in m/s.
const LIMIT: f64 = 2.0;

#[derive(Debug, Default)]
pub(super) struct Pid {
    integral: f64,
    last_measured: Option<f64>,
}

impl Pid {
    pub(super) fn step(&mut self, target: f64, measured: f64, dt: Duration) -> f64 {
        let (error, dt) = (target - measured, dt.as_secs_f64());
        // Clamped, so that a blocked wheel winds nothing up.
        self.integral = (self.integral + KI * error * dt).clamp(-LIMIT, LIMIT);
        // Of the measurement, so that a new target gives no kick.
        let slope = self.last_measured.replace(measured).map_or(0.0, |last| (measured - last) / dt);
        (KP * error + self.integral - KD * slope).clamp(-LIMIT, LIMIT)
    }
}
