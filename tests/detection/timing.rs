//! Time that was lost or inserted is measured to the sample, and never guessed.

use std::io;
use std::ops::Range;

use lacuna::stream::{self, Position, Recording};

use crate::listen::{format, gaps};
use crate::signals::music;

const HZ: u32 = 48_000;
const PLACES: [usize; 4] = [130_001, 95_000, 61_234, 30_000];

struct Take(Vec<Vec<f32>>);

impl Recording for Take {
    fn end(&self) -> Position {
        Position(self.0[0].len() as i64)
    }

    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        let part =
            |samples: &Vec<f32>| samples[span.start.0 as usize..span.end.0 as usize].to_vec();
        Ok(self.0.iter().map(part).collect())
    }
}

/// The samples that each retiming adds, after `damage` at each place of music beside a silent channel.
fn changes(seed: u64, damage: impl Fn(&mut Vec<f32>, usize)) -> Vec<i64> {
    let mut audio = music(HZ, 3300.0, seed);
    PLACES.iter().for_each(|&at| damage(&mut audio, at));
    let take = Take(vec![vec![0.0; audio.len()], audio]);
    let found = stream::retimings(&take, format(HZ, 2, None), &gaps(HZ, &take.0, None)).unwrap();
    found
        .iter()
        .map(|one| one.samples - (one.span.end - one.span.start))
        .collect()
}

/// Some places may be too smooth to notice, but no length is wrong.
fn assert_measured(found: &[i64], change: i64) {
    assert!(
        (2..=4).contains(&found.len()) && found.iter().all(|&one| one == change),
        "{found:?} for {change}"
    );
}

#[test]
fn dropped_buffers_are_measured() {
    for (seed, size) in (0..).zip([64, 333, 480, 1024]) {
        let found = changes(seed, |audio, at| drop(audio.drain(at..at + size)));
        assert_measured(&found, size as i64);
    }
}

#[test]
fn inserted_silence_and_repeats_are_measured() {
    for (seed, size) in (0..).zip([48, 500, 1920]) {
        let silence = changes(seed, |audio, at| {
            drop(audio.splice(at..at, vec![0.0; size]))
        });
        let repeats = changes(seed, |audio, at| {
            drop(audio.splice(at..at, audio[at - size..at].to_vec()))
        });
        assert_measured(&silence, -(size as i64));
        assert_measured(&repeats, -(size as i64));
    }
}

#[test]
fn lost_audio_and_clicks_keep_their_time() {
    for (seed, size) in (0..).zip([48, 128, 960, 5000]) {
        assert_eq!(
            changes(seed, |audio, at| audio[at..at + size].fill(0.0)),
            [0; 0]
        );
        assert_eq!(changes(seed, |audio, at| audio[at] += 0.4), [0; 0]);
    }
}
