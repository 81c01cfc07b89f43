//! Turns clips into the traits that tell speech, music and texture apart, for `content.py`.
//!
//! All numbers are 32-bit floats. A clip is its rate and length, then its samples. The answer is
//! the number of traits and the traits, for each of three views of it.

use std::io::{self, Read, Write};

use lacuna::dsp::SampleRate;
use lacuna::stream::content_examples;

fn read(input: &mut impl Read, count: usize) -> io::Result<Vec<f32>> {
    let mut values = vec![0.0; count];
    input.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    while let Ok(header) = read(&mut input, 2) {
        let samples = read(&mut input, header[1] as usize)?;
        for traits in content_examples(&samples, SampleRate::new(header[0] as u32)?) {
            output.write_all(&(traits.len() as f32).to_ne_bytes())?;
            output.write_all(bytemuck::cast_slice(&traits))?;
        }
        output.flush()?;
    }
    Ok(())
}
