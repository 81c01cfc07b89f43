//! What a repair changed, as audio.

use std::fs::File;

use super::{AudioError, Container, Encoding, Number, Samples, Spec, Tags, Writer};

/// Writes `output` minus `input`, in floats that are precise enough for either.
pub fn write_difference(
    file: File,
    container: Container,
    output: &Samples,
    input: &Samples,
) -> Result<(), AudioError> {
    let given = input.spec().encoding;
    let double = Encoding::new(Number::Float, 8, 64)
        .filter(|_| given.bits() > 24 && given != Encoding::FLOAT);
    let spec = Spec {
        encoding: double.unwrap_or(Encoding::FLOAT),
        ..input.spec()
    };
    let mut writer = Writer::new(file, container, &spec, output.frames(), &Tags::default())?;
    for (new, old) in output.blocks().zip(input.blocks()) {
        let after = (output.spec().encoding).decode(&new?, 0, 1, |value| value);
        // Where the input is no number, the output is all the difference.
        let before = given.decode(
            &old?,
            0,
            1,
            |value| {
                if value.is_finite() { value } else { 0.0 }
            },
        );
        let mut block = vec![0; after.len() * spec.encoding.bytes()];
        for (sample, (after, before)) in block
            .chunks_exact_mut(spec.encoding.bytes())
            .zip(after.into_iter().zip(before))
        {
            spec.encoding.encode(after - before, sample);
        }
        writer.write(&block)?;
    }
    writer.finish(true).map(drop)
}
