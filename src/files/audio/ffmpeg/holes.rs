//! Where a track's timestamps jump ahead of its samples, because packets were lost or never sent.

use crate::dsp::SampleRate;
use crate::files::audio::Insertion;
use crate::stream::Position;

/// Shorter jumps are the rounding and jitter of timestamps. Packets last 10 ms or more.
const MIN_HOLE_MS: f32 = 8.0;
/// A jump must last for this many packets, and not have been made in as many before it.
const STEADY_PACKETS: usize = 12;
/// No jitter is this large, so such a jump counts also at the ends, where there are fewer packets.
const SURE_HOLE_MS: f32 = 50.0;
/// Matroska's timestamps are whole milliseconds, so a jump may be this far from whole packets.
const ROUNDING_MS: f32 = 2.0;
/// A longer jump is a wrong timestamp, and silence for it could fill the disk.
const MAX_HOLE_MS: f32 = 3_600_000.0;

/// A decoded packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    /// Where its samples start.
    pub position: Position,
    /// How much later than that its timestamp is, in samples.
    pub delay: i64,
}

pub(super) fn find(stamps: &[Stamp], rate: SampleRate) -> Vec<Insertion> {
    let samples = |ms| rate.samples(ms) as i64;
    let hole = |index: usize| {
        let (last, next) = (stamps[index - 1], stamps[index]);
        let jump = next.delay - last.delay;
        if !(samples(MIN_HOLE_MS)..samples(MAX_HOLE_MS)).contains(&jump) {
            return None;
        }
        let before = &stamps[index.saturating_sub(STEADY_PACKETS)..index];
        let after = &stamps[index..stamps.len().min(index + STEADY_PACKETS)];
        let lasting = after.iter().map(|stamp| stamp.delay).min()?
            - before.iter().map(|stamp| stamp.delay).max()?;
        let at_an_end = before.len().min(after.len()) < STEADY_PACKETS;
        let least = samples(if at_an_end { SURE_HOLE_MS } else { MIN_HOLE_MS });
        let packet = (next.position - last.position).max(1);
        let whole = (jump + packet / 2) / packet * packet;
        let samples = if (whole - jump).abs() <= samples(ROUNDING_MS) {
            whole
        } else {
            jump
        };
        (lasting >= least).then_some(Insertion {
            at: next.position,
            samples,
        })
    };
    (1..stamps.len()).filter_map(hole).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lost_packets_are_holes_and_jitter_and_drift_are_not() {
        let (rate, mut random) = (
            SampleRate::new(48_000).unwrap(),
            fastrand::Rng::with_seed(1),
        );
        let mut holes = |jitter: i64, lost: fn(i64) -> i64| {
            let stamp = |packet| Stamp {
                position: Position(960 * packet),
                delay: lost(packet) + random.i64(-jitter..=jitter),
            };
            find(&Vec::from_iter((0..20_000).map(stamp)), rate)
        };
        assert_eq!(holes(700, |packet| packet), []);
        assert_eq!(
            holes(24, |packet| 960
                * (i64::from(packet >= 100) + 3 * i64::from(packet >= 102))),
            [(Position(96_000), 960), (Position(97_920), 2880)]
                .map(|(at, samples)| Insertion { at, samples })
        );
    }
}
