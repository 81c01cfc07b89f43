//! Aligning a second recording, from 16-bit stereo files at 48 kHz.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use lacuna::files::audio::Reader;
use lacuna::stream::{Format, Reference, References};

use crate::command_line::{RATE_HZ, start_wav};
use crate::{Scale, meter};

/// The backup starts so much earlier, and its clock runs so much faster.
const LEAD_S: f64 = 45.0;
const DRIFT: f64 = 310e-6;
/// What the take loses after each quarter of its length.
const LOST_S: [f64; 4] = [0.06, -0.02, 1.5, 0.0];
/// The sound is noise that takes a new value, and a new level, so many times a second.
const VALUES_HZ: f64 = 6000.0;
const LEVELS_HZ: f64 = 8.0;

/// An hour against an hour, and ten against ten.
pub fn align(scale: Scale) {
    for seconds in [3600, 36_000].map(|seconds| seconds / scale.divisor) {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
        let recording = |name, moment: &dyn Fn(f64) -> f64| {
            let path = folder.path().join(name);
            write(&path, seconds, moment).expect("room for the recording");
            let mut reader = Reader::open(&path).expect("a WAV");
            reader.samples(folder.path()).expect("its samples")
        };
        let lost = |at: f64| LOST_S[..(4.0 * at) as usize / seconds].iter().sum::<f64>();
        let take = recording("take.wav", &|at| LEAD_S + at + lost(at));
        let backup = recording("backup.wav", &|at| at / (1.0 + DRIFT));
        let rate = take.spec().rate;
        let backup = [Reference::new(
            Arc::new(backup),
            Format::whole(rate, 2).expect("stereo"),
        )];

        let mut references = References::default();
        let cost = meter::cost(|| {
            references = References::align(&take, rate, &backup).expect("both are read")
        });
        let found = references.alignments()[0].as_ref().expect("they match");
        let peak_mb = meter::memory_mb(std::process::id(), "VmHWM").unwrap_or(f64::NAN);
        println!(
            "  {seconds} s: {:.2?} of CPU, {:.2?} in all, {peak_mb:.0} MB; {:.2} ppm, jumps of {:?} samples",
            cost.cpu,
            cost.wall,
            found.drift_ppm,
            Vec::from_iter(found.jumps.iter().map(|jump| jump.samples)),
        );
    }
}

/// Records the sound, of which each second of the file has the `moment`.
fn write(path: &Path, seconds: usize, moment: &dyn Fn(f64) -> f64) -> io::Result<()> {
    let mut file = start_wav(path, seconds)?;
    let mut bytes = vec![[[0; 2]; 2]; RATE_HZ as usize];
    for second in 0..seconds {
        let [start, middle] = [0.0, 0.5].map(|within| moment(second as f64 + within));
        let step = 2.0 * (middle - start) / f64::from(RATE_HZ);
        for (index, frame) in bytes.iter_mut().enumerate() {
            let at = start + step * index as f64;
            let sample = 20_000.0 * noise(at * VALUES_HZ) * (0.6 + noise(at * LEVELS_HZ));
            *frame = [(sample as i16).to_le_bytes(); 2];
        }
        file.write_all(bytes.as_flattened().as_flattened())?;
    }
    file.into_inner()?.sync_all()
}

/// Straight lines between random values at whole positions. It never repeats.
fn noise(position: f64) -> f32 {
    let whole = position as u64;
    let [from, to] =
        [whole, whole + 1].map(|seed| fastrand::Rng::with_seed(seed).fork().f32() - 0.5);
    from + (to - from) * (position - whole as f64) as f32
}
