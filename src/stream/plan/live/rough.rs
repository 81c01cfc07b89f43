//! Snaps a stream's rough marks, each as late as its job allows.

use super::{Live, Rough};
use crate::inpaint::LONGEST_PAST_MS;
use crate::stream::plan::claims::Owner;
use crate::stream::plan::snap::snap;
use crate::stream::plan::window::Doubts;
use crate::stream::{Error, Gap, Mark, MarkId, Position, Recording};

/// How often the damage under a point mark is checked for its end, at most and at least.
const FOLLOW_MS: [f32; 2] = [1.0, 50.0];

impl Live {
    /// Snaps a mark with the audio up to `sight`. If that fails, it is taken as drawn.
    pub(super) fn snap(
        &mut self,
        sight: Position,
        id: MarkId,
        rough: Rough,
        audio: &dyn Recording,
    ) -> Result<(), Error> {
        let (
            planner,
            Rough {
                mark,
                room,
                claimed,
            },
        ) = (&mut self.planner, rough);
        let (timing, now) = (planner.timing, planner.now);
        let channels = mark.gap.channels.among(planner.channels.len());
        let kept = (planner.oldest - timing.samples(LONGEST_PAST_MS)).max(planner.extent.start);
        let visible = kept.max(room.start)..sight.min(now).min(planner.end).min(room.end);
        let snapped = snap(
            audio,
            timing.rate,
            channels.clone(),
            mark,
            visible,
            i64::MAX,
        );
        let as_drawn = |channel| mark.gap.part(channel, mark.gap.span());
        let gaps: Vec<Gap> = snapped
            .as_ref()
            .map_or_else(|_| channels.map(as_drawn).collect(), Vec::clone);
        for gap in gaps {
            let channel = gap.channel();
            match claimed {
                None => planner.snapped(id, mark, gap),
                Some(start) => planner.close(channel, (start, Owner::Mark(id)), gap.end),
            }
            if gap.end == Position::END && mark.gap.end != Position::END {
                let claims = &planner.channels[channel].claims;
                let open = claims
                    .owned_by(Owner::Mark(id))
                    .into_iter()
                    .find(|&key| claims.is_open(key));
                let [soonest, latest] = FOLLOW_MS.map(|ms| timing.samples(ms));
                // Each look costs in proportion to the damage so far.
                let pause = (timing.horizon / 2)
                    .clamp(soonest, latest)
                    .max((now - gap.start) / 16);
                let mark = Mark {
                    gap: as_drawn(channel),
                    ..mark
                };
                let follow = open.map(|key| Rough {
                    mark,
                    room: room.start..Position::END,
                    claimed: Some(key.0),
                });
                self.rough
                    .extend(follow.map(|rough| ((now + pause, id, channel), rough)));
            }
        }
        snapped.map(drop)
    }

    /// Snaps the marks that the job at `first` can repair too, and doubts the later ones.
    pub(super) fn preview_marks(
        &mut self,
        first: Position,
        audio: &dyn Recording,
        doubts: &mut Doubts,
    ) -> Result<(), Error> {
        let (timing, now) = (self.planner.timing, self.planner.now);
        let begun = ..(now + timing.horizon, MarkId(0), 0);
        let is_due =
            |_: &_, rough: &mut Rough| rough.mark.gap.start < (first + timing.piece).min(now);
        let mut result = Ok(());
        for ((sight, id, _), rough) in self.rough.extract_if(begun, is_due).collect::<Vec<_>>() {
            result = result.and(self.snap(sight, id, rough, audio));
        }
        for Rough { mark, .. } in self.rough.range(begun).map(|(_, rough)| rough) {
            for channel in mark.gap.channels.among(doubts.len()) {
                doubts[channel].push(mark.gap.span());
            }
        }
        result
    }
}
