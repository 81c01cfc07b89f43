//! Writes the examples that the networks of the repair learn from. `cases.py` runs it.

use std::error::Error;
use std::fs;
use std::io::{Write, stdout};
use std::path::PathBuf;

use lacuna::dsp::SampleRate;
use lacuna::inpaint::training::{Case, Subject};
use rayon::prelude::*;

type Failure = Box<dyn Error + Send + Sync>;

/// Takes the name of a network and a list of cases. Each line of that names a file of mono `f32`
/// samples, and then gives its rate and the start and end of the excerpt and of each gap in it.
fn main() -> Result<(), Failure> {
    let [_, name, list] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: repair-examples brief|thorough|texture CASES".into());
    };
    let subject = match name.as_str() {
        "brief" => Subject::Brief,
        "thorough" => Subject::Thorough,
        "texture" => Subject::Texture,
        other => return Err(format!("there is no network `{other}`").into()),
    };
    let text = fs::read_to_string(list)?;
    let lines: Vec<_> = (text
        .lines()
        .filter_map(|line| line.split_once(' '))
        .enumerate())
    .collect();
    for clip in lines.chunk_by(|a, b| a.1.0 == b.1.0) {
        let bytes = fs::read(PathBuf::from(list).with_file_name(clip[0].1.0))?;
        let audio: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes);
        let rows = clip.par_iter().map(|&(number, (_, line))| {
            let numbers: Vec<usize> = line.split(' ').map(str::parse).collect::<Result<_, _>>()?;
            let gaps = numbers[3..]
                .chunks(2)
                .map(|gap| gap[0] - numbers[1]..gap[1] - numbers[1]);
            let case = Case {
                number,
                rate: SampleRate::new(numbers[0] as u32)?,
                truth: &audio[numbers[1]..numbers[2]],
                gaps: gaps.collect(),
            };
            Ok(case.rows(subject))
        });
        let rows: Vec<_> = rows.collect::<Result<_, Failure>>()?;
        stdout().write_all(bytemuck::cast_slice(&rows.concat()))?;
    }
    Ok(())
}
