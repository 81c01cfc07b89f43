//! Writes gaps as a marker file.

use std::io::{self, Write};
use std::path::Path;

use super::clock;
use crate::detect::Kind;
use crate::dsp::SampleRate;
use crate::stream::{Channels, Record};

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

/// One line of a marker file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// The channels that it is in.
    pub channels: Channels,
    /// The first lost sample.
    pub start: i64,
    /// The first sample after it.
    pub end: i64,
    /// What the damage looks like.
    pub kind: Kind,
    /// From 0 to 1.
    pub confidence: f32,
}

impl Gap {
    /// The gaps in order of time. Records that agree in all `channels` become one gap.
    pub fn from_records(records: &[Record], channels: usize) -> Vec<Self> {
        let mut records = records.to_vec();
        records.sort_by_key(|record| (record.start, record.end, record.channel));
        let mut gaps = Vec::new();
        for alike in records.chunk_by(|a, b| (a.start, a.end, a.kind) == (b.start, b.end, b.kind)) {
            let Record {
                start, end, kind, ..
            } = alike[0];
            let gap = |channels, confidence| Self {
                channels,
                start,
                end,
                kind,
                confidence,
            };
            if alike.len() == channels {
                gaps.push(gap(
                    Channels::All,
                    alike.iter().map(|one| one.confidence).fold(0.0, f32::max),
                ));
            } else {
                gaps.extend(
                    alike
                        .iter()
                        .map(|one| gap(Channels::One(one.channel), one.confidence)),
                );
            }
        }
        gaps
    }

    fn channel_number(&self) -> String {
        match self.channels {
            Channels::All => String::new(),
            Channels::One(channel) => (channel + 1).to_string(),
        }
    }

    fn label(&self) -> String {
        match self.channels {
            Channels::All => self.kind.name().to_owned(),
            Channels::One(_) => format!(
                "{} {CHANNEL_OPENING}{}]",
                self.kind.name(),
                self.channel_number()
            ),
        }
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
        let Gap {
            start,
            end,
            confidence,
            ..
        } = *gap;
        match layout {
            Layout::Native => {
                let (channel, kind) = (gap.channel_number(), gap.kind.name());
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
                gap.label()
            )?,
            Layout::Reaper => {
                let times = [start, end, end - start].map(|samples| clock(samples, rate, 6));
                writeln!(out, "R{number},{},{}", gap.label(), times.join(","))?;
            }
        }
    }
    out.flush()
}
