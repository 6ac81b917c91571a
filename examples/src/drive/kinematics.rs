//! The geometry of two driven wheels.

use std::time::Duration;

/// The distance between the wheels, in metres.
const TRACK: f64 = 0.4;

/// A speed (m/s) or a distance (m) for each wheel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wheels {
    pub left: f64,
    pub right: f64,
}

/// The body's speed, in m/s and rad/s.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Twist {
    pub linear: f64,
    pub angular: f64,
}

/// A place on the floor, in metres and radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub x: f64,
    pub y: f64,
    pub heading: f64,
}

impl Wheels {
    pub(super) fn rate(from: Self, to: Self, dt: Duration) -> Self {
        let dt = dt.as_secs_f64();
        Self { left: (to.left - from.left) / dt, right: (to.right - from.right) / dt }
    }
}

impl From<Twist> for Wheels {
    fn from(Twist { linear, angular }: Twist) -> Self {
        Self { left: linear - angular * TRACK / 2.0, right: linear + angular * TRACK / 2.0 }
    }
}

impl From<Wheels> for Twist {
    fn from(Wheels { left, right }: Wheels) -> Self {
        Self { linear: (left + right) / 2.0, angular: (right - left) / TRACK }
    }
}

impl Pose {
    pub(super) fn advance(&mut self, twist: Twist, dt: Duration) {
        let (distance, turn) = (twist.linear * dt.as_secs_f64(), twist.angular * dt.as_secs_f64());
        let (sin, cos) = (self.heading + turn / 2.0).sin_cos();
        *self = Self {
            x: self.x + distance * cos,
            y: self.y + distance * sin,
            heading: self.heading + turn,
        };
    }
}
