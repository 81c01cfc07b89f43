//! `lacuna evaluate`: cuts gaps into clean audio, repairs them and measures the result.

mod gaps;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ProcessTime;
use fastrand::Rng;
use lacuna::dsp::SampleRate;
use lacuna::files::audio::Reader;
use lacuna::stream::{self, Channels, Format, Mark, Method, Settings};

use super::args::EvaluateArgs;
use super::console;
use super::plan;
use super::sdr::sdr_db;
use gaps::Lost;

const SINGLE_CHANNEL_METHODS: [Method; 6] = [
    Method::Auto,
    Method::ASpainLearned,
    Method::SSpainLearned,
    Method::ASpainMod,
    Method::SSpainMod,
    Method::Janssen,
];
/// With the best single-channel method as the baseline.
const MULTICHANNEL_METHODS: [Method; 7] = [
    Method::Auto,
    Method::Janssen,
    Method::Halrtc,
    Method::CpWopt,
    Method::Bcpf,
    Method::PatchTensor,
    Method::Spatial,
];
const HEADER: &str = "gap_ms  loss_%  lookahead_ms  method             gaps  SDR_dB  CPU_ms_a_gap";

/// One way of losing samples.
#[derive(Clone, Copy)]
struct Condition {
    gap_ms: f32,
    /// Without it, the gaps are isolated.
    loss_percent: Option<f32>,
}

/// One file under one condition.
struct Trial {
    clean: Vec<Vec<f32>>,
    rate: SampleRate,
    lost: Lost,
    /// Whether the SDR is taken over all lost samples together, instead of gap by gap.
    pooled: bool,
}

/// One line of the table.
struct Score {
    method: Method,
    /// Without it, each file is seen whole.
    lookahead_ms: Option<f32>,
    /// The mean SDR of each file that had room for gaps.
    sdrs_db: Vec<f64>,
    gaps: usize,
    cpu: Duration,
}

pub fn run(arguments: &EvaluateArgs) -> Result<()> {
    let items = plan::list(&arguments.clean, None)?;
    let losses: Vec<_> = match &arguments.loss[..] {
        [] => vec![None],
        losses => losses.iter().copied().map(Some).collect(),
    };
    let mut header = Some(HEADER);
    for &gap_ms in &arguments.gap {
        for &loss_percent in &losses {
            let (condition, mut scores) = (
                Condition {
                    gap_ms,
                    loss_percent,
                },
                blank_scores(arguments),
            );
            for path in items.iter().map(plan::Item::source) {
                let trial = Trial::new(path, arguments, condition)
                    .with_context(|| path.display().to_string())?;
                scores
                    .iter_mut()
                    .try_for_each(|score| trial.measure(score))?;
            }
            ensure!(
                scores[0].gaps > 0,
                "no file has room for a gap of {gap_ms} ms: the audio is too short or silent"
            );
            console::print(|out| {
                header
                    .take()
                    .map_or(Ok(()), |header| writeln!(out, "{header}"))?;
                scores
                    .iter()
                    .try_for_each(|score| writeln!(out, "{}", score.line(condition)))
            })?;
        }
    }
    Ok(())
}

fn blank_scores(arguments: &EvaluateArgs) -> Vec<Score> {
    let methods: &[_] = match &arguments.method[..] {
        [] if arguments.one_channel || !arguments.loss.is_empty() => &MULTICHANNEL_METHODS,
        [] => &SINGLE_CHANNEL_METHODS,
        chosen => chosen,
    };
    let at = |lookahead_ms| {
        methods.iter().map(move |&method| Score {
            method,
            lookahead_ms,
            sdrs_db: Vec::new(),
            gaps: 0,
            cpu: Duration::ZERO,
        })
    };
    let lookaheads = arguments.lookahead.iter().copied().map(Some);
    let whole = arguments.lookahead.is_empty().then_some(None);
    lookaheads.chain(whole).flat_map(at).collect()
}

impl Trial {
    fn new(path: &Path, arguments: &EvaluateArgs, condition: Condition) -> Result<Self> {
        let reader = Reader::open(path)?;
        let rate = reader.spec().rate;
        let mut clean = reader.into_planes(rate.samples(1000.0 * arguments.seconds) as u64)?;
        match arguments.channels.map(usize::from) {
            Some(wanted) if wanted > clean.len() => {
                bail!("--channels is {wanted}, but the file has {}", clean.len())
            }
            wanted => clean.truncate(wanted.unwrap_or(usize::MAX)),
        }
        ensure!(
            !arguments.one_channel || clean.len() > 1,
            "--one-channel needs at least two channels"
        );
        ensure!(
            clean.iter().flatten().all(|sample| sample.is_finite()),
            "the file is not clean: it holds NaN or infinity"
        );

        // Each file gets its own places, whatever its name and whichever files go with it.
        let fingerprint = clean[0].iter().fold(0_u64, |sum, sample| {
            sum.wrapping_add(sample.to_bits().into())
        });
        let mut random = Rng::with_seed(arguments.seed ^ fingerprint);
        let length = rate.samples(condition.gap_ms).max(1);
        let lost = match condition.loss_percent {
            Some(percent) => gaps::scattered(&clean, length, percent / 100.0, &mut random),
            None => gaps::isolated(
                &clean,
                rate,
                length,
                arguments.count.into(),
                arguments.one_channel,
                &mut random,
            ),
        };
        Ok(Self {
            clean,
            rate,
            lost,
            pooled: condition.loss_percent.is_some(),
        })
    }

    /// Repairs the gaps as the methods were published, without texture or crossfade.
    fn measure(&self, score: &mut Score) -> Result<()> {
        let gaps = || {
            self.lost
                .iter()
                .enumerate()
                .flat_map(|(channel, spans)| spans.iter().map(move |span| (channel, span.clone())))
        };
        let (mut audio, mut marks) = (self.clean.clone(), Vec::new());
        for (channel, span) in gaps() {
            marks.push(Mark::exact(
                Channels::One(channel),
                span.start as i64..span.end as i64,
            ));
            audio[channel][span].fill(0.0);
        }
        let count = marks.len();
        if count == 0 {
            return Ok(());
        }
        let whole = Format::whole(self.rate, audio.len())?;
        let format = score
            .lookahead_ms
            .map_or(Ok(whole), |ms| whole.with_lookahead(ms))?;
        let settings = Settings {
            detect: false,
            method: score.method,
            crossfade_ms: 0.0,
            texture: 0.0,
            ..Settings::default()
        };
        let started = ProcessTime::try_now()?;
        stream::repair(&mut audio, format, settings, marks)?;
        score.cpu += started.try_elapsed()?;

        let pairs = gaps()
            .map(|(channel, span)| (&self.clean[channel][span.clone()], &audio[channel][span]));
        let sdr = if self.pooled {
            sdr_db(pairs)
        } else {
            pairs.map(|pair| sdr_db([pair])).sum::<f64>() / count as f64
        };
        score.sdrs_db.push(sdr);
        score.gaps += count;
        Ok(())
    }
}

impl Score {
    fn line(
        &self,
        Condition {
            gap_ms,
            loss_percent,
        }: Condition,
    ) -> String {
        let Self {
            method,
            lookahead_ms,
            gaps,
            ..
        } = self;
        let loss = loss_percent.map_or("-".into(), |percent| percent.to_string());
        let lookahead_ms = lookahead_ms.map_or("-".into(), |ms| ms.to_string());
        let sdr = self.sdrs_db.iter().sum::<f64>() / self.sdrs_db.len() as f64;
        let cpu_ms = 1000.0 * self.cpu.as_secs_f64() / *gaps as f64;
        format!(
            "{gap_ms:>6}  {loss:>6}  {lookahead_ms:>12}  {method:<15}  {gaps:>6}  {sdr:>6.2}  {cpu_ms:>12.2}"
        )
    }
}
