//! Warns of a subscription that hears nothing because its QoS asks for more than a publisher offers.

use r2r::QosProfile;
use r2r::qos::{DurabilityPolicy, ReliabilityPolicy};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Lookout {
    /// Its full name. r2r cannot tell it after remapping, so a remapped topic is not watched.
    topic: String,
    wanted: QosProfile,
    /// `None` once it has warned.
    next_look: Option<Instant>,
}

impl Lookout {
    pub(crate) fn new(node: &str, topic: &str, wanted: QosProfile) -> Self {
        let namespace = node.rsplit_once('/').map_or("", |(namespace, _)| namespace);
        let topic = match topic.strip_prefix('~') {
            Some(private) => format!("{node}{private}"),
            None if topic.starts_with('/') => topic.to_owned(),
            None => format!("{namespace}/{topic}"),
        };
        Self { topic, wanted, next_look: Some(Instant::now() + INTERVAL) }
    }

    pub(crate) fn look(&mut self, node: &r2r::Node) {
        if self.next_look.is_none_or(|next| Instant::now() < next) {
            return;
        }
        self.next_look = Some(Instant::now() + INTERVAL);
        for publisher in node.get_publishers_info_by_topic(&self.topic, false).unwrap_or_default() {
            let (offered, wanted) = (&publisher.qos_profile, &self.wanted);
            let (lacks, remedy) = match (&offered.reliability, &offered.durability) {
                (ReliabilityPolicy::BestEffort, _)
                    if wanted.reliability == ReliabilityPolicy::Reliable =>
                {
                    ("reliable", "best_effort")
                }
                (_, DurabilityPolicy::Volatile)
                    if wanted.durability == DurabilityPolicy::TransientLocal =>
                {
                    ("transient-local", "volatile")
                }
                _ => continue,
            };
            log::warn!(
                target: node.logger(),
                "nothing can arrive on {} from {}, which is not {lacks}; subscribe with `.{remedy}()`",
                self.topic, publisher.node_name
            );
            self.next_look = None;
        }
    }
}
