//! A small host for the bundled plugin, in either format. [`Host::process`] itself allocates nothing.

pub mod clap;
mod vst3;

use std::ops::{Deref, DerefMut, Range};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

/// The longest block that the host announces.
pub const MAX_BLOCK: usize = 4096;
const SIDECHAIN_CHANNELS: usize = 2;
/// The most events in a block.
const MAX_EVENTS: usize = 64;

/// The folder of the bundles. The first call brings them up to date with the source.
fn bundled() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
        let output = cargo
            .args(["xtask", "bundle", "lacuna", "--release"])
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bundled")
    });
    &FOLDER
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Clap,
    Vst3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Realtime,
    /// Playback that is rendered ahead. Only VST3 tells it from real time.
    Prefetch,
    Offline,
}

/// Something that the host sends with a block.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Parameter(u32, f64),
    NoteOn(u16),
    NoteOff(u16),
}

/// What the host says about its timeline. The position moves on by itself while playing.
#[derive(Clone, Debug)]
pub struct Transport {
    pub position: i64,
    pub playing: bool,
    pub looped: Option<Range<i64>>,
}

/// What the plugin has asked of the host.
#[derive(Default)]
pub struct Requests {
    /// To restart it, or to read its latency again.
    restart: AtomicBool,
    /// To read its parameters again.
    rescan: AtomicBool,
}

impl Requests {
    pub fn take_restart(&self) -> bool {
        self.restart.swap(false, Ordering::Relaxed)
    }

    pub fn take_rescan(&self) -> bool {
        self.rescan.swap(false, Ordering::Relaxed)
    }
}

pub struct Block<'a> {
    inputs: &'a mut [Vec<f32>],
    sidechain: &'a mut [Vec<f32>],
    /// VST3 hosts leave the bus out if nothing is connected.
    has_sidechain: bool,
    outputs: &'a mut [Vec<f32>],
    length: usize,
    /// In order, each with its offset.
    events: &'a [(usize, Event)],
    transport: Option<&'a Transport>,
    rate_hz: u32,
}

/// Is given the call to the plugin, and makes it.
type Run<'a> = &'a mut dyn FnMut(&mut dyn FnMut());

/// What differs between the formats.
pub trait Instance {
    fn activate(&mut self, rate_hz: u32, channels: usize);
    fn deactivate(&mut self);
    fn reset(&mut self);
    fn requests(&self) -> &Requests;
    fn set_mode(&mut self, mode: Mode);
    fn latency(&mut self) -> usize;
    fn tail(&mut self) -> usize;
    /// The identifier, name and value as text of each parameter.
    fn parameters(&mut self) -> Vec<(u32, String, String)>;
    fn parse(&mut self, id: u32, text: &str) -> f64;
    /// Tells the plugin of a value between blocks.
    fn announce(&mut self, id: u32, value: f64);
    fn save(&mut self) -> Vec<u8>;
    fn restore(&mut self, json: &[u8]) -> bool;
    fn run(&mut self, block: Block, run: Run);
}

/// One instance of the plugin.
pub struct Host {
    instance: Box<dyn Instance>,
    /// `None` for a host without a timeline.
    pub transport: Option<Transport>,
    pub rate_hz: u32,
    events: Vec<(usize, Event)>,
    inputs: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
}

impl Deref for Host {
    type Target = dyn Instance;

    fn deref(&self) -> &Self::Target {
        &*self.instance
    }
}

impl DerefMut for Host {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.instance
    }
}

impl Host {
    /// An inactive instance, with the transport playing from 0.
    pub fn new(api: Api) -> Self {
        Self {
            instance: match api {
                Api::Clap => Box::new(clap::Clap::new()),
                Api::Vst3 => Box::new(vst3::Vst3::new()),
            },
            transport: Some(Transport {
                position: 0,
                playing: true,
                looped: None,
            }),
            rate_hz: 0,
            events: Vec::with_capacity(MAX_EVENTS),
            inputs: Vec::new(),
            outputs: Vec::new(),
        }
    }

    /// Starts the plugin, or restarts it. That answers any request for a restart.
    pub fn activate(&mut self, rate_hz: u32, channels: usize) {
        self.instance.deactivate();
        self.instance.activate(rate_hz, channels);
        self.requests().take_restart();
        self.rate_hz = rate_hz;
        // Room for a host that breaks its word.
        self.inputs = vec![vec![0.0; 4 * MAX_BLOCK]; channels + SIDECHAIN_CHANNELS];
        self.outputs = self.inputs[..channels].to_vec();
    }

    pub fn channels(&self) -> usize {
        self.outputs.len()
    }

    pub fn set_offline(&mut self, offline: bool) {
        self.set_mode(if offline {
            Mode::Offline
        } else {
            Mode::Realtime
        });
    }

    fn lookup(&mut self, name: &str, text: &str) -> (u32, f64) {
        let (id, ..) = *self
            .parameters()
            .iter()
            .find(|(_, other, _)| other == name)
            .unwrap();
        (id, self.parse(id, text))
    }

    /// The event that sets a parameter to a value, both as the user sees them.
    pub fn change(&mut self, name: &str, text: &str) -> Event {
        let (id, value) = self.lookup(name, text);
        Event::Parameter(id, value)
    }

    /// Sets a parameter between blocks, and sends it with the next one too, as VST3 demands.
    pub fn set(&mut self, name: &str, text: &str) {
        let (id, value) = self.lookup(name, text);
        self.announce(id, value);
        self.queue(0, Event::Parameter(id, value));
    }

    /// Returns whether the plugin accepted the state.
    pub fn load(&mut self, json: &[u8]) -> bool {
        let accepted = self.restore(json);
        self.events.retain(|_| !accepted);
        accepted
    }

    /// The detections in the saved state, one for each channel.
    pub fn detections(&mut self) -> Vec<Value> {
        let state: Value = serde_json::from_slice(&self.save()).unwrap();
        serde_json::from_str(state["fields"]["detections"].as_str().unwrap()).unwrap()
    }

    /// Sends an event this far into the next block. Events must be queued in order.
    pub fn queue(&mut self, offset: usize, event: Event) {
        self.events.push((offset, event));
    }

    /// Replaces one block of every channel by the plugin's output. Further channels are the sidechain.
    pub fn process(&mut self, audio: &mut [Vec<f32>], block: Range<usize>) {
        self.process_within(audio, block, |callback| callback());
    }

    /// The same, but `run` makes the call to the plugin, and so can time it.
    pub fn process_within<T>(
        &mut self,
        audio: &mut [Vec<f32>],
        span: Range<usize>,
        mut run: impl FnMut(&mut dyn FnMut()) -> T,
    ) -> T {
        let length = span.len();
        for (input, samples) in self.inputs.iter_mut().zip(&*audio) {
            input[..length].copy_from_slice(&samples[span.clone()]);
        }
        let (inputs, sidechain) = self.inputs.split_at_mut(self.outputs.len());
        let block = Block {
            has_sidechain: audio.len() > inputs.len(),
            inputs,
            sidechain,
            outputs: &mut self.outputs,
            length,
            events: &self.events,
            transport: self.transport.as_ref(),
            rate_hz: self.rate_hz,
        };
        let mut result = None;
        self.instance
            .run(block, &mut |callback| result = Some(run(callback)));

        self.events.clear();
        for (output, samples) in self.outputs.iter().zip(audio) {
            samples[span.clone()].copy_from_slice(&output[..length]);
        }
        if let Some(transport) = self.transport.as_mut().filter(|now| now.playing) {
            transport.position += length as i64;
        }
        result.unwrap()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.instance.deactivate();
    }
}
