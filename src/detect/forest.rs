//! The detector's trees, which `tools/detector/train.py` trains.

use std::sync::LazyLock;

use crate::dsp::forest::Forest;

/// Under 0 if a glance shows that the judge would find nothing.
pub static SCREEN: LazyLock<Forest> =
    LazyLock::new(|| Forest::read(include_bytes!("weights/screen.forest")));
/// The log-odds that a proposal is damage.
pub static JUDGE: LazyLock<Forest> =
    LazyLock::new(|| Forest::read(include_bytes!("weights/judge.forest")));
/// The signed root of the blocks by which the damage starts before a proposal, and ends after it.
pub static MARGINS: LazyLock<[Forest; 2]> = LazyLock::new(|| {
    [
        &include_bytes!("weights/start.forest")[..],
        include_bytes!("weights/end.forest"),
    ]
    .map(Forest::read)
});
