//! Sends the `log` crate's records to ROS's log, from a thread that no caller waits for.

use crate::shared::{FLUSH_LIMIT, lock};
use crate::{Error, Result};
use log::{Level, LevelFilter, Metadata, Record};
use r2r::rcl_interfaces::msg::Log;
use r2r::{LogSeverity, QosProfile};
use redag::Handle;
use redag::sync::{KeepLastSender, Receiver};
use std::cell::Cell;
use std::sync::{Mutex, OnceLock, mpsc};
use std::time::{Duration, UNIX_EPOCH};

const MOST_WAITING: usize = 1024;

static LOGGER: OnceLock<Logger> = OnceLock::new();

/// Each node's logger and `/rosout`. A record goes to the one that its target names, or else to the
/// first.
static LOGGERS: Mutex<Vec<(String, Option<r2r::Publisher<Log>>)>> = Mutex::new(Vec::new());

thread_local! {
    /// r2r logs a failure to publish. For one on `/rosout`, that line would fail too, and so on for ever.
    static IS_THE_WRITER: Cell<bool> = const { Cell::new(false) };
}

struct Logger(KeepLastSender<Entry>);

enum Entry {
    Line {
        level: Level,
        target: String,
        text: String,
        file: &'static str,
        line: u32,
    },
    /// Dropped once all before it are written.
    Flush(#[expect(dead_code)] mpsc::Sender<()>),
}

pub(crate) fn install(handle: &Handle) -> Result<()> {
    let (entries, queue) = handle.keep_last(MOST_WAITING);
    if LOGGER.set(Logger(entries)).is_err() || log::set_logger(&Forward).is_err() {
        return Ok(());
    }
    log::set_max_level(wanted_level());
    let thread = std::thread::Builder::new().name("ros-log".into()).spawn(|| write_all(queue));
    thread.map(drop).map_err(|error| Error::create("the thread", "ros-log", error))
}

/// The most that `--log-level` asks for. ROS filters the console again, by logger.
fn wanted_level() -> LevelFilter {
    let (mut default, mut named) = (LevelFilter::Info, LevelFilter::Off);
    for pair in Vec::from_iter(std::env::args()).windows(2).filter(|pair| pair[0] == "--log-level")
    {
        // The `log` crate has no level for "fatal".
        let level = |text: &str| text.parse().unwrap_or(LevelFilter::Error);
        match pair[1].split_once(":=") {
            Some((_, text)) => named = named.max(level(text)),
            None => default = level(&pair[1]),
        }
    }
    default.max(named)
}

pub(crate) fn add_node(node: &mut r2r::Node) -> r2r::Result<()> {
    // Up to Humble, rcl publishes the log itself. Since then it leaves that to the client library.
    let publishes = !["foxy", "galactic", "humble"].contains(&r2r::ROS_DISTRO)
        && !std::env::args().any(|argument| argument == "--disable-rosout-logs");
    let qos =
        QosProfile::default().keep_last(1000).transient_local().lifespan(Duration::from_secs(10));
    let rosout = publishes.then(|| node.create_publisher("/rosout", qos)).transpose()?;
    let mut loggers = lock(&LOGGERS);
    match loggers.iter_mut().find(|(name, _)| name == node.logger()) {
        Some((_, old)) => *old = rosout,
        None => loggers.push((node.logger().to_owned(), rosout)),
    }
    Ok(())
}

/// Waits a moment for what has been logged to be written.
pub(crate) fn flush() {
    let (marker, written) = mpsc::channel();
    if LOGGER.get().is_some_and(|logger| logger.0.push(Entry::Flush(marker)).is_ok()) {
        let _written_or_stuck = written.recv_timeout(FLUSH_LIMIT / 2);
    }
}

struct Forward;

impl log::Log for Forward {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        !IS_THE_WRITER.get()
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let entry = Entry::Line {
            level: record.level(),
            target: record.target().to_owned(),
            text: record.args().to_string(),
            file: record.file_static().unwrap_or_default(),
            line: record.line().unwrap_or_default(),
        };
        let _its_thread_never_ends = LOGGER.get().map(|logger| logger.0.push(entry));
    }

    fn flush(&self) {
        flush();
    }
}

fn write_all(mut queue: Receiver<Entry>) {
    IS_THE_WRITER.set(true);
    let mut reported = 0;
    while let Some(entry) = queue.blocking_recv() {
        let lost = queue.dropped() - reported;
        if lost > 0 {
            reported += lost;
            let text = format!("{lost} log lines were dropped, as they came too fast to write");
            write(Level::Warn, "", &text, file!(), line!());
        }
        if let Entry::Line { level, target, text, file, line } = &entry {
            write(*level, target, text, file, *line);
        }
    }
}

fn write(level: Level, target: &str, text: &str, file: &str, line: u32) {
    let loggers = lock(&LOGGERS);
    let logger = loggers.iter().find(|(name, _)| name == target).or(loggers.first()).cloned();
    drop(loggers);
    let (name, rosout) = logger.unwrap_or_else(|| ("redag".to_owned(), None));
    let (severity, level) = match level {
        Level::Error => (LogSeverity::Error, Log::ERROR as u8),
        Level::Warn => (LogSeverity::Warn, Log::WARN as u8),
        Level::Info => (LogSeverity::Info, Log::INFO as u8),
        Level::Debug | Level::Trace => (LogSeverity::Debug, Log::DEBUG as u8),
    };
    let msg = text.replace('\0', "\\0");
    r2r::log(&msg, &name, file, line, severity);
    if let Some(rosout) = rosout {
        let stamp = r2r::Clock::to_builtin_time(&UNIX_EPOCH.elapsed().unwrap_or_default());
        let entry = Log { stamp, level, name, msg, file: file.into(), line, ..Log::default() };
        let _its_node_may_have_gone = rosout.publish(&entry);
    }
}
