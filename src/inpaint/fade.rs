//! The one fade curve that fills use.

/// Rises smoothly from 0 before `index` 0 to 1 at `index` `len`, and stays there.
pub fn rise(index: usize, len: usize) -> f32 {
    let along = ((index as f32 + 0.5) / len as f32).min(1.0);
    along * along * (3.0 - 2.0 * along)
}
