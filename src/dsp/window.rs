//! Windows and fades. All are sampled between whole positions, so none has a zero.

use std::f64::consts::PI;

use rustfft::num_complex::Complex64;

/// The sine window. Its squares add up to one where frames overlap by half.
pub fn sine(len: usize) -> Vec<f32> {
    let step = Complex64::cis(PI / len as f64);
    let mut phase = Complex64::cis(0.5 * PI / len as f64);
    let mut window = vec![0.0; len];
    for index in 0..len.div_ceil(2) {
        (window[index], window[len - 1 - index]) = (phase.im as f32, phase.im as f32);
        phase *= step;
    }
    window
}

/// The Hann window, which is the square of the sine window.
pub fn hann(len: usize) -> Vec<f32> {
    sine(len).into_iter().map(|value| value * value).collect()
}

/// Rises smoothly from 0 before `index` 0 to 1 at `index` `len`, and stays there. It and its
/// mirror image add up to one, so a crossfade keeps the level of signals that are nearly the same.
pub fn rise(index: usize, len: usize) -> f32 {
    let along = ((index as f32 + 0.5) / len as f32).min(1.0);
    along * along * (3.0 - 2.0 * along)
}
