//! A gap as the window shows it, and how it is put into words.

use egui::Color32;

use crate::dsp::SampleRate;
use crate::inpaint::Method;
use crate::plugin::editor::theme;
use crate::stream::{Gap, Mark, Origin, Outcome, Source};

/// What became of a gap, from the least to the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ignored,
    Repaired,
    /// Not played since it was marked or edited.
    Pending,
    Faded,
    Failed,
    Quick,
    TooLong,
    Late,
}

impl State {
    pub const COUNT: usize = Self::Late as usize + 1;

    /// For a gap that the list does not tell the stream to ignore.
    pub fn of(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Repaired | Outcome::Unchanged => Self::Repaired,
            Outcome::Faded => Self::Faded,
            Outcome::Quick => Self::Quick,
            Outcome::Failed => Self::Failed,
            Outcome::Late => Self::Late,
            Outcome::TooLong => Self::TooLong,
            _ => Self::Pending,
        }
    }

    /// Whether a bounce would put a fill there.
    pub fn is_filled(self) -> bool {
        !matches!(self, Self::Ignored | Self::TooLong)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ignored => "Ignored",
            Self::Repaired => "Repaired",
            Self::Pending => "Not played",
            Self::Faded => "Faded",
            Self::Failed | Self::Quick => "Quick fill",
            Self::TooLong => "Too long",
            Self::Late => "Late",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Ignored => "Left as it is, at your wish.",
            Self::Repaired => "The full repair was used.",
            Self::Pending => "Applies the next time that this part is played or bounced.",
            Self::Faded => {
                "Nothing could rebuild this hole, so the sound dies away into room tone and comes back."
            }
            Self::Failed => "The method failed, so a simpler fill was used.",
            Self::Quick => "The full repair was not ready in time, so a simpler fill was used.",
            Self::TooLong => {
                "Recognised only after its start was heard. Accept it for the next pass."
            }
            Self::Late => "No fill was ready in time, so the dropout was heard.",
        }
    }

    pub fn colour(self) -> Color32 {
        match self {
            Self::Ignored => theme::TEXT_DIM,
            Self::Repaired => theme::GOOD,
            Self::Pending => theme::ACCENT,
            Self::Faded | Self::Failed | Self::Quick => theme::WARNING,
            Self::TooLong => theme::UNTOUCHED,
            Self::Late => theme::BAD,
        }
    }
}

/// One line of the gap list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub gap: Gap,
    pub state: State,
    /// The method that was used.
    pub method: Option<Method>,
    pub source: Source,
    /// The entry in the user's list, if it comes from there.
    pub mark: Option<Mark>,
}

impl Row {
    /// Marks from automation or MIDI belong to the host.
    pub fn is_editable(&self) -> bool {
        self.mark.is_some() || self.gap.origin != Origin::Marked
    }

    /// Whether accepting it would change the list.
    pub fn can_be_accepted(&self) -> bool {
        self.is_editable() && (self.mark.is_none() || self.state == State::Ignored)
    }
}

pub fn length_text(gap: Gap, rate: SampleRate) -> String {
    match rate.ms(gap.samples() as usize) {
        ms @ ..1.0 => format!("{ms:.2} ms"),
        ms @ ..1000.0 => format!("{ms:.1} ms"),
        ms => format!("{:.2} s", ms / 1000.0),
    }
}
