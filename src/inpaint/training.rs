//! The examples that the networks learn from, as rows of numbers for the scripts in `tools`.

use std::ops::Range;

use super::auto::blend::Stage;
use super::auto::evidence::Evidence;
use super::mask::Mask;
use super::noise::Noise;
use super::site::{self, Site};
use super::texture::{self, Frame, Survey, Texture};
use super::{DEFAULT_TEXTURE, Effort, Track, auto, quick};
use crate::dsp::SampleRate;
use crate::dsp::fft::{Complex32, energy};

/// A cell with less than this share of its gap's error is not worth learning from.
const LEAST_ERROR_SHARE: f32 = 0.003;

/// An earlier gap that ends this near an example for Texture gets a full repair, as it would in use.
const HEARD_MS: f32 = 30.0;

/// The network that examples are for.
#[derive(Clone, Copy)]
pub enum Subject {
    /// Auto's brief blend.
    Brief,
    /// Auto's thorough blend.
    Thorough,
    /// What Texture adds.
    Texture,
}

/// Clean audio with gaps cut into it.
pub struct Case<'a> {
    /// What tells its rows from those of other cases.
    pub number: usize,
    /// The sample rate.
    pub rate: SampleRate,
    /// The clean audio.
    pub truth: &'a [f32],
    /// The gaps in order. The last is the example.
    pub gaps: Vec<Range<usize>>,
}

impl Case<'_> {
    /// The rows of the last gap, one after another.
    pub fn rows(&self, subject: Subject) -> Vec<f32> {
        let mut track = Track::with_gaps(self.truth.to_vec(), self.gaps.clone());
        let (mask, mut rows) = (Mask::of(&track), Vec::new());
        site::for_each(&mut track.samples, &mask, |mut site| {
            rows = match subject {
                Subject::Brief => self.blend_rows(&mut site, Effort::Brief),
                Subject::Thorough => self.blend_rows(&mut site, Effort::Thorough),
                Subject::Texture => self.texture_row(site),
            }
            .unwrap_or_default();
        });
        rows
    }

    fn blend_rows(&self, site: &mut Site, effort: Effort) -> Option<Vec<f32>> {
        quick::fill(site, self.rate);
        if Some(&site.gap) != self.gaps.last() || auto::effort(site, self.rate, effort)? != effort {
            return None;
        }
        let stage = Stage::new(site, self.rate, effort)?;
        Some(cell_rows(
            self.number,
            stage,
            effort,
            &self.truth[site.gap.clone()],
        ))
    }

    /// The case, the counts of frames and of numbers in each, the frames, and the sources.
    fn texture_row(&self, mut site: Site) -> Option<Vec<f32>> {
        let last = self.gaps.last()?;
        site = site.before_any_hit(self.rate);
        quick::fill(&mut site, self.rate);
        if site.gap.end + self.rate.samples(HEARD_MS) < last.start {
            return None;
        }
        auto::improve(&mut site, self.rate, Effort::Brief);
        let texture = Texture {
            rate: self.rate,
            amount: DEFAULT_TEXTURE,
            noise: Noise::own(0),
            origin: (self.number << 20) as i64,
        };
        if site.gap != *last {
            texture.add(site);
            return None;
        }
        let Survey { sources, frames } = texture.survey(&site, &mut texture::cells(self.rate))?;
        let frames: Vec<_> = frames.iter().map(Frame::numbers).collect();
        let head = [self.number, frames.len(), frames[0].len()].map(|count| count as f32);
        Some([head.to_vec(), frames.concat(), sources.fills.concat()].concat())
    }
}

/// One row for each cell: the counts of candidates and features, the case, the gap's energy, its
/// error outside these rows, the features, and the upper triangle of the errors' Gram matrix.
fn cell_rows(case: usize, mut stage: Stage, effort: Effort, truth: &[f32]) -> Vec<f32> {
    let Evidence { mut cells, frames } = Evidence::gather(&stage.wide, effort);
    let truth: Vec<f32> = truth.iter().map(|x| x / stage.level).collect();
    let (quick, factor) = (stage.full.clone(), (stage.full.hz / stage.wide.hz).round());
    stage.full.set_fill(&truth);
    let ideal = stage.full.decimated(factor as usize).fill().to_vec();
    let best = quick.with_low_band(&stage.wide, &ideal);
    let beyond = best
        .iter()
        .zip(&truth)
        .map(|(a, b)| (a - b).powi(2))
        .sum::<f32>()
        / factor;
    let signal = truth.iter().map(|x| x * x).sum::<f32>() / factor;
    stage.wide.set_fill(&ideal);
    let mut rows = Vec::new();
    for frame in &frames {
        let wanted = cells.spectrum(
            &stage.wide.samples,
            stage.wide.gap.start as isize + frame.centre,
        );
        for (band, features) in cells.bands.iter().zip(&frame.features) {
            let error = |s: &Vec<Complex32>| band.clone().map(|bin| s[bin] - wanted[bin]).collect();
            let errors: Vec<Vec<Complex32>> = frame.spectra.iter().map(error).collect();
            let mut row = vec![
                errors.len() as f32,
                features.len() as f32,
                case as f32,
                signal,
                0.0,
            ];
            row.extend(features);
            for (index, a) in errors.iter().enumerate() {
                let product = |b: &Vec<Complex32>| {
                    a.iter().zip(b).map(|(a, b)| (a * b.conj()).re).sum::<f32>()
                };
                row.extend(errors[index..].iter().map(product));
            }
            rows.push((energy(&errors[0]), row));
        }
    }
    let least = LEAST_ERROR_SHARE * rows.iter().map(|row| row.0).sum::<f32>();
    let rest = beyond
        + rows
            .extract_if(.., |row| row.0 < least)
            .map(|row| row.0)
            .sum::<f32>();
    rows.iter_mut().for_each(|(_, row)| row[4] = rest);
    rows.into_iter().flat_map(|(_, row)| row).collect()
}
