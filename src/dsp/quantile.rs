//! The value that a share of the others lie below.

/// It reorders `values`, and allocates nothing.
pub fn select(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = (values.len() as f32 * share) as usize;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// Zero if there are no values.
pub fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    select(&mut values, share).unwrap_or(0.0)
}
