//! Writes the examples that the networks learn from. `tools/train_blend.py` runs it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use parking_lot::Mutex;

use super::blend::Stage;
use super::evidence::Evidence;
use crate::dsp::SampleRate;
use crate::dsp::fft::Complex32;
use crate::dsp::fft::energy;
use crate::inpaint::method::Effort;
use crate::inpaint::{Track, quick, site};

/// A cell with less than this share of its gap's error is not worth learning from.
const LEAST_ERROR_SHARE: f32 = 0.004;

#[test]
#[ignore = "part of training, not a check"]
fn write_training_examples() {
    let folder = std::env::var("LACUNA_TRAINING").expect("the folder with cases.txt");
    write(Path::new(&folder));
}

/// Each line of `cases.txt` names a file of mono `f32` samples, and then gives its rate and the
/// start and end of the excerpt and of each gap in it. The last gap is the example.
fn write(folder: &Path) {
    let create = |name| BufWriter::new(File::create(folder.join(name)).unwrap());
    let outputs = ["brief.examples", "thorough.examples"].map(|name| Mutex::new(create(name)));
    let list = fs::read_to_string(folder.join("cases.txt")).unwrap();
    let cases = Mutex::new(list.lines().enumerate());
    let next = || cases.lock().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                let examples =
                    std::iter::from_fn(next).filter_map(|(case, line)| example(folder, case, line));
                for (effort, numbers) in examples {
                    let mut output = outputs[effort as usize].lock();
                    output.write_all(bytemuck::cast_slice(&numbers)).unwrap();
                }
            });
        }
    });
}

fn example(folder: &Path, case: usize, line: &str) -> Option<(Effort, Vec<f32>)> {
    let (name, numbers) = line.split_once(' ').unwrap();
    let numbers: Vec<usize> = numbers.split(' ').map(|n| n.parse().unwrap()).collect();
    let rate = SampleRate::new(numbers[0] as u32).unwrap();
    let bytes = fs::read(folder.join(name)).unwrap();
    let truth: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes[4 * numbers[1]..4 * numbers[2]]);
    let gaps = numbers[3..]
        .chunks(2)
        .map(|gap| gap[0] - numbers[1]..gap[1] - numbers[1]);
    let mut track = Track::with_gaps(truth.clone(), gaps);
    let (last, mut example) = (track.lost.last().unwrap().clone(), None);
    let mask = crate::inpaint::mask::Mask::of(&track);
    site::for_each(&mut track.samples, &mask, |mut site| {
        quick::fill(&mut site, rate);
        if site.gap == last
            && let Some(effort) = super::effort(&site, rate, Effort::Thorough)
            && let Some(stage) = Stage::new(&site, rate, effort)
        {
            example = Some((effort, rows(case, stage, effort, &truth[last.clone()])));
        }
    });
    example
}

/// One row for each cell: the counts of candidates and features, the case, the gap's energy, its
/// error outside these rows, the features, and the upper triangle of the errors' Gram matrix.
fn rows(case: usize, mut stage: Stage, effort: Effort, truth: &[f32]) -> Vec<f32> {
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
