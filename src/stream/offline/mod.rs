//! Clips and files: nobody waits for a deadline, and all cores work on one recording.

mod backlog;
mod renderer;
mod request;

use std::sync::Arc;

use backlog::Backlog;
use renderer::BLOCK_FRAMES;
pub use renderer::Renderer;
pub use request::{Patch, Request, Task};

use super::recording::{Checked, Clip};
use super::{
    Error, Format, Gap, GapLog, Mark, Position, Recording, References, Repair, Settings,
    join_channels, plan,
};

/// Finds the gaps in a clip, one vector for each channel. A gap that is in all channels is listed once.
pub fn detect(audio: &[Vec<f32>], format: Format, settings: Settings) -> Result<Vec<Gap>, Error> {
    let (_, found) = render_clip(
        audio,
        format,
        Settings {
            detect: true,
            ..settings
        },
        Vec::new(),
        &References::default(),
        Task::Find,
    )?;
    let found = join_channels(&found, format.channels(), format.rate());
    Ok(found.iter().map(|found| found.gap).collect())
}

/// Repairs a clip in place, one vector for each channel, and lists what was done in each channel.
/// After an error the clip is unchanged.
pub fn repair(
    audio: &mut [Vec<f32>],
    format: Format,
    settings: Settings,
    marks: Vec<Mark>,
) -> Result<Vec<Repair>, Error> {
    repair_with(audio, format, settings, marks, &References::default())
}

/// Like [`repair`], but fills gaps from `references` where they help, and takes them as evidence
/// of dropouts.
pub fn repair_with(
    audio: &mut [Vec<f32>],
    format: Format,
    settings: Settings,
    marks: Vec<Mark>,
    references: &References,
) -> Result<Vec<Repair>, Error> {
    let (patches, repairs) = render_clip(audio, format, settings, marks, references, Task::Repair)?;
    for Patch {
        channel,
        start,
        samples,
    } in patches
    {
        audio[channel][start.0 as usize..][..samples.len()].copy_from_slice(&samples);
    }
    Ok(repairs)
}

fn render_clip(
    channels: &[Vec<f32>],
    format: Format,
    settings: Settings,
    marks: Vec<Mark>,
    references: &References,
    task: Task,
) -> Result<(Vec<Patch>, Vec<Repair>), Error> {
    format.frames(channels)?;
    let clip = Clip {
        channels,
        start: Position(0),
        step: 0.0,
    };
    let (log, mut all) = (Arc::new(GapLog::default()), Vec::new());
    let request = Request {
        format,
        settings,
        marks,
        references: references.clone(),
        task,
        observer: log.clone(),
    };
    render(&clip, request, |patches, _| {
        all.extend(patches);
        Ok::<_, Error>(())
    })?;
    Ok((all, log.repairs()))
}

/// Repairs a recording of any length in bounded memory, on the threads of the current
/// [rayon](https://docs.rs/rayon) pool.
///
/// `output` gets the samples to change, and the position before which there will be no more. The
/// last such position is the recording's end. Patches of one channel come in order and never overlap.
pub fn render<E: From<Error>>(
    recording: &dyn Recording,
    mut request: Request,
    mut output: impl FnMut(Vec<Patch>, Position) -> Result<(), E>,
) -> Result<(), E> {
    let (format, end) = (request.format, recording.end());
    let audio = &Checked { recording, format };
    if !format.is_whole() {
        let mut renderer = Renderer::rounding_to(recording.step(), request)?;
        for start in (0..end.0).step_by(BLOCK_FRAMES as usize).map(Position) {
            let block = audio
                .read(start..end.min(start + BLOCK_FRAMES))
                .map_err(Error::from)?;
            output(renderer.push(&block)?, renderer.settled())?;
        }
        return output(renderer.finish()?, end);
    }

    request.prepare()?;
    request.drop_marks_outside(end);
    let mut planner = plan::whole(
        audio,
        format,
        request.settings,
        &request.marks,
        &request.references,
    )?;
    let mut backlog = Backlog::new(&request);
    let mut next_round = || loop {
        let settled = planner.plan_next(audio)?;
        backlog.extend(planner.take());
        if settled == end || backlog.is_full() {
            return Ok::<_, Error>((backlog.work_off(audio, settled)?, settled));
        }
    };
    let (mut patches, mut settled) = next_round()?;
    while settled < end {
        // One round is written while the next is repaired.
        let mut next = Ok((Vec::new(), end));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = next_round());
            output(patches, settled)
        })?;
        (patches, settled) = next?;
    }
    output(patches, end)
}
