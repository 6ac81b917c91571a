//! Compiles the peer against the sourced ROS 2, once, into the user's cache.

use super::installation::Installation;
use anyhow::{Context, Result, ensure};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SOURCES: [(&str, &str); 5] = [
    ("peer.cpp", include_str!("../../../rclcpp/peer.cpp")),
    ("dag.hpp", include_str!("../../../rclcpp/dag.hpp")),
    ("plan.hpp", include_str!("../../../rclcpp/plan.hpp")),
    ("report.hpp", include_str!("../../../rclcpp/report.hpp")),
    ("trial.hpp", include_str!("../../../rclcpp/trial.hpp")),
];

const FLAGS: [&str; 6] = ["-std=c++17", "-O2", "-DNDEBUG", "-Wall", "-Wextra", "-pthread"];

/// What rclcpp's templates call, once they are part of the peer.
const LIBRARIES: [&str; 9] = [
    "rclcpp",
    "rcl",
    "rcpputils",
    "rcutils",
    "rmw",
    "tracetools",
    "libstatistics_collector",
    "statistics_msgs__rosidl_typesupport_cpp",
    "std_msgs__rosidl_typesupport_cpp",
];

/// The path of the program.
pub fn cached(ros: &Installation) -> Result<PathBuf> {
    let mut compiler = compiler(ros);
    let mut key = DefaultHasher::new();
    // An upgrade of ROS keeps its prefix.
    let upgraded = ros.rclcpp.metadata()?.modified()?;
    (SOURCES, format!("{compiler:?}"), upgraded).hash(&mut key);
    let cache = cache()?;
    let program = cache.join(format!("rclcpp-peer-{:016x}", key.finish()));
    if program.exists() {
        return Ok(program);
    }

    eprintln!("building the peer for {}", ros.rclcpp.display());
    // Apart, so that no other run finds half a program.
    let workshop = fs::create_dir_all(&cache)
        .and_then(|()| tempfile::tempdir_in(&cache))
        .with_context(|| format!("cannot write to {}; set XDG_CACHE_HOME", cache.display()))?;
    for (name, text) in SOURCES {
        fs::write(workshop.path().join(name), text)?;
    }
    let status = compiler.current_dir(&workshop).stdout(std::io::stderr()).status();
    let name = compiler.get_program();
    let status = status.with_context(|| format!("cannot run {name:?}; install g++, or set CXX"))?;
    ensure!(status.success(), "{name:?} ended with {status}");
    fs::rename(workshop.path().join("peer"), &program)?;
    Ok(program)
}

fn compiler(ros: &Installation) -> Command {
    let mut command = Command::new(env::var_os("CXX").unwrap_or_else(|| "c++".into()));
    command.args(FLAGS).args(["peer.cpp", "-o", "peer"]);
    for directory in ros.include_directories() {
        command.arg("-isystem").arg(directory);
    }
    for directory in ros.library_directories() {
        command.arg("-L").arg(directory);
    }
    command.args(LIBRARIES.map(|library| format!("-l{library}")));
    command
}

fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.context("there is no home directory; set XDG_CACHE_HOME")?.join("redag-bench"))
}
