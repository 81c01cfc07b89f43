//! Holds back changes of Listen and Bypass until the audio that they were drawn over comes out.

use std::collections::VecDeque;

use crate::stream::Monitor;

/// With more changes than this under way, the latest replaces the one before it.
const CAPACITY: usize = 1024;

/// Only [`Switches::new`] allocates.
pub(super) struct Switches {
    /// The samples processed so far.
    clock: u64,
    /// What is heard. `None` after a reset.
    current: Option<Monitor>,
    /// Each with the time at which it is due, in order.
    waiting: VecDeque<(u64, Monitor)>,
}

impl Switches {
    pub fn new() -> Self {
        Self {
            clock: 0,
            current: None,
            waiting: VecDeque::with_capacity(CAPACITY),
        }
    }

    /// The delayed audio is gone.
    pub fn reset(&mut self) {
        self.current = None;
        self.waiting.clear();
    }

    /// Whether this differs from what was last asked for.
    pub fn is_new(&self, wanted: Monitor) -> bool {
        let latest = self.waiting.back().map(|(_, monitor)| *monitor);
        latest.or(self.current) != Some(wanted)
    }

    /// Asks for `wanted` in `delay` samples, and returns what is to be heard now.
    pub fn follow(&mut self, wanted: Monitor, delay: usize) -> Monitor {
        if self.is_new(wanted) {
            if delay == 0 || self.current.is_none() {
                self.waiting.clear();
                self.current = Some(wanted);
            } else {
                self.waiting.truncate(CAPACITY - 1);
                self.waiting.push_back((self.clock + delay as u64, wanted));
            }
        }
        while let Some((_, due)) = self.waiting.pop_front_if(|(time, _)| *time <= self.clock) {
            self.current = Some(due);
        }
        self.current.unwrap_or(wanted)
    }

    /// The samples until the next change.
    pub fn until_next(&self) -> Option<usize> {
        let (time, _) = self.waiting.front()?;
        Some((time - self.clock) as usize)
    }

    pub fn advance(&mut self, samples: usize) {
        self.clock += samples as u64;
    }
}
