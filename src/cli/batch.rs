//! Runs a command on all its inputs, and tells the user how it goes.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use lacuna::files::audio::Reader;
use lacuna::files::report::{Audit, FileResult, Findings, ReportKind, sha256};
use parking_lot::Mutex;

use super::args::{Common, WrongOptions};
use super::console;
use super::output::{Guard, Output, cannot_write, folder_of, is_same_place, is_standard_stream};
use super::plan::{Item, Plan};

const BAR_TEMPLATE: &str = "{wide_bar} {percent:>3}%  {eta} left";

/// What a command has at hand for one input.
pub struct FileJob<'a> {
    pub item: &'a Item,
    /// Whether the report will show pictures.
    pub illustrated: bool,
    guard: &'a Guard,
    into_folder: bool,
    bar: &'a ProgressBar,
    /// The input's share of the bar, which is its size, and how much of that is shown as done.
    bytes: u64,
    shown_bytes: AtomicU64,
    /// The checksum of the result, if a report will want it.
    output_sha256: Option<OnceLock<String>>,
}

impl FileJob<'_> {
    /// Opens an audio track of the input, counted from 0, or else its main one.
    pub fn open(&self, track: Option<usize>) -> Result<Reader> {
        let reader = Reader::open_track(self.item.source(), track)?;
        Ok(reader.piped(is_standard_stream(&self.item.input)))
    }

    /// Starts the input's result.
    pub fn create(&self, path: &Path) -> Result<Output> {
        if self.into_folder {
            fs::create_dir_all(folder_of(path)).with_context(|| cannot_write(path))?;
        }
        self.guard.create(path, Some(self.item.source()))
    }

    /// Where temporary files go: beside the result, where there must be room anyway.
    pub fn scratch_folder(&self) -> PathBuf {
        let output = self
            .item
            .output
            .as_deref()
            .filter(|path| !is_standard_stream(path));
        output.map_or_else(std::env::temp_dir, |path| folder_of(path).to_owned())
    }

    /// Gives the result its name.
    pub fn commit(&self, output: Output) -> Result<()> {
        if let Some(slot) = &self.output_sha256 {
            let sum = sha256(output.path())?;
            slot.get_or_init(|| sum);
        }
        output.commit()
    }

    /// Moves the bar to `share` of pass number `pass`, counted from 0, of `passes`.
    pub fn advance(&self, share: f64, pass: usize, passes: usize) {
        let done = (pass as f64 + share.min(1.0)) / passes as f64;
        let done_bytes = (done * self.bytes as f64) as u64;
        let shown_bytes = self.shown_bytes.fetch_max(done_bytes, Relaxed);
        if done_bytes > shown_bytes {
            self.bar.inc(done_bytes - shown_bytes);
        }
    }
}

/// Runs `work` on every input, several at a time. One that fails does not stop the others.
/// `also_read` are files besides the inputs that must not be replaced.
pub fn run(
    plan: &Plan,
    common: &Common,
    also_read: &[&Path],
    work: impl Fn(&FileJob) -> Result<Vec<Findings>> + Sync,
) -> Result<ExitCode> {
    let started = Instant::now();
    let inputs = plan.items.iter().map(|item| item.source());
    let guard = Guard::new(inputs.chain(also_read.iter().copied()), common.force);
    let report = common
        .report
        .as_deref()
        .map(|path| start_report(path, plan, &guard))
        .transpose()?;
    let size = |item: &Item| item.source().metadata().map_or(0, |file| file.len());
    let bar = if common.quiet {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(plan.items.iter().map(size).sum())
    };
    bar.set_style(ProgressStyle::with_template(BAR_TEMPLATE)?);
    if let [first, more @ ..] = &plan.passed_over[..]
        && !common.quiet
    {
        let more = if more.is_empty() {
            String::new()
        } else {
            format!(" and {} more", more.len())
        };
        console::say(&format!(
            "note: passed over as hidden, or as no audio or video: {}{more}",
            first.display()
        ));
    }
    let illustrated = matches!(report, Some((ReportKind::Html, _)));

    let threads = common.threads();
    let (next, audit) = (
        AtomicUsize::new(0),
        Mutex::new(Audit::new(common.record.clone())),
    );
    let take_items = || {
        while let index = next.fetch_add(1, Relaxed)
            && let Some(item) = plan.items.get(index)
        {
            let (guard, bar, into_folder) = (&guard, &bar, plan.into_folder);
            let job = FileJob {
                item,
                illustrated,
                guard,
                into_folder,
                bar,
                bytes: size(item),
                shown_bytes: 0.into(),
                output_sha256: common.report.as_ref().map(|_| OnceLock::new()),
            };
            let (result, input_sha256) = std::thread::scope(|scope| {
                let summing = common
                    .report
                    .as_ref()
                    .map(|_| scope.spawn(|| sha256(item.source()).ok()));
                (
                    attempt(&job, &work),
                    summing.and_then(|thread| thread.join().ok()?),
                )
            });
            job.advance(1.0, 0, 1);
            let result = result.map_err(|error| format!("{error:#}"));
            let entry = FileResult {
                input: item.input.clone(),
                input_sha256,
                output: item.output.clone().filter(|_| result.is_ok()),
                output_sha256: job.output_sha256.and_then(OnceLock::into_inner),
                result,
            };
            bar.suspend(|| announce(&entry, common.quiet));
            audit.lock().insert(index, entry);
        }
    };
    // Files wait on threads of their own: one of the pool would start another file whenever it waits.
    std::thread::scope(|scope| {
        for _ in 1..threads.min(plan.items.len()) {
            scope.spawn(take_items);
        }
        take_items();
    });
    bar.finish_and_clear();

    let audit = audit.into_inner();
    let failed = audit
        .entries()
        .filter(|entry| entry.result.is_err())
        .count();
    let lone_failure = failed == 1 && plan.items.len() == 1;
    if let Some(((format, output), path)) = report
        .zip(common.report.as_deref())
        .filter(|_| !lone_failure)
    {
        format
            .write(&audit, output.file())
            .with_context(|| cannot_write(path))?;
        output.commit()?;
    }
    if !common.quiet && plan.items.len() > 1 {
        let tally = audit.tally();
        let (files, seconds) = (plan.items.len(), started.elapsed().as_secs_f32());
        let failures = if failed > 0 {
            format!("; {failed} failed")
        } else {
            String::new()
        };
        console::say(&format!(
            "{} of {files} files done in {seconds:.1} s: {tally}{failures}",
            files - failed
        ));
    }
    Ok(if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Runs `work`, unless the input is hopeless. A decoder that panics costs its own file only.
fn attempt(
    job: &FileJob,
    work: impl Fn(&FileJob) -> Result<Vec<Findings>>,
) -> Result<Vec<Findings>> {
    if let Some(obstacle) = &job.item.obstacle {
        bail!("{obstacle}");
    }
    catch_unwind(AssertUnwindSafe(|| work(job)))
        .unwrap_or_else(|_| bail!("the file could not be handled because of an internal error"))
}

/// Starts the report before the work, so that a wrong name costs no time.
fn start_report(path: &Path, plan: &Plan, guard: &Guard) -> Result<(ReportKind, Output)> {
    let format = ReportKind::for_path(path)
        .ok_or_else(|| WrongOptions("the report's name must end in .csv, .json or .html".into()))?;
    let mut outputs = plan.items.iter().filter_map(|item| item.output.as_deref());
    if plan.into_folder
        && outputs
            .clone()
            .any(|output| output.starts_with(folder_of(path)))
    {
        fs::create_dir_all(folder_of(path)).with_context(|| cannot_write(path))?;
    }
    if outputs.any(|output| is_same_place(output, path)) {
        bail!(WrongOptions(format!(
            "{} is both an output and the report",
            path.display()
        )));
    }
    Ok((format, guard.create(path, None)?))
}

fn announce(entry: &FileResult, quiet: bool) {
    let input = entry.input.display();
    match &entry.result {
        Err(cause) => console::say(&format!("error: {input}: {cause}")),
        Ok(_) if quiet => {}
        Ok(_) => {
            for notice in entry.notices() {
                console::say(&format!("note: {input}: {notice}"));
            }
            let arrow = entry
                .output
                .as_ref()
                .map(|output| format!(" -> {}", output.display()));
            console::say(&format!(
                "{input}{}: {}",
                arrow.unwrap_or_default(),
                entry.tally()
            ));
        }
    }
}
