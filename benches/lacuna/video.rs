//! The `lacuna` tool on an hour of video, against copying it and repairing its audio apart.

use std::path::Path;
use std::process::Command;

use crate::command_line::write_recording;
use crate::{Scale, meter};

const LACUNA: &str = env!("CARGO_BIN_EXE_lacuna");
const PICTURE: &str =
    "-f lavfi -i testsrc2=size=320x240:duration=2,noise=alls=30:allf=t -c:v mpeg4 -b:v 5M -qmin 1";
/// The music repeats after this, so that making a long file takes no long coding.
const LOOP_S: usize = 36;

/// PCM, which is patched where it lies, and AAC, which is coded again.
pub fn hour(scale: Scale) {
    let seconds = 3600 / scale.divisor;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
    let folder = folder.path();
    let ffmpeg = |arguments: &str| time(folder, "ffmpeg", &format!("-v error -y {arguments}"));
    let repair = |from: &str, to: &str| time(folder, LACUNA, &format!("repair {from} -qfo {to}"));
    write_recording(&folder.join("loop.wav"), LOOP_S).expect("room for the recording");
    ffmpeg(&format!("{PICTURE} picture.mp4"));
    ffmpeg("-i loop.wav -b:a 160k loop.aac");
    for (name, kind, audio) in [("PCM in MOV", "mov", "wav"), ("AAC in MP4", "mp4", "aac")] {
        let [input, output] = ["in", "out"].map(|stem| format!("{stem}.{kind}"));
        ffmpeg(&format!(
            "-stream_loop -1 -i picture.mp4 -stream_loop -1 -i loop.{audio} -t {seconds} -c copy {input}"
        ));
        let copying = ffmpeg(&format!("-i {input} -c copy copy.{kind}"));
        std::fs::remove_file(folder.join(format!("copy.{kind}"))).expect("the copy");
        let repairing = repair(&input, "out.wav");
        let coding = match audio {
            "aac" => ffmpeg("-i out.wav -b:a 200k -aac_coder fast out.m4a"),
            _ => 0.0,
        };
        let whole = repair(&input, &output);
        println!(
            "  {name}, {seconds} s: {whole:.1} s; apart, copying {copying:.1} s, \
             repairing the audio {repairing:.1} s and coding it {coding:.1} s"
        );
        for file in [input, output] {
            std::fs::remove_file(folder.join(file)).expect("the video");
        }
    }
}

/// The wall time of a program, in seconds.
fn time(folder: &Path, program: &str, arguments: &str) -> f64 {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments.split(' '));
    let run = || {
        let succeeded = command.status().is_ok_and(|status| status.success());
        assert!(succeeded, "{program} {arguments} failed");
    };
    meter::cost(run).wall.as_secs_f64()
}
