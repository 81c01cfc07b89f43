//! The version, marks and detections as a project stores them.
//!
//! Each gap keeps the sample rate that it counts at and is converted on reading, so it stays at its
//! time through any number of rate changes.

use nice_plug::params::persist::PersistentField;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::MAX_CHANNELS;
use super::timeline::MAX_POSITION;
use crate::detect::Kind;
use crate::dsp::SampleRate;
use crate::files::marks::{POINT_SLACK_MS, RANGE_SLACK_MS};
use crate::stream::{Channels, Gap, Intent, Mark, Origin, Outcome, Position, Repair, Source};

/// The version of the format. It rises when an older release would misread the state.
pub const VERSION: u32 = 2;

/// Any other outcome is stored as the first.
const OUTCOMES: [(Outcome, &str); 9] = [
    (Outcome::Found, "found"),
    (Outcome::Unchanged, "unchanged"),
    (Outcome::Repaired, "repaired"),
    (Outcome::Faded, "faded"),
    (Outcome::Quick, "quick"),
    (Outcome::Failed, "failed"),
    (Outcome::Late, "late"),
    (Outcome::TooLong, "too-long"),
    (Outcome::Ignored, "ignored"),
];

/// The field that is saved as the format's version. It is also the only way from the check of state, which
/// sees no instance, to the editor: in place of a number it may be loaded with why state was refused.
#[derive(Default)]
pub struct Version {
    pub refusal: Mutex<Option<String>>,
}

impl PersistentField<'_, serde_json::Value> for Version {
    fn set(&self, value: serde_json::Value) {
        *self.refusal.lock() = value.as_str().map(str::to_owned);
    }

    fn map<F: Fn(&serde_json::Value) -> R, R>(&self, read: F) -> R {
        read(&VERSION.into())
    }
}

/// Whether a gap has samples, and lies on a timeline and in a channel that a host can have.
pub fn is_storable(gap: Gap) -> bool {
    -MAX_POSITION <= gap.start.0
        && gap.start < gap.end
        && gap.end.0 <= MAX_POSITION
        && gap.channels.number() <= MAX_CHANNELS
}

/// The same time at another rate. It rounds outwards, so that the gap still covers its damage.
pub fn rescaled(gap: Gap, from: SampleRate, to: SampleRate) -> Gap {
    if from == to {
        return gap;
    }
    let floor = |at: i64| (i128::from(at) * i128::from(to.hz())).div_euclid(from.hz().into());
    Gap {
        start: Position(floor(gap.start.0) as i64),
        end: Position(-floor(-gap.end.0) as i64),
        ..gap
    }
}

/// The same for a repair, and the passage that filled it.
pub fn rescaled_repair(mut repair: Repair, from: SampleRate, to: SampleRate) -> Repair {
    repair.gap = rescaled(repair.gap, from, to);
    if let Source::Passage(start) = &mut repair.source {
        *start = rescaled(Gap::marked(Channels::All, start.0..start.0), from, to).start;
    }
    repair
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Position")]
struct SavedPosition(i64);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Source", rename_all = "kebab-case")]
enum SavedSource {
    Context,
    Channels(u64),
    Passage(#[serde(with = "SavedPosition")] Position),
    Texture,
    RoomTone,
    Reference(usize),
}

fn is_context(source: &Source) -> bool {
    *source == Source::Context
}

/// An [`Intent`] without its slack, which depends on the rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Repair,
    Rough,
    Point,
    Ignore,
}

impl Action {
    pub fn of(intent: Intent) -> Self {
        match intent {
            Intent::Exact => Self::Repair,
            Intent::Rough { .. } => Self::Rough,
            Intent::Point { .. } => Self::Point,
            Intent::Ignore => Self::Ignore,
        }
    }

    pub fn intent(self, rate: SampleRate) -> Intent {
        match self {
            Self::Repair => Intent::Exact,
            Self::Rough => Intent::Rough {
                slack: rate.samples(RANGE_SLACK_MS),
            },
            Self::Point => Intent::Point {
                slack: rate.samples(POINT_SLACK_MS),
            },
            Self::Ignore => Intent::Ignore,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedGap {
    start: i64,
    end: i64,
    /// In hertz.
    rate: u32,
    /// Counted from 1, or 0 for all.
    channel: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f32>,
}

impl SavedGap {
    fn new(gap: Gap, rate: SampleRate) -> Self {
        let kind = gap.origin.kind();
        Self {
            start: gap.start.0,
            end: gap.end.0,
            rate: rate.hz(),
            channel: gap.channels.number(),
            kind: kind.map(|kind| kind.name().to_owned()),
            confidence: kind.map(|_| gap.origin.confidence()),
        }
    }

    fn read(&self) -> Option<(Gap, SampleRate)> {
        let mut gap = Gap::marked(Channels::numbered(self.channel), self.start..self.end);
        if let Some(name) = &self.kind {
            gap.origin = Origin::Detected {
                kind: Kind::ALL.into_iter().find(|kind| kind.name() == name)?,
                confidence: self.confidence.filter(is_share)?,
            };
        }
        is_storable(gap).then_some((gap, SampleRate::new(self.rate).ok()?))
    }
}

/// An entry of the user's list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedMark {
    #[serde(flatten)]
    gap: SavedGap,
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    texture: Option<f32>,
}

impl SavedMark {
    pub(super) fn new(mark: Mark, rate: SampleRate) -> Self {
        Self {
            gap: SavedGap::new(mark.gap, rate),
            action: Action::of(mark.intent),
            method: mark.method.map(|method| method.name().to_owned()),
            texture: mark.texture,
        }
    }

    /// `None` if it is damaged.
    pub(super) fn read(&self) -> Option<(Mark, SampleRate)> {
        let (gap, rate) = self.gap.read()?;
        let mark = Mark {
            method: self.method.as_deref().map(str::parse).transpose().ok()?,
            texture: self.texture,
            ..Mark::new(gap, self.action.intent(rate))
        };
        self.texture.iter().all(is_share).then_some((mark, rate))
    }
}

/// A detection, and what became of it when it was last played.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedDetection {
    #[serde(flatten)]
    gap: SavedGap,
    outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(default, with = "SavedSource", skip_serializing_if = "is_context")]
    source: Source,
}

impl SavedDetection {
    pub(super) fn new(repair: Repair, rate: SampleRate) -> Self {
        let named = OUTCOMES
            .iter()
            .find(|(outcome, _)| *outcome == repair.outcome);
        Self {
            gap: SavedGap::new(repair.gap, rate),
            outcome: named.unwrap_or(&OUTCOMES[0]).1.to_owned(),
            method: repair.method.map(|method| method.name().to_owned()),
            source: repair.source,
        }
    }

    /// `None` if it is damaged.
    pub(super) fn read(&self) -> Option<(Repair, SampleRate)> {
        let (gap, rate) = self.gap.read()?;
        let (outcome, _) = OUTCOMES.iter().find(|(_, name)| *name == self.outcome)?;
        let repair = Repair {
            method: self.method.as_deref().map(str::parse).transpose().ok()?,
            source: self.source,
            ..Repair::new(gap, *outcome)
        };
        Some((repair, rate))
    }
}

fn is_share(value: &f32) -> bool {
    (0.0..=1.0).contains(value)
}
