//! Runs `ffmpeg` and `ffprobe` on local files, and on nothing else.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::files::audio::AudioError;

/// The kinds of file that hold their own audio. Playlists and scripts, which would make ffmpeg
/// open other files, are not among them.
const FORMATS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,dv,eac3,flac,flv,gxf,iff,ircam,loas,\
    matroska,mlp,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wtv,wv";

/// A name that ffmpeg takes for a file, whatever dashes and colons it holds.
pub(in crate::files::audio) fn url(path: &Path) -> OsString {
    OsString::from_iter(["file:".as_ref(), path.as_os_str()])
}

/// A call that is being put together.
pub(in crate::files::audio) struct Program(Command);

impl Program {
    pub fn ffmpeg() -> Self {
        let mut program = Self::new("ffmpeg");
        program.options("-nostdin -y");
        program
    }

    pub fn ffprobe() -> Self {
        Self::new("ffprobe")
    }

    fn new(name: &str) -> Self {
        let mut command = Command::new(name);
        command.args(["-loglevel", "error"]).stdin(Stdio::null());
        Self(command)
    }

    /// Adds words that hold no text of the user's.
    pub fn options(&mut self, words: impl AsRef<str>) -> &mut Self {
        self.0.args(words.as_ref().split_whitespace());
        self
    }

    pub fn argument(&mut self, argument: impl Into<OsString>) -> &mut Self {
        self.0.arg(argument.into());
        self
    }

    pub fn input(&mut self, path: &Path) -> &mut Self {
        self.options(format!(
            "-protocol_whitelist file -format_whitelist {FORMATS} -i"
        ))
        .argument(url(path))
    }

    pub fn stdin(&mut self, file: File) -> &mut Self {
        self.0.stdin(file);
        self
    }

    /// Runs to the end, and returns the standard output from its start.
    pub fn output(&mut self) -> Result<BufReader<File>, AudioError> {
        let mut output = tempfile::tempfile()?;
        drop(self.run_into(&output)?);
        output.rewind()?;
        Ok(BufReader::new(output))
    }

    /// Runs to the end, and returns the lines of the standard error.
    pub fn run_into(
        &mut self,
        output: &File,
    ) -> Result<impl Iterator<Item = String> + use<>, AudioError> {
        let mut log = tempfile::tempfile()?;
        let status = self
            .0
            .stdout(output.try_clone()?)
            .stderr(log.try_clone()?)
            .status();
        let status = status.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => AudioError::NeedsFfmpeg("this file".into()),
            _ => error.into(),
        })?;
        log.rewind()?;
        let lines = BufReader::new(log).split(b'\n').map_while(Result::ok);
        let mut lines = lines.map(|line| String::from_utf8_lossy(&line).trim().to_owned());
        if status.success() {
            return Ok(lines);
        }
        let cause = lines.find_map(|line| Some(complaint(&line)?.to_owned()));
        Err(AudioError::Ffmpeg(
            cause.unwrap_or_else(|| status.to_string()),
        ))
    }
}

/// The message in a line of the log, without the address of its source. Figures are no message.
pub(super) fn complaint(line: &str) -> Option<&str> {
    let sourceless = line
        .strip_prefix('[')
        .and_then(|rest| rest.rsplit_once("] "));
    let message = sourceless.map_or(line, |(_, message)| message);
    (!line.is_empty() && !line.starts_with('#') && !line.starts_with("0,")).then_some(message)
}
