//! Times as editors and people write them.

use super::table::key;
use super::timecode::{FrameRate, Timecode};
use crate::dsp::SampleRate;
use crate::stream::Position;

/// Later than any recording ends (three years), and early enough that sums cannot overflow.
const MAX_SECONDS: f64 = 1e8;
/// No timecode has as many digits of frames, so these count samples.
const AUDIO_UNIT_DIGITS: usize = 5;

/// A position or a length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Time {
    /// At this rate in hertz, or else at the audio's.
    Samples(i64, Option<u32>),
    Seconds(f64),
    /// In the frames of the recording's picture.
    Timecode(Timecode),
    /// Timecode with samples in place of frames.
    AudioUnits(Timecode),
}

/// What the times of a file count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    /// At this rate in hertz, or else at the audio's.
    Samples(Option<u32>),
    Seconds,
    /// Timecode, and whether it drops numbers.
    Frames(FrameRate, bool),
}

impl Unit {
    /// One of Audition's time formats, such as `decimal`, `48000 Hz` or `CD 75 fps`.
    pub(super) fn named(format: &str) -> Result<Self, String> {
        let name = key(format);
        let number = format
            .split(|letter: char| !letter.is_ascii_digit() && !".,".contains(letter))
            .find(|part| !part.is_empty());
        let unit = match name.as_str() {
            "" | "decimal" => Some(Self::Seconds),
            "samples" => Some(Self::Samples(None)),
            _ if let Some(hz) = name.strip_suffix("hz") => hz
                .parse()
                .ok()
                .filter(|&hz| hz > 0)
                .map(|hz| Self::Samples(Some(hz))),
            _ if name.contains("fps") || name.contains("frame") => {
                let drops = name.contains("drop") && !name.contains("nondrop");
                number
                    .and_then(|rate| rate.parse().ok())
                    .map(|rate| Self::Frames(rate, drops))
            }
            _ => None,
        };
        unit.ok_or_else(|| {
            format!(
                "the time format is {}; export in decimal time or samples",
                quoted(format)
            )
        })
    }

    pub(super) fn parse(self, text: &str) -> Result<Time, String> {
        if text.is_empty() {
            return Err("a time is missing".into());
        }
        let (sign, magnitude) = text
            .strip_prefix(['-', '\u{2212}'])
            .map_or((1, text), |rest| (-1, rest));
        let refusal = |why: &str| format!("{} {why}", quoted(text));
        match self {
            Self::Seconds
                if text.split([':', ';']).count() == 4
                    && let Some(timecode) = Timecode::parse(text) =>
            {
                let digits = text.rsplit([':', ';']).next().map_or(0, str::len);
                Ok(if digits < AUDIO_UNIT_DIGITS {
                    Time::Timecode(timecode)
                } else {
                    Time::AudioUnits(timecode)
                })
            }
            Self::Seconds => seconds(magnitude)
                .map(|seconds| Time::Seconds(sign as f64 * seconds))
                .map_err(refusal),
            Self::Samples(hz) => whole_number(magnitude)
                .filter(|&count| {
                    count as f64
                        <= MAX_SECONDS
                            * f64::from(hz.unwrap_or(u32::MAX).min(*SampleRate::SUPPORTED_HZ.end()))
                })
                .map(|count| Time::Samples(sign * count, hz))
                .ok_or_else(|| refusal("is no sample count; write plain digits, as in 48000")),
            Self::Frames(rate, drops) => Timecode::parse(text)
                .and_then(|mut timecode| {
                    timecode.drops |= drops;
                    timecode.seconds(rate)
                })
                .map(Time::Seconds)
                .ok_or_else(|| refusal("is no time in the frames of its time format")),
        }
    }
}

/// Digits, perhaps grouped by spaces or apostrophes, or with the `.0` or `.00` that a spreadsheet
/// adds. `48.000` and `48,000` are refused: they mean 48 to some and 48000 to others.
pub(super) fn whole_number(text: &str) -> Option<i64> {
    let whole = match text.rsplit_once(['.', ',']) {
        Some((whole, zeros)) if zeros.len() != 3 && zeros.bytes().all(|digit| digit == b'0') => {
            whole
        }
        _ => text,
    };
    let mut groups = whole.split([' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
    let mut digits = groups.next()?.to_owned();
    for group in groups {
        digits += Some(group).filter(|group| group.len() == 3)?;
    }
    digits.parse().ok().filter(|&number| number >= 0)
}

/// `s.f`, `m:ss.f` or `h:mm:ss.f`, with a decimal point or comma.
fn seconds(text: &str) -> Result<f64, &'static str> {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if text.split('.').count() == 3 && text.split('.').all(digits) {
        return Err(
            "is in bars and beats, which need the tempo; set the editor's ruler to seconds and export again",
        );
    }
    let decimal = text.replace(',', ".");
    let parts: Vec<_> = decimal.split(':').collect();
    let mut total = 0.0;
    for (index, part) in parts.iter().enumerate() {
        let well_formed = parts.len() <= 3 && (index + 1 == parts.len() || digits(part));
        match part.parse::<f64>() {
            Ok(value) if well_formed && value >= 0.0 && (index == 0 || value <= 60.0) => {
                total = total * 60.0 + value;
            }
            _ => return Err("is no time; write seconds, as in 75.25, or 1:15.25"),
        }
    }
    if total > MAX_SECONDS {
        return Err("is later than any recording ends");
    }
    Ok(total)
}

/// A user's text, shortened and escaped for a message of one line.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}

/// A position as `m:ss.f` or `h:mm:ss.f`, with 1 to 9 decimals.
pub fn clock(position: impl Into<Position>, rate: SampleRate, decimals: usize) -> String {
    let (Position(position), decimals) = (position.into(), decimals.clamp(1, 9));
    let (scale, hz) = (10_u128.pow(decimals as u32), u128::from(rate.hz()));
    let ticks = (u128::from(position.unsigned_abs()) * scale + hz / 2) / hz;
    let (whole, fraction) = (ticks / scale, ticks % scale);
    let (hours, minutes, seconds) = (whole / 3600, whole / 60 % 60, whole % 60);
    let sign = if position < 0 { "-" } else { "" };
    match hours {
        0 => format!("{sign}{minutes}:{seconds:02}.{fraction:0decimals$}"),
        _ => format!("{sign}{hours}:{minutes:02}:{seconds:02}.{fraction:0decimals$}"),
    }
}
