//! What the tests share: a node, an rclpy peer and child processes, each in its test's namespace.

use redag::time::timeout;
use redag::{Priority, Runtime};
use redag_ros::r2r::QosProfile;
use redag_ros::{Node, Ros};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::cell::Cell;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Reached only when a test hangs.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const QOS: QosProfile = QosProfile::default();
pub const INT: &str = "std_msgs/msg/Int32";

thread_local! {
    /// For a test whose processes would disturb the discovery of other tests.
    pub static DOMAIN_OF_CHILDREN: Cell<Option<u8>> = const { Cell::new(None) };
}

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn rate(period_ms: u64) -> Priority {
    Priority::from_period(ms(period_ms))
}

pub fn ints(values: impl IntoIterator<Item = i32>) -> Value {
    values.into_iter().map(|data| json!({"data": data})).collect()
}

/// Named after the test.
pub fn namespace() -> String {
    let is_isolated = std::env::var_os("REDAG_ROS_ISOLATED").is_some();
    assert!(
        is_isolated,
        "run these tests through ros-bridge/with-ros, which keeps them off the network"
    );
    format!("/{}", std::thread::current().name().unwrap().replace("::", "/"))
}

pub fn start(workers: usize) -> (Ros, Node) {
    redag_ros::start(&format!("{}/node", namespace()), Runtime::builder().workers(workers)).unwrap()
}

#[track_caller]
pub fn wait<F: IntoFuture>(node: &Node, future: F) -> F::Output {
    node.block_on(timeout(PATIENCE, future)).unwrap()
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "the condition never came true");
        std::thread::sleep(ms(2));
    }
}

#[track_caller]
pub fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

pub fn threads(process: i32) -> impl Iterator<Item = procfs::process::Task> {
    procfs::process::Process::new(process).unwrap().tasks().unwrap().flatten()
}

/// A child that is killed when this is dropped, and the lines that it has printed.
pub struct Process {
    child: Child,
    lines: Arc<Mutex<Vec<String>>>,
    readers: Vec<std::thread::JoinHandle<()>>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        command.envs(DOMAIN_OF_CHILDREN.get().map(|id| ("ROS_DOMAIN_ID", id.to_string())));
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, lines) = (command.spawn().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let outputs: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        let readers = outputs.map(|output| {
            let (lines, printed) = (lines.clone(), BufReader::new(output).lines());
            std::thread::spawn(move || {
                printed.map_while(Result::ok).for_each(|line| lines.lock().unwrap().push(line))
            })
        });
        Self { child, lines, readers: readers.into() }
    }

    /// One of the crate's examples, in the test's namespace.
    pub fn example(name: &str, ros_args: &[&str]) -> Self {
        let tests = std::env::current_exe().unwrap();
        let mut command =
            Command::new(tests.ancestors().nth(2).unwrap().join("examples").join(name));
        Self::start(
            command.args(["--ros-args", "-r", &format!("__ns:={}", namespace())]).args(ros_args),
        )
    }

    /// Runs the calling test again in a process of its own, with `ros_args`. There it runs `body`
    /// instead, and exits.
    pub fn of_its_own(ros_args: &[&str], body: impl FnOnce()) -> Self {
        const IS_CHILD: &str = "REDAG_TEST_CHILD";
        if std::env::var_os(IS_CHILD).is_some() {
            body();
            std::process::exit(0);
        }
        let (mut command, test) =
            (Command::new(std::env::current_exe().unwrap()), std::thread::current());
        command.env(IS_CHILD, "1").args([
            "--exact",
            "--nocapture",
            test.name().unwrap(),
            "--",
            "--ros-args",
        ]);
        Self::start(command.args(ros_args))
    }

    pub fn id(&self) -> i32 {
        self.child.id() as i32
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn output(&self) -> String {
        self.lines.lock().unwrap().join("\n")
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        wait_until(|| self.output().contains(text));
    }

    #[track_caller]
    pub fn exit(&mut self) -> ExitStatus {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _it_may_have_ended = (self.child.kill(), self.child.wait());
        if std::thread::panicking() {
            let output = self.output();
            eprintln!(
                "a child printed:\n{}",
                &output[output.floor_char_boundary(output.len().saturating_sub(3000))..]
            );
        }
    }
}

/// `tests/peer.py`.
pub struct Peer(pub Process);

impl Peer {
    pub fn start() -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peer.py");
        let profile = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peer.xml");
        let mut command = Command::new("python3");
        // Any other range would add shared memory to the profile's transports.
        command.env("ROS_AUTOMATIC_DISCOVERY_RANGE", "SYSTEM_DEFAULT");
        command.env("FASTRTPS_DEFAULT_PROFILES_FILE", profile);
        Self(Process::start(command.args([script, &namespace()])))
    }

    /// Calls one of its methods, and returns what that does.
    #[track_caller]
    pub fn run(&mut self, method: &str, arguments: Value) -> Value {
        writeln!(self.0.child.stdin.as_ref().unwrap(), "{}", json!([method, arguments])).unwrap();
        self.next("done")
    }

    /// The oldest thing that it has told about a topic or a goal, which is waited for.
    #[track_caller]
    pub fn next(&mut self, about: &str) -> Value {
        let mut told = None;
        wait_until(|| {
            told = self.try_next(about);
            told.is_some()
        });
        told.unwrap()
    }

    #[track_caller]
    pub fn next_that(&mut self, about: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut told = None;
        wait_until(|| {
            told = std::iter::from_fn(|| self.try_next(about)).find(&is_wanted);
            told.is_some()
        });
        told.unwrap()
    }

    pub fn try_next(&mut self, about: &str) -> Option<Value> {
        let (mut lines, start) = (self.0.lines.lock().unwrap(), format!("[{}, ", json!(about)));
        let place = lines.iter().position(|line| line.starts_with(&start))?;
        Some(serde_json::from_str::<Value>(&lines.remove(place)).unwrap()[1].take())
    }

    #[track_caller]
    pub fn subscribe(&mut self, topic: &str, kind: &str, qos: &str) {
        self.run("subscribe", json!({"topic": topic, "kind": kind, "qos": qos}));
    }

    #[track_caller]
    pub fn publish(&mut self, topic: &str, kind: &str, qos: &str, messages: Value) {
        self.run(
            "publish",
            json!({"topic": topic, "kind": kind, "qos": qos, "messages": messages}),
        );
    }

    #[track_caller]
    pub fn repeat(&mut self, topic: &str, kind: &str, gap: Duration, message: Value) {
        let gap = gap.as_secs_f64();
        self.run("repeat", json!({"topic": topic, "kind": kind, "gap": gap, "message": message}));
    }

    #[track_caller]
    pub fn call(&mut self, service: &str, kind: &str, request: Value) -> Value {
        self.run("call", json!({"service": service, "kind": kind, "request": request}))
    }

    /// Waits until it sees that many publishers and subscriptions on `topic`.
    #[track_caller]
    pub fn wait_for_endpoints(&mut self, topic: &str, counts: [usize; 2]) {
        wait_until(|| self.run("count_endpoints", json!({"topic": topic})) == json!(counts));
    }
}
