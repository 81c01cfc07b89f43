//! `lacuna demo`.

mod damage;
mod music;

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use lacuna::dsp::{SampleRate, spans};
use lacuna::files::audio::{Container, Encoding, Reader, Spec, Tags, Writer};
use lacuna::files::marks::clock;
use lacuna::stream::{self, Channels, Format, Repair, Settings};

use super::args::DemoArgs;
use super::console;
use super::output::{Guard, Output, cannot_write};
use super::sdr::sdr_db;
use damage::{DAMAGE, Damage};

const NAMES: [&str; 3] = ["clean.wav", "damaged.wav", "repaired.wav"];
/// Files with this comment are from an earlier demo, and may be replaced.
const SIGNATURE: (&str, &str) = ("COMMENT", "Synthesised by lacuna demo");

type Audio = Vec<Vec<f32>>;

pub fn run(arguments: &DemoArgs) -> Result<()> {
    let folder = &arguments.output;
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
    let paths = NAMES.map(|name| folder.join(name));
    let create =
        |path: &Path| Guard::new([], arguments.force || is_from_demo(path)).create(path, None);
    let outputs = paths
        .iter()
        .map(|path| create(path))
        .collect::<Result<Vec<_>>>()?;

    let spec = Spec::new(48_000, 2, Encoding::INT_24)?;
    let clean = as_stored(&spec, &music::compose(spec.rate));
    let mut damaged = clean.clone();
    for damage in &DAMAGE {
        damage.inflict(&mut damaged, spec.rate);
    }
    let damaged = as_stored(&spec, &damaged);
    let (mut repaired, started) = (damaged.clone(), Instant::now());
    let format = Format::whole(spec.rate, spec.channels)?;
    let repairs = stream::repair(&mut repaired, format, Settings::default(), Vec::new())?;
    let elapsed_ms = started.elapsed().as_millis();

    let versions = [clean, damaged, as_stored(&spec, &repaired)];
    for ((output, path), audio) in outputs.into_iter().zip(&paths).zip(&versions) {
        save(output, &spec, audio).with_context(|| cannot_write(path))?;
    }
    Ok(console::print(|out| {
        let seconds = versions[0][0].len() / spec.rate.hz() as usize;
        writeln!(
            out,
            "{seconds} s of music with {} dropouts, searched and repaired in {elapsed_ms} ms:\n",
            DAMAGE.len()
        )?;
        write_results(out, &versions, &repairs, spec.rate)?;
        writeln!(out, "\nListen to:")?;
        paths
            .iter()
            .try_for_each(|path| writeln!(out, "  {}", path.display()))
    })?)
}

fn is_from_demo(path: &Path) -> bool {
    let tags = Reader::open(path)
        .ok()
        .and_then(|reader| reader.tags().ok());
    tags.is_some_and(|tags| tags.get(SIGNATURE.0) == Some(SIGNATURE.1))
}

/// The audio as it would come back from a file.
fn as_stored(spec: &Spec, audio: &[Vec<f32>]) -> Audio {
    spec.split(&spec.join(audio))
}

fn save(output: Output, spec: &Spec, audio: &Audio) -> Result<()> {
    let tags = Tags(vec![(SIGNATURE.0.into(), SIGNATURE.1.into())]);
    let mut writer = Writer::new(
        output.file().try_clone()?,
        Container::Wav,
        spec,
        audio[0].len() as u64,
        &tags,
    )?;
    writer.write(&spec.join(audio))?;
    writer.finish(false)?;
    output.commit()
}

fn write_results(
    out: &mut impl Write,
    [clean, damaged, repaired]: &[Audio; 3],
    repairs: &[Repair],
    rate: SampleRate,
) -> io::Result<()> {
    writeln!(
        out,
        "  time      cause               channel  length  found as    SDR before     after"
    )?;
    for damage @ Damage {
        cause, channels, ..
    } in &DAMAGE
    {
        let span = damage.span(rate);
        let [before, after] = [damaged, repaired].map(|audio| {
            sdr_db(
                channels
                    .among(2)
                    .map(|channel| (&clean[channel][span.clone()], &audio[channel][span.clone()])),
            )
        });
        let covers = |repair: &&Repair| {
            spans::overlap(
                &(repair.gap.start.0 as usize..repair.gap.end.0 as usize),
                &span,
            )
            .is_some()
        };
        let kind = repairs
            .iter()
            .find(covers)
            .map_or("missed", |repair| repair.gap.origin.name());
        let side = match channels {
            Channels::All => "both",
            Channels::One(0) => "left",
            Channels::One(_) => "right",
        };
        let (time, ms) = (clock(span.start as i64, rate, 3), rate.ms(span.len()));
        let result = if damage.loses_time() {
            "   the click is smoothed".to_owned()
        } else {
            format!("{before:>7.1} dB {after:>6.1} dB")
        };
        writeln!(
            out,
            "  {time}  {cause:<19} {side:<7} {ms:>4.0} ms  {kind:<11} {result}"
        )?;
    }
    let pairs = || damaged.iter().flatten().zip(repaired.iter().flatten());
    let untouched =
        pairs().filter(|(before, after)| before == after).count() as f64 / pairs().count() as f64;
    writeln!(
        out,
        "\nSDR compares each gap with the original: higher is closer, and silence scores 0."
    )?;
    writeln!(
        out,
        "`lacuna repair --fix-timing` would also put back the time that the dropped buffer took."
    )?;
    writeln!(
        out,
        "{:.1}% of the samples are bit-identical to the damaged file.",
        100.0 * untouched
    )
}
