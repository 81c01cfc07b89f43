//! Test audio, and files that are built without the code under test.

use std::ops::Range;

pub const RATE: usize = 16_000;
/// Odd, so that 8-bit mono needs a pad byte.
pub const FRAMES: usize = 32_001;
/// From 1.02 s to 1.03 s, across the boundary between two blocks of the reader.
pub const GAP: Range<usize> = 16_320..16_480;

pub type Frames = Vec<[f64; 2]>;

/// Two chords, with noise in every bit that a format can hold.
pub fn clean() -> Frames {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sample = |frame: usize, hz: [f64; 3]| {
        let tone =
            |hz: f64| 0.2 * (std::f64::consts::TAU * hz * frame as f64 / RATE as f64 + hz).sin();
        hz.map(tone).iter().sum::<f64>() + 1e-3 * (random.f64() - 0.5)
    };
    (0..FRAMES)
        .map(|frame| {
            [
                sample(frame, [221.3, 347.9, 1013.7]),
                sample(frame, [277.1, 439.3, 811.9]),
            ]
        })
        .collect()
}

pub fn damaged() -> Frames {
    let mut frames = clean();
    frames[GAP].fill([0.0; 2]);
    frames
}

/// How close the samples of [`GAP`] in the left channel are to [`clean`].
pub fn gap_sdr_db(left: &[f32]) -> f64 {
    let pairs = clean()
        .into_iter()
        .zip(left)
        .skip(GAP.start)
        .take(GAP.len());
    let (signal, error) = pairs.fold((0.0, 0.0), |(signal, error), ([clean, _], &repaired)| {
        (
            signal + clean * clean,
            error + (clean - f64::from(repaired)).powi(2),
        )
    });
    10.0 * (signal / error).log10()
}

/// A sample format.
#[derive(Clone, Copy, Debug)]
pub struct Pcm {
    pub bytes: usize,
    pub float: bool,
}

impl Pcm {
    pub const INT_16: Self = Self::integer(2);
    pub const FLOAT: Self = Self {
        bytes: 4,
        float: true,
    };
    pub const DOUBLE: Self = Self {
        bytes: 8,
        float: true,
    };

    pub const fn integer(bytes: usize) -> Self {
        Self {
            bytes,
            float: false,
        }
    }

    /// Little-endian and signed.
    fn sample(self, value: f64) -> Vec<u8> {
        match (self.float, self.bytes) {
            (true, 4) => (value as f32).to_le_bytes().to_vec(),
            (true, _) => value.to_le_bytes().to_vec(),
            _ => ((value * 2_f64.powi(8 * self.bytes as i32 - 1)).round() as i64).to_le_bytes()
                [..self.bytes]
                .to_vec(),
        }
    }

    /// The body of a WAV's `data` chunk.
    pub fn data(self, frames: &[[f64; 2]]) -> Vec<u8> {
        let offset = if self.bytes == 1 { 0x80 } else { 0 };
        frames
            .iter()
            .flatten()
            .flat_map(|&value| self.sample(value))
            .map(|byte| byte ^ offset)
            .collect()
    }

    /// The body of a WAV's `fmt ` chunk.
    pub fn format(self) -> Vec<u8> {
        let (code, frame_bytes) = (if self.float { 3 } else { 1 }, 2 * self.bytes);
        words(&[
            code | 2 << 16,
            RATE,
            RATE * frame_bytes,
            frame_bytes | (8 * self.bytes) << 16,
        ])
    }

    pub fn wav(self, frames: &[[f64; 2]]) -> Vec<u8> {
        riff(&[
            chunk(b"fmt ", &self.format()),
            chunk(b"data", &self.data(frames)),
        ])
    }

    /// An AIFF, or an AIFF-C if `compression` is not empty, with a marker at frame 20,000.
    pub fn aiff(self, compression: &str, frames: &[[f64; 2]]) -> Vec<u8> {
        let chunk =
            |id: &[u8], body: &[u8]| [id, &(body.len() as u32).to_be_bytes(), body].concat();
        let mut sound = vec![0; 8];
        for &value in frames.iter().flatten() {
            let sample = self.sample(value).into_iter();
            sound.extend(if ["sowt", "42n1", "23ni"].contains(&compression) {
                sample.collect::<Vec<_>>()
            } else {
                sample.rev().collect()
            });
        }
        let rate = [0x40, 0x0C, 0xFA, 0, 0, 0, 0, 0, 0, 0];
        let mut common = [
            &[0, 2][..],
            &(frames.len() as u32).to_be_bytes(),
            &[0, 8 * self.bytes as u8],
            &rate,
        ]
        .concat();
        let form = if compression.is_empty() {
            b"AIFF"
        } else {
            b"AIFC"
        };
        common.extend(
            compression
                .bytes()
                .chain([0, 0])
                .filter(|_| form == b"AIFC"),
        );
        let marker = chunk(b"MARK", &[0, 1, 0, 1, 0, 0, 0x4E, 0x20, 1, b'x']);
        chunk(
            b"FORM",
            &[
                form,
                &chunk(b"COMM", &common)[..],
                &marker,
                &chunk(b"SSND", &sound),
            ]
            .concat(),
        )
    }
}

/// Little-endian 32-bit fields.
pub fn words(values: &[usize]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&value| (value as u32).to_le_bytes())
        .collect()
}

pub fn chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [id, &words(&[body.len()])[..], body, &[0][..body.len() % 2]].concat()
}

pub fn riff(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

/// A 16-bit RF64 or BW64.
pub fn rf64(magic: &[u8; 4], frames: &[[f64; 2]]) -> Vec<u8> {
    let (format, data) = (
        chunk(b"fmt ", &Pcm::INT_16.format()),
        Pcm::INT_16.data(frames),
    );
    let sizes = words(&[
        48 + format.len() + data.len(),
        0,
        data.len(),
        0,
        frames.len(),
        0,
        0,
    ]);
    [
        magic,
        &[0xFF; 4],
        b"WAVE",
        &chunk(b"ds64", &sizes)[..],
        &format,
        b"data",
        &[0xFF; 4],
        &data,
    ]
    .concat()
}

/// The `cue ` and `LIST` chunks of named regions. An empty one is a point.
pub fn cues(regions: &[(Range<usize>, &str)]) -> Vec<u8> {
    let (mut points, mut notes) = (words(&[regions.len()]), b"adtl".to_vec());
    for (id, (region, label)) in (1..).zip(regions) {
        points.extend(
            [
                &words(&[id, region.start])[..],
                b"data",
                &words(&[0, 0, region.start]),
            ]
            .concat(),
        );
        notes.extend(chunk(
            b"labl",
            &[&words(&[id]), label.as_bytes(), &[0]].concat(),
        ));
        if !region.is_empty() {
            notes.extend(chunk(
                b"ltxt",
                &[&words(&[id, region.len()])[..], b"rgn ", &[0; 8]].concat(),
            ));
        }
    }
    [chunk(b"cue ", &points), chunk(b"LIST", &notes)].concat()
}

/// Where the body of the first chunk with this name starts.
pub fn body_at(file: &[u8], id: &[u8; 4]) -> usize {
    file.windows(4).position(|window| window == id).unwrap() + 8
}
