//! The measure of a repair.

/// Keeps a perfect repair, and silence, from giving a figure that is not finite.
const FLOOR_ENERGY: f64 = 1e-30;

/// The signal-to-distortion ratio in dB, over pairs of an original and an estimate of it.
pub fn sdr_db<'a>(pairs: impl IntoIterator<Item = (&'a [f32], &'a [f32])>) -> f64 {
    let (mut signal, mut error) = (FLOOR_ENERGY, FLOOR_ENERGY);
    for (&original, &estimate) in pairs.into_iter().flat_map(|(a, b)| a.iter().zip(b)) {
        signal += f64::from(original).powi(2);
        error += f64::from(original - estimate).powi(2);
    }
    10.0 * (signal / error).log10()
}
