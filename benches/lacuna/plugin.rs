//! The bundled CLAP plugin, played at real-time pace with default settings.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use lacuna::files::audio::{AudioError, Reader};
use lacuna::stream::{self, Method, Settings};

use crate::Scale;
use crate::audio::Clip;
use crate::host::{Api, Host};
use crate::meter::{self, ms};

const RATE_HZ: u32 = 48_000;
const SMALL_BLOCK: usize = 64;
const USUAL_BLOCK: usize = 256;

/// An instance, and the audio that it works on in place.
struct Track {
    host: Host,
    audio: Vec<Vec<f32>>,
}

impl Track {
    fn new(clip: &Clip, method: Method) -> Self {
        let mut host = Host::new(Api::Clap);
        host.set("Method", method.name());
        host.activate(clip.rate.hz(), clip.channels.len());
        Self {
            host,
            audio: clip.channels.clone(),
        }
    }

    /// How many of the clip's gaps got the samples of a bounce, and how many got a fill at all.
    fn count_fills(&self, clip: &Clip, bounce: &[Vec<f32>]) -> (usize, usize) {
        let latency = clip.format().latency();
        let heard =
            |channel: usize, gap: &Range<usize>| &self.audio[channel][latency..][gap.clone()];
        let full = clip
            .gaps()
            .filter(|(channel, gap)| heard(*channel, gap) == &bounce[*channel][gap.clone()]);
        let filled = clip
            .gaps()
            .filter(|(channel, gap)| !heard(*channel, gap).contains(&0.0));
        (full.count(), filled.count())
    }
}

/// Plays the tracks from one thread. Returns the CPU time of each round of callbacks, sorted.
fn play(tracks: &mut [Track], block: usize) -> Vec<Duration> {
    let (frames, rate_hz) = (tracks[0].audio[0].len(), tracks[0].host.rate_hz);
    let started = Instant::now();
    let callback = |first: usize| {
        let due = started + Duration::from_secs(first as u64) / rate_hz;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let span = first..frames.min(first + block);
        let process = |track: &mut Track| {
            track
                .host
                .process_within(&mut track.audio, span.clone(), cpu_time)
        };
        tracks.iter_mut().map(process).sum()
    };
    let mut times: Vec<Duration> = (0..frames).step_by(block).map(callback).collect();
    times.sort();
    times
}

/// Reading the clock is a system call that takes a good part of a callback, so its cost is taken off.
fn cpu_time(callback: &mut dyn FnMut()) -> Duration {
    let [earlier, start] = [(); 2].map(|()| ThreadTime::now());
    callback();
    start
        .elapsed()
        .saturating_sub(start.duration_since(earlier))
}

fn bounce(clip: &Clip, method: Method) -> Vec<Vec<f32>> {
    let mut audio = clip.channels.clone();
    stream::repair(
        &mut audio,
        clip.format(),
        Settings {
            method,
            ..Settings::default()
        },
        Vec::new(),
    )
    .unwrap();
    audio
}

/// The audio thread's cost.
pub fn callback(_: Scale) {
    let stereo = || Clip::music(RATE_HZ, 2, 10);
    let cases = [
        ("stereo, 48 kHz, clean", stereo()),
        (
            "stereo, 48 kHz, 20 gaps of 10 ms a second",
            stereo().with_gaps(10.0, 50.0),
        ),
        ("stereo, 192 kHz, clean", Clip::music(192_000, 2, 4)),
        ("16 channels, 48 kHz, clean", Clip::music(RATE_HZ, 16, 4)),
    ];
    for (name, clip) in cases {
        let times = play(&mut [Track::new(&clip, Method::Auto)], SMALL_BLOCK);
        let mean = times.iter().sum::<Duration>().as_secs_f64() / clip.seconds();
        let worst = ms(times[times.len() * 999 / 1000]) / f64::from(clip.rate.ms(SMALL_BLOCK));
        println!(
            "  {name}: {:.2}% of a core; 99.9th percentile {:.1}% of the block",
            100.0 * mean,
            100.0 * worst
        );
    }
}

/// Many instances that all lose the same 20 ms.
pub fn instances(_: Scale) {
    [8, 64].into_iter().for_each(play_instances);
}

fn play_instances(count: usize) {
    let clip = Clip::music(RATE_HZ, 2, 6).with_gaps(20.0, 2000.0);
    let resident = || meter::memory_mb(std::process::id(), "VmRSS").unwrap_or(f64::NAN);
    drop(Track::new(&clip, Method::Auto));
    let before = resident();
    let mut tracks: Vec<_> = (0..count)
        .map(|_| Track::new(&clip, Method::Auto))
        .collect();
    play(&mut tracks, USUAL_BLOCK);
    let audio_mb = (2 * clip.frames() * size_of::<f32>()) as f64 / 1e6;
    let each_mb = (resident() - before) / count as f64 - audio_mb;
    let idle = meter::cost(|| std::thread::sleep(Duration::from_secs(2))).cpu;

    let bounce = bounce(&clip, Method::Auto);
    let counts = tracks.iter().map(|track| track.count_fills(&clip, &bounce));
    let (full, filled) = counts.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    let gaps = count * clip.gaps().count();
    println!(
        "  {count} stereo instances: {filled} of {gaps} gaps filled in time, {full} by the full repair"
    );
    println!(
        "  {each_mb:.1} MB an instance; {:.2} ms of CPU in 2 idle seconds",
        ms(idle)
    );
}

/// Dense loss in six channels.
pub fn array(_: Scale) {
    keep_up(
        "six channels, 10% lost, spatial",
        &Clip::music(RATE_HZ, 6, 32).with_scattered_loss(10.0),
        Method::Spatial,
    );
}

/// Five gaps a second for ten minutes.
pub fn soak(scale: Scale) {
    let clip = Clip::music(RATE_HZ, 2, 600 / scale.divisor + 2).with_gaps(20.0, 200.0);
    keep_up("stereo, five gaps of 20 ms a second", &clip, Method::Auto);
}

fn keep_up(name: &str, clip: &Clip, method: Method) {
    let mut tracks = [Track::new(clip, method)];
    let cost = meter::cost(|| drop(play(&mut tracks, USUAL_BLOCK)));
    let (full, filled) = tracks[0].count_fills(clip, &bounce(clip, method));
    println!(
        "  {name}, {:.0} s: {full} of {} gaps as in a bounce, {filled} filled; {:.0}% of a core",
        clip.seconds(),
        clip.gaps().count(),
        100.0 * cost.cpu.as_secs_f64() / clip.seconds(),
    );
}

/// A recording, with what became of the gaps that were detected in it, each channel by itself.
pub fn recording(path: &Path) -> Result<(), AudioError> {
    let reader = Reader::open(path)?;
    let mut clip = Clip {
        rate: reader.spec().rate,
        channels: reader.into_planes(u64::MAX)?,
        marks: Vec::new(),
    };
    let (seconds, padded) = (clip.seconds(), clip.frames() + clip.format().latency());
    clip.channels
        .iter_mut()
        .for_each(|samples| samples.resize(padded, 0.0));
    let mut tracks = [Track::new(&clip, Method::Auto)];
    let cost = meter::cost(|| drop(play(&mut tracks, USUAL_BLOCK)));
    // A bounce returns only when all that has been played is listed.
    let [Track { host, audio }] = &mut tracks;
    host.set_offline(true);
    host.process(audio, 0..1);

    let mut counts = BTreeMap::from([("late".to_owned(), 0)]);
    for found in host.detections() {
        let outcome = found["outcome"].as_str().expect("an outcome");
        *counts.entry(outcome.to_owned()).or_default() += 1;
    }
    let load = 100.0 * cost.cpu.as_secs_f64() / seconds;
    println!("  {seconds:.0} s: {counts:?}; {load:.0}% of a core");
    Ok(())
}
