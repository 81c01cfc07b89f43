//! Gathers jobs until there is work for every core, runs them, and turns their fills into patches.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Patch, Request, Task};
use crate::dsp::spans;
use crate::inpaint::Cancel;
use crate::stream::job::{Fill, Fillers, Job, Learned, Reporter, Solver, forget_fills};
use crate::stream::plan::Planned;
use crate::stream::{Observer, Position, Recording, Repair};

/// So many jobs for each thread keep it busy for most of a round.
const JOBS_PER_THREAD: usize = 64;
/// A round changes at most about so many samples, which bounds its memory.
const MOST_SAMPLES: i64 = 2_000_000;
/// What is kept about a gap weighs as much as so many samples.
const GAP_SAMPLES: i64 = 64;

pub struct Backlog {
    task: Task,
    observer: Arc<dyn Observer>,
    jobs: Vec<Job>,
    samples: i64,
    /// The chain of the latest job that has run, by its anchor.
    chain: Option<(Position, Chain)>,
    /// The fills that reach beyond `settled`, oldest first.
    fills: Vec<Arc<Fill>>,
    settled: Position,
}

/// What a job hands to the next of its chain.
#[derive(Default)]
struct Chain {
    fills: VecDeque<Arc<Fill>>,
    learned: Learned,
    reporter: Reporter,
}

impl Backlog {
    pub fn new(request: &Request) -> Self {
        Self {
            task: request.task,
            observer: request.observer.clone(),
            jobs: Vec::new(),
            samples: 0,
            chain: None,
            fills: Vec::new(),
            settled: Position(0),
        }
    }

    pub fn extend(&mut self, planned: Vec<Planned>) {
        for planned in planned {
            match planned {
                Planned::Job(job) if self.task == Task::Find => {
                    job.parts().for_each(|part| {
                        self.observer
                            .gap(Repair::new(part.repair.gap, part.repair.outcome), None)
                    });
                }
                Planned::Job(job) => {
                    self.samples += job
                        .parts()
                        .map(|part| part.span.end - part.span.start + GAP_SAMPLES)
                        .sum::<i64>();
                    self.jobs.push(job);
                }
                Planned::Listed(repair) => self.observer.gap(repair, None),
                Planned::Discard => self.jobs.clear(),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.jobs.len() >= JOBS_PER_THREAD * rayon::current_num_threads()
            || self.samples >= MOST_SAMPLES
    }

    /// No later patch starts before this position.
    pub fn settled(&self) -> Position {
        self.settled
    }

    /// Runs the jobs, and returns the patches up to `until`, before which no later job changes anything.
    pub fn work_off(&mut self, audio: &dyn Recording, until: Position) -> io::Result<Vec<Patch>> {
        let jobs = std::mem::take(&mut self.jobs);
        self.samples = 0;
        if let Some(last) = jobs.last() {
            let chains: Vec<_> = (jobs.chunk_by(|a, b| a.anchor == b.anchor))
                .map(|jobs| {
                    (
                        jobs,
                        self.chain.take().filter(|chain| chain.0 == jobs[0].anchor),
                    )
                })
                .collect();
            let results = chains.into_par_iter().with_max_len(1).map(|(jobs, begun)| {
                let mut chain = begun.map_or_else(Chain::default, |begun| begun.1);
                let fills = chain.run(jobs, audio, &*self.observer)?;
                Ok((
                    fills,
                    (jobs[0].anchor == last.anchor).then_some((last.anchor, chain)),
                ))
            });
            for (fills, chain) in results.collect::<io::Result<Vec<_>>>()? {
                self.fills.extend(fills);
                self.chain = chain;
            }
        }
        self.release(audio, until.max(self.settled))
    }

    fn release(&mut self, audio: &dyn Recording, until: Position) -> io::Result<Vec<Patch>> {
        let due = std::mem::replace(&mut self.settled, until)..until;
        let reach = |fill: &Fill| spans::overlap(&fill.reach(), &due);
        let places = spans::union(self.fills.iter().filter_map(|fill| reach(fill)));
        let mut fills: Vec<_> = (self.fills.iter())
            .filter_map(|fill| {
                let start = reach(fill)?.start;
                Some((places.partition_point(|place| place.end <= start), fill))
            })
            .collect();
        fills.sort_by_key(|(place, fill)| (*place, fill.channel));

        let mut patches = Vec::new();
        for here in fills.chunk_by(|a, b| a.0 == b.0) {
            let place = &places[here[0].0];
            let input = audio.read(place.clone())?;
            for fills in here.chunk_by(|a, b| a.1.channel == b.1.channel) {
                let channel = fills[0].1.channel;
                let (input, mut output) = (&input[channel], input[channel].clone());
                fills
                    .iter()
                    .for_each(|(_, fill)| fill.mix_into(&mut output, input, place.start));
                let differs = input
                    .iter()
                    .zip(&output)
                    .map(|(before, after)| before.to_bits() != after.to_bits());
                patches.extend(spans::runs(differs).into_iter().map(|run| Patch {
                    channel,
                    start: place.start + run.start as i64,
                    samples: output[run].to_vec(),
                }));
            }
        }
        self.fills.retain(|fill| fill.reach().end > until);
        Ok(patches)
    }
}

impl Chain {
    fn run(
        &mut self,
        jobs: &[Job],
        audio: &dyn Recording,
        observer: &dyn Observer,
    ) -> io::Result<Vec<Arc<Fill>>> {
        let mut all = Vec::new();
        for job in jobs {
            let solver = Solver {
                job,
                audio,
                fillers: Fillers::default(),
                earlier: self.fills.make_contiguous(),
            };
            let (fills, outcome) = solver.best(&mut self.learned, &Cancel::default())?;
            let fills: Vec<_> = fills.into_iter().map(Arc::new).collect();
            let results: Vec<_> = fills
                .iter()
                .map(|fill| Some((fill.clone(), outcome)))
                .collect();
            forget_fills(&mut self.fills, job);
            self.fills.extend(fills.iter().cloned());
            self.reporter
                .report(job, &results, self.fills.make_contiguous(), audio, observer);
            all.extend(fills);
        }
        Ok(all)
    }
}
