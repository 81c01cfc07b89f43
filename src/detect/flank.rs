//! Wrong samples beside a run of zeros, as some USB interfaces leave.

use std::ops::Range;

use super::clip::{Clip, peak};
use super::predictor::{ORDER, Predictor, sound_parts};

/// Flanks are about 20 samples long.
const LONGEST: usize = 48;
/// A wrong sample misses its prediction by this many times the worst miss nearby.
const OUTLIER: f32 = 2.5;
/// Nearby spans a pitch period of the lowest voice, so that its pulses count as normal.
const NEARBY_MS: f32 = 15.0;

/// The run with its flanks, if it has any.
pub fn widen(clip: &Clip, run: &Range<usize>) -> Option<Range<usize>> {
    let predictor = Predictor::around(clip, &clip.widen(run, LONGEST));
    let reach = LONGEST + clip.rate.samples(NEARBY_MS);
    let parts = sound_parts(clip, run, clip.widen(run, reach + LONGEST + ORDER));
    let flank = |errors: &[f32], part: Option<&Range<usize>>| {
        // The next dropout may have flanks too.
        let clear = part.map_or(0, |part| part.len().saturating_sub(LONGEST + ORDER));
        if clear < 2 * LONGEST {
            return 0;
        }
        let (flank, sound) = errors[..clear.min(errors.len())].split_at(LONGEST);
        let limit = OUTLIER * peak(sound);
        flank
            .iter()
            .rposition(|error| error.abs() > limit)
            .map_or(0, |last| last + 1)
    };
    let errors = predictor.approach_errors(clip, run, reach);
    let before = flank(&errors[0], parts.iter().find(|part| part.end == run.start));
    let after = flank(&errors[1], parts.iter().find(|part| part.start == run.end));
    (before + after > 0).then(|| run.start - before..run.end + after)
}
