//! Times as editors and people write them.

use crate::dsp::SampleRate;

/// Later than any recording ends (three years), and early enough that sums cannot overflow.
const MAX_SECONDS: f64 = 1e8;
/// The same bound at the highest sample rate.
const MAX_SAMPLES: i64 = MAX_SECONDS as i64 * *SampleRate::SUPPORTED_HZ.end() as i64;

/// A position or a length.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Time {
    Samples(i64),
    Seconds(f64),
}

/// What the times of a file count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    Samples,
    /// Samples at another rate than the audio's, in hertz.
    ForeignSamples(u32),
    Seconds,
}

impl Unit {
    /// Samples at `hz`, for audio at `rate`.
    pub(super) fn samples_at(hz: u32, rate: SampleRate) -> Self {
        if hz == rate.hz() || hz == 0 {
            Self::Samples
        } else {
            Self::ForeignSamples(hz)
        }
    }

    /// The time of a count of samples.
    pub(super) fn count(self, samples: i64) -> Time {
        match self {
            Self::ForeignSamples(hz) => {
                Time::Seconds((samples as f64 / f64::from(hz)).min(MAX_SECONDS))
            }
            Self::Samples | Self::Seconds => Time::Samples(samples),
        }
    }

    pub(super) fn parse(self, text: &str) -> Result<Time, String> {
        if text.is_empty() {
            return Err("a time is missing".into());
        }
        if text.starts_with(['-', '\u{2212}']) && text.ends_with(|last: char| last.is_ascii_digit())
        {
            return Err(format!("{} is negative", quoted(text)));
        }
        match self {
            Self::Seconds => seconds(text).map(Time::Seconds),
            Self::Samples | Self::ForeignSamples(_) => whole_number(text)
                .filter(|&samples| samples <= MAX_SAMPLES)
                .map(|samples| self.count(samples))
                .ok_or_else(|| {
                    format!(
                        "{} is no sample count; write plain digits, as in 48000",
                        quoted(text)
                    )
                }),
        }
    }
}

impl Time {
    /// The nearest sample.
    pub(super) fn position(self, rate: SampleRate) -> i64 {
        match self {
            Self::Samples(samples) => samples,
            Self::Seconds(seconds) => (seconds * f64::from(rate.hz())).round() as i64,
        }
    }

    /// The time that is `length` later.
    pub(super) fn after(self, length: Self, rate: SampleRate) -> Self {
        match (self, length) {
            (Self::Seconds(start), Self::Seconds(length)) => Self::Seconds(start + length),
            _ => Self::Samples(self.position(rate) + length.position(rate)),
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
fn seconds(text: &str) -> Result<f64, String> {
    let refuse = |why: &str| Err(format!("{} {why}", quoted(text)));
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if text.split('.').count() == 3 && text.split('.').all(digits) {
        return refuse(
            "is in bars and beats, which need the tempo; set the editor's ruler to seconds and export again",
        );
    }
    let decimal = text.replace(',', ".");
    let parts: Vec<_> = decimal.split([':', ';']).collect();
    if parts.len() == 4 && parts.iter().copied().all(digits) {
        return refuse(
            "is timecode, too coarse for a dropout; set the editor's ruler to seconds and export again",
        );
    }
    let mut total = 0.0;
    for (index, part) in parts.iter().enumerate() {
        let well_formed = parts.len() <= 3 && (index + 1 == parts.len() || digits(part));
        match part.parse::<f64>() {
            Ok(value) if well_formed && value >= 0.0 && (index == 0 || value <= 60.0) => {
                total = total * 60.0 + value;
            }
            _ => return refuse("is no time; write seconds, as in 75.25, or 1:15.25"),
        }
    }
    if total > MAX_SECONDS {
        return refuse("is later than any recording ends");
    }
    Ok(total)
}

/// A user's text, shortened and escaped for a message of one line.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}

/// A position as `m:ss.f` or `h:mm:ss.f`, with 1 to 9 decimals.
pub fn clock(position: i64, rate: SampleRate, decimals: usize) -> String {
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
