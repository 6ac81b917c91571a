//! The time from publishing a tick to the start of its handler: alone, beside clouds, or under load.

mod inbox;
mod redag;
mod spin;
mod tokio;

use super::Run;
use super::case::{Contender, Scenario};
use super::child::{self, Role};
use super::schedule::{Schedule, now, sleep_until};
use super::source::Sent;
use crate::executors::Scenario as _;
use crate::spread::Spread;
use crate::trial::Trial;
use crate::workload::Workload;
use anyhow::{Context, Result};
use inbox::{Arrival, Inbox};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub struct Latency {
    pub ticks: Delivery,
    pub clouds: Option<Delivery>,
    /// The share of the slower DAGs' releases that missed their deadlines.
    pub load_missed_percent: Option<f64>,
    /// Of one core, in the contender's process.
    pub cpu_percent: f64,
    /// The source shares the CPUs. Its delays are not in the latency, but make it send bursts.
    pub source_late_p99_us: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub sent: usize,
    pub lost: usize,
    pub latency_us: Spread,
}

/// What a contender's process saw.
#[derive(Serialize, Deserialize)]
pub struct Heard {
    ticks: Vec<Arrival>,
    clouds: Vec<Arrival>,
    load_missed_percent: Option<f64>,
    cpu_percent: f64,
}

pub fn measure(run: Run) -> Result<Latency> {
    let ([contender, source], schedule) = child::start(run, [Role::Contender, Role::Partner])?;
    let (heard, sent): (Heard, Sent) = (contender.finish()?, source.finish()?);
    let ticks = Delivery::of(&sent.ticks, &heard.ticks, schedule.cut_off);
    Ok(Latency {
        ticks: ticks.context("the source sent nothing")?,
        clouds: Delivery::of(&sent.clouds, &heard.clouds, schedule.cut_off),
        load_missed_percent: heard.load_missed_percent,
        cpu_percent: heard.cpu_percent,
        source_late_p99_us: sent.late_p99_us,
    })
}

impl Delivery {
    /// A lost message waits for the next that is handled, or else until `cut_off`. Leaving it out
    /// would flatter whoever loses most.
    fn of(sent: &[Duration], heard: &[Arrival], cut_off: Duration) -> Option<Self> {
        let mut lost = 0;
        let latency = |&stamp: &Duration| {
            let answer = heard.get(heard.partition_point(|arrival| arrival.stamp < stamp));
            lost += usize::from(answer.is_none_or(|arrival| arrival.stamp != stamp));
            answer.map_or(cut_off, |arrival| arrival.handled) - stamp
        };
        let latency_us = Spread::of(&sent.iter().map(latency).collect::<Vec<_>>(), 1e-3)?;
        Some(Self { sent: sent.len(), lost, latency_us })
    }
}

pub fn listen(run: Run) -> Result<Heard> {
    let inbox = Arc::new(Inbox::new(run.window));
    match run.case.contender {
        Contender::Tokio => tokio::listen(run, &inbox),
        Contender::Spin => spin::listen(run, &inbox),
        _ => redag::listen(run, &inbox),
    }
}

/// Sleeps through the run, for a contender that has subscribed and that can `start_load`.
fn observe(
    run: Run,
    schedule: Schedule,
    inbox: &Inbox,
    start_load: impl FnOnce(&Arc<Trial>) -> Result<()>,
) -> Result<Heard> {
    let workload = Arc::new(Workload::parse(include_str!("load.toml"))?);
    let trial = || Trial::new(workload, run.speed, schedule.end.saturating_sub(now()), false);
    let load = (run.case.scenario == Scenario::Load).then(trial);
    load.as_ref().map(start_load).transpose()?;
    let cpu_percent = schedule.watch_cpu();
    sleep_until(schedule.cut_off);
    let (ticks, clouds) = inbox.arrivals();
    let load_missed_percent = load.map(|trial| {
        trial.wait();
        let dags = trial.results();
        let (missed, released) =
            dags.iter().fold((0, 0), |sum, dag| (sum.0 + dag.missed, sum.1 + dag.released));
        100.0 * missed as f64 / released as f64
    });
    Ok(Heard { ticks, clouds, load_missed_percent, cpu_percent })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_message_waits_for_the_next_or_for_the_cut_off() {
        let us = Duration::from_micros;
        let arrival = |(stamp, handled)| Arrival { stamp: us(stamp), handled: us(handled) };
        let heard = [(5, 6), (10, 11), (30, 33)].map(arrival);
        let delivery = Delivery::of(&[10, 20, 30, 40].map(us), &heard, us(100)).unwrap();
        assert_eq!((delivery.sent, delivery.lost), (4, 2));
        assert_eq!(delivery.latency_us.mean.round(), (f64::from(1 + 13 + 3 + 60) / 4.0).round());
    }

    #[test]
    fn the_load_fills_70_percent_of_the_cpus() {
        let load = Workload::parse(include_str!("load.toml")).unwrap();
        assert_eq!(load.workers, crate::ros::WORKERS);
        assert!((load.utilisation() / load.workers as f64 - 0.7).abs() < 1e-9);
    }
}
