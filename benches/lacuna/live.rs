//! The library's engine at a short look-ahead, played at real-time pace.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lacuna::stream::{Engine, GapLog, Mode};

use crate::Scale;
use crate::audio::Clip;
use crate::meter;

const LOOKAHEAD_MS: f32 = 20.0;
const BLOCK: usize = 128;

/// Ten minutes in which a tenth of the packets are lost, and must be detected.
pub fn call(scale: Scale) {
    let mut clip = Clip::music(48_000, 1, 600 / scale.divisor + 2).with_scattered_loss(10.0);
    let format = clip
        .format()
        .with_lookahead(LOOKAHEAD_MS)
        .expect("a supported look-ahead");
    let (log, seconds, rate_hz) = (Arc::new(GapLog::default()), clip.seconds(), clip.rate.hz());
    let mut engine = Engine::new(format, log.clone());
    let (started, mut stall) = (Instant::now(), Duration::ZERO);
    let cost = meter::cost(|| {
        let mut due = started;
        for block in clip.channels[0].chunks_mut(BLOCK) {
            stall = stall.max(due.elapsed());
            // A sound card that is served late drops a block, and never asks for several at once.
            due = Instant::now().max(due + Duration::from_secs(BLOCK as u64) / rate_hz);
            engine.process(&mut [block], Mode::Playback);
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    });
    let mut counts = BTreeMap::new();
    for repair in log.repairs() {
        *counts.entry(repair.outcome.name()).or_insert(0) += 1;
    }
    println!(
        "  {LOOKAHEAD_MS} ms look-ahead, {} packets lost in {seconds:.0} s: {counts:?}; {:.0}% of a core",
        clip.marks.len(),
        100.0 * cost.cpu.as_secs_f64() / seconds,
    );
    println!("  the system held up the playing thread for {stall:.1?} at the most");
}
