//! The bare r2r loop: one thread spins, and handles each message inline.

use super::{Heard, Inbox, observe};
use crate::ros::case::Scenario;
use crate::ros::nodes::{self, take};
use crate::ros::schedule::now;
use crate::ros::source::{CLOUDS, TICKS};
use crate::ros::{Run, child};
use anyhow::{Result, bail};

pub fn listen(run: Run, inbox: &Inbox) -> Result<Heard> {
    let mut node = nodes::plain("contender")?;
    let mut ticks = node.subscribe(TICKS.name, TICKS.qos)?;
    let with_clouds = run.case.scenario == Scenario::Clouds;
    let mut clouds = with_clouds.then(|| node.subscribe(CLOUDS.name, CLOUDS.qos)).transpose()?;
    let schedule = child::ready()?;
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while now() < schedule.cut_off {
                node.spin_once(nodes::SPIN_TIMEOUT);
                take(&mut ticks).inspect(|tick| inbox.tick(tick));
                clouds.as_mut().and_then(take).inspect(|cloud| inbox.cloud(cloud));
            }
        });
        observe(run, schedule, inbox, |_| bail!("a bare loop cannot run DAGs"))
    })
}
