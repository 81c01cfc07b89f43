//! Scans the input for candidates, on a worker and a stretch at a time.
//!
//! In small blocks on the audio thread the scan would cost ten times as much, since its tables drop
//! out of the cache between callbacks.

use std::sync::Arc;

use super::Settings;
use super::event::{Event, Timed};
use super::session::Session;
use super::timing::CHUNK;
use crate::detect::Scanner;

pub struct Scout {
    session: Arc<Session>,
    scanners: Vec<Scanner>,
    is_on: bool,
    /// Every candidate that is raised by this position has been passed on.
    scanned: i64,
}

impl Scout {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            scanners: (0..session.channels())
                .map(|_| Scanner::new(session.timing.rate))
                .collect(),
            session,
            is_on: Settings::default().detect,
            scanned: 0,
        }
    }

    /// The `events`, and the candidates in the input up to `clock`.
    pub fn survey(&mut self, events: Vec<Timed>, clock: i64) -> Vec<Timed> {
        let mut news = Vec::new();
        for timed in events {
            match timed.event {
                Event::Settings(settings) if settings.detect != self.is_on => {
                    self.scan(timed.time, &mut news);
                    self.restart(timed.time);
                    self.is_on = settings.detect;
                }
                Event::Jump(jump) => {
                    if !jump.discard {
                        self.scan(jump.at, &mut news);
                    }
                    self.restart(jump.at);
                }
                _ => {}
            }
            news.push(timed);
        }
        self.scan(clock, &mut news);
        news
    }

    /// When the next survey is due, or `i64::MAX` if detection is off.
    pub fn next_survey(&self) -> i64 {
        if self.is_on {
            self.scanned + self.session.timing.survey
        } else {
            i64::MAX
        }
    }

    /// Forgets the input before `position`.
    pub fn restart(&mut self, position: i64) {
        self.scanned = position;
        for scanner in &mut self.scanners {
            scanner.restart(position);
        }
    }

    fn scan(&mut self, until: i64, news: &mut Vec<Timed>) {
        if !self.is_on || until <= self.scanned {
            return;
        }
        if !self.session.still_holds(self.scanned) {
            // The workers were starved for seconds. What has been played is past repair.
            self.restart(self.scanned.max(until - self.session.timing.latency));
        }
        for (channel, scanner) in self.scanners.iter_mut().enumerate() {
            for start in (self.scanned..until).step_by(CHUNK) {
                let samples =
                    self.session.input[channel].read(start..until.min(start + CHUNK as i64));
                scanner.scan(&samples, |candidate| {
                    news.push(Timed {
                        time: candidate.raised_at,
                        event: Event::Candidate { channel, candidate },
                    });
                });
            }
        }
        self.scanned = until;
    }
}
