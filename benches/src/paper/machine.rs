//! The hardware and the software that the figures came from.

use anyhow::Result;
use procfs::{CpuInfo, Current, LoadAverage};
use serde::Serialize;
use std::fmt;

#[derive(Debug, Serialize)]
pub struct Machine {
    cpu: Option<String>,
    cores: usize,
    linux: String,
    /// Over the minute before the start, which tells whether the machine was quiet.
    load_average: f32,
    ros: Option<String>,
    redag: &'static str,
    is_debug_build: bool,
}

impl Machine {
    pub fn this() -> Result<Self> {
        Ok(Self {
            // Many ARM kernels give no name.
            cpu: CpuInfo::current()?.model_name(0).map(str::to_owned),
            cores: crate::os::cores(),
            linux: std::fs::read_to_string("/proc/sys/kernel/osrelease")?.trim().to_owned(),
            load_average: LoadAverage::current()?.one,
            ros: std::env::var("ROS_DISTRO").ok(),
            redag: env!("CARGO_PKG_VERSION"),
            is_debug_build: cfg!(debug_assertions),
        })
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cores, linux, load_average, redag, .. } = self;
        let cpu = self.cpu.as_deref().unwrap_or("unnamed");
        let ros = self.ros.as_deref().unwrap_or("not sourced");
        let build = if self.is_debug_build { "debug" } else { "release" };
        write!(
            f,
            "CPU: {cpu}. Cores: {cores}. Linux {linux}. ROS 2: {ros}. redag {redag}, in a {build} \
             build. Load average at the start: {load_average:.2}."
        )
    }
}
