//! Keeps a sidechain aligned with a stream, by aligning their latest seconds again and again.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;

use super::align::{self, Line, STRAY, Sketcher, tick_samples};
use super::aligned::Aligned;
use super::{Reference, References};
use crate::inpaint::LONGEST_PAST_MS;
use crate::stream::{Position, Recording};

/// From one look to the next, while it is locked and while it is not.
const LOCKED_PAUSE_MS: f32 = 1000.0;
const UNLOCKED_PAUSE_MS: f32 = 250.0;
/// The lock is lost once the stream has had sound without a match in so many looks.
const MOST_MISSES: usize = 2;
/// A look with fewer hits than this knows the drift less well than an earlier one.
const HITS_FOR_DRIFT: usize = 10;

/// Follows one sidechain. What it finds depends only on the audio and on when it looks.
#[derive(Clone)]
pub struct Follower {
    aligned: Aligned,
    sketcher: Arc<Sketcher>,
    /// The sidechain has been silent from here on.
    heard_until: Arc<AtomicI64>,
    line: Option<Line>,
    misses: usize,
    /// When it looks next.
    pub due: Position,
}

impl Follower {
    /// The sidechain has the stream's rate and clock, and has no audio yet.
    pub fn new(sidechain: Reference, heard_until: Arc<AtomicI64>) -> Self {
        let rate = sidechain.format.rate();
        Self {
            aligned: Aligned::new(sidechain, 0, rate),
            sketcher: Arc::new(Sketcher::new(rate)),
            heard_until,
            line: None,
            misses: 0,
            due: Position(0),
        }
    }

    /// Forgets the lock, as the input begins anew at `start`.
    pub fn start_over(&mut self, start: Position) {
        (self.line, self.misses) = (None, 0);
        self.wait(start);
    }

    /// Passes over the look that is due at `now`.
    pub fn wait(&mut self, now: Position) {
        let pause = if self.line.is_some() {
            LOCKED_PAUSE_MS
        } else {
            UNLOCKED_PAUSE_MS
        };
        self.due = now + self.aligned.rate.samples(pause) as i64;
    }

    /// Looks at the end of the `input` so far, for an offset of up to `reach` samples.
    pub fn look(
        &mut self,
        audio: &dyn Recording,
        input: Range<Position>,
        reach: i64,
    ) -> io::Result<()> {
        self.wait(input.end);
        let (rate, tick) = (self.aligned.rate, tick_samples(self.aligned.rate));
        let span = input
            .start
            .max(input.end - (rate.samples(LONGEST_PAST_MS) as i64 + reach))
            ..input.end;
        if self.line.is_none() && self.heard_until.load(SeqCst) <= span.start.0 {
            return Ok(());
        }
        let take = self.sketcher.part(audio, &span)?;
        let sidechain = self.sketcher.part(&*self.aligned.reference.audio, &span)?;
        let pieces = align::pieces(&take, &sidechain);
        let found = pieces
            .last()
            .and_then(|piece| Some((piece.stretches.last()?.line, piece.hits.len())));
        if let Some((mut line, hits)) =
            found.filter(|(line, _)| line.lag.abs() < reach as f64 / tick + STRAY)
        {
            line.at += span.start.0 as f64 / tick;
            if let Some(known) = self
                .line
                .filter(|known| (known.lag_at(line.at) - line.lag).abs() < STRAY)
            {
                // What the methods have learned holds only if the lag does not twitch.
                line = if hits < HITS_FOR_DRIFT {
                    known
                } else {
                    line.meeting(known, line.at, STRAY)
                };
            }
            (self.line, self.misses) = (Some(self.aligned.snapped(line)), 0);
        } else if 2 * take.levels.iter().filter(|&&level| level > 0.0).count() > take.levels.len() {
            self.misses += 1;
            self.line.take_if(|_| self.misses >= MOST_MISSES);
        }
        // The longer it has found nothing, the less a quick look is worth.
        if self.misses > (LONGEST_PAST_MS / UNLOCKED_PAUSE_MS) as usize {
            self.due = input.end + rate.samples(LOCKED_PAUSE_MS) as i64;
        }
        Ok(())
    }

    /// By how many samples the sidechain is late at `position`, if it is locked.
    pub fn offset(&self, position: Position) -> Option<f64> {
        let tick = tick_samples(self.aligned.rate);
        Some(self.line?.lag_at(position.0 as f64 / tick) * tick)
    }

    /// Its channels as they came in.
    pub(super) fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        self.aligned.reference.read(span)
    }

    /// The sidechain as a job sees it that is planned after this `input`.
    pub fn references(&self, input: Range<Position>) -> References {
        let aligned = self.line.map(|line| {
            let mut aligned = self.aligned.clone();
            (aligned.lines[0].1, aligned.extent) = (line, input);
            aligned
        });
        References {
            aligned: aligned.into_iter().collect(),
            ..References::default()
        }
    }
}
