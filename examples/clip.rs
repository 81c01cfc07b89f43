//! Finds and repairs a dropout in a clip in memory: `cargo run --example clip`.

use lacuna::dsp::SampleRate;
use lacuna::stream::{self, Format, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let chord = |n: usize| 0.3 * (n as f32 * 0.031).sin() + 0.2 * (n as f32 * 0.047).sin();
    let mut audio = [(0..96_000).map(chord).collect::<Vec<f32>>()];
    audio[0][50_000..50_960].fill(0.0);
    let format = Format::whole(SampleRate::new(48_000)?, audio.len())?;

    for gap in stream::detect(&audio, format, Settings::default())? {
        println!("{} to {}: {}", gap.start, gap.end, gap.origin.name());
    }
    for repair in stream::repair(&mut audio, format, Settings::default(), Vec::new())? {
        println!(
            "{} to {}: {}",
            repair.gap.start,
            repair.gap.end,
            repair.outcome.name()
        );
    }
    println!(
        "in the middle: {:.4}, was {:.4}",
        audio[0][50_480],
        chord(50_480)
    );
    Ok(())
}
