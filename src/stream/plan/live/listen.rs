//! Keeps the detector in step with a stream.

use super::{LONGEST_WAIT_MS, Live};
use crate::detect::Detector;
use crate::stream::plan::claims::Owner;
use crate::stream::plan::search::Search;
use crate::stream::plan::window::Doubts;
use crate::stream::timing::Timing;
use crate::stream::{Error, Position, Recording};

/// The detector may speak this much after its time.
const ROUNDING_MS: f32 = 1.0;

impl Live {
    /// Starts, feeds or stops the detector, as the settings say.
    pub(super) fn search(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let planner = &mut self.planner;
        if self.search.is_none() {
            let sight = sight(&planner.timing) as usize;
            let detector = Detector::new(self.format.rate(), self.format.channels(), Some(sight));
            self.search = Some(Search::new(detector, planner.now));
        }
        planner.forget();
        // Detection that is switched off goes on for the gaps that had started.
        let is_on = planner.settings.values().any(|settings| settings.detect);
        let fed = self.feed_search(audio);
        if !is_on {
            self.stop_search();
        }
        fed
    }

    /// Gives the detector the input up to now.
    pub(super) fn feed_search(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let planner = &mut self.planner;
        let Some(search) = self
            .search
            .as_mut()
            .filter(|search| search.position < planner.now)
        else {
            return Ok(());
        };
        let sensitivity = planner
            .settings_at(planner.now - sight(&planner.timing))
            .sensitivity;
        let block = audio
            .read(search.position..planner.now)
            .map_err(Error::from);
        let found = block.and_then(|block| search.push(&block, sensitivity));
        found
            .iter()
            .flatten()
            .for_each(|&gap| planner.detected(gap));
        found.map(drop).inspect_err(|_| {
            self.search_from = self.planner.now + self.planner.timing.samples(LONGEST_WAIT_MS);
            self.stop_search();
        })
    }

    fn stop_search(&mut self) {
        self.search = None;
        let now = self.planner.now;
        for channel in &mut self.planner.channels {
            channel.distrusted.remove(now..Position::END);
            for key in channel.claims.owned_by(Owner::Detector) {
                channel.end(key, now);
            }
        }
    }

    /// Accepts the detections that the job at `first` can repair too, and doubts the later ones.
    pub(super) fn preview_search(
        &mut self,
        first: Position,
        audio: &dyn Recording,
        doubts: &mut Doubts,
    ) -> Result<(), Error> {
        self.feed_search(audio)?;
        for gap in self
            .search
            .as_ref()
            .map_or(Ok(Vec::new()), Search::preview)?
        {
            if first <= gap.start && gap.end <= first + self.planner.timing.batch {
                self.planner.detected(gap);
            } else {
                doubts[gap.channel()].push(gap.span());
            }
        }
        Ok(())
    }
}

/// How far past a gap's start the detector may look, so that the gap's job is planned on time.
fn sight(timing: &Timing) -> i64 {
    let rounding = timing.samples(ROUNDING_MS);
    (timing.horizon - rounding).max(rounding)
}
