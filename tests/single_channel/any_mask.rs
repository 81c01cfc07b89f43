//! What holds for every excerpt, however little of it is left.

use lacuna::dsp::{SampleRate, spans};
use lacuna::inpaint::{self, Cancel, Effort, Excerpt, Method, Models, Options, Track};

use crate::signals::*;

/// Odd audio at an extreme level, with lost and filled spans anywhere and only some of them wanted.
fn excerpt(seed: u64) -> Excerpt {
    let mut random = fastrand::Rng::with_seed(seed);
    let hz = [8_000, 11_025, 32_000, 48_000, 96_000][random.usize(..5)];
    let (kind, level) = (
        random.u8(..6),
        [1.0, 1.0, 1e-30, 1e30, 0.0][random.usize(..5)],
    );
    let mut samples = synthesise(600, hz, |time| {
        level
            * match kind {
                0 => chord(time),
                1 => voice(time),
                2 => 0.5,
                3 => (time * 700.0).sin().signum(),
                4 => f64::from(random.f32() < 0.002),
                _ => random.f64() - 0.5,
            }
    });
    let mut any_length = |most: usize| (most as f32).powf(random.f32().sqrt()) as usize;
    samples.truncate(any_length(4 * samples.len()).max(1));
    let (len, count) = (samples.len(), any_length(12));
    let gaps: Vec<_> = (0..count)
        .map(|index| {
            let start = (len * index / count + any_length(len) - 1).min(len - 1);
            start..len.min(start + any_length(len / count + 1))
        })
        .collect();
    let mut track = Track::with_gaps(samples, gaps);
    if random.bool() && track.lost[0].len() > 1 {
        let (start, end) = (
            track.lost[0].start,
            track.lost[0].start.midpoint(track.lost[0].end),
        );
        track.filled.push(start..end);
        (track.lost[0].start, track.wanted[0].start) = (end, end);
    }
    track.wanted.retain(|_| random.u8(..5) > 0);
    if let Some(last) = track.wanted.last_mut().filter(|_| random.bool()) {
        last.end = random.usize(last.start + 1..=last.end);
    }
    Excerpt {
        rate: SampleRate::new(hz).unwrap(),
        tracks: vec![track],
        origin: random.i64(-50_000..50_000),
    }
}

fn repaired(mut excerpt: Excerpt, method: Option<Method>) -> Excerpt {
    match method {
        Some(method) => {
            let options = Options {
                method,
                texture: 0.5,
                effort: Effort::Thorough,
            };
            let used = inpaint::repair(
                &mut excerpt,
                options,
                &mut Models::default(),
                &Cancel::default(),
            );
            assert_eq!(used[0].len(), excerpt.tracks[0].wanted.len());
        }
        None => inpaint::quick_fill(&mut excerpt, inpaint::Haste::Calm),
    }
    excerpt
}

#[test]
fn fills_are_finite_bounded_repeatable_and_touch_nothing_else() {
    for (seed, method) in (0..450).zip(
        [
            Some(Method::Auto),
            None,
            Some(Method::Auto),
            Some(Method::Janssen),
        ]
        .into_iter()
        .cycle(),
    ) {
        let before = excerpt(seed);
        let after = repaired(before.clone(), method);
        let (old, new) = (&before.tracks[0], &after.tracks[0]);
        assert_eq!(
            (&old.lost, &old.filled, &old.wanted),
            (&new.lost, &new.filled, &new.wanted)
        );
        assert!(new.samples.iter().all(|x| x.is_finite()), "seed {seed}");
        for kept in spans::complement(&old.lost, 0..old.samples.len()) {
            assert_eq!(old.samples[kept.clone()], new.samples[kept], "seed {seed}");
        }
        for wanted in &old.wanted {
            assert!(
                peak(&new.samples[wanted.clone()]) <= 2.001 * peak(&old.samples),
                "seed {seed}"
            );
        }
        if seed % 10 == 0 {
            assert_eq!(repaired(before, method), after, "seed {seed}");
        }
    }
}

#[test]
fn the_quick_fill_follows_a_chord_through_short_and_long_gaps() {
    let clean = music(800);
    for (gap, least_db) in [
        (9000..9003, 30.0),
        (span(300..320), 15.0),
        (span(300..350), 5.0),
        (span(1..50), 3.0),
        (span(750..799), 3.0),
    ] {
        let gaps = [gap];
        let excerpt = Excerpt {
            rate: SampleRate::new(HZ).unwrap(),
            tracks: vec![Track::with_gaps(clean.clone(), gaps.clone())],
            origin: 0,
        };
        let filled = repaired(excerpt, None);
        expect(
            &format!("{gaps:?}"),
            sdr_db(&clean, &filled.tracks[0].samples, &gaps),
            least_db..,
        );
    }
}

#[test]
fn the_method_really_used_is_reported() {
    let used = |method, gap| {
        let mut excerpt = Excerpt {
            rate: SampleRate::new(HZ).unwrap(),
            tracks: vec![Track::with_gaps(music(900), [gap])],
            origin: 0,
        };
        let options = Options {
            method,
            texture: 0.0,
            effort: Effort::Thorough,
        };
        inpaint::repair(
            &mut excerpt,
            options,
            &mut Models::default(),
            &Cancel::default(),
        )[0][0]
            .method
    };
    assert_eq!(used(Method::Janssen, span(300..320)), Method::Janssen);
    assert_eq!(used(Method::Janssen, span(300..700)), Method::Auto);
    assert_eq!(used(Method::Halrtc, span(300..320)), Method::Auto);
}
