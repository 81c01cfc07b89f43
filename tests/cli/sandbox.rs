//! A temporary folder to run `lacuna` in.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};

use lacuna::files::audio::Reader;
use serde_json::Value;

use crate::samples::{GAP, Pcm, damaged};

/// Repairs just [`GAP`], quickly.
pub const MARKED: &str = "--marks gap.csv --crossfade 0 --method janssen";

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// Holds `in.wav`, with zeros in [`GAP`], and `gap.csv`, which marks them.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("in.wav", Pcm::INT_16.wav(&damaged()));
        sandbox.write(
            "gap.csv",
            format!(
                "start_sample,end_sample,channel\n{},{},\n",
                GAP.start, GAP.end
            ),
        );
        sandbox
    }

    /// Nothing if ffmpeg is not installed, and then says that the test is skipped.
    pub fn with_ffmpeg() -> Option<Self> {
        let installed = Command::new("ffprobe").arg("-version").output().is_ok();
        if !installed {
            // The test harness hides what `eprintln!` prints.
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            writeln!(std::io::stderr(), "skipped {test}: ffmpeg is not installed").unwrap();
        }
        installed.then(Self::new)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn audio(&self, name: &str) -> Vec<Vec<f32>> {
        Reader::open(&self.path(name))
            .unwrap()
            .into_planes(u64::MAX)
            .unwrap()
    }

    /// The names in a folder, hidden ones too, sorted.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lacuna"));
        command
            .current_dir(self.0.path())
            .args(arguments.split_whitespace());
        command
    }

    /// Expects success, and returns standard output and standard error.
    pub fn run(&self, arguments: &str) -> (String, String) {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(arguments).output().unwrap();
        let messages = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{arguments}: {messages}");
        (String::from_utf8(stdout).unwrap(), messages)
    }

    /// Expects a failure, told in one line that holds `cause`, and no new file.
    pub fn refuses(&self, arguments: &str, cause: &str) {
        self.expect_refusal(self.command(arguments), cause);
    }

    /// As [`Self::refuses`], with the status for wrong options.
    pub fn rejects(&self, arguments: &str, cause: &str) {
        self.expect_status(self.command(arguments), 2, cause);
    }

    pub fn expect_refusal(&self, command: Command, cause: &str) {
        self.expect_status(command, 1, cause);
    }

    /// Converts `bytes` to `output` without repairing anything, and returns the messages.
    pub fn convert(&self, bytes: impl AsRef<[u8]>, output: &str) -> String {
        self.write("input", bytes);
        self.write("none.txt", "");
        self.run(&format!(
            "repair input -o {output} --force --marks none.txt"
        ))
        .1
    }

    /// Runs ffmpeg or ffprobe, and returns its standard output.
    pub fn tool(&self, program: &str, arguments: &str) -> Vec<u8> {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .args(["-v", "error"])
            .args(arguments.split_whitespace());
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            output.stderr.escape_ascii()
        );
        output.stdout
    }

    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        self.tool("ffmpeg", &format!("-y {arguments}"))
    }

    pub fn ffprobe(&self, name: &str, arguments: &str) -> String {
        String::from_utf8(self.tool("ffprobe", &format!("-of csv=p=0 {arguments} {name}"))).unwrap()
    }

    /// One audio track as ffmpeg decodes it, interleaved.
    pub fn decoded(&self, name: &str, track: usize) -> Vec<f32> {
        let bytes = self.ffmpeg(&format!("-i {name} -map 0:a:{track} -f f32le -"));
        bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect()
    }

    fn expect_status(&self, mut command: Command, status: i32, cause: &str) {
        let before = self.names("");
        let output = command.output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "expected `{cause}`, got: {message}"
        );
        assert!(
            message.contains(cause),
            "expected `{cause}`, got: {message}"
        );
        assert_eq!(message.lines().count(), 1, "{message}");
        assert_eq!(self.names(""), before);
    }
}
