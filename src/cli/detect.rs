//! `lacuna detect`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use lacuna::files::audio::{Reader, has_audio_extension};
use lacuna::files::marks::{self, Layout};
use lacuna::files::report::{Collector, Findings, Format, Overview};
use lacuna::stream::join_channels;

use super::args::{Common, Detect, WrongOptions};
use super::batch::{self, Job};
use super::console;
use super::output::{cannot_write, folder_of};
use super::plan::Plan;
use super::render::Pass;

pub fn run(arguments: &Detect) -> Result<ExitCode> {
    let (output, common) = (arguments.output.as_deref(), &arguments.common);
    if let Some(audio) = output.filter(|output| has_audio_extension(output)) {
        bail!(WrongOptions(format!(
            "{} names an audio file, but detect writes a list; use .csv or .txt",
            audio.display()
        )));
    }
    if let Some(Format::Json | Format::Html) = output.and_then(Format::for_path) {
        bail!(WrongOptions(
            "marks are written as .csv or .txt; for JSON or HTML use --report".into()
        ));
    }
    let layout = arguments.format.map_or(
        output.map_or(Layout::Native, Layout::for_path),
        Layout::from,
    );
    let plan = Plan::new(&common.inputs, output, |_| Some(layout.extension()))?;
    batch::run(&plan, common, &[], |job| detect(job, common, layout))
}

fn detect(job: &Job, common: &Common, layout: Layout) -> Result<Findings> {
    let mut reader = Reader::open(&job.item.input)?;
    let path = job.item.output.as_deref();
    let output = path.map(|path| job.create(path)).transpose()?;
    let samples = reader.samples(path.map_or(&std::env::temp_dir(), folder_of))?;
    let spec = reader.spec();
    let collector = Arc::new(Collector::new(spec.rate, false));
    let mut overview = job.illustrated.then(|| Overview::new(spec.channels));
    let pass = Pass {
        samples: &samples,
        lookahead_ms: common.lookahead,
        settings: common.settings(),
        marks: Vec::new(),
        observer: collector.clone(),
        overview: overview.as_mut(),
        progress: &|share| job.advance(2.0 * share, 0, 1),
    };
    pass.find()?;

    let found = join_channels(&collector.repairs(), spec.channels, spec.rate);
    let gaps: Vec<_> = found.iter().map(|found| found.gap).collect();
    match output.zip(path) {
        Some((output, path)) => {
            marks::write(output.file(), layout, spec.rate, &gaps)
                .with_context(|| cannot_write(path))?;
            output.commit()?;
        }
        None => console::print(|out| marks::write(out, layout, spec.rate, &gaps))?,
    }
    Ok(Findings::new(&reader, &samples, &collector, overview))
}
