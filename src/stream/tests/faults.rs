//! A fault costs one repair at most, and the audio keeps flowing.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::*;
use crate::stream::realtime::Pool;

const TWO_GAPS: [Range<i64>; 2] = [4_000..4_160, 30_000..30_400];

fn two_marks() -> [Mark; 2] {
    TWO_GAPS.map(|span| Mark::exact(Channels::All, span))
}

fn is_first_gap(excerpt: &Excerpt) -> bool {
    excerpt.tracks[0].wanted[0].len() == 160
}

/// Keeps a pool of one thread busy until the result is dropped.
fn stall(pool: &Pool) -> mpsc::Sender<()> {
    let (release, released) = mpsc::channel();
    let (start, started) = mpsc::channel();
    pool.submit(Instant::now(), move || {
        start.send(()).unwrap();
        released.recv().unwrap_err();
    });
    started.recv().unwrap();
    release
}

/// Returns once a pool of one thread has done all that was asked of it.
fn drain(pool: &Pool) {
    let (finish, finished) = mpsc::channel();
    pool.submit(Instant::now() + Duration::from_secs(3600), move || {
        finish.send(()).unwrap()
    });
    finished.recv().unwrap();
}

fn single_threaded(settings: Settings) -> (Rig, Workers) {
    let (log, workers, format) = (
        Arc::new(GapLog::default()),
        Workers::new(1),
        format(1, 500.0),
    );
    let mut engine = Engine::with_parts(format, 0, log.clone(), workers.clone(), SIMPLE);
    engine.set(settings);
    (
        Rig {
            engine,
            log,
            latency: format.latency(),
            settings,
        },
        workers,
    )
}

#[test]
fn a_method_that_panics_or_returns_nan_is_replaced_by_the_quick_fill() {
    let panics = Fillers {
        full: |excerpt, options, memory, cancel| {
            assert!(!is_first_gap(excerpt), "a deliberate panic");
            fingerprint(excerpt, options, memory, cancel)
        },
        ..SIMPLE
    };
    let returns_nan = Fillers {
        full: |excerpt, options, memory, cancel| {
            let methods = fingerprint(excerpt, options, memory, cancel);
            if is_first_gap(excerpt) {
                fill_with(excerpt, f32::NAN);
            }
            methods
        },
        ..SIMPLE
    };
    for fillers in [panics, returns_nan] {
        let mut rig = Rig::new(format(1, 500.0), marks_only(0.0), fillers);
        let output = rig.bounce_marked(&music(1, 40_000), &two_marks());
        assert_eq!(output[0][4_000..4_160], [QUICK_LEVEL; 160]);
        let [first, second] = TWO_GAPS;
        assert_eq!(
            rig.gaps(),
            [(first, Outcome::Failed), (second, Outcome::Repaired)]
        );
    }
}

#[test]
fn starved_workers_cost_the_repair_that_is_due_and_no_other() {
    for (stall_urgent, outcome) in [(false, Outcome::Quick), (true, Outcome::Late)] {
        let (mut rig, workers) = single_threaded(marks_only(0.0));
        let pools = workers.pools();
        let input = music(1, 48_000);
        let mut audio = input.clone();
        let stalled = stall(if stall_urgent {
            &pools.urgent
        } else {
            &pools.background
        });
        two_marks()
            .into_iter()
            .for_each(|mark| _ = rig.engine.mark(mark));
        rig.process(&mut audio, 0..11_000, false);
        if !stall_urgent {
            drain(&pools.urgent);
        }
        rig.process(&mut audio, 11_000..22_000, false);
        drop(stalled);
        rig.process(&mut audio, 22_000..48_000, true);

        let heard = &audio[0][rig.latency..][4_000..4_160];
        assert_eq!(
            heard,
            if stall_urgent {
                &input[0][4_000..4_160]
            } else {
                &[QUICK_LEVEL; 160]
            }
        );
        let [first, second] = TWO_GAPS;
        assert_eq!(rig.gaps(), [(first, outcome), (second, Outcome::Repaired)]);
    }
}

#[test]
fn a_fill_is_in_time_until_the_first_sample_that_it_changes() {
    for (damage_start, outcome) in [(4_000, Outcome::Repaired), (3_995, Outcome::Late)] {
        let (mut rig, workers) = single_threaded(marks_only(1.0));
        let pools = workers.pools();
        let mut audio = erased(music(1, 16_000), damage_start..4_160);
        let stalled = stall(&pools.urgent);
        rig.engine.mark(two_marks()[0]);
        let in_the_fade = rig.latency + 3_999;
        rig.process(&mut audio, 0..in_the_fade, false);
        drop(stalled);
        drain(&pools.urgent);
        drain(&pools.background);
        rig.process(&mut audio, in_the_fade..16_000, true);
        assert_eq!(rig.gaps(), [(4_000..4_160, outcome)]);
    }
}

#[test]
fn marks_beyond_the_queue_are_counted_and_the_stream_recovers() {
    let (mut rig, workers) = single_threaded(marks_only(0.0));
    let stalled = stall(&workers.pools().urgent);
    let held = rig
        .engine
        .mark(Mark::exact(Channels::All, 0..Position::END.0));
    (0..5_000).for_each(|start| {
        _ = rig
            .engine
            .mark(Mark::exact(Channels::All, start..start + 1))
    });
    rig.engine.end_mark(held, 5_000);
    assert_eq!(rig.engine.load().dropped(), 905);
    drop(stalled);
    drain(&workers.pools().urgent);
    let input = music(1, 20_000);
    let output = rig.bounce_marked(&input, &[Mark::exact(Channels::All, 9_000..9_100)]);
    assert_eq!(changed(&input[0], &output[0]), Some(9_000..9_100));
}

#[test]
fn a_reset_cancels_the_repair_in_flight_and_drops_its_result() {
    static STARTED: Mutex<Option<mpsc::Sender<()>>> = Mutex::new(None);
    let endless = Fillers {
        full: |excerpt, options, memory, cancel| {
            STARTED.lock().take().unwrap().send(()).unwrap();
            while !cancel.is_requested() {
                std::thread::sleep(Duration::from_millis(1));
            }
            fingerprint(excerpt, options, memory, cancel)
        },
        ..SIMPLE
    };
    let (start, started) = mpsc::channel();
    *STARTED.lock() = Some(start);
    let mut rig = Rig::new(format(1, 500.0), marks_only(0.0), endless);
    let input = music(1, 20_000);
    rig.engine.mark(two_marks()[0]);
    rig.process(&mut input.clone(), 0..11_000, false);
    started.recv().unwrap();
    rig.engine.reset(0);
    assert_eq!(rig.bounce_marked(&input, &[]), input);
    assert_eq!(rig.gaps(), []);
}

#[test]
fn hostile_input_and_a_mark_held_for_ever_give_finite_output() {
    let hostile = [f32::NAN, f32::INFINITY, 1e-41, 0.7, 100.0, f32::MAX, 0.0];
    for (index, value) in hostile.into_iter().enumerate() {
        let mut input = music(2, 16_000);
        input
            .iter_mut()
            .for_each(|samples| samples[3_000..7_000].fill(value));
        let settings = Settings {
            detect: index % 2 == 0,
            ..Settings::default()
        };
        let marks = [
            Mark::exact(Channels::All, 7_100..7_200),
            Mark::exact(Channels::One(1), 9_000..Position::END.0),
        ];
        let output =
            Rig::new(format(2, 200.0), settings, Fillers::default()).bounce_marked(&input, &marks);
        assert!(
            output.iter().flatten().all(|sample| sample.is_finite()),
            "{value}"
        );
        assert_eq!(
            changed(&input[0][7_300..], &output[0][7_300..]),
            None,
            "{value}"
        );
    }
}

#[test]
fn the_audio_thread_does_not_allocate() {
    #[global_allocator]
    static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;

    let mut rig = Rig::new(format(1, 100.0), Settings::default(), SIMPLE);
    let mut audio = erased(music(1, 32_000), 9_000..9_320);
    assert_no_alloc::assert_no_alloc(|| {
        for (index, block) in audio[0].chunks_mut(500).enumerate() {
            let position = rig.engine.position().0;
            match index % 30 {
                3 => {
                    _ = rig
                        .engine
                        .mark(Mark::exact(Channels::All, position..position + 99))
                }
                25 => rig.engine.seek(0),
                26 => rig.engine.set_lookahead(90.0).unwrap(),
                27 => rig.engine.set_monitor(Monitor::Difference),
                29 => rig.engine.reset(0),
                _ => rig.engine.set(Settings {
                    texture: index as f32 / 64.0,
                    ..Settings::default()
                }),
            }
            rig.engine.process(&mut [block], index % 2 == 0);
        }
    });
    assert_eq!(assert_no_alloc::violation_count(), 0);
    assert!(
        rig.log
            .repairs()
            .iter()
            .any(|record| record.gap.start.0 == 1_500)
    );
}
