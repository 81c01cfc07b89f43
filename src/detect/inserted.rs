//! Silence that was inserted: with it cut out, the audio joins up as if it had never stopped.

use std::ops::Range;

use super::clip::{Clip, TINY, peak, power};
use super::predictor::Predictor;
use super::suspect::Suspect;

/// The samples after a join that tell whether it is smooth.
const ORDER: usize = 128;
const LEARN_MS: f32 = 50.0;
/// A smooth signal can lose fewer samples than this and still join up.
const SHORTEST: usize = 32;
/// The log-likelihood ratio that a join needs. Unrelated audio reaches it at most once in e^this.
const LEAST_NATS: f32 = 9.0;
/// So many good samples beside the silence may happen to be silent too.
const MOST_KEPT: usize = 2;
/// A good sample is seldom silent, so each one that is kept must earn this much.
const KEPT_NATS: f32 = 4.0;

/// What a smooth join adds to the evidence for a dropout.
pub const POINTS: f32 = 5.0;

/// The part of the silent `run` that was inserted. All channels that fall silent together get
/// the same answer, so that they can be cut alike.
pub fn find(
    suspect: &Suspect,
    clip: &Clip,
    run: &Range<usize>,
    predictor: &Predictor,
) -> Option<Range<usize>> {
    if run.len() < SHORTEST || !has_room(clip, run) || !may_join(clip, run, predictor) {
        return None;
    }
    let floor = peak(&clip.samples[run.clone()]);
    let channels = 0..suspect.recording.channels();
    let clips: Vec<_> = channels
        .map(|channel| clip.beside(suspect.recording, channel))
        .collect();
    let (mut shared, mut joins) = (run.clone(), Vec::new());
    for clip in &clips {
        let own = clip.run_through(run.start.midpoint(run.end), |sample| sample.abs() <= floor);
        if own.start.abs_diff(run.start).max(own.end.abs_diff(run.end)) <= 2 * MOST_KEPT
            && !own.is_empty()
        {
            shared = shared.start.max(own.start)..shared.end.min(own.end);
            joins.push(Join::new(clip, &own)?);
        }
    }
    let cuts = (0..shared.len().min(MOST_KEPT + 1)).map(|kept| {
        let cut = shared.start..shared.end - kept;
        let nats = agreed_nats(&joins, &cut) - KEPT_NATS * kept as f32;
        (cut, nats)
    });
    let (cut, nats) = cuts.max_by(|a, b| a.1.total_cmp(&b.1))?;
    // A steady tone joins up after losing whole periods too, here as anywhere else.
    let elsewhere = [
        cut.start.checked_sub(cut.len() + 2 * ORDER),
        Some(cut.end + 2 * ORDER),
    ];
    let controls = elsewhere
        .into_iter()
        .flatten()
        .map(|start| start..start + cut.len());
    let mut controls = controls.filter(|control| has_room(clip, control));
    (nats >= LEAST_NATS && !controls.any(|control| agreed_nats(&joins, &control) > nats / 2.0))
        .then_some(cut)
}

/// A quick test that most lost audio fails: whether any cut leaves no plain break.
fn may_join(clip: &Clip, run: &Range<usize>, predictor: &Predictor) -> bool {
    let usual = predictor
        .approach_errors(clip, run, ORDER)
        .map(|errors| peak(&errors));
    (0..run.len().min(MOST_KEPT + 1)).any(|kept| {
        let joined = [
            clip.before(run.start, predictor.order()),
            clip.after(run.end - kept, 8),
        ]
        .concat();
        peak(&predictor.errors(&joined)) < 2.0 * peak(&usual)
    })
}

/// The evidence of the clearest channel, less that of any that speaks against the join. Channels
/// may be copies of each other, so their evidence does not add up.
fn agreed_nats(joins: &[Join], cut: &Range<usize>) -> f32 {
    let nats = joins.iter().map(|join| join.nats(cut));
    let (least, most) = nats.fold((0.0, 0.0), |(least, most): (f32, f32), nats| {
        (least.min(nats), most.max(nats))
    });
    most + least
}

fn has_room(clip: &Clip, cut: &Range<usize>) -> bool {
    cut.start >= 2 * ORDER && cut.end + 2 * ORDER <= clip.samples.len()
}

/// One channel, with a model of it for each length of history.
struct Join<'a> {
    clip: &'a Clip,
    ladder: Vec<Predictor>,
}

impl<'a> Join<'a> {
    fn new(clip: &'a Clip, run: &Range<usize>) -> Option<Self> {
        has_room(clip, run).then(|| Self {
            clip,
            ladder: Predictor::learn(clip, run, ORDER, LEARN_MS).ladder(),
        })
    }

    /// How much likelier the audio after `cut` is as a sequel to that before it than on its own.
    fn nats(&self, cut: &Range<usize>) -> f32 {
        let full = &self.ladder[self.ladder.len() - 1];
        let after = self.clip.after(cut.end, ORDER);
        let local = full
            .approach_errors(self.clip, cut, ORDER)
            .map(|errors| power(&errors));
        let scale = local[0].midpoint(local[1]) / (full.error_power() + TINY);
        let cost = |model: &Predictor, history: &[f32]| {
            let variance = scale * model.error_power() + TINY;
            0.5 * (variance.ln() + model.error(history).powi(2) / variance)
        };
        let sequel = |sign: f32| -> f32 {
            let before = self
                .clip
                .before(cut.start, ORDER)
                .iter()
                .map(|sample| sign * sample);
            let joined: Vec<_> = before.chain(after.iter().copied()).collect();
            (0..full.order())
                .map(|at| cost(full, &joined[..=ORDER + at]))
                .sum()
        };
        let alone: f32 = (0..full.order())
            .map(|at| cost(&self.ladder[at], &after[..=at]))
            .sum();
        // Where the model overrates the level, any history helps, even one turned upside down.
        let joined = sequel(1.0);
        (alone - joined).min((sequel(-1.0) - joined) / 4.0)
    }
}
