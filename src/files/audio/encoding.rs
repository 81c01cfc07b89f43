//! How one sample is stored.

use std::fmt;

/// The value of an integer sample that fills 32 bits and stands for 1.0.
const FULL_SCALE: f64 = (1_u64 << 31) as f64;
/// Flipping this bit turns an unsigned sample into a signed one, and back.
const SIGN_BIT: u64 = 1 << 63;

/// The kind of number in a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// A two's complement integer.
    Signed,
    /// An integer whose middle value is silence, as in 8-bit WAV.
    Unsigned,
    /// IEEE 754.
    Float,
}

/// A sample format. An integer with fewer bits than its bytes hold sits in the highest of them,
/// as a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    number: Number,
    bytes: usize,
    bits: u32,
    big_endian: bool,
    /// The bits above the sample, which only repeat its sign.
    spare_bits: u32,
}

impl Encoding {
    /// 32-bit float, little-endian.
    pub const FLOAT: Self = Self {
        number: Number::Float,
        bytes: 4,
        bits: 32,
        big_endian: false,
        spare_bits: 0,
    };
    /// 24-bit integer, little-endian.
    pub const INT_24: Self = Self {
        number: Number::Signed,
        bytes: 3,
        bits: 24,
        big_endian: false,
        spare_bits: 0,
    };

    /// A little-endian encoding, if there is such a one.
    pub fn new(number: Number, bytes: usize, bits: u32) -> Option<Self> {
        let exists = match number {
            Number::Float => matches!((bytes, bits), (4, 32) | (8, 64)),
            Number::Signed | Number::Unsigned => {
                (1..=4).contains(&bytes) && (2..=8 * bytes as u32).contains(&bits)
            }
        };
        exists.then_some(Self {
            number,
            bytes,
            bits,
            big_endian: false,
            spare_bits: 0,
        })
    }

    /// The same precision in the given byte order, with integers signed or not.
    pub(super) fn stored(self, integer: Number, big_endian: bool) -> Self {
        let number = if self.is_float() {
            Number::Float
        } else {
            integer
        };
        Self {
            number,
            big_endian,
            ..self
        }
    }

    /// The same precision in all but the highest byte.
    pub(super) fn in_low_bytes(self) -> Self {
        Self {
            spare_bits: 8,
            ..self
        }
    }

    /// Whether samples are floating-point numbers.
    pub fn is_float(self) -> bool {
        self.number == Number::Float
    }

    /// The bytes that a sample takes.
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// The bits that count.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// One channel of interleaved samples. `cast` gets each exact value, where full scale is 1.
    pub(super) fn decode<T>(
        self,
        block: &[u8],
        channel: usize,
        channels: usize,
        cast: impl Fn(f64) -> T,
    ) -> Vec<T> {
        let samples = Interleaved {
            block,
            channel,
            channels,
            big_endian: self.big_endian,
        };
        let flip = self.flip();
        let integer = |word: u64| {
            cast(f64::from(((word << self.spare_bits ^ flip) >> 32) as i32) / FULL_SCALE)
        };
        match (self.number, self.bytes) {
            (Number::Float, 4) => {
                samples.map::<4, T>(|word| cast(f32::from_bits((word >> 32) as u32).into()))
            }
            (Number::Float, _) => samples.map::<8, T>(|word| cast(f64::from_bits(word))),
            (_, 1) => samples.map::<1, T>(integer),
            (_, 2) => samples.map::<2, T>(integer),
            (_, 3) => samples.map::<3, T>(integer),
            (_, _) => samples.map::<4, T>(integer),
        }
    }

    /// The integer of this precision that is nearest to `value`, limited so that it cannot wrap.
    pub(super) fn quantise(self, value: f64) -> i32 {
        let scale = (1_u64 << (self.bits - 1)) as f64;
        let limited = (value * scale).clamp(-scale, scale - 1.0);
        (limited + 0.5_f64.copysign(limited)) as i32
    }

    /// Stores a value in the bytes of one sample.
    pub(super) fn encode(self, value: f64, sample: &mut [u8]) {
        let word = match (self.number, self.bytes) {
            (Number::Float, 4) => u64::from((value as f32).to_bits()) << 32,
            (Number::Float, _) => value.to_bits(),
            _ => {
                ((self.quantise(value) as u64) << (64 - self.bits - self.spare_bits)) ^ self.flip()
            }
        };
        sample.copy_from_slice(&word.to_le_bytes()[8 - self.bytes..]);
        if self.big_endian {
            sample.reverse();
        }
    }

    /// The samples of `block` in `target`, which has at least their precision.
    pub(super) fn convert(self, block: &[u8], target: Self) -> Vec<u8> {
        let values = self.decode(block, 0, 1, |value| value);
        let mut converted = vec![0; values.len() * target.bytes];
        for (sample, value) in converted.chunks_exact_mut(target.bytes).zip(values) {
            target.encode(value, sample);
        }
        converted
    }

    fn flip(self) -> u64 {
        if self.number == Number::Unsigned {
            SIGN_BIT
        } else {
            0
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}-bit{}",
            self.bits,
            if self.is_float() { " float" } else { "" }
        )
    }
}

/// One channel of a block.
struct Interleaved<'a> {
    block: &'a [u8],
    channel: usize,
    channels: usize,
    big_endian: bool,
}

impl Interleaved<'_> {
    /// The `value` of each sample, which it gets in the highest bytes of a word. The width is
    /// a constant so that a sample is one load.
    fn map<const BYTES: usize, T>(&self, value: impl Fn(u64) -> T) -> Vec<T> {
        let word = |sample: &[u8; BYTES]| {
            let mut word = [0; 8];
            word[..BYTES].copy_from_slice(sample);
            if self.big_endian {
                u64::from_be_bytes(word)
            } else {
                u64::from_le_bytes(word) << (64 - 8 * BYTES)
            }
        };
        let samples = self.block.as_chunks::<BYTES>().0;
        match self.channels {
            1 => Vec::from_iter(samples.iter().map(|sample| value(word(sample)))),
            _ => Vec::from_iter(
                samples
                    .chunks_exact(self.channels)
                    .map(|frame| value(word(&frame[self.channel]))),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(encoding: Encoding, value: f64) -> Vec<u8> {
        let mut sample = vec![0; encoding.bytes];
        encoding.encode(value, &mut sample);
        sample
    }

    #[test]
    fn overs_are_limited_and_never_wrap() {
        let integer = |number, bytes, bits| Encoding::new(number, bytes, bits).unwrap();
        let cases: [(_, &[u8], &[u8]); 5] = [
            (integer(Number::Unsigned, 1, 8), &[0xFF], &[0]),
            (integer(Number::Signed, 2, 16), &[0xFF, 0x7F], &[0, 0x80]),
            (
                integer(Number::Signed, 3, 20),
                &[0xF0, 0xFF, 0x7F],
                &[0, 0, 0x80],
            ),
            (
                Encoding::INT_24.stored(Number::Signed, true),
                &[0x7F, 0xFF, 0xFF],
                &[0x80, 0, 0],
            ),
            (
                integer(Number::Signed, 4, 32),
                &[0xFF, 0xFF, 0xFF, 0x7F],
                &[0, 0, 0, 0x80],
            ),
        ];
        for (encoding, highest, lowest) in cases {
            for over in [1.0, 1.5, 1e30] {
                assert_eq!(stored(encoding, over), highest);
                assert_eq!(stored(encoding, -over), lowest);
            }
        }
    }

    #[test]
    fn every_integer_survives_decoding_and_encoding() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (bytes, number) = (
                random.usize(1..=4),
                [Number::Signed, Number::Unsigned][random.usize(..2)],
            );
            let encoding = Encoding::new(number, bytes, 8 * bytes as u32)
                .unwrap()
                .stored(number, random.bool());
            let sample = Vec::from_iter((0..bytes).map(|_| random.u8(..)));
            let value = encoding.decode(&sample, 0, 1, |value| value);
            assert_eq!(stored(encoding, value[0]), sample);
        }
    }
}
