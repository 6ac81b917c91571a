//! Runs the binary as its users do.

#![allow(dead_code, reason = "each test file is a crate of its own, and uses a part")]

use procfs::process::{Process, Stat, all_processes};
use serde_json::Value;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;
use tempfile::TempDir;

/// `arguments` are separated by spaces.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_redag-bench"));
    command.args(arguments.split(' '));
    command
}

/// The exit code, standard output and standard error.
pub fn finish(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let code = output.status.code().filter(|code| (0..=2).contains(code));
    (code.unwrap_or_else(|| panic!("it crashed: {error}")), out, error)
}

/// Standard output if the command succeeded, and standard error if it refused.
pub fn outcome(command: &mut Command) -> Result<String, String> {
    match finish(command) {
        (0, out, _) => Ok(out),
        (_, _, error) => Err(error),
    }
}

pub fn json(command: &mut Command) -> Value {
    serde_json::from_str(&outcome(command.arg("--json")).unwrap()).unwrap()
}

/// The value at `pointer` in each item of `list`.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
}

pub fn pause() {
    std::thread::sleep(Duration::from_millis(20));
}

/// Waits until `parent` has a child that `is_wanted`.
pub fn child_of(parent: &mut Child, is_wanted: fn(&Stat) -> bool) -> Process {
    let id = parent.id() as i32;
    let is_it = |process: &Process| process.stat().is_ok_and(|it| it.ppid == id && is_wanted(&it));
    loop {
        assert_eq!(parent.try_wait().unwrap(), None);
        match all_processes().unwrap().flatten().find(is_it) {
            Some(child) => return child,
            None => pause(),
        }
    }
}

/// Kills `parent`, and gives `child` half a minute to follow.
pub fn assert_dies_with(child: &Process, mut parent: Child) {
    parent.kill().unwrap();
    parent.wait().unwrap();
    let has_died = |_| {
        pause();
        !child.is_alive()
    };
    assert!((0..1500).any(has_died), "process {} outlived its parent", child.pid);
}

/// A directory to run in, far from the checkout.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// One with the workload in `w.toml`.
    pub fn with(workload: impl AsRef<[u8]>) -> Self {
        let folder = Self::empty();
        folder.write("w.toml", workload);
        folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = command(arguments);
        command.current_dir(&self.0);
        command
    }

    pub fn run(&self, arguments: &str) -> Result<String, String> {
        outcome(&mut self.command(arguments))
    }

    /// Runs the command on `w.toml`.
    pub fn bench(&self, arguments: &str) -> Result<String, String> {
        self.run(&format!("{arguments} w.toml"))
    }

    pub fn json(&self, arguments: &str) -> Value {
        json(self.command(arguments).arg("w.toml"))
    }
}
