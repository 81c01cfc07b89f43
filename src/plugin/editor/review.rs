//! Keeps a preview of the selected gap up to date, and auditions it.

use std::sync::Arc;

use super::gaps::{Gaps, Row, State};
use super::task::Task;
use crate::plugin::LacunaParams;
use crate::plugin::audition::Cue;
use crate::plugin::preview::{self, Preview, PreviewRequest};
use crate::stream::{Closeup, Gap, Intent, Mark, Monitor, Observer, Position};

/// The least that a close-up shows on each side of its gap.
const LEAST_MARGIN_MS: f32 = 30.0;
/// What can be heard, in the order in which a key steps through it.
pub const VERSIONS: [Monitor; 3] = [Monitor::Bypass, Monitor::Output, Monitor::Difference];

pub struct Review {
    params: Arc<LacunaParams>,
    /// The selected gap.
    gap: Option<Gap>,
    /// The latest request that has been started.
    request: Option<PreviewRequest>,
    task: Option<Task<Option<Preview>>>,
    /// One for each channel, while there is a preview.
    closeups: Vec<Arc<Closeup>>,
    cue: Cue,
}

impl Review {
    pub fn new(params: Arc<LacunaParams>) -> Self {
        Self {
            params,
            gap: None,
            request: None,
            task: None,
            closeups: Vec::new(),
            cue: Cue::default(),
        }
    }

    /// Follows the selection and everything that its repair depends on. An audition that is under
    /// way goes on to the next gap that is selected.
    pub fn update(&mut self, gaps: &Gaps) {
        let row = gaps.selected_row();
        let earlier = std::mem::replace(&mut self.gap, row.map(|row| row.gap));
        if !earlier
            .zip(self.gap)
            .is_some_and(|(earlier, gap)| earlier.overlaps(gap))
        {
            (self.request, self.cue.preview, self.closeups) = (None, None, Vec::new());
            self.task.iter().for_each(Task::cancel);
            match self.gap {
                Some(_) if self.is_playing() => self.cue.take += 1,
                _ => self.stop(),
            }
        }
        let wanted = row.map(|row| self.request_for(row, gaps));
        let is_current = self.request == wanted;
        if let Some(result) = self.task.as_ref().and_then(Task::poll) {
            self.task = None;
            if let (Some(preview), Some(row)) = (result, row) {
                self.receive(preview, row, is_current, gaps);
            }
        }
        if let Some(request) = wanted.filter(|_| !is_current && self.task.is_none()) {
            self.request = Some(request.clone());
            let shared = &self.params.shared;
            let kept = shared.kept.clone();
            let render = move |cancelled: &_| request.render(&kept, cancelled);
            self.task = Some(Task::start(&shared.repaint, render));
        }
        self.params.shared.audition.cue(self.cue.clone());
    }

    fn request_for(&self, row: Row, gaps: &Gaps) -> PreviewRequest {
        let span = preview::read_span(row.gap, gaps.format);
        let near = gaps.between(span.clone()).map(|(_, row)| row);
        let repaired = near.filter(|row| row.state.is_filled());
        PreviewRequest {
            gap: row.gap,
            format: gaps.format,
            settings: self.params.settings(),
            marks: repaired
                .map(|row| row.mark.unwrap_or(Mark::new(row.gap, Intent::Exact)))
                .collect(),
            revision: self.params.shared.kept.revision(span),
        }
    }

    fn receive(&mut self, preview: Option<Preview>, row: Row, is_current: bool, gaps: &Gaps) {
        self.closeups.clear();
        self.cue.preview = preview.map(Arc::new);
        let Some(preview) = &self.cue.preview else {
            return self.stop();
        };
        let least = gaps.format.rate().samples(LEAST_MARGIN_MS) as i64;
        let margin = least.max(row.gap.samples() / 2);
        let start = (row.gap.start - margin).max(preview.original.start);
        let span = start..start.max(row.gap.end + margin);
        let closeup = |channel| Closeup {
            start,
            before: preview.original.samples(channel, span.clone()).to_vec(),
            after: preview.repaired.samples(channel, span.clone()).to_vec(),
        };
        self.closeups.extend(
            (0..preview.original.channels.len())
                .map(closeup)
                .map(Arc::new),
        );
        if is_current && row.state == State::Pending {
            for repair in &preview.repairs {
                self.params.shared.gap(*repair, None);
            }
        }
    }

    /// The selected gap as the next pass will repair it.
    pub fn closeup(&self, channel: usize) -> Option<Arc<Closeup>> {
        self.closeups.get(channel).cloned()
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    /// Whether the selected gap's audio turned out not to be kept.
    pub fn is_missing(&self) -> bool {
        self.request.is_some() && !self.is_busy() && self.cue.preview.is_none()
    }

    pub fn is_playing(&self) -> bool {
        !self.params.shared.audition.has_ended(self.cue.take)
    }

    pub fn playhead(&self) -> Option<Position> {
        let is_heard = self.is_playing() && self.cue.preview.is_some();
        is_heard.then(|| self.params.shared.audition.position())
    }

    /// Plays the selected gap, or else `fallback`. Stops if it is playing.
    pub fn toggle(&mut self, gaps: &mut Gaps, fallback: Option<Gap>) {
        if self.is_playing() {
            return self.stop();
        }
        if gaps.selected().is_none() {
            gaps.select(fallback);
        }
        if gaps.selected().is_some() && !gaps.status.playing && !self.is_missing() {
            self.cue.take += 1;
        }
    }

    fn stop(&self) {
        self.params.shared.audition.end(self.cue.take);
    }

    /// Its place in [`VERSIONS`].
    pub fn version(&self) -> usize {
        VERSIONS
            .iter()
            .position(|version| *version == self.cue.version)
            .unwrap_or(0)
    }

    pub fn set_version(&mut self, index: usize) {
        self.cue.version = VERSIONS[index % VERSIONS.len()];
    }

    pub fn looped(&mut self) -> &mut bool {
        &mut self.cue.looped
    }
}
