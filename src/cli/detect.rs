//! `lacuna detect`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use lacuna::files::audio::{Remux, has_audio_extension};
use lacuna::files::marks::{self, Layout};
use lacuna::files::report::{Collector, Findings, Overview, ReportKind};
use lacuna::stream::join_channels;

use super::args::{Common, DetectArgs, WrongOptions};
use super::batch::{self, FileJob};
use super::console;
use super::output::{cannot_write, is_standard_stream};
use super::plan::Plan;
use super::references::Recordings;
use super::render::Pass;

pub fn run(arguments: &DetectArgs) -> Result<ExitCode> {
    let (output, common) = (
        arguments
            .output
            .as_deref()
            .filter(|output| !is_standard_stream(output)),
        &arguments.common,
    );
    if let Some(audio) = output.filter(|output| has_audio_extension(output)) {
        bail!(WrongOptions(format!(
            "{} names an audio file, but detect writes a list; use .csv or .txt",
            audio.display()
        )));
    }
    if let Some(ReportKind::Json | ReportKind::Html) = output.and_then(ReportKind::for_path) {
        bail!(WrongOptions(
            "marks are written as .csv or .txt; for JSON or HTML use --report".into()
        ));
    }
    let layout = arguments.format.map_or(
        output.map_or(Layout::Native, Layout::for_path),
        Layout::from,
    );
    let plan = Plan::new(&common.inputs, output, |_| Some(layout.extension()))?;
    let recordings = Recordings::open(common, &plan)?;
    batch::run(&plan, common, &Vec::from_iter(recordings.paths()), |job| {
        detect(job, common, &recordings, layout)
    })
}

fn detect(
    job: &FileJob,
    common: &Common,
    recordings: &Recordings,
    layout: Layout,
) -> Result<Vec<Findings>> {
    let path = job.item.output.as_deref();
    let first = job.open(common.track())?;
    let output = path.map(|path| job.create(path)).transpose()?;
    let readers = match common.track() {
        None if first.tracks() > 1 && first.suits_remux() => {
            let remux = Remux::new(&first)?;
            (0..remux.tracks())
                .map(|track| remux.reader(track))
                .collect::<Result<_, _>>()?
        }
        _ => vec![first],
    };
    let (mut tracks, mut lists, count) = (Vec::new(), Vec::new(), readers.len());
    for (index, mut reader) in readers.into_iter().enumerate() {
        let (samples, spec) = (reader.samples(&job.scratch_folder())?, reader.spec());
        let collector = Arc::new(Collector::new(spec.rate, false));
        let mut overview = job.illustrated.then(|| Overview::new(spec.channels));
        let references = recordings.align(job.item, &samples)?;
        let pass = Pass {
            references: references.clone(),
            samples: &samples,
            lookahead_ms: common.lookahead,
            settings: common.settings(),
            marks: Vec::new(),
            observer: collector.clone(),
            overview: overview.as_mut(),
            progress: &|share| job.advance(2.0 * share, index, count),
        };
        pass.find()?;
        let mut findings = Findings::new(&reader, &samples, &collector, overview);
        recordings.describe(job.item, &references, &mut findings);
        let found = join_channels(&collector.repairs(), spec.channels, spec.rate);
        lists.push((
            findings.track,
            spec.rate,
            Vec::from_iter(found.iter().map(|found| found.gap)),
        ));
        tracks.push(findings);
    }

    let lists = Vec::from_iter(
        lists
            .iter()
            .map(|(track, rate, gaps)| (*track, *rate, &gaps[..])),
    );
    match output.zip(path) {
        Some((output, path)) => {
            marks::write_tracks(output.file(), layout, &lists)
                .with_context(|| cannot_write(path))?;
            job.commit(output)?;
        }
        None => console::print(|out| marks::write_tracks(out, layout, &lists))?,
    }
    Ok(tracks)
}
