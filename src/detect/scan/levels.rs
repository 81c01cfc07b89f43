//! Watches the level for sudden dips and for sudden noise.

use std::f32::consts::TAU;

use super::Alarm;
use crate::detect::clip::mean;
use crate::detect::{Kind, LSB};
use crate::dsp::SampleRate;

const BLOCK_MS: f32 = 0.5;
/// A dip lasts this many blocks: longer than a bass note lingers near zero.
const DIP_BLOCKS: usize = 10;
/// It is measured against this many blocks, which end a little before it to leave room for a ramp.
const LEAD_BLOCKS: usize = 16;
const RAMP_BLOCKS: usize = 6;
const BLOCKS: usize = DIP_BLOCKS + RAMP_BLOCKS + LEAD_BLOCKS;
/// The fall in power that is a dip: 14 dB in the signal, 22 dB in its high frequencies.
const DIP_RATIOS: [f32; 2] = [0.04, 0.006];
/// Dips in audio under about -66 dBFS are not followed up.
const QUIETEST: f32 = 256.0 * LSB * LSB;
/// The rise in the power of the steps between samples that may be a burst: 8 dB.
const BURST_RATIO: f32 = 6.0;
/// A burst is at least as bright as a tone of this frequency, or of a fifth of the rate.
const BURST_HZ: f32 = 3500.0;
/// Bursts under about -50 dBFS are not followed up.
const QUIETEST_BURST: f32 = 1e-5;

/// Powers of the signal, of its steps and of its bends: the first and second differences.
type Powers = [f32; 3];

pub struct Levels {
    block: usize,
    left: usize,
    previous: [f32; 2],
    sums: Powers,
    /// The latest blocks of the signal and of its bends, newest first.
    recent: [[f32; BLOCKS]; 2],
    /// Means over about 10 ms.
    smoothed: Powers,
    /// Blocks until each kind of alarm may be raised again.
    dip_waits: [usize; 2],
    burst_wait: usize,
    least_brightness: f32,
}

impl Levels {
    pub fn new(rate: SampleRate) -> Self {
        let block = rate.samples(BLOCK_MS);
        let turn = TAU * (BURST_HZ / rate.hz() as f32).min(0.15);
        Self {
            block,
            left: block,
            previous: [0.0; 2],
            sums: [0.0; 3],
            recent: [[0.0; BLOCKS]; 2],
            smoothed: [0.0; 3],
            dip_waits: [0; 2],
            burst_wait: DIP_BLOCKS,
            least_brightness: 2.0 - 2.0 * turn.cos(),
        }
    }

    /// Whether the latest audio is too lively to stay as low as dither by chance.
    pub fn is_over_dither(&self) -> bool {
        self.smoothed[0] > QUIETEST && self.smoothed[1] > 2.0 * LSB * LSB
    }

    /// Keeps quiet about a dip that another watcher has just reported.
    pub fn expect_dip(&mut self) {
        self.dip_waits = [DIP_BLOCKS + 2; 2];
    }

    #[inline]
    pub fn push(&mut self, sample: f32) -> Option<Alarm> {
        let step = sample - self.previous[0];
        let bend = step - self.previous[1];
        self.previous = [sample, step];
        for (sum, value) in self.sums.iter_mut().zip([sample, step, bend]) {
            *sum += value * value;
        }
        self.left -= 1;
        if self.left > 0 {
            return None;
        }
        self.end_block()
    }

    fn end_block(&mut self) -> Option<Alarm> {
        self.left = self.block;
        // The offset keeps the means clear of denormals.
        let powers = std::mem::take(&mut self.sums).map(|sum| sum / self.block as f32 + 1e-20);
        let burst = self.burst(powers);
        for (smoothed, power) in self.smoothed.iter_mut().zip(powers) {
            *smoothed += 0.05 * (power - *smoothed);
        }
        for (recent, power) in self.recent.iter_mut().zip([powers[0], powers[2]]) {
            recent.copy_within(..BLOCKS - 1, 1);
            recent[0] = power;
        }
        let dips = [self.dips(0), self.dips(1)];
        burst.or(dips
            .contains(&true)
            .then(|| Alarm::new(Kind::Blurred, DIP_BLOCKS * self.block)))
    }

    fn burst(&mut self, [power, steps, _]: Powers) -> Option<Alarm> {
        self.burst_wait = self.burst_wait.saturating_sub(1);
        let rises =
            steps > BURST_RATIO * self.smoothed[1] && power > self.smoothed[0].max(QUIETEST_BURST);
        if self.burst_wait > 0 || !rises || steps < self.least_brightness * power {
            return None;
        }
        self.burst_wait = RAMP_BLOCKS;
        Some(Alarm::new(Kind::Burst, self.block))
    }

    fn dips(&mut self, view: usize) -> bool {
        let recent = &self.recent[view];
        let (now, lead) = (
            mean(&recent[..DIP_BLOCKS]),
            mean(&recent[BLOCKS - LEAD_BLOCKS..]),
        );
        let wait = &mut self.dip_waits[view];
        if now >= DIP_RATIOS[view] * lead || lead < QUIETEST {
            *wait = wait.saturating_sub(1);
            return false;
        }
        std::mem::replace(wait, 2) == 0
    }
}
