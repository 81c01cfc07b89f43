//! The commands, their options and their help.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{
    ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, ValueHint,
};
use lacuna::files::marks::{FrameRate, Layout};
use lacuna::stream::{CROSSFADE_MS, LOOKAHEAD_MS, Method, Settings};

/// More threads than any workstation has cores.
const MAX_THREADS: i64 = 1024;
const PERCENT: RangeInclusive<f32> = 0.0..=100.0;

/// The options that do not change a result, and `detect`, which holds without being given.
const UNRECORDED: [&str; 7] = [
    "inputs", "output", "report", "threads", "force", "quiet", "detect",
];

const EXAMPLES: &str = "\
Examples:
  lacuna demo                             hear what it does
  lacuna repair take.wav -o fixed.wav     find dropouts and repair them
  lacuna detect take.wav                  only list them";

const REPAIR_EXAMPLES: &str = "\
Examples:
  lacuna repair take.wav -o fixed.wav
  lacuna repair take.wav -o fixed.wav --marks labels.txt
  lacuna repair call.wav -o fixed.wav --reference backup.m4a
  lacuna repair clip.mov -o fixed.mov
  lacuna repair screen.m4a -o screen.flac --fix-timing
  lacuna repair tapes/ -o restored/ --report restored.html

The exit status is 0 if every file was written, 1 if any failed, and 2 for wrong options.";

const DETECT_EXAMPLES: &str = "\
Examples:
  lacuna detect take.wav                       print the list
  lacuna detect take.wav -o labels.txt         review it in Audacity, then repair with --marks
  lacuna detect take.wav -o take.csv --format reaper
  lacuna detect tapes/ -o marks/";

const EVALUATE_EXAMPLES: &str = "\
Examples:
  lacuna evaluate clean/
  lacuna evaluate clean/ --method auto --lookahead 5,20,100,500
  lacuna evaluate stereo.flac --one-channel --gap 20,200

The protocol of the dictionary-learning paper:
  lacuna evaluate clean/ --gap 5,10,15,20,25,30,35,40,45,50 --count 5

The protocol of the tensor paper:
  lacuna evaluate array/ --loss 10 --gap 1,10,50,200
  lacuna evaluate array/ --loss 1,10,30,50,70 --gap 10
  lacuna evaluate array/ --loss 10 --gap 10 --channels 3";

/// Options that the parser accepts, but that cannot be carried out whatever the files hold.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongOptions(pub String);

/// Finds audio dropouts and rebuilds them.
#[derive(Parser)]
#[command(name = "lacuna", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

impl Arguments {
    /// The process's arguments. Windows leaves patterns such as `*.wav` to the program.
    pub fn read() -> Self {
        let matches = Self::command().get_matches_from(wild::args_os());
        let mut arguments = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        match &mut arguments.command {
            Command::Repair(repair) => {
                repair.detect |= repair.marks.is_none() && !repair.cues;
                repair.common.record = record(&matches);
                let detect = ("detect".into(), repair.detect.to_string());
                repair.common.record.push(detect);
            }
            Command::Detect(detect) => detect.common.record = record(&matches),
            _ => {}
        }
        arguments
    }
}

/// The command, and the name and value of each option that bears on its result.
fn record(matches: &ArgMatches) -> Vec<(String, String)> {
    let (all, Some((name, matches))) = (Arguments::command(), matches.subcommand()) else {
        return Vec::new();
    };
    let options = all.find_subcommand(name).into_iter();
    let options = options.flat_map(|command| command.get_arguments());
    let stated = options.filter_map(|option| {
        let id = option.get_id().as_str();
        let values = matches.get_raw(id).filter(|_| !UNRECORDED.contains(&id))?;
        let values = Vec::from_iter(values.map(|value| value.to_string_lossy()));
        Some((id.to_owned(), values.join(", ")))
    });
    let command = ("command".to_owned(), name.to_owned());
    [command].into_iter().chain(stated).collect()
}

#[derive(Subcommand)]
pub enum Command {
    /// Repair the dropouts in audio files, and leave every other sample as it is
    #[command(after_help = REPAIR_EXAMPLES)]
    Repair(RepairArgs),
    /// List the dropouts in audio files, as marks to review and repair from
    #[command(after_help = DETECT_EXAMPLES)]
    Detect(DetectArgs),
    /// Cut gaps into clean files, and print how well and how fast each method rebuilds them
    #[command(after_help = EVALUATE_EXAMPLES)]
    Evaluate(EvaluateArgs),
    /// Synthesise music, damage it, repair it, and print the result
    Demo(DemoArgs),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(lacuna completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct RepairArgs {
    /// The file to write (.wav, .aiff, .flac or the input's own kind), a folder, or - for a WAV on
    /// standard output
    #[arg(short, long, value_hint = ValueHint::AnyPath)]
    pub output: PathBuf,
    /// Repair just these marks: a CSV, markers from Audacity, REAPER, Audition, RX, Pro Tools or
    /// Premiere, a WAV with cues, or a folder with a list for each input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub marks: Option<PathBuf>,
    /// Take each WAV's own cues as its marks
    #[arg(long, conflicts_with = "marks")]
    pub cues: bool,
    /// The frames a second of marks in timecode [default: the video's]
    #[arg(long, value_name = "FPS", requires = "marks")]
    pub frame_rate: Option<FrameRate>,
    /// Also write the output minus the input, as .wav or .aiff
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub difference: Option<PathBuf>,
    /// Look for more dropouts than the marked ones
    #[arg(long)]
    pub detect: bool,
    /// Put back dropped buffers and cut out inserted ones, which changes the file's length
    #[arg(long)]
    pub fix_timing: bool,
    /// How to rebuild a gap
    #[arg(long, value_name = "NAME", default_value_t, ignore_case = true, value_parser = method())]
    pub method: Method,
    /// The fade on each side of a gap, at most a tenth of the gap; with 0 only the gap changes
    #[arg(long, value_name = "MS", default_value_t = Settings::default().crossfade_ms, value_parser = within(CROSSFADE_MS))]
    pub crossfade: f32,
    /// How much of the level that cannot be predicted is restored, mostly by shaped noise
    #[arg(long, value_name = "PERCENT", default_value_t = to_percent(Settings::default().texture), value_parser = within(PERCENT))]
    pub texture: f32,
    /// List any longer gap and leave it as it is [default: 10000, for holes in all channels]
    #[arg(long, value_name = "MS", value_parser = within(0.0..=86_400_000.0))]
    pub max_gap: Option<f32>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct DetectArgs {
    /// The marks file to write, or a folder [default: standard output]
    #[arg(short, long, value_name = "MARKS", value_hint = ValueHint::AnyPath)]
    pub output: Option<PathBuf>,
    /// The layout of the list [default: audacity for a .txt file, else csv]
    #[arg(long, ignore_case = true)]
    pub format: Option<MarksFormat>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct EvaluateArgs {
    /// Audio files without dropouts, or folders of them
    #[arg(required = true, value_hint = ValueHint::AnyPath)]
    pub clean: Vec<PathBuf>,
    /// The methods to compare [default: all that suit the gaps]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', ignore_case = true, value_parser = method())]
    pub method: Vec<Method>,
    /// The lengths of the gaps
    #[arg(long, value_name = "MS,...", value_delimiter = ',', default_value = "10,20,50", value_parser = within(0.01..=60_000.0))]
    pub gap: Vec<f32>,
    /// How many isolated gaps to cut into each file, as far as they fit
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub count: u16,
    /// Lose each isolated gap in one channel only
    #[arg(long)]
    pub one_channel: bool,
    /// Instead of isolated gaps, lose this share of each channel at random
    #[arg(long, value_name = "PERCENT,...", value_delimiter = ',', conflicts_with_all = ["count", "one_channel"], value_parser = within(0.01..=90.0))]
    pub loss: Vec<f32>,
    /// The plugin's look-aheads to compare [default: see each file whole]
    #[arg(long, value_name = "MS,...", value_delimiter = ',', value_parser = within(LOOKAHEAD_MS))]
    pub lookahead: Vec<f32>,
    /// Use only the first channels of each file
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub channels: Option<u8>,
    /// Use at most this much from the start of each file
    #[arg(long, default_value_t = 60.0, value_parser = within(1.0..=3600.0))]
    pub seconds: f32,
    /// Another number puts the gaps in other places
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
pub struct DemoArgs {
    /// Where to leave clean.wav, damaged.wav and repaired.wav
    #[arg(short, long, value_name = "FOLDER", default_value = "lacuna-demo", value_hint = ValueHint::DirPath)]
    pub output: PathBuf,
    /// Replace files of those names that no demo made
    #[arg(short, long)]
    pub force: bool,
}

/// What `repair` and `detect` share.
#[derive(Args)]
pub struct Common {
    /// Audio or video files, folders of them, or - for standard input
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    /// A second recording of the same sound to fill gaps from; it is aligned for you, and only
    /// read. Can be given several times
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub reference: Vec<PathBuf>,
    /// The inputs are the tracks of one take, and each mends the others
    #[arg(long)]
    pub together: bool,
    /// Only this audio track of a video, counted from 1 [default: all]
    #[arg(long, value_name = "N")]
    pub track: Option<NonZeroUsize>,
    /// More finds more dropouts, and risks false alarms
    #[arg(long, value_name = "PERCENT", default_value_t = to_percent(Settings::default().sensitivity), value_parser = within(PERCENT))]
    pub sensitivity: f32,
    /// See only this far past the start of a gap, and give the plugin's samples [default: the whole file]
    #[arg(long, value_name = "MS", value_parser = within(LOOKAHEAD_MS))]
    pub lookahead: Option<f32>,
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
    /// The name and value of each option that bears on the result, for the report.
    #[arg(skip)]
    pub record: Vec<(String, String)>,
}

impl Common {
    /// The track that was picked, counted from 0.
    pub fn track(&self) -> Option<usize> {
        self.track.map(|number| number.get() - 1)
    }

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

fn method() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| name.parse::<Method>())
}

/// Parses a number in `range`.
fn within(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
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
