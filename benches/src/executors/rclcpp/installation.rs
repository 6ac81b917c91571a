//! The sourced ROS 2, if it has rclcpp.

use super::Unavailable;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A header that came with Jazzy, the oldest ROS 2 that the peer is written for.
const SINCE_JAZZY: &str = "include/rclcpp/rclcpp/generic_client.hpp";

pub struct Installation {
    /// Overlays come first.
    prefixes: Vec<PathBuf>,
    pub rclcpp: PathBuf,
}

impl Installation {
    pub fn sourced() -> Result<Self, Unavailable> {
        let absent = |cause: &str| Unavailable(format!("rclcpp is absent: {cause}"));
        let path = std::env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
        let prefixes: Vec<_> =
            std::env::split_paths(&path).filter(|prefix| prefix.is_absolute()).collect();
        if prefixes.is_empty() {
            return Err(absent("no ROS 2 is sourced; source Jazzy or later"));
        }
        let library = |prefix: &Path| prefix.join("lib/librclcpp.so");
        let Some(prefix) = prefixes.iter().find(|prefix| library(prefix).exists()) else {
            return Err(absent("the sourced ROS 2 has no librclcpp.so"));
        };
        if !prefix.join(SINCE_JAZZY).exists() {
            let prefix = prefix.display();
            return Err(absent(&format!("{prefix} lacks the headers of Jazzy or later")));
        }
        Ok(Self { rclcpp: library(prefix), prefixes })
    }

    pub fn library_directories(&self) -> impl Iterator<Item = PathBuf> {
        self.prefixes.iter().map(|prefix| prefix.join("lib"))
    }

    /// Each `include/NAME` that holds a `NAME`. Others could hide the system's headers.
    pub fn include_directories(&self) -> impl Iterator<Item = PathBuf> {
        self.prefixes.iter().flat_map(|prefix| {
            let entries = prefix.join("include").read_dir().into_iter().flatten().flatten();
            let packages = entries.filter(|entry| entry.path().join(entry.file_name()).is_dir());
            packages.map(|entry| entry.path()).collect::<BTreeSet<_>>()
        })
    }
}
