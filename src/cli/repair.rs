//! `lacuna repair`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use lacuna::files::audio::{Container, Cuts, Reader, Samples, Writer, has_lossy_extension};
use lacuna::files::report::{Collector, Findings, Overview};
use lacuna::stream::{self, GapLog, Mark, Settings};

use super::args::{Repair, WrongOptions};
use super::batch::{self, Job};
use super::lists::Lists;
use super::output::{cannot_write, folder_of};
use super::plan::Plan;
use super::render::Pass;
use super::timing;

pub fn run(arguments: &Repair) -> Result<ExitCode> {
    let lossless = |input: &Path| has_lossy_extension(input).then_some("wav");
    let plan = Plan::new(&arguments.common.inputs, Some(&arguments.output), lossless)?;
    if !plan.into_folder {
        check_extension(&plan.items[0].input, &arguments.output)?;
    }
    let lists = Lists::new(arguments, &plan);
    batch::run(&plan, &arguments.common, &lists.paths(), |job| {
        repair(job, arguments, &lists)
    })
}

/// Refuses a name that promises another format than the file would have.
fn check_extension(input: &Path, output: &Path) -> Result<(), WrongOptions> {
    let extension = |path: &Path| path.extension().map(OsStr::to_ascii_lowercase);
    let problem = if has_lossy_extension(output) {
        "names a lossy format"
    } else if Container::for_path(output).is_none() && extension(output) != extension(input) {
        "names no format that can be written"
    } else {
        return Ok(());
    };
    Err(WrongOptions(format!(
        "{} {problem}; write a .wav, .aiff or .flac",
        output.display()
    )))
}

fn repair(job: &Job, arguments: &Repair, lists: &Lists) -> Result<Findings> {
    let input = &job.item.input;
    let path = job.item.output.as_deref().unwrap_or(&arguments.output);
    let mut reader = Reader::open(input)?;
    let spec = reader.spec();
    let markers = lists.read(job.item, &reader)?;
    let marks: Vec<_> = markers.iter().map(|marker| marker.mark).collect();
    let output = job.create(path)?;
    let samples = reader.samples(folder_of(path))?;

    let passes = 1 + u8::from(arguments.fix_timing);
    let (cuts, found) = match arguments.fix_timing {
        true => find_cuts(job, arguments, &samples, &marks)?,
        false => Default::default(),
    };
    reader = reader.without(cuts.clone());
    let container = Container::for_path(path)
        .or(reader.container())
        .unwrap_or(Container::Wav);
    let mut writer = Writer::like(output.file().try_clone()?, container, &mut reader, input)
        .with_context(|| cannot_write(path))?;
    let collector = Arc::new(Collector::new(spec.rate, job.illustrated));
    let mut overview = job.illustrated.then(|| Overview::new(spec.channels));
    let pass = Pass {
        samples: &samples.edited(cuts.clone()),
        lookahead_ms: arguments.common.lookahead,
        settings: settings(arguments),
        marks: timing::marks_after(&cuts, &marks),
        observer: collector.clone(),
        overview: overview.as_mut(),
        progress: &|share| job.advance(share, passes - 1, passes),
    };
    let changed = pass.repair(|block| writer.write(block).with_context(|| cannot_write(path)))?;
    let notices = writer.finish(changed).with_context(|| cannot_write(path))?;
    output.commit()?;

    let mut findings = Findings::new(&reader, &samples, &collector, overview);
    findings.notices.extend(notices);
    if markers.is_empty() && !settings(arguments).detect {
        findings
            .notices
            .push("there are no marks for this file".into());
    }
    if !arguments.fix_timing && !timing::cuts(&collector.repairs(), spec.channels, None).is_empty()
    {
        let notice =
            "inserted silence was filled, so later audio is late; --fix-timing cuts it out";
        findings.notices.push(notice.into());
    }
    findings.method = Some(arguments.method);
    findings.add_cuts(cuts, &found);
    findings.add_labels(&markers);
    Ok(findings)
}

fn settings(arguments: &Repair) -> Settings {
    Settings {
        detect: arguments.detect || (arguments.marks.is_none() && !arguments.cues),
        method: arguments.method,
        crossfade_ms: arguments.crossfade,
        texture: arguments.texture / 100.0,
        ..arguments.common.settings()
    }
}

/// Reads the input once ahead of the repair, and returns the cuts and all that was found.
fn find_cuts(
    job: &Job,
    arguments: &Repair,
    samples: &Samples,
    marks: &[Mark],
) -> Result<(Cuts, Vec<stream::Repair>)> {
    let log = Arc::new(GapLog::default());
    let pass = Pass {
        samples,
        lookahead_ms: arguments.common.lookahead,
        settings: arguments.common.settings(),
        marks: Vec::new(),
        observer: log.clone(),
        overview: None,
        progress: &|share| job.advance(share, 0, 2),
    };
    pass.find()?;
    let (found, only) = (
        log.repairs(),
        (!settings(arguments).detect).then_some(marks),
    );
    Ok((timing::cuts(&found, samples.spec().channels, only), found))
}
