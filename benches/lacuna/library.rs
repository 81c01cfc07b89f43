//! The library, on clips in memory.

use lacuna::stream::{self, Channels, Format, Intent, Mark, Method, Settings};

use crate::Scale;
use crate::audio::Clip;
use crate::meter::{self, Cost, ms};

fn repair(clip: &Clip, settings: Settings) -> Cost {
    let mut audio = clip.channels.clone();
    let marks = if settings.detect {
        Vec::new()
    } else {
        clip.marks.clone()
    };
    let format = Format::whole(clip.rate, audio.len()).expect("a supported format");
    meter::cost(|| drop(stream::repair(&mut audio, format, settings, marks)))
}

/// Each method on marked gaps.
pub fn methods(_: Scale) {
    let mono = Clip::music(48_000, 1, 12).with_gaps(20.0, 700.0);
    let array = Clip::music(48_000, 6, 6).with_scattered_loss(10.0);
    let (single, multiple) = Method::ALL.split_at(6);
    let settings = |method| Settings {
        method,
        detect: false,
        ..Settings::default()
    };
    for &method in single {
        let each = ms(repair(&mono, settings(method)).cpu) / mono.marks.len() as f64;
        println!("  {method:16} one channel, 48 kHz, 20 ms gaps: {each:.1} ms of CPU a gap");
    }
    for &method in [Method::Auto].iter().chain(multiple) {
        let speed = (array.seconds() - 2.0) / repair(&array, settings(method)).cpu.as_secs_f64();
        println!("  {method:16} six channels, 48 kHz, 10% lost: {speed:.1} times real time");
    }
}

/// Detection and repair at default settings, over rates, channels and lengths.
pub fn scaling(_: Scale) {
    let sizes = [
        (44_100, 2, 12),
        (48_000, 1, 12),
        (48_000, 2, 12),
        (96_000, 2, 12),
        (192_000, 2, 12),
        (48_000, 16, 12),
        (48_000, 64, 6),
        (48_000, 2, 120),
    ];
    for (rate_hz, channels, seconds) in sizes {
        let clean = Clip::music(rate_hz, channels, seconds);
        let samples = (channels * clean.frames()) as f64;
        let scan = repair(&clean, Settings::default());
        let damaged = clean.with_gaps(20.0, 1000.0);
        let both = repair(&damaged, Settings::default());
        println!(
            "  {rate_hz:6} Hz, {channels:2} channels, {seconds:3} s: clean {:.1} ns a sample; \
             {:.1} ms of CPU a gap and channel, {:.0} times real time",
            1e9 * scan.cpu.as_secs_f64() / samples,
            ms(both.cpu.saturating_sub(scan.cpu)) / damaged.gaps().count() as f64,
            damaged.seconds() / both.wall.as_secs_f64(),
        );
    }
}

/// Damage so dense that the engine's own work counts.
pub fn dense(_: Scale) {
    let stereo = || Clip::music(48_000, 2, 6);
    let mut rough = stereo().with_gaps(0.5, 4.0);
    let slack = rough.rate.samples(50.0);
    rough
        .marks
        .iter_mut()
        .for_each(|mark| mark.intent = Intent::Rough { slack });
    let zeros = || stereo().with_gaps(8.0 / 48.0, 64.0 / 48.0);
    let speech = || Clip::speech(16_000, 32).with_scattered_loss(20.0);
    let cases = [
        ("speech at 16 kHz, 10% lost, marked", speech(), false),
        ("speech at 16 kHz, 10% lost, detected", speech(), true),
        (
            "16 channels, 10% lost",
            Clip::music(48_000, 16, 6).with_scattered_loss(10.0),
            false,
        ),
        ("8 zeros in every 64 samples, marked", zeros(), false),
        ("8 zeros in every 64 samples, detected", zeros(), true),
        ("1,000 rough marks within 4 s", rough, false),
    ];
    for (name, clip, detect) in cases {
        let cpu = repair(
            &clip,
            Settings {
                detect,
                ..Settings::default()
            },
        )
        .cpu;
        println!(
            "  {name}: {:.1} times real time",
            (clip.seconds() - 2.0) / cpu.as_secs_f64()
        );
    }
}

/// Long lists of marks, in two minutes of one channel.
pub fn marks(_: Scale) {
    const COUNT: i64 = 100_000;
    let mut clip = Clip::music(48_000, 1, 120);
    for (name, step, length) in [("that overlap", 1, 1000), ("of two samples", 57, 2)] {
        let mark = |index| Mark::exact(Channels::All, step * index..step * index + length);
        clip.marks = (1..=COUNT).map(mark).collect();
        let settings = Settings {
            detect: false,
            ..Settings::default()
        };
        println!(
            "  {COUNT} marks {name}: {:.2?} of CPU",
            repair(&clip, settings).cpu
        );
    }
}
