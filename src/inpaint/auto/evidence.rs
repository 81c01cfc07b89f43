//! What the network is told about the candidates in each cell of time and frequency.

use super::candidates::{self, Trial};
use crate::dsp::fft::{Complex32, energy};
use crate::dsp::resample;
use crate::dsp::window::rise;
use crate::inpaint::cells::Cells;
use crate::inpaint::method::Effort;
use crate::inpaint::view::View;

/// Frames across a gap, the first and last of them centred on its edges.
pub const FRAMES: usize = 5;

/// Where bands meet: about a critical band each up to 4 kHz, and half an octave above.
const EDGES_HZ: [f32; 17] = [
    100.0, 200.0, 300.0, 450.0, 600.0, 800.0, 1050.0, 1350.0, 1700.0, 2200.0, 2800.0, 3600.0,
    5000.0, 7000.0, 10000.0, 14000.0, 20000.0,
];

/// The candidates for one gap, cut into cells.
pub struct Evidence {
    /// The cells.
    pub cells: Cells,
    /// The frames, in order of time.
    pub frames: Vec<Column>,
}

/// The candidates at one time.
pub struct Column {
    /// Counted from the start of the gap.
    pub centre: isize,
    /// The spectrum of each candidate.
    pub spectra: Vec<Vec<Complex32>>,
    /// For each band: one feature of every candidate, then the next, and last those of the cell.
    pub features: Vec<Vec<f32>>,
}

/// Energies by band.
type Levels = Vec<f32>;

/// The energies of a [`Trial`].
struct TrialLevels {
    errors: Vec<[Levels; 2]>,
    audio: [Levels; 2],
}

impl Evidence {
    /// Makes and examines the candidates for a view whose peak is about 1.
    pub fn gather(view: &View, effort: Effort) -> Self {
        let hop = view.gap.len().div_ceil(FRAMES - 1);
        let mut cells = Cells::new(hop, view.hz, &EDGES_HZ);
        let mut situation = situation(view).to_vec();
        let (fills, trial) = match effort {
            Effort::Brief => {
                let (fills, unexplained) = candidates::brief(view);
                situation.extend(unexplained.map(|share| bounded(log(share))));
                (fills, None)
            }
            Effort::Thorough => {
                let (fills, trial) = candidates::thorough(view);
                (fills, Some(TrialLevels::new(&trial, &mut cells)))
            }
        };
        let (start, end, step) = (view.gap.start as isize, view.gap.end as isize, hop as isize);
        let context = [start - 3 * step, start - step, end + step, end + 3 * step]
            .map(|centre| cells.levels(&view.samples, centre));
        let mut near = view.crop(hop, 2 * hop);
        let frames = (0..FRAMES).map(|frame| {
            let centre = (frame * hop) as isize;
            let spectra: Vec<_> = (fills.iter())
                .map(|fill| {
                    near.set_fill(fill);
                    cells.spectrum(&near.samples, near.gap.start as isize + centre)
                })
                .collect();
            let along = frame as f32 / (FRAMES - 1) as f32;
            let mut features = describe(&cells, &spectra, &context, trial.as_ref(), along);
            features
                .iter_mut()
                .for_each(|features| features.extend(&situation));
            Column {
                centre,
                spectra,
                features,
            }
        });
        let frames = frames.collect();
        Self { cells, frames }
    }
}

impl TrialLevels {
    fn new(trial: &Trial, cells: &mut Cells) -> Self {
        let len = trial.audio[0].len();
        let mut levels = |margins: &[Vec<f32>; 2]| {
            margins.each_ref().map(|margin| {
                let taper = |index: usize| rise(index.min(len - 1 - index), len / 4 + 1);
                let tapered: Vec<f32> =
                    (0..len).map(|index| margin[index] * taper(index)).collect();
                let mut raised = vec![0.0; len * trial.factor];
                resample::add_upsampled(&mut raised, &tapered, trial.factor);
                cells.levels(&raised, raised.len() as isize / 2)
            })
        };
        Self {
            errors: trial.errors.iter().map(&mut levels).collect(),
            audio: levels(&trial.audio),
        }
    }
}

fn log(energy: f32) -> f32 {
    (energy + 1e-16).ln()
}

/// Brings a difference of logarithms to about the range of the other features.
fn bounded(difference: f32) -> f32 {
    difference.clamp(-8.0, 8.0) / 2.0
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

fn centred(logs: impl Iterator<Item = f32>) -> Vec<f32> {
    let logs: Vec<f32> = logs.collect();
    let mean = mean(&logs);
    logs.iter().map(|log| bounded(log - mean)).collect()
}

/// The length of the gap, of the audio after it and of the recorded audio just before it.
fn situation(view: &View) -> [f32; 3] {
    let before = view.reliable.iter().find(|span| span.end == view.gap.start);
    let lengths = [
        view.gap.len(),
        view.after(),
        before.map_or(0, |span| span.len()),
    ];
    lengths.map(|samples| (1.0 + 1000.0 * samples as f32 / view.hz).min(250.0).ln() - 4.0)
}

/// The features of each band of a frame that lies `along` the gap, from 0 to 1. All are ratios,
/// so the level of the audio does not matter.
fn describe(
    cells: &Cells,
    spectra: &[Vec<Complex32>],
    context: &[Levels; 4],
    trial: Option<&TrialLevels>,
    along: f32,
) -> Vec<Vec<f32>> {
    let average =
        |bin: usize| spectra.iter().map(|s| s[bin]).sum::<Complex32>() / spectra.len() as f32;
    let consensus: Vec<Complex32> = (0..spectra[0].len()).map(average).collect();
    let distances = |from: &[Complex32]| -> Vec<Levels> {
        let difference = |spectrum: &Vec<Complex32>| {
            spectrum
                .iter()
                .zip(from)
                .map(|(a, b)| a - b)
                .collect::<Vec<_>>()
        };
        spectra
            .iter()
            .map(|spectrum| cells.energies(&difference(spectrum)))
            .collect()
    };
    let dissents = distances(&consensus);
    let from_mix = trial.map(|_| distances(&spectra[spectra.len() - 1]));
    let total = |levels: &Levels| log(levels.iter().sum());
    let overall_dissent = centred(dissents.iter().map(total));
    let overall_error = trial.map(|t| centred(t.errors.iter().map(|[a, b]| total(a) + total(b))));
    let overall = log(energy(&consensus));
    let overall_context = [1, 2].map(|side| bounded(total(&context[side]) - overall));
    let features = cells.bands.iter().enumerate().map(|(band, bins)| {
        let dissents: Vec<f32> = dissents.iter().map(|levels| levels[band]).collect();
        let (spread, level) = (log(mean(&dissents)), log(energy(&consensus[bins.clone()])));
        let mut features: Vec<f32> = dissents
            .iter()
            .map(|&own| bounded(log(own) - spread))
            .collect();
        features.extend(centred(
            spectra.iter().map(|s| 2.0 * log(energy(&s[bins.clone()]))),
        ));
        features.extend(&overall_dissent);
        if let Some(trial) = trial {
            let [before, after] = [0, 1].map(|side| -> Vec<f32> {
                trial
                    .errors
                    .iter()
                    .map(|errors| log(errors[side][band]))
                    .collect()
            });
            features.extend(centred(
                before.iter().zip(&after).map(|(a, b)| a + along * (b - a)),
            ));
            features.extend(overall_error.iter().flatten());
            let from_mix = from_mix.iter().flatten();
            features.extend(from_mix.map(|levels| bounded(log(levels[band]) - spread)));
            let misses = [before, after].into_iter().zip(&trial.audio);
            features
                .extend(misses.map(|(errors, audio)| bounded(mean(&errors) - log(audio[band]))));
        }
        let from_middle = 2.0 * along - 1.0;
        features.extend([
            from_middle,
            2.0 * from_middle.abs() - 1.0,
            cells.khz(bins).ln(),
            (bins.len() as f32).ln() / 2.0,
        ]);
        features.extend([level - spread, overall - level].map(bounded));
        features.extend(
            context
                .iter()
                .map(|levels| bounded(log(levels[band]) - level)),
        );
        features.extend(overall_context);
        features
    });
    features.collect()
}
