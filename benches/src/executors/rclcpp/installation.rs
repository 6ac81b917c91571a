//! The sourced ROS 2, if it has rclcpp.

use super::Unavailable;
use std::path::PathBuf;

pub struct Installation {
    /// Overlays come first.
    prefixes: Vec<PathBuf>,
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
        let installation = Self { prefixes };
        if installation.library().is_none() {
            return Err(absent("the sourced ROS 2 has no librclcpp.so"));
        }
        Ok(installation)
    }

    pub fn library(&self) -> Option<PathBuf> {
        self.prefixes
            .iter()
            .map(|prefix| prefix.join("lib/librclcpp.so"))
            .find(|path| path.exists())
    }
}
