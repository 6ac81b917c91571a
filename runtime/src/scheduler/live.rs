//! The tasks that have not ended.

use super::{Priority, Runnable, TaskInfo};
use slab::Slab;
use std::sync::Arc;
use std::task::Waker;

#[derive(Clone)]
pub(super) struct LiveTask {
    pub(super) info: Arc<TaskInfo>,
    pub(super) waker: Waker,
    ceilings: Vec<Priority>,
}

/// async-task keeps no list of idle tasks, and shutdown must reach them all.
#[derive(Default)]
pub(super) struct LiveTasks {
    tasks: Slab<LiveTask>,
    stages: usize,
    /// The highest priority of a task other than a stage, since this was last reset.
    pub(super) top_spawned: Option<Priority>,
}

impl LiveTasks {
    pub(super) fn insert(&mut self, runnable: &Runnable) {
        let info = runnable.metadata();
        let task = LiveTask { info: info.clone(), waker: runnable.waker(), ceilings: Vec::new() };
        let key = self.tasks.insert(task);
        info.set_key(key);
        match info.is_stage() {
            true => self.stages += 1,
            false => self.top_spawned = self.top_spawned.max(Some(info.own_priority())),
        }
    }

    pub(super) fn remove(&mut self, info: &TaskInfo) -> LiveTask {
        self.stages -= usize::from(info.is_stage());
        self.tasks.remove(info.key())
    }

    pub(super) fn contains(&self, info: &TaskInfo) -> bool {
        self.tasks.get(info.key()).is_some_and(|task| std::ptr::eq(&*task.info, info))
    }

    pub(super) fn waker_of(&self, info: &TaskInfo) -> Option<Waker> {
        self.contains(info).then(|| self.tasks[info.key()].waker.clone())
    }

    pub(super) fn get(&self, key: usize) -> Option<&Arc<TaskInfo>> {
        Some(&self.tasks.get(key)?.info)
    }

    pub(super) fn ceilings(&mut self, info: &TaskInfo) -> &mut Vec<Priority> {
        &mut self.tasks[info.key()].ceilings
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &LiveTask> {
        self.tasks.iter().map(|(_, task)| task)
    }

    pub(super) fn len(&self) -> usize {
        self.tasks.len()
    }

    pub(super) fn stages(&self) -> usize {
        self.stages
    }
}
