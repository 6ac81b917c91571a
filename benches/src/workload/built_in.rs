//! The files of `workloads/`, compiled in so that an installed binary needs no checkout.

macro_rules! with_texts {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../workloads/", $name, ".toml")))),*]
    };
}

const WORKLOADS: &[(&str, &str)] = with_texts!(
    "control",
    "control-opaque",
    "ecrts",
    "fine-grained",
    "overload",
    "paper-caps",
    "paper-coprime",
    "paper-harmonic",
    "three-rates"
);

pub fn text(name: &str) -> Option<&'static str> {
    WORKLOADS.iter().find(|workload| workload.0 == name).map(|workload| workload.1)
}

pub fn names() -> String {
    Vec::from_iter(WORKLOADS.iter().map(|workload| workload.0)).join(", ")
}
