//! Writes gaps as a marker file.

use std::io::{self, Write};
use std::path::Path;

use super::clock;

use crate::dsp::SampleRate;
use crate::stream::{Channels, Gap, Position};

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

/// Where a layout has no column for the track and the channel, the label ends in them.
fn label(gap: &Gap, track: Option<usize>) -> String {
    let track = track.map(|track| format!(" [audio track {}]", track + 1));
    let channel =
        (gap.channels != Channels::All).then(|| format!(" [channel {}]", channel_number(gap)));
    [gap.origin.name().to_owned()]
        .into_iter()
        .chain(track)
        .chain(channel)
        .collect()
}

/// What follows `name` in one of the brackets that end a label, as the 2 of `[channel 2]`.
pub(super) fn tag_in_label<'a>(mut label: &'a str, name: &str) -> Option<&'a str> {
    loop {
        let (rest, tag) = label.trim_end().strip_suffix(']')?.rsplit_once('[')?;
        match tag.split_at_checked(name.len()) {
            Some((opening, value))
                if opening.eq_ignore_ascii_case(name)
                    && !value.starts_with(char::is_alphabetic) =>
            {
                return Some(value.trim());
            }
            _ => label = rest,
        }
    }
}

/// Writes `gaps` in the order given. Times in seconds have enough decimals to keep each sample.
pub fn write(out: impl Write, layout: Layout, rate: SampleRate, gaps: &[Gap]) -> io::Result<()> {
    write_tracks(out, layout, &[(None, rate, gaps)])
}

/// As [`write()`], for the audio tracks of one file: each one's number from 0, its rate and its gaps.
pub fn write_tracks(
    out: impl Write,
    layout: Layout,
    tracks: &[(Option<usize>, SampleRate, &[Gap])],
) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    let more = if tracks.iter().any(|(track, ..)| track.is_some()) {
        ",audio_track"
    } else {
        ""
    };
    match layout {
        Layout::Native => writeln!(
            out,
            "start_sample,end_sample,channel,time,length_ms,kind,confidence{more}"
        )?,
        Layout::Reaper => writeln!(out, "#,Name,Start,End,Length")?,
        Layout::Audacity => {}
    }
    let gaps = tracks
        .iter()
        .flat_map(|&(track, rate, gaps)| gaps.iter().map(move |gap| (track, rate, gap)));
    for (number, (track, rate, gap)) in (1..).zip(gaps) {
        let seconds = |samples: i64| samples as f64 / f64::from(rate.hz());
        let (Position(start), Position(end)) = (gap.start, gap.end);
        let (confidence, label) = (gap.origin.confidence(), label(gap, track));
        match layout {
            Layout::Native => {
                let (channel, kind) = (channel_number(gap), gap.origin.name());
                let (time, ms) = (seconds(start), 1000.0 * seconds(end - start));
                let track = track
                    .map(|track| format!(",{}", track + 1))
                    .unwrap_or_default();
                writeln!(
                    out,
                    "{start},{end},{channel},{time:.6},{ms:.3},{kind},{confidence:.2}{track}"
                )?;
            }
            Layout::Audacity => {
                writeln!(out, "{:.6}\t{:.6}\t{label}", seconds(start), seconds(end))?
            }
            Layout::Reaper => {
                let times = [start, end, end - start].map(|samples| clock(samples, rate, 6));
                writeln!(out, "R{number},{label},{}", times.join(","))?;
            }
        }
    }
    out.flush()
}
