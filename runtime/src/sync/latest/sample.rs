//! A value that was read from a cell.

use crate::sync::Stamp;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A value from a [`Latest`](super::Latest) cell, which all readers share. It dereferences to the value.
#[derive(Debug)]
pub struct Sample<T> {
    pub(super) value: Arc<T>,
    pub(super) stamp: Stamp,
    pub(super) age: Duration,
    pub(super) index: u64,
}

impl<T> Sample<T> {
    /// How long the value had been in the cell when it was sampled.
    pub fn age(&self) -> Duration {
        self.age
    }

    /// Its [origin](crate::sync#origin).
    pub fn origin(&self) -> Instant {
        self.stamp.origin
    }

    /// How many values the cell was sent before this one. It tells a new value from a repeated one.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The value alone.
    pub fn into_shared(self) -> Arc<T> {
        self.value
    }
}

impl<T> Deref for Sample<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Clone for Sample<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), ..*self }
    }
}
