//! rclcpp's executors as their users call them. No test depends on how fast a run is.
//!
//! Those that need rclcpp are ignored. Source a ROS 2 that has it, and pass `--include-ignored`.

mod common;

use common::{Folder, assert_dies_with, child_of, json, outcome, pause};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

const ALL: &str = "rclcpp-single,rclcpp-multi,rclcpp-events,rclcpp-fifo";

/// Two sources, a join, two sinks, a cap and checkpoints; and a DAG that always overruns.
const WORKLOAD: &str = r#"workers = 2
checkpoint = "50us"

[[dag]]
name = "wide"
period = "20ms"
max_active = 1
stages = [
  { name = "left", work = "300us" },
  { name = "right", work = "300us" },
  { name = "join", work = "200us", after = ["left", "right"] },
  { name = "log", work = "100us", after = ["left"] },
]

[[dag]]
name = "overrun"
period = "100us"
stages = [{ name = "only", work = "5ms" }]
"#;

impl Folder {
    /// With this directory as the sourced ROS 2, the cache, and the first place for programs.
    fn bench_as_ros(&self, arguments: &str) -> Command {
        let (mut command, here) = (self.command(arguments), self.0.path());
        command.env("AMENT_PREFIX_PATH", here).env("XDG_CACHE_HOME", here);
        command.env("PATH", format!("{}:{}", here.display(), std::env::var("PATH").unwrap()));
        command
    }

    /// It looks like rclcpp, though nothing can be built on it, and its `unshare` only exits.
    fn with_hollow_rclcpp(unshare: &str) -> Self {
        let directory = Self::with(WORKLOAD);
        directory.write("lib/librclcpp.so", "");
        directory.write("include/rclcpp/rclcpp/generic_client.hpp", "");
        for name in ["unshare", "ip"] {
            std::os::unix::fs::symlink(unshare, directory.path(name)).unwrap();
        }
        directory
    }
}

fn assert_fails_with(command: &mut Command, expected: &str) {
    let error = outcome(command).unwrap_err();
    assert!(error.contains(expected), "{error}");
}

const RUN: &str = "run w.toml --seconds 0.01 --executor rclcpp-single";
const COMPARE: &str = "compare w.toml --seconds 0.01 --rounds 1 --executors";

#[test]
fn without_ros_compare_reports_each_as_absent() {
    let directory = Folder::with(WORKLOAD);
    let mut compare = directory.command(&format!("{COMPARE} redag,{ALL}"));
    let table = outcome(compare.env_remove("AMENT_PREFIX_PATH")).unwrap();
    let comparison = json(&mut compare);
    assert_eq!(comparison["executors"].as_array().unwrap().len(), 1);
    for (place, executor) in ALL.split(',').enumerate() {
        let (refusal, cause) =
            (&comparison["refused"][place], "rclcpp is absent: no ROS 2 is sourced");
        assert_eq!(refusal["executor"], executor);
        assert!(refusal["reason"].as_str().unwrap().starts_with(cause), "{refusal}");
        assert!(table.contains(&format!("{executor} did not run: {cause}")), "{table}");
    }
}

#[test]
fn run_says_what_the_sourced_ros_lacks() {
    let directory = Folder::with(WORKLOAD);
    assert_fails_with(&mut directory.bench_as_ros(RUN), "has no librclcpp.so");
    directory.write("lib/librclcpp.so", "");
    assert_fails_with(&mut directory.bench_as_ros(RUN), "lacks the headers of Jazzy");
}

#[test]
fn without_namespaces_it_is_refused() {
    let directory = Folder::with_hollow_rclcpp("/bin/false");
    let comparison = json(&mut directory.bench_as_ros(&format!("{COMPARE} redag,rclcpp-multi")));
    let reason = comparison["refused"][0]["reason"].as_str().unwrap();
    assert!(reason.contains("private namespaces"), "{reason}");
}

#[test]
fn a_failure_to_compile_spoils_the_comparison() {
    let directory = Folder::with_hollow_rclcpp("/bin/true");
    let mut compare = directory.bench_as_ros(&format!("{COMPARE} redag,rclcpp-multi"));
    assert_fails_with(compare.env("CXX", "false"), "cannot build the peer");
    assert_fails_with(compare.env("CXX", "/no/compiler"), "install g++, or set CXX");
}

#[test]
fn autoware_and_simulate_refuse_them() {
    let directory = Folder::with(WORKLOAD);
    let mut autoware = directory.command("autoware --executors redag,rclcpp-events");
    assert_fails_with(&mut autoware, "rclcpp-events runs only workload files");
    let mut simulate = directory.command("simulate w.toml --executor rclcpp-fifo");
    assert_fails_with(&mut simulate, "rclcpp-fifo cannot be simulated");
}

/// The results of all four, but for `rclcpp-fifo` where `SCHED_FIFO` is refused.
fn compare_all(directory: &Folder, options: &str) -> Vec<Value> {
    let arguments = format!("compare w.toml --rounds 1 --executors {ALL} {options}");
    let comparison = json(&mut directory.command(&arguments));
    let [ran, refused] = ["executors", "refused"].map(|key| comparison[key].as_array().unwrap());
    assert_eq!(ran.len() + refused.len(), 4);
    for refusal in refused {
        assert!(refusal["reason"].as_str().unwrap().contains("SCHED_FIFO"), "{refusal}");
    }
    ran.clone()
}

#[test]
#[ignore = "needs a sourced ROS 2 that has rclcpp"]
fn each_runs_the_workload_one_way_and_is_drawn() {
    let directory = Folder::with(WORKLOAD);
    let results = compare_all(&directory, "--seconds 0.2 --html page.html");
    let page = directory.read("page.html");
    for result in results {
        assert_eq!((&result["yields"], result.get("other_way")), (&false.into(), None));
        let [wide, overrun] = &result["dags"].as_array().unwrap()[..] else { panic!("{result}") };
        assert_eq!((&wide["released"], &overrun["released"]), (&10.into(), &2000.into()));
        for dag in [wide, overrun] {
            assert!(dag["skipped"].as_u64() < dag["released"].as_u64(), "no job ran: {result}");
        }
        assert!(overrun["skipped"].as_u64() > Some(0), "{result}");
        assert!(page.contains(&format!("<b>{}</b>: job ", result["executor"].as_str().unwrap())));
    }
}

#[test]
#[ignore = "needs a sourced ROS 2 that has rclcpp"]
fn a_run_that_can_never_finish_a_job_ends_by_itself() {
    let endless =
        "workers = 1\n[[dag]]\nname = 'a'\nperiod = '1ms'\nstages = [{ name = 'b', work = '1h' }]";
    for result in compare_all(&Folder::with(endless), "--seconds 0.01") {
        assert_eq!(result["dags"][0]["skipped"], 10);
    }
}

#[test]
#[ignore = "needs a sourced ROS 2 that has rclcpp"]
fn the_peer_is_isolated_and_dies_with_its_parent() {
    let directory = Folder::with(WORKLOAD);
    let mut run = directory.command("run w.toml --seconds 600 --executor rclcpp-single");
    let mut parent = run.stdout(Stdio::null()).spawn().unwrap();
    let peer = child_of(&mut parent, |stat| stat.comm.starts_with("rclcpp"));
    let of_peer = |name| Path::new("/proc").join(peer.pid.to_string()).join(name);
    // It sends its logs to standard error once it has accepted the plan.
    while fs::read_link(of_peer("fd/1")).unwrap() != fs::read_link(of_peer("fd/2")).unwrap() {
        pause();
    }
    let network = fs::read_link(of_peer("ns/net"));
    let shared_memory = fs::metadata(of_peer("root/dev/shm"));
    assert_dies_with(&peer, parent);

    assert_ne!(network.unwrap(), fs::read_link("/proc/self/ns/net").unwrap());
    let device = |metadata| std::os::unix::fs::MetadataExt::dev(&metadata);
    assert_ne!(device(shared_memory.unwrap()), device(fs::metadata("/dev/shm").unwrap()));
}
