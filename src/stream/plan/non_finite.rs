//! Keeps NaN and infinity that outlast a gap out of the output.

use std::io;

use super::Planner;
use super::claims::Owner;
use crate::stream::{Position, Recording};

impl Planner {
    /// Widens the next gaps over any NaN or infinity that they touch: it is the same damage.
    pub(super) fn absorb_non_finite(&mut self, audio: &dyn Recording) -> io::Result<()> {
        let Some(first) = self.first_unplanned() else {
            return Ok(());
        };
        let visible = self.oldest..(first + self.timing.horizon).min(self.now).min(self.end);
        let due = first + self.timing.batch.max(self.timing.together) + 1;
        for index in 0..self.channels.len() {
            let mut from = self.channels[index].cursor;
            while let claims = &self.channels[index].claims
                && let Some(gap) = claims
                    .cover()
                    .overlapping(from..Position::END)
                    .next()
                    .cloned()
                && gap.start < due.min(visible.end)
            {
                let mut claim = claims.merged(&gap, visible.end);
                let room = [
                    if claim.lead_in {
                        gap.start - visible.start
                    } else {
                        0
                    },
                    visible.end - gap.end,
                ];
                let before = non_finite_run(audio, index, gap.start, -room[0].max(0))?;
                let after = non_finite_run(audio, index, gap.end, room[1].max(0))?;
                // A run that lasts as far as can be seen stays in the plan, to be followed further.
                let goes_on = after > 0 && after == room[1] && visible.end < self.end;
                for span in [
                    gap.start - before..gap.start,
                    gap.end..gap.end + after + i64::from(goes_on),
                ] {
                    claim.gap = claim.gap.part(index, span);
                    self.claim(Owner::Planner, claim);
                }
                if gap.end >= visible.end {
                    break;
                }
                from = gap.end;
            }
        }
        Ok(())
    }
}

/// How many samples in a row are not finite, going from `edge` for up to `reach`, which is
/// negative for going back.
fn non_finite_run(
    audio: &dyn Recording,
    channel: usize,
    edge: Position,
    reach: i64,
) -> io::Result<i64> {
    const LONGEST_READ: i64 = 1 << 16;
    let mut run = 0;
    while run < reach.abs() {
        let count = (reach.abs() - run).min(run + 1).min(LONGEST_READ);
        let start = if reach < 0 {
            edge - run - count
        } else {
            edge + run
        };
        let mut samples = audio.read(start..start + count)?.swap_remove(channel);
        if reach < 0 {
            samples.reverse();
        }
        if let Some(finite) = samples.iter().position(|sample| sample.is_finite()) {
            return Ok(run + finite as i64);
        }
        run += count;
    }
    Ok(run)
}
