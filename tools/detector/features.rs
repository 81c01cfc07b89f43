//! Turns clips into the detector's proposals and their features, for `train.py`.
//!
//! All numbers are 32-bit floats. A clip is its rate, channels, frames and sight (0 for none), then
//! each channel's samples. The answer is a line with the count and the features' names, then for
//! each proposal its channel, start, end (-1 if open) and features.

use std::io::{self, Read, Write};

use lacuna::detect::examples;
use lacuna::dsp::SampleRate;

fn read(input: &mut impl Read, count: usize) -> io::Result<Vec<f32>> {
    let mut values = vec![0.0; count];
    input.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut input, mut output) = (io::stdin().lock(), io::BufWriter::new(io::stdout().lock()));
    while let Ok(header) = read(&mut input, 4) {
        let [hz, channels, frames, sight] = [0, 1, 2, 3].map(|field| header[field] as usize);
        let samples = read(&mut input, channels * frames)?;
        let channels: Vec<_> = samples.chunks(frames).collect();
        let sight = (sight > 0).then_some(sight);
        let found = examples(SampleRate::new(hz as u32)?, &channels, sight);
        write!(output, "{}", found.len())?;
        for (group, name) in found.iter().take(1).flat_map(|example| &example.names) {
            write!(output, " {group}.{name}")?;
        }
        writeln!(output)?;
        for example in found {
            let place = example.place.map(|position| position as f32);
            output.write_all(bytemuck::cast_slice(&place))?;
            output.write_all(bytemuck::cast_slice(&example.values))?;
        }
        output.flush()?;
    }
    Ok(())
}
