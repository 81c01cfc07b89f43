//! Keeps the engine's marks in step with the user's list. Only [`Listed::new`] allocates.

use std::ops::Range;

use super::schedule::Schedule;
use crate::stream::{Engine, Mark, MarkId, Position};

/// If more marks than this overlap, the rest run to their end even when they are deleted.
const MOST_RUNNING: usize = 256;

pub(super) struct Listed {
    schedule: triple_buffer::Output<Schedule>,
    /// The marks that the engine has and the input has not passed.
    running: Vec<(MarkId, Mark)>,
    has_jumped: bool,
}

impl Listed {
    pub fn new(schedule: triple_buffer::Output<Schedule>) -> Self {
        Self {
            schedule,
            running: Vec::with_capacity(MOST_RUNNING),
            has_jumped: true,
        }
    }

    /// The input has jumped, which ended the engine's marks.
    pub fn jumped(&mut self) {
        self.running.clear();
        self.has_jumped = true;
    }

    /// Sends the marks that start in `new`. After an edit or a jump it also sends those that have
    /// started already, and ends those that have left the list.
    pub fn send(&mut self, engine: &mut Engine, new: Range<Position>) {
        let position = engine.position();
        self.running.retain(|(_, mark)| mark.gap.end > position);
        let has_changed = self.schedule.update() | std::mem::take(&mut self.has_jumped);
        let (schedule, running) = (self.schedule.output_buffer(), &mut self.running);
        if !has_changed {
            let starting = schedule.starting_in(new).iter();
            return starting.for_each(|mark| start(engine, running, *mark));
        }
        let wanted = || schedule.overlapping(position..new.end);
        let is_gone = |(_, mark): &mut (MarkId, Mark)| !wanted().any(|other| other == mark);
        for (id, _) in running.extract_if(.., is_gone) {
            engine.end_mark(id, position);
        }
        for mark in wanted() {
            if !running.iter().any(|(_, other)| other == mark) {
                start(engine, running, *mark);
            }
        }
    }
}

fn start(engine: &mut Engine, running: &mut Vec<(MarkId, Mark)>, mark: Mark) {
    let id = engine.mark(mark);
    if running.len() < MOST_RUNNING {
        running.push((id, mark));
    }
}
