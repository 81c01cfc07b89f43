//! The `lacuna` tool, on 16-bit stereo files at 48 kHz with unmarked gaps.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Scale;
use crate::audio::Clip;
use crate::meter;

pub const RATE_HZ: u32 = 48_000;
const FRAME_BYTES: u16 = 4;
/// One gap in this many seconds makes 200 an hour.
const GAP_PERIOD_S: usize = 18;

/// From a short clip to an hour.
pub fn files(_: Scale) {
    for seconds in [GAP_PERIOD_S, 360, 3600] {
        run(seconds);
    }
}

/// Ten hours.
pub fn archive(scale: Scale) {
    run(36_000 / scale.divisor);
}

/// What ten holes an hour, of 1 to 10 s, add to an hour and to ten hours.
pub fn holes(scale: Scale) {
    for seconds in [3600, 36_000 / scale.divisor] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
        let [input, output] = ["in.wav", "out.wav"].map(|name| folder.path().join(name));
        write_recording(&input, seconds).expect("room for the recording");
        let (wall, peak_mb) = time("repair", &input, &output);
        std::fs::remove_file(&output).expect("the output");
        cut_holes(&input, seconds).expect("the recording");
        let (longer, higher_mb) = time("repair", &input, &output);
        println!(
            "  {seconds} s: {wall:.2?} and {peak_mb:.0} MB, with holes {longer:.2?} and {higher_mb:.0} MB"
        );
    }
}

fn cut_holes(path: &Path, seconds: usize) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let second = RATE_HZ as usize * usize::from(FRAME_BYTES);
    for (before_end, length) in (175..seconds).step_by(360).zip((1..=10).cycle()) {
        file.seek(SeekFrom::End(-((before_end * second) as i64)))?;
        file.write_all(&vec![0; length * second])?;
    }
    file.sync_all()
}

fn run(seconds: usize) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
    let input = folder.path().join("in.wav");
    write_recording(&input, seconds).expect("room for the recording");
    for (command, output) in [("detect", "found.csv"), ("repair", "out.wav")] {
        let (wall, peak_mb) = time(command, &input, &folder.path().join(output));
        let speed = seconds as f64 / wall.as_secs_f64();
        println!(
            "  {command}, {seconds} s: {wall:.2?}, {speed:.0} times real time, {peak_mb:.0} MB"
        );
    }
    let found = std::fs::read_to_string(folder.path().join("found.csv")).expect("the list of gaps");
    println!(
        "    {} gaps found, {} cut",
        found.lines().count() - 1,
        seconds / GAP_PERIOD_S
    );
}

/// The wall time and peak memory of one call.
fn time(command: &str, input: &Path, output: &Path) -> (Duration, f64) {
    let mut tool = Command::new(env!("CARGO_BIN_EXE_lacuna"));
    tool.arg(command)
        .arg(input)
        .arg("-o")
        .arg(output)
        .arg("--quiet")
        .stdout(Stdio::null());
    let (started, mut peak_mb) = (Instant::now(), f64::NAN);
    let mut child = tool.spawn().expect("the tool starts");
    while child.try_wait().expect("the tool's status").is_none() {
        peak_mb = meter::memory_mb(child.id(), "VmHWM").unwrap_or(peak_mb);
        std::thread::sleep(started.elapsed() / 100);
    }
    assert!(
        child.wait().is_ok_and(|status| status.success()),
        "lacuna {command} failed"
    );
    (started.elapsed(), peak_mb)
}

pub fn write_recording(path: &Path, seconds: usize) -> io::Result<()> {
    // Two periods, so that the music's own loop of 12 s closes without a jump.
    let clip =
        Clip::music(RATE_HZ, 2, 2 * GAP_PERIOD_S).with_gaps(20.0, 1000.0 * GAP_PERIOD_S as f32);
    let frames = clip.channels[0].iter().zip(&clip.channels[1]);
    let samples = frames.flat_map(|(left, right)| [left, right]);
    let bytes: Vec<u8> = samples
        .flat_map(|sample| ((sample * 32_768.0) as i16).to_le_bytes())
        .collect();
    let mut file = start_wav(path, seconds)?;
    let size = seconds * RATE_HZ as usize * usize::from(FRAME_BYTES);
    for written in (0..size).step_by(bytes.len()) {
        file.write_all(&bytes[..bytes.len().min(size - written)])?;
    }
    file.into_inner()?.sync_all()
}

/// Writes the header of an RF64 file, since ten hours are too long for plain WAV.
pub fn start_wav(path: &Path, seconds: usize) -> io::Result<BufWriter<File>> {
    let frames = seconds as u64 * u64::from(RATE_HZ);
    let size = frames * u64::from(FRAME_BYTES);
    let header: [&[u8]; 12] = [
        b"RF64\xff\xff\xff\xffWAVEds64\x1c\0\0\0",
        &(size + 72).to_le_bytes(),
        &size.to_le_bytes(),
        &frames.to_le_bytes(),
        &0_u32.to_le_bytes(),
        b"fmt \x10\0\0\0\x01\0\x02\0",
        &RATE_HZ.to_le_bytes(),
        &(RATE_HZ * u32::from(FRAME_BYTES)).to_le_bytes(),
        &FRAME_BYTES.to_le_bytes(),
        &16_u16.to_le_bytes(),
        b"data",
        &u32::MAX.to_le_bytes(),
    ];
    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(&header.concat())?;
    Ok(file)
}
