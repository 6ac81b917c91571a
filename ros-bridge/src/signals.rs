//! Ctrl-C, SIGTERM and SIGHUP.
//!
//! One thread serves the whole process for good, because a handler cannot be taken back. It does the
//! shutdown itself, so that stop hooks run whatever the main thread is doing.

use crate::shared::{Shared, lock, match_thread};
use crate::{Error, Result};
use redag::Priority;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

/// `None` until the thread is started.
static LISTENERS: Mutex<Option<Vec<Weak<Listener>>>> = Mutex::new(None);

pub(crate) struct Listener {
    shared: Arc<Shared>,
    is_awaited: AtomicBool,
    /// That of a shutdown by a signal, which holds this lock meanwhile.
    outcome: Mutex<Result<()>>,
}

impl Listener {
    pub(crate) fn new(shared: Arc<Shared>) -> Result<Arc<Self>> {
        let mut listeners = lock(&LISTENERS);
        if listeners.is_none() {
            listen(shared.handle.clone())
                .map_err(|e| Error::create("the thread", "ros-signals", e))?;
        }
        let listener =
            Arc::new(Self { shared, is_awaited: false.into(), outcome: Mutex::new(Ok(())) });
        let listeners = listeners.get_or_insert_default();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        Ok(listener)
    }

    pub(crate) fn leave_the_exit_to_the_caller(&self) {
        self.is_awaited.store(true, SeqCst);
    }

    pub(crate) fn outcome(&self) -> Result<()> {
        std::mem::replace(&mut lock(&self.outcome), Ok(()))
    }
}

fn listen(handle: redag::Handle) -> io::Result<()> {
    let (is_overdue, hang_up) =
        (Arc::new(AtomicBool::new(false)), (!is_ignored(SIGHUP)).then_some(SIGHUP));
    let wanted = Vec::from_iter([SIGINT, SIGTERM].into_iter().chain(hang_up));
    for &signal in &wanted {
        flag::register_conditional_default(signal, is_overdue.clone())?;
    }
    let mut signals = Signals::new(wanted)?;
    let serve = move || {
        match_thread(&handle, Priority::HIGHEST);
        drop(handle);
        let Some(signal) = signals.forever().next() else { return };
        // Launchers often send two at once, so only one that comes later kills the process.
        let _or_else_none_does = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(Duration::from_secs(1));
            is_overdue.store(true, SeqCst);
        });
        shut_down_all(signal);
    };
    std::thread::Builder::new().name("ros-signals".into()).spawn(serve).map(drop)
}

/// As `nohup` has it be.
fn is_ignored(signal: i32) -> bool {
    let status = procfs::process::Process::myself().and_then(|own| own.status());
    status.is_ok_and(|status| status.sigign >> (signal - 1) & 1 == 1)
}

fn shut_down_all(signal: i32) {
    let listeners = Vec::from_iter(lock(&LISTENERS).iter().flatten().filter_map(Weak::upgrade));
    for listener in &listeners {
        let mut outcome = lock(&listener.outcome);
        *outcome = listener.shared.shut_down();
    }
    if !listeners.iter().any(|listener| listener.is_awaited.load(SeqCst)) {
        listeners.iter().filter_map(|l| l.outcome().err()).for_each(|error| log::error!("{error}"));
        crate::logger::flush();
        let _it_does_not_return = low_level::emulate_default_handler(signal);
    }
}
