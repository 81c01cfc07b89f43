//! Times in frames of a picture.

use std::str::FromStr;

/// Faster than any camera's timecode counts.
const MAX_FRAME_RATE: f64 = 1000.0;

/// Frames a second, as in `25`, `29.97` or `30000/1001`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameRate(f64);

impl FromStr for FrameRate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
        let number = |text: &str| text.replace(',', ".").parse().unwrap_or(f64::NAN);
        let rate: f64 = number(frames) / number(seconds);
        // Television's rates are written rounded, which would be a frame off after hours.
        let slowed = rate.round() / 1.001;
        let rate = if rate.fract() != 0.0 && (rate - slowed).abs() < 0.005 {
            slowed
        } else {
            rate
        };
        (1.0..=MAX_FRAME_RATE)
            .contains(&rate)
            .then_some(Self(rate))
            .ok_or("expected frames a second, such as 25 or 29.97")
    }
}

/// A frame as timecode names it: `h:mm:ss:ff`, or with semicolons if numbers are dropped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timecode {
    seconds: u32,
    frame: u32,
    pub(super) drops: bool,
}

impl Timecode {
    /// Reads two to four numbers, of which the last is the frame.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers: Option<Vec<u32>> = text
            .split([':', ';'])
            .map(|part| part.parse().ok())
            .collect();
        let numbers = numbers.filter(|numbers| (2..=4).contains(&numbers.len()))?;
        let (&frame, clock) = numbers.split_last()?;
        let plausible = clock[0] < 10_000 && clock[1..].iter().all(|&part| part < 60);
        plausible.then(|| Self {
            seconds: clock.iter().fold(0, |seconds, part| 60 * seconds + part),
            frame,
            drops: text.contains(';'),
        })
    }

    pub(super) fn precedes(self, other: Self) -> bool {
        (self.seconds, self.frame) < (other.seconds, other.frame)
    }

    /// Its time, if `rate` has such a frame.
    pub(super) fn seconds(self, rate: FrameRate) -> Option<f64> {
        let (nominal, minutes) = (rate.0.round(), self.seconds / 60);
        // At 29.97 and its multiples, each minute but every tenth skips its first numbers.
        let skipped = if self.drops && nominal % 30.0 == 0.0 && nominal != rate.0 {
            nominal / 15.0
        } else {
            0.0
        };
        let frames = f64::from(self.seconds) * nominal + f64::from(self.frame)
            - skipped * f64::from(minutes - minutes / 10);
        (f64::from(self.frame) < nominal).then_some(frames / rate.0)
    }

    /// Its time if the last number counts samples, as Premiere's audio time units do.
    pub(super) fn seconds_in_audio_units(self, hz: u32) -> f64 {
        f64::from(self.seconds) + f64::from(self.frame) / f64::from(hz)
    }
}

/// The picture that goes with some audio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Video {
    /// Its frames a second.
    pub rate: FrameRate,
    /// The timecode of its first frame, if it has one.
    pub start: Option<Timecode>,
    /// How long after that frame the audio starts.
    pub audio_start_seconds: f64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timecode_counts_the_frames_of_its_rate() {
        for (text, rate, frames) in [
            ("0:01:37", "75", 112.0),
            ("01:00:00:00", "23.976", 86_400.0),
            ("00;01;00;02", "29.97", 1800.0),
            ("01;00;00;00", "30000/1001", 107_892.0),
            ("00;10;00;00", "59.94", 35_964.0),
        ] {
            let rate: FrameRate = rate.parse().unwrap();
            let seconds = Timecode::parse(text).unwrap().seconds(rate).unwrap();
            assert!((seconds * rate.0 - frames).abs() < 1e-6, "{text}");
        }
        assert_eq!("29.97".parse::<FrameRate>().unwrap().0, 30.0 / 1.001);
        assert_eq!(
            Timecode::parse("0:00:00:25")
                .unwrap()
                .seconds(FrameRate(25.0)),
            None
        );
    }
}
