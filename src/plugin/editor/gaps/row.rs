//! A gap as the window shows it, and how it is put into words.

use std::ops::Range;

use egui::Color32;

use crate::dsp::{SampleRate, spans};
use crate::inpaint::Method;
use crate::plugin::MAX_CHANNELS;
use crate::plugin::editor::theme;
use crate::plugin::{Action, ListedGap};
use crate::stream::{Channels, Origin};

/// What became of a gap, from the least to the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ignored,
    Repaired,
    /// Not played since it was marked or edited.
    Pending,
    Failed,
    Quick,
    Late,
}

impl State {
    pub const COUNT: usize = Self::Late as usize + 1;

    pub fn name(self) -> &'static str {
        match self {
            Self::Ignored => "Ignored",
            Self::Repaired => "Repaired",
            Self::Pending => "Not played",
            Self::Failed | Self::Quick => "Quick fill",
            Self::Late => "Late",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Ignored => "Left as it is, at your wish.",
            Self::Repaired => "The full repair was used.",
            Self::Pending => "Applies the next time that this part is played or bounced.",
            Self::Failed => "The method failed, so a simpler fill was used.",
            Self::Quick => "The full repair was not ready in time, so a simpler fill was used.",
            Self::Late => "No fill was ready in time, so the dropout was heard.",
        }
    }

    pub fn colour(self) -> Color32 {
        match self {
            Self::Ignored => theme::TEXT_DIM,
            Self::Repaired => theme::GOOD,
            Self::Pending => theme::ACCENT,
            Self::Failed | Self::Quick => theme::WARNING,
            Self::Late => theme::BAD,
        }
    }
}

/// A stretch of one channel or of all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub channels: Channels,
    pub start: i64,
    pub end: i64,
}

impl Region {
    pub fn span(self) -> Range<i64> {
        self.start..self.end
    }

    pub fn includes(self, channel: usize) -> bool {
        self.channels.among(MAX_CHANNELS).contains(&channel)
    }

    pub fn overlaps(self, other: Self) -> bool {
        let channels = [self, other].map(|region| region.channels.among(MAX_CHANNELS));
        spans::overlap(&channels[0], &channels[1]).is_some()
            && spans::overlap(&self.span(), &other.span()).is_some()
    }

    pub fn listed(self, action: Action) -> ListedGap {
        let Self {
            channels,
            start,
            end,
        } = self;
        ListedGap {
            channels,
            start,
            end,
            action,
        }
    }

    pub fn length_text(self, rate: SampleRate) -> String {
        match rate.ms((self.end - self.start) as usize) {
            ms @ ..1.0 => format!("{ms:.2} ms"),
            ms @ ..1000.0 => format!("{ms:.1} ms"),
            ms => format!("{:.2} s", ms / 1000.0),
        }
    }
}

impl From<ListedGap> for Region {
    fn from(gap: ListedGap) -> Self {
        let ListedGap {
            channels,
            start,
            end,
            ..
        } = gap;
        Self {
            channels,
            start,
            end,
        }
    }
}

/// One line of the gap list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub region: Region,
    pub state: State,
    pub origin: Origin,
    pub method: Option<Method>,
    /// The entry in the user's list, if it comes from there.
    pub listed: Option<ListedGap>,
}

impl Row {
    /// Marks from automation or MIDI belong to the host.
    pub fn is_editable(&self) -> bool {
        self.listed.is_some() || self.origin != Origin::Marked
    }
}
