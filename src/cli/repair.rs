//! `lacuna repair`.

use std::fs::File;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use lacuna::files::audio::{Container, Reader, Remux, Writer, write_difference};
use lacuna::files::report::{Collector, Findings, Overview};
use lacuna::stream::Settings;

use super::args::RepairArgs;
use super::batch::{self, FileJob};
use super::destination::{self, Destination};
use super::lists::Lists;
use super::output::{Output, Scratch, cannot_write};
use super::plan::Plan;
use super::references::Recordings;
use super::render::Pass;
use super::timing::{self, Retimed};

/// Audio that starts this near to its picture is only early by its encoder's delay.
const IN_SYNC_SECONDS: f64 = 0.05;

pub fn run(arguments: &RepairArgs) -> Result<ExitCode> {
    let plan = Plan::new(
        &arguments.common.inputs,
        Some(&arguments.output),
        destination::extension,
    )?;
    destination::check(arguments, &plan)?;
    let lists = Lists::new(arguments, &plan);
    let recordings = Recordings::open(&arguments.common, &plan)?;
    let also_read = Vec::from_iter(lists.paths().into_iter().chain(recordings.paths()));
    batch::run(&plan, &arguments.common, &also_read, |job| {
        let path = job.item.output.as_deref().unwrap_or(&arguments.output);
        FileRepair {
            job,
            arguments,
            lists: &lists,
            recordings: &recordings,
            path,
        }
        .run()
    })
}

/// The repair of one input.
struct FileRepair<'a> {
    job: &'a FileJob<'a>,
    arguments: &'a RepairArgs,
    lists: &'a Lists<'a>,
    recordings: &'a Recordings<'a>,
    /// The name of the result.
    path: &'a Path,
}

/// One audio track that was repaired.
struct Repaired {
    reader: Reader,
    findings: Findings,
    changed: bool,
    /// What the user should know about the file that it was written to.
    notices: Vec<String>,
}

impl FileRepair<'_> {
    fn run(&self) -> Result<Vec<Findings>> {
        let (job, picked) = (self.job, self.arguments.common.track());
        let reader = job.open(picked)?;
        let output = job.create(self.path)?;
        let difference = self
            .arguments
            .difference
            .as_deref()
            .map(|path| job.create(path))
            .transpose()?;
        let tracks = match Destination::new(&reader, self.path) {
            Destination::Remux => {
                self.remux(&Remux::new(&reader)?, &output, difference.as_ref())?
            }
            Destination::Audio(container) => {
                let Repaired {
                    reader,
                    mut findings,
                    notices,
                    ..
                } = self.track(
                    reader,
                    (output.path(), container),
                    difference.as_ref(),
                    [0, 1],
                )?;
                findings.notices.extend(notices);
                findings.notices.extend(left_behind(&reader, picked));
                vec![findings]
            }
        };
        job.commit(output)?;
        difference.map(Output::commit).transpose()?;
        Ok(tracks)
    }

    /// Repairs each track into a temporary WAV, and puts those that changed into a copy of the input.
    fn remux(
        &self,
        remux: &Remux,
        output: &Output,
        difference: Option<&Output>,
    ) -> Result<Vec<Findings>> {
        let numbers = self
            .arguments
            .common
            .track()
            .map_or(0..remux.tracks(), |track| track..track + 1);
        if difference.is_some() && numbers.len() > 1 {
            bail!(
                "the file has {} audio tracks; pick one for --difference with --track",
                numbers.len()
            );
        }
        let (mut tracks, mut readers, mut wavs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, number) in numbers.clone().enumerate() {
            let wav = Scratch::new(&self.job.scratch_folder())
                .with_context(|| cannot_write(self.path))?;
            let repaired = self.track(
                remux.reader(number)?,
                (wav.path(), Container::Wav),
                difference,
                [index, numbers.len()],
            )?;
            tracks.push(repaired.findings);
            if repaired.changed {
                readers.push(repaired.reader);
                wavs.push(wav);
            }
        }
        let mut repaired = Vec::from_iter(readers.into_iter().zip(wavs.iter().map(Scratch::path)));
        let notices = remux
            .write(&mut repaired, output.path())
            .with_context(|| cannot_write(self.path))?;
        tracks[0].notices.extend(notices);
        Ok(tracks)
    }

    /// Repairs a track into the empty file at `target`. It is number `index`, from 0, of `count`.
    fn track(
        &self,
        mut reader: Reader,
        (target, container): (&Path, Container),
        difference: Option<&Output>,
        [index, count]: [usize; 2],
    ) -> Result<Repaired> {
        let Self {
            job,
            arguments,
            path,
            ..
        } = *self;
        let spec = reader.spec();
        let markers = self.lists.read(job.item, &reader)?;
        let samples = reader.samples(&job.scratch_folder())?;

        let passes = 1 + usize::from(arguments.fix_timing);
        let advance = |share, pass| job.advance(share, index * passes + pass, count * passes);
        let mut references = self.recordings.align(job.item, &samples)?;
        let found = match arguments.fix_timing {
            true => {
                let only = (!arguments.detect).then_some(&markers[..]);
                timing::find(&samples, &references, only, &|share| advance(share, 0))?
            }
            false => Vec::new(),
        };
        let Retimed {
            cuts,
            marks,
            ordered,
        } = Retimed::new(&found, &markers);
        let edited = samples.edited(cuts.clone());
        let file = File::options().read(true).write(true).open(target);
        let writer = file
            .map_err(Into::into)
            .and_then(|file| Writer::like(file, container, &reader, edited.frames(), &cuts));
        let mut writer = writer.with_context(|| cannot_write(path))?;
        let collector = Arc::new(Collector::new(spec.rate, job.illustrated));
        let mut overview = job.illustrated.then(|| Overview::new(spec.channels));
        if !cuts.is_empty() {
            references = self.recordings.align(job.item, &edited)?;
        }
        let pass = Pass {
            samples: &edited,
            references: references.clone(),
            lookahead_ms: arguments.common.lookahead,
            settings: settings(arguments),
            marks,
            observer: collector.clone(),
            overview: overview.as_mut(),
            progress: &|share| advance(share, passes - 1),
        };
        let changed =
            pass.repair(|block| writer.write(block).with_context(|| cannot_write(path)))?;
        let notices = writer.finish(changed).with_context(|| cannot_write(path))?;

        let mut findings = Findings::new(&reader, &samples, &collector, overview);
        self.recordings
            .describe(job.item, &references, &mut findings);
        findings.marks_only = !arguments.detect;
        if markers.is_empty() && findings.marks_only && count == 1 {
            findings
                .notices
                .push("there are no marks for this file".into());
        }
        findings
            .notices
            .extend(timing::notice(&collector.repairs(), arguments.fix_timing).map(String::from));
        findings.method = Some(arguments.method);
        let changed = changed || !cuts.is_empty();
        findings.add_cuts(cuts, &ordered);
        findings.add_labels(&markers);
        if job.illustrated || difference.is_some() {
            let written = Reader::open(target)?.samples(&job.scratch_folder())?;
            if job.illustrated {
                findings.add_sounds(&samples, &written)?;
            }
            if let Some((difference, path)) = difference.zip(arguments.difference.as_deref()) {
                let container = Container::for_path(path).unwrap_or(Container::Wav);
                write_difference(difference.file().try_clone()?, container, &written, &edited)
                    .with_context(|| cannot_write(path))?;
            }
        }
        Ok(Repaired {
            reader,
            findings,
            changed,
            notices,
        })
    }
}

/// What the user should know when one track is taken out of its file.
fn left_behind(reader: &Reader, picked: Option<usize>) -> impl Iterator<Item = String> {
    let tracks = reader.tracks();
    let others = (tracks > 1 && picked.is_none())
        .then(|| format!("the file has {tracks} audio tracks, and only its main one was read; --track picks another"));
    let late = reader
        .target()
        .video
        .map(|video| video.audio_start_seconds)
        .filter(|late| late.abs() > IN_SYNC_SECONDS);
    others
        .into_iter()
        .chain(late.map(|late| format!("the audio starts at {late:.3} s of the picture")))
}

fn settings(arguments: &RepairArgs) -> Settings {
    Settings {
        detect: arguments.detect,
        method: arguments.method,
        crossfade_ms: arguments.crossfade,
        texture: arguments.texture / 100.0,
        max_gap_ms: arguments.max_gap,
        ..arguments.common.settings()
    }
}
