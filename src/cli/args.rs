//! The commands, their options and their help.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use lacuna::files::marks::Layout;
use lacuna::inpaint::Method;
use lacuna::stream::{CROSSFADE_MS, DEFAULT_LOOKAHEAD_MS, LOOKAHEAD_MS, Settings};

/// More threads than any workstation has cores.
const MAX_THREADS: i64 = 1024;
const PERCENT: RangeInclusive<f32> = 0.0..=100.0;

const EXAMPLES: &str = "\
Examples:
  lacuna demo                             hear what it does
  lacuna repair take.wav -o fixed.wav     find dropouts and repair them
  lacuna detect take.wav                  only list them";

const REPAIR_EXAMPLES: &str = "\
Examples:
  lacuna repair take.wav -o fixed.wav
  lacuna repair take.wav -o fixed.wav --marks labels.txt
  lacuna repair screen.m4a -o screen.flac --fix-timing
  lacuna repair tapes/ -o restored/ --report restored.html

The exit status is 0 if every file was written, 1 if any failed, and 2 for wrong options.";

const DETECT_EXAMPLES: &str = "\
Examples:
  lacuna detect take.wav                       print the list
  lacuna detect take.wav -o labels.txt         review it in Audacity, then repair with --marks
  lacuna detect take.wav -o take.csv --format reaper
  lacuna detect tapes/ -o marks/";

/// Finds audio dropouts and rebuilds them.
#[derive(Parser)]
#[command(name = "lacuna", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Repair the dropouts in audio files, and leave every other sample as it is
    #[command(after_help = REPAIR_EXAMPLES)]
    Repair(Repair),
    /// List the dropouts in audio files, as marks to review and repair from
    #[command(after_help = DETECT_EXAMPLES)]
    Detect(Detect),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(lacuna completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Repair {
    /// The file to write (.wav, .aiff or .flac), or a folder
    #[arg(short, long, value_hint = ValueHint::AnyPath)]
    pub output: PathBuf,
    /// Repair just these marks: a CSV, markers from Audacity, REAPER, Audition or RX, a WAV with
    /// cues, or a folder with a list for each input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub marks: Option<PathBuf>,
    /// Take each WAV's own cues as its marks
    #[arg(long, conflicts_with = "marks")]
    pub cues: bool,
    /// Look for more dropouts than the marked ones
    #[arg(long)]
    pub detect: bool,
    /// Cut out silence that was inserted into all channels, which shortens the file
    #[arg(long)]
    pub fix_timing: bool,
    /// How to rebuild a gap
    #[arg(long, value_name = "NAME", default_value_t, ignore_case = true, value_parser = method())]
    pub method: Method,
    /// The fade on each side of a gap, at most a tenth of the gap; with 0 only the gap changes
    #[arg(long, value_name = "MS", default_value_t = Settings::default().crossfade_ms, value_parser = within(CROSSFADE_MS))]
    pub crossfade: f32,
    /// How much shaped noise makes up for what cannot be predicted
    #[arg(long, value_name = "PERCENT", default_value_t = to_percent(Settings::default().texture), value_parser = within(PERCENT))]
    pub texture: f32,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Detect {
    /// The marks file to write, or a folder [default: standard output]
    #[arg(short, long, value_name = "MARKS", value_hint = ValueHint::AnyPath)]
    pub output: Option<PathBuf>,
    /// The layout of the list [default: audacity for a .txt file, else csv]
    #[arg(long, ignore_case = true)]
    pub format: Option<MarksFormat>,
    #[command(flatten)]
    pub common: Common,
}

/// What `repair` and `detect` share.
#[derive(Args)]
pub struct Common {
    /// WAV, AIFF, FLAC, MP3, AAC or Ogg Vorbis files, or folders of them
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    /// More finds more dropouts, and risks false alarms
    #[arg(long, value_name = "PERCENT", default_value_t = to_percent(Settings::default().sensitivity), value_parser = within(PERCENT))]
    pub sensitivity: f32,
    /// How far past the start of a gap to look, as in the plugin
    #[arg(long, value_name = "MS", default_value_t = DEFAULT_LOOKAHEAD_MS, value_parser = within(LOOKAHEAD_MS))]
    pub lookahead: f32,
    /// List every gap and its outcome in a .csv, .json or .html file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    pub threads: Option<u16>,
    /// Replace files that exist, though never an input
    #[arg(short, long)]
    pub force: bool,
    /// Print errors only
    #[arg(short, long)]
    pub quiet: bool,
}

impl Common {
    pub fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads.map_or_else(cores, usize::from)
    }

    /// The settings for detection.
    pub fn settings(&self) -> Settings {
        Settings {
            sensitivity: self.sensitivity / 100.0,
            ..Settings::default()
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum MarksFormat {
    Csv,
    Audacity,
    Reaper,
}

impl From<MarksFormat> for Layout {
    fn from(format: MarksFormat) -> Self {
        match format {
            MarksFormat::Csv => Self::Native,
            MarksFormat::Audacity => Self::Audacity,
            MarksFormat::Reaper => Self::Reaper,
        }
    }
}

fn to_percent(share: f32) -> f32 {
    (100.0 * share).round()
}

pub fn method() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| name.parse::<Method>())
}

/// Parses a number in `range`.
pub fn within(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!(
                "expected a number from {} to {}",
                range.start(),
                range.end()
            )
        })
    }
}
