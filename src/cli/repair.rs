//! `lacuna repair`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use lacuna::files::audio::{Container, Cuts, Reader, Spec, Writer, has_lossy_extension};
use lacuna::files::marks::{self, Marker};
use lacuna::files::report::{Collector, Findings, Overview};
use lacuna::stream::{GapLog, Mark, Record, Settings};

use super::args::Repair;
use super::batch::{self, Job};
use super::output::cannot_write;
use super::plan::{Item, Plan};
use super::render::Pass;
use super::timing;

pub fn run(arguments: &Repair) -> Result<ExitCode> {
    let lossless = |input: &Path| has_lossy_extension(input).then_some("wav");
    let plan = Plan::new(&arguments.common.inputs, Some(&arguments.output), lossless)?;
    if !plan.into_folder && has_lossy_extension(&arguments.output) {
        bail!(
            "{} names a lossy format; write a .wav, .aiff or .flac",
            arguments.output.display()
        );
    }
    let lists: Vec<_> = plan
        .items
        .iter()
        .filter_map(|item| marks_path(arguments, item))
        .collect();
    let lists: Vec<_> = lists.iter().map(PathBuf::as_path).collect();
    batch::run(&plan, &arguments.common, &lists, |job| {
        repair(job, arguments)
    })
}

fn repair(job: &mut Job, arguments: &Repair) -> Result<Findings> {
    let input = &job.item.input;
    let path = job.item.output.as_deref().unwrap_or(&arguments.output);
    let mut reader = Reader::open(input)?;
    let spec = reader.spec();
    let markers = read_markers(arguments, job.item, &spec)?;
    let marks: Vec<_> = markers.iter().map(|marker| marker.mark).collect();
    let output = job.create(path)?;

    let passes = 1 + u8::from(arguments.fix_timing);
    let (cuts, found) = match arguments.fix_timing {
        true => find_cuts(job, arguments, &marks)?,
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
        workers: job.workers,
        lookahead_ms: arguments.common.lookahead,
        settings: settings(arguments),
        marks: timing::marks_after(&cuts, &marks),
        observer: collector.clone(),
    };
    let changed = pass.repair(
        &mut reader,
        |reader, planes| {
            job.advance(reader, passes - 1, passes);
            overview
                .iter_mut()
                .for_each(|overview| overview.extend(planes));
        },
        |block| writer.write(block).with_context(|| cannot_write(path)),
    )?;
    let notices = writer.finish(changed).with_context(|| cannot_write(path))?;
    output.commit()?;

    let mut findings = Findings::new(&reader, &collector, overview);
    findings.notices.extend(notices);
    if markers.is_empty() && !settings(arguments).detect {
        findings.notices.push("the list of marks is empty".into());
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
fn find_cuts(job: &mut Job, arguments: &Repair, marks: &[Mark]) -> Result<(Cuts, Vec<Record>)> {
    let mut reader = Reader::open(&job.item.input)?;
    let log = Arc::new(GapLog::default());
    let pass = Pass {
        workers: job.workers,
        lookahead_ms: arguments.common.lookahead,
        settings: arguments.common.settings(),
        marks: Vec::new(),
        observer: log.clone(),
    };
    pass.find(&mut reader, |reader, _| job.advance(reader, 0, 2))?;
    let (found, only) = (
        log.records(),
        Some(marks).filter(|_| !settings(arguments).detect),
    );
    Ok((timing::cuts(&found, reader.spec().channels, only), found))
}

/// The file that holds an input's marks, if there is one.
fn marks_path(arguments: &Repair, item: &Item) -> Option<PathBuf> {
    match &arguments.marks {
        Some(folder) if folder.is_dir() => {
            let base = folder.join(&item.relative);
            let names = ["csv", "txt"]
                .map(|new| [base.with_added_extension(new), base.with_extension(new)]);
            names.into_iter().flatten().find(|path| path.is_file())
        }
        Some(file) => Some(file.clone()),
        None => arguments.cues.then(|| item.input.clone()),
    }
}

fn read_markers(arguments: &Repair, item: &Item, spec: &Spec) -> Result<Vec<Marker>> {
    match (marks_path(arguments, item), &arguments.marks) {
        (Some(path), _) => marks::read(&path, spec.rate, spec.channels)
            .with_context(|| format!("marks in {}", path.display())),
        (None, Some(folder)) if !arguments.detect => {
            bail!(
                "there is no {} or .txt",
                folder.join(&item.relative).with_extension("csv").display()
            )
        }
        (None, _) => Ok(Vec::new()),
    }
}
