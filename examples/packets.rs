//! Conceals lost packets in real time, as a receiver would: `cargo run --example packets`.

use std::sync::Arc;
use std::time::Duration;

use lacuna::dsp::SampleRate;
use lacuna::stream::{Channels, Engine, Format, GapLog, Mark, Mode, Settings};

const PACKET_FRAMES: usize = 160;
const PACKET_TIME: Duration = Duration::from_millis(10);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let log = Arc::new(GapLog::default());
    let mut engine = Engine::new(Format::new(SampleRate::new(16_000)?, 1, 60.0)?, log.clone());
    // A receiver knows which packets are lost, so nothing needs to be detected.
    engine.set(Settings {
        detect: false,
        ..Settings::default()
    });

    for number in 0..100 {
        let start = engine.position();
        let tone = |n: usize| 0.5 * ((number * PACKET_FRAMES + n) as f32 * 0.1).sin();
        let mut packet: [f32; PACKET_FRAMES] = std::array::from_fn(tone);
        if number % 30 == 20 {
            packet.fill(0.0);
            engine.mark(Mark::exact(
                Channels::All,
                start..start + PACKET_FRAMES as i64,
            ));
        }
        // The packet now holds the audio from 60 ms ago, ready to be played.
        engine.process(&mut [&mut packet], Mode::Playback);
        std::thread::sleep(PACKET_TIME);
    }
    for repair in log.repairs() {
        println!(
            "{} to {}: {}",
            repair.gap.start,
            repair.gap.end,
            repair.outcome.name()
        );
    }
    Ok(())
}
