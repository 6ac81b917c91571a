//! Publishes each DAG's timing on `/diagnostics`.
//!
//! It runs on a thread and in real time, since it matters most when the workers are overloaded.

use crate::real_time::block_until;
use crate::{Node, Result};
use r2r::QosProfile;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::std_msgs::msg::Header;
use redag::DagStats;
use std::collections::HashMap;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(1);

const OK: u8 = DiagnosticStatus::OK as u8;
const WARN: u8 = DiagnosticStatus::WARN as u8;

pub(crate) fn start(node: &Node) -> Result<()> {
    let (publisher, own) = (node.publisher("/diagnostics", QosProfile::default())?, node.clone());
    node.0.shared.spawn_helper("ros-diagnostics", async move || {
        let (mut before, mut reports) = (HashMap::new(), 0);
        while block_until(Instant::now() + INTERVAL, own.0.shared.stopping()).is_none() {
            reports += 1;
            if reports == 3 && has_no_time(&own) {
                log::warn!("{NO_TIME}");
            }
            let dags = Vec::from_iter(own.report().dags.into_iter().filter(|dag| !dag.is_finished));
            let status = dags.iter().map(|dag| status_of(&own, dag, before.get(&dag.id))).collect();
            let header = Header { stamp: own.now(), ..Header::default() };
            if let Err(error) = publisher.publish(&DiagnosticArray { header, status }) {
                log::warn!("{error}");
            }
            before = dags.into_iter().map(|dag| (dag.id, dag)).collect();
        }
    })
}

const NO_TIME: &str = "use_sim_time is set and nothing has come on /clock, so time stands still";

fn has_no_time(node: &Node) -> bool {
    node.0.shared.clock.as_ref().is_some_and(|clock| clock.reading().is_none())
}

fn status_of(node: &Node, dag: &DagStats, before: Option<&DagStats>) -> DiagnosticStatus {
    let lately = |count: fn(&DagStats) -> u64| count(dag).saturating_sub(before.map_or(0, count));
    let (missed, failed) = (lately(|dag| dag.missed), lately(|dag| dag.failed));
    let (level, message) = match (missed, &dag.last_failure) {
        _ if has_no_time(node) => (WARN, NO_TIME.to_owned()),
        _ if dag.is_silent => (WARN, "its trigger is silent".to_owned()),
        (_, Some(failure)) if failed > 0 => (WARN, failure.to_string()),
        (0, _) if dag.is_overdue => (WARN, "a job is past its deadline".to_owned()),
        (0, _) if dag.released == 0 => (OK, "not released yet".to_owned()),
        (0, _) => (OK, "on time".to_owned()),
        _ => (WARN, format!("missed {missed} deadlines since the last report")),
    };

    let micros = |time: Duration| time.as_micros() as u64;
    let counts = [
        ("period_us", micros(dag.period)),
        ("released", dag.released),
        ("completed", dag.completed),
        ("skipped", dag.skipped),
        ("failed", dag.failed),
        ("cancelled", dag.cancelled),
        ("dropped", dag.dropped),
        ("missed", dag.missed),
        ("max_lateness_us", micros(dag.max_lateness)),
    ];
    let times = dag.response.iter().flat_map(|times| {
        [
            ("response_p50_us", times.p50),
            ("response_p99_us", times.p99),
            ("response_max_us", times.max),
        ]
    });
    let values = counts.into_iter().chain(times.map(|(key, time)| (key, micros(time))));
    let text = |text: &str| text.replace('\0', "\\0");
    DiagnosticStatus {
        level,
        name: text(&format!("{}: {}", node.name().trim_start_matches('/'), dag.name)),
        message: text(&message),
        hardware_id: node.name().to_owned(),
        values: values.map(|(key, n)| KeyValue { key: key.into(), value: n.to_string() }).collect(),
    }
}
