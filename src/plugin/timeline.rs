//! Works out where on the host's timeline each block of input belongs.
//!
//! A host that gives no position, or always the same one, is counted on from the last reset. Input
//! that comes while the transport is stopped, scrubbed or at another speed is off the timeline.

use std::ops::Range;

use nice_plug::prelude::{ProcessMode, Transport};

use crate::stream::Mode;

/// A bound on positions, in samples, that is years at any rate and leaves room to convert them.
pub(super) const MAX_POSITION: i64 = 1 << 48;
/// Positions that come in seconds or beats can round this many samples either way.
const JITTER: u64 = 2;
/// Hosts round beats to ticks, which are shorter than this.
const BEAT_ROUNDING_S: f64 = 0.001;
/// After this many jumps in successive blocks the position says nothing about the audio.
const ERRATIC_JUMPS: u32 = 3;

/// What the host says about a block.
#[derive(Clone, Debug, Default)]
pub(super) struct HostTime {
    pub position: Option<i64>,
    pub playing: bool,
    pub looped: Option<Range<i64>>,
    pub offline: bool,
    /// Whether the host says that it renders playback ahead.
    pub prefetch: bool,
    /// How far the input is ahead of `position`: the latency if the host aligns with the output.
    pub lead: i64,
}

impl HostTime {
    /// Whether the engine may keep the host waiting.
    pub fn mode(&self) -> Mode {
        if self.prefetch {
            Mode::Playback
        } else {
            self.offline.into()
        }
    }

    pub fn new(transport: &Transport, mode: ProcessMode, lead: usize) -> Self {
        Self {
            position: transport.pos_samples(),
            playing: transport.playing,
            looped: loop_range(transport),
            offline: mode == ProcessMode::Offline,
            prefetch: mode == ProcessMode::Buffered,
            lead: lead as i64,
        }
    }

    fn reported(&self) -> i64 {
        self.position
            .unwrap_or(0)
            .clamp(-MAX_POSITION, MAX_POSITION)
    }

    /// How many samples come before the input reaches the end of a loop, if it gets there before
    /// the reported position does.
    pub fn until_wrap(&self) -> Option<usize> {
        let looped = self.active_loop().filter(|_| self.lead > 0)?;
        Some((looped.end - self.input()) as usize)
    }

    pub fn advance(&mut self, samples: usize) {
        let next = self.reported() + samples as i64;
        self.position = self.position.map(|_| next);
    }

    /// The position of the output while the input is at `input`, even if the host's is stuck.
    pub fn output(&self, input: i64) -> i64 {
        self.reported() + input - self.input()
    }

    fn input(&self) -> i64 {
        let input = self.reported() + self.lead;
        match self.active_loop() {
            Some(Range { start, end }) if input >= end => start + (input - end) % (end - start),
            _ => input,
        }
    }

    fn active_loop(&self) -> Option<Range<i64>> {
        let looped = self.looped.clone()?;
        let sane = -MAX_POSITION <= looped.start && looped.end <= MAX_POSITION;
        (sane && looped.start < looped.end && self.reported() < looped.end).then_some(looped)
    }
}

/// A loop in beats is measured from the current position, so that earlier tempos do not move it.
fn loop_range(transport: &Transport) -> Option<Range<i64>> {
    let (start, end) = transport.loop_range_samples()?;
    let drift = || {
        let beats = transport
            .pos_beats
            .filter(|_| transport.loop_range_seconds.is_none())?;
        let rate = f64::from(transport.sample_rate);
        let drift = transport.pos_samples()? as f64 - beats * 60.0 / transport.tempo? * rate;
        (drift.abs() > BEAT_ROUNDING_S * rate).then_some(drift as i64)
    };
    let drift = drift().unwrap_or(0);
    Some(start.saturating_add(drift)..end.saturating_add(drift))
}

/// A change in where the input belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relocation {
    To(i64),
    /// The input goes on, but the position has crept away from it, as under timecode chase.
    Drift(i64),
    OffTimeline,
}

#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// The longest block that the host announced.
    pub max_block: usize,
    /// Whether the input is on the timeline. Unknown after a reset.
    on: Option<bool>,
    playing: bool,
    has_played: bool,
    /// The positions that the host reported for the previous block.
    previous: Range<i64>,
    /// The position that the host last jumped to.
    anchor: i64,
    successive_jumps: u32,
}

impl Timeline {
    pub fn is_on(&self) -> bool {
        self.on == Some(true)
    }

    /// Makes the next block jump.
    pub fn reset(&mut self) {
        (self.on, self.successive_jumps, self.has_played) = (None, 0, false);
    }

    /// The block that was last followed had this length.
    pub fn advance(&mut self, samples: usize) {
        self.previous.end += samples as i64;
    }

    /// Ardour reports positions beyond the end of its loop, by the latency that follows the
    /// plugin. This takes them back to the loop's start, where the audio is.
    fn wrap_overshoot(&self, host: &mut HostTime) {
        let Some(looped) = host.looped.clone().filter(|_| host.lead > 0) else {
            return;
        };
        let wrap = |position: i64| match position.saturating_sub(looped.end) {
            beyond @ 0.. => looped.start.saturating_add(beyond),
            _ => position,
        };
        let wrapped = wrap(host.reported());
        if self.previous.start < looped.end && wrapped.abs_diff(wrap(self.previous.end)) <= JITTER {
            host.position = Some(wrapped);
        }
    }

    /// Takes a block that would otherwise begin at `position`.
    pub fn follow(&mut self, host: &mut HostTime, position: i64) -> Option<Relocation> {
        self.wrap_overshoot(host);
        let reported = host.reported();
        let previous = std::mem::replace(&mut self.previous, reported..reported);
        let toggled = std::mem::replace(&mut self.playing, host.playing) != host.playing;
        self.has_played |= host.playing;

        // A block that is split at automation reports later positions even if the host's is stuck.
        let near_anchor = |at: i64| (0..self.max_block.max(1) as i64).contains(&(at - self.anchor));
        let steady = reported.abs_diff(previous.end) <= JITTER;
        let stuck = (reported == self.anchor && near_anchor(previous.start))
            || (steady && near_anchor(reported));
        if self.is_on() && !toggled && stuck && host.active_loop().is_none() {
            self.successive_jumps = 0;
            return None;
        }

        let rolling = host.playing || host.position.is_none() || (host.offline && !self.has_played);
        let moved = rolling && !steady && reported != previous.start;
        self.successive_jumps = if moved {
            self.successive_jumps.saturating_add(1)
        } else {
            0
        };
        let on = rolling && self.successive_jumps <= ERRATIC_JUMPS;
        let changed = self.on.replace(on) != Some(on);
        if changed || toggled || !steady {
            self.anchor = reported;
        }
        if !on {
            return changed.then_some(Relocation::OffTimeline);
        }
        let distance = host.input().abs_diff(position);
        if changed || distance > 2 * JITTER {
            Some(Relocation::To(host.input()))
        } else {
            (distance > JITTER).then(|| Relocation::Drift(host.input()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Relocation::{Drift, OffTimeline, To};

    /// The jumps, with the index of their block, for blocks of a position, length and playing flag.
    fn jumps(template: HostTime, blocks: &[(i64, usize, bool)]) -> Vec<(usize, Relocation)> {
        let (mut timeline, mut position) = (Timeline::default(), 0);
        timeline.max_block = 100;
        let follow = |(index, &(reported, length, playing))| {
            let mut host = template.clone();
            (host.position, host.playing) = (Some(reported), playing);
            let jump = timeline.follow(&mut host, position);
            timeline.advance(length);
            if let Some(To(target) | Drift(target)) = jump {
                position = target;
            }
            position += length as i64;
            Some((index, jump?))
        };
        blocks.iter().enumerate().filter_map(follow).collect()
    }

    fn playing(positions: &[i64]) -> Vec<(i64, usize, bool)> {
        positions.iter().map(|at| (*at, 100, true)).collect()
    }

    #[test]
    fn loops_and_seeks_jump_but_rounding_does_not() {
        let blocks = playing(&[500, 601, 699, 500, 600, 9000]);
        let expected = [(0, To(500)), (3, To(500)), (5, To(9000))];
        assert_eq!(jumps(HostTime::default(), &blocks), expected);
    }

    #[test]
    fn a_position_that_is_always_zero_is_counted_on() {
        for (playing, offline) in [(true, false), (false, true)] {
            let blocks = [(0, 100), (0, 30), (30, 70), (0, 500), (0, 100)];
            let blocks = blocks.map(|(at, length)| (at, length, playing));
            let host = HostTime {
                offline,
                ..HostTime::default()
            };
            assert_eq!(jumps(host, &blocks), [(0, To(0))]);
        }
    }

    #[test]
    fn a_stopped_transport_is_off_the_timeline() {
        let blocks = [(7, false), (7, false), (7, true), (107, false), (0, false)];
        let blocks = blocks.map(|(at, playing)| (at, 100, playing));
        let expected = [(0, OffTimeline), (2, To(7)), (3, OffTimeline)];
        assert_eq!(jumps(HostTime::default(), &blocks), expected);
    }

    #[test]
    fn another_speed_does_not_break_the_input_at_every_block() {
        let blocks = playing(&[0, 150, 300, 450, 600, 750, 900, 1000]);
        let jumps = jumps(HostTime::default(), &blocks);
        assert_eq!(jumps[4..], [(4, OffTimeline), (7, To(1000))]);
    }

    #[test]
    fn a_slow_drift_does_not_break_the_input() {
        let blocks = playing(&[0, 101, 202, 303, 404, 505, 606]);
        let expected = [(0, To(0)), (3, Drift(303)), (6, Drift(606))];
        assert_eq!(jumps(HostTime::default(), &blocks), expected);
    }

    #[test]
    fn input_that_leads_the_position_wraps_first() {
        let host = HostTime {
            lead: 200,
            looped: Some(1000..1500),
            ..HostTime::default()
        };
        let blocks = playing(&[1100, 1200, 1300, 1400, 1000, 1100]);
        let expected = [(0, To(1300)), (2, To(1000))];
        assert_eq!(jumps(host.clone(), &blocks), expected);
        let overshooting = playing(&[1100, 1200, 1300, 1400, 1500, 1600, 1200]);
        assert_eq!(jumps(host.clone(), &overshooting), expected);
        assert_eq!(
            jumps(host.clone(), &playing(&[2000, 2100])),
            [(0, To(2200))]
        );
        let position = Some(1270);
        assert_eq!(HostTime { position, ..host }.until_wrap(), Some(30));
    }

    #[test]
    fn a_loop_in_beats_is_placed_right_after_a_change_of_tempo() {
        let mut transport = Transport::new(8000.0);
        (transport.pos_samples, transport.pos_beats) = (Some(100_000), Some(10.0));
        (transport.tempo, transport.loop_range_beats) = (Some(120.0), Some((8.0, 12.0)));
        assert_eq!(loop_range(&transport), Some(92_000..108_000));
    }
}
