//! Writes gaps as a marker file.

use std::io::{self, Write};
use std::path::Path;

use super::clock;

use crate::dsp::SampleRate;
use crate::stream::{Channels, Gap, Position};

/// Labels end in this and `N]` where a layout has no column for the channel.
const CHANNEL_OPENING: &str = "[channel ";

/// A layout that Lacuna can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Lacuna's CSV, exact to the sample.
    Native,
    /// Audacity's labels.
    Audacity,
    /// The CSV of REAPER's Region/Marker Manager.
    Reaper,
}

impl Layout {
    /// The layout that a file's name suggests: Audacity for `.txt`, else native.
    pub fn for_path(path: &Path) -> Self {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("txt") => Self::Audacity,
            _ => Self::Native,
        }
    }

    /// The usual extension, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Audacity => "txt",
            Self::Native | Self::Reaper => "csv",
        }
    }
}

fn channel_number(gap: &Gap) -> String {
    match gap.channels {
        Channels::All => String::new(),
        Channels::One(channel) => (channel + 1).to_string(),
    }
}

fn label(gap: &Gap) -> String {
    let kind = gap.origin.name();
    match gap.channels {
        Channels::All => kind.to_owned(),
        Channels::One(_) => format!("{kind} {CHANNEL_OPENING}{}]", channel_number(gap)),
    }
}

/// The number in a label that ends in `[channel N]`, or an empty text.
pub(super) fn channel_in_label(label: &str) -> &str {
    let opening = label.to_ascii_lowercase().rfind(CHANNEL_OPENING);
    let number = opening.and_then(|at| label[at + CHANNEL_OPENING.len()..].strip_suffix(']'));
    number.unwrap_or_default()
}

/// Writes `gaps` in the order given. Times in seconds have enough decimals to keep each sample.
pub fn write(out: impl Write, layout: Layout, rate: SampleRate, gaps: &[Gap]) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    let seconds = |samples: i64| samples as f64 / f64::from(rate.hz());
    match layout {
        Layout::Native => writeln!(
            out,
            "start_sample,end_sample,channel,time,length_ms,kind,confidence"
        )?,
        Layout::Reaper => writeln!(out, "#,Name,Start,End,Length")?,
        Layout::Audacity => {}
    }
    for (number, gap) in (1..).zip(gaps) {
        let (Position(start), Position(end)) = (gap.start, gap.end);
        let confidence = gap.origin.confidence();
        match layout {
            Layout::Native => {
                let (channel, kind) = (channel_number(gap), gap.origin.name());
                let (time, ms) = (seconds(start), 1000.0 * seconds(end - start));
                writeln!(
                    out,
                    "{start},{end},{channel},{time:.6},{ms:.3},{kind},{confidence:.2}"
                )?;
            }
            Layout::Audacity => writeln!(
                out,
                "{:.6}\t{:.6}\t{}",
                seconds(start),
                seconds(end),
                label(gap)
            )?,
            Layout::Reaper => {
                let times = [start, end, end - start].map(|samples| clock(samples, rate, 6));
                writeln!(out, "R{number},{},{}", label(gap), times.join(","))?;
            }
        }
    }
    out.flush()
}
