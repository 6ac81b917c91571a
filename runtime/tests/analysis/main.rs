//! The response-time analysis, through its public interface.

mod admission;
mod caps;
mod coverage;
mod explanations;
mod limits;
#[allow(dead_code)]
#[path = "../behaviour/rig.rs"]
mod rig;
mod soundness;
mod systems;
mod vectors;
