//! A small CLAP host for the bundled plugin. [`Host::process`] itself allocates nothing.

use std::ffi::CString;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use clack_extensions::audio_ports_config::{AudioPortsConfigBuffer, PluginAudioPortsConfig};
use clack_extensions::latency::{HostLatency, HostLatencyImpl, PluginLatency};
use clack_extensions::params::{ParamInfoBuffer, PluginParams};
use clack_extensions::render::{PluginRender, RenderMode};
use clack_extensions::state::PluginState;
use clack_extensions::tail::{PluginTail, TailLength};
use clack_host::events::EventFlags;
use clack_host::events::event_types::*;
use clack_host::extensions::{Extension, PluginExtensionSide};
use clack_host::prelude::*;
use clack_host::utils::{BeatTime, SecondsTime};

/// The longest block that the host announces.
pub const MAX_BLOCK: usize = 4096;

/// Loads the CLAP bundle. The first call brings it up to date with the source.
pub fn load_bundle() -> PluginEntry {
    static BUNDLED: Once = Once::new();
    BUNDLED.call_once(|| {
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
    });
    let bundle = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bundled/Lacuna.clap");
    let library = if bundle.is_dir() {
        bundle.join("Contents/MacOS/Lacuna")
    } else {
        bundle
    };
    // SAFETY: The library is this project's own CLAP plugin.
    unsafe { PluginEntry::load(library) }.unwrap()
}

/// Something that the host sends with a block.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Parameter(ClapId, f64),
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

pub struct Handlers;

#[derive(Default)]
pub struct Requests {
    restart: AtomicBool,
}

pub struct MainThread;

impl HostHandlers for Handlers {
    type Shared<'a> = Requests;
    type MainThread<'a> = MainThread;
    type AudioProcessor<'a> = ();

    fn declare_extensions(builder: &mut HostExtensions<Self>, _: &Requests) {
        builder.register::<HostLatency>();
    }
}

impl SharedHandler<'_> for Requests {
    fn request_restart(&self) {
        self.restart.store(true, Ordering::Relaxed);
    }
    fn request_process(&self) {}
    fn request_callback(&self) {}
}

impl MainThreadHandler<'_> for MainThread {}

impl HostLatencyImpl for MainThread {
    fn changed(&self) {}
}

/// One instance of the plugin.
pub struct Host {
    pub instance: PluginInstance<Handlers>,
    /// `None` for a host without a timeline.
    pub transport: Option<Transport>,
    pub rate_hz: u32,
    processor: Option<StartedPluginAudioProcessor<Handlers>>,
    events: EventBuffer,
    ports: [AudioPorts; 2],
    inputs: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
}

impl Host {
    /// An inactive instance, with the transport playing from 0.
    pub fn new(bundle: &PluginEntry) -> Self {
        let info = HostInfo::new("Test host", "Lacuna", "", "1").unwrap();
        let id = c"lacuna.dropout-repair";
        let instance =
            PluginInstance::new(|_| Requests::default(), |_| MainThread, bundle, id, &info);
        Self {
            instance: instance.unwrap(),
            transport: Some(Transport {
                position: 0,
                playing: true,
                looped: None,
            }),
            rate_hz: 0,
            processor: None,
            events: EventBuffer::with_capacity(256),
            ports: [(); 2].map(|()| AudioPorts::with_capacity(16, 1)),
            inputs: Vec::new(),
            outputs: Vec::new(),
        }
    }

    pub fn extension<E: Extension<ExtensionSide = PluginExtensionSide>>(&self) -> E {
        self.instance
            .plugin_shared_handle()
            .get_extension()
            .unwrap()
    }

    /// The identifier and number of channels of each layout.
    pub fn layouts(&mut self) -> Vec<(ClapId, usize)> {
        let configs: PluginAudioPortsConfig = self.extension();
        let plugin = self.instance.plugin_handle();
        let layout = |index| {
            let mut buffer = AudioPortsConfigBuffer::new();
            let config = configs.get(&plugin, index, &mut buffer).unwrap();
            (
                config.id,
                config.main_output.unwrap().channel_count as usize,
            )
        };
        (0..configs.count(&plugin)).map(layout).collect()
    }

    /// Starts the plugin, or restarts it.
    pub fn activate(&mut self, rate_hz: u32, channels: usize) {
        self.deactivate();
        let (layout, _) = *self
            .layouts()
            .iter()
            .find(|(_, count)| *count == channels)
            .unwrap();
        let configs: PluginAudioPortsConfig = self.extension();
        configs
            .select(&self.instance.plugin_handle(), layout)
            .unwrap();
        let configuration = PluginAudioConfiguration {
            sample_rate: rate_hz.into(),
            min_frames_count: 1,
            max_frames_count: MAX_BLOCK as u32,
        };
        let processor = self.instance.activate(|_, _| (), configuration).unwrap();
        self.processor = Some(processor.start_processing().unwrap());
        self.rate_hz = rate_hz;
        // Room for a host that breaks its word.
        self.inputs = vec![vec![0.0; 4 * MAX_BLOCK]; channels];
        self.outputs = self.inputs.clone();
    }

    pub fn deactivate(&mut self) {
        if let Some(processor) = self.processor.take() {
            self.instance.deactivate(processor.stop_processing());
        }
    }

    pub fn channels(&self) -> usize {
        self.inputs.len()
    }

    pub fn reset(&mut self) {
        self.processor.as_mut().unwrap().reset();
    }

    /// Whether the plugin has asked for a restart since the last call.
    pub fn restart_requested(&self) -> bool {
        let take = |requests: &Requests| requests.restart.swap(false, Ordering::Relaxed);
        self.instance.access_shared_handler(take)
    }

    pub fn set_offline(&mut self, offline: bool) {
        let mode = if offline {
            RenderMode::Offline
        } else {
            RenderMode::Realtime
        };
        let render: PluginRender = self.extension();
        render.set(&self.instance.plugin_handle(), mode).unwrap();
    }

    pub fn latency(&mut self) -> usize {
        let latency: PluginLatency = self.extension();
        latency.get(&self.instance.plugin_handle()) as usize
    }

    pub fn tail(&mut self) -> TailLength {
        let tail: PluginTail = self.extension();
        tail.get(&self.processor.as_mut().unwrap().plugin_handle())
    }

    /// The identifier, name and value as text of each parameter.
    pub fn parameters(&mut self) -> Vec<(ClapId, String, String)> {
        let params: PluginParams = self.extension();
        let plugin = self.instance.plugin_handle();
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        let parameter = |index| {
            let (mut info, mut buffer) = (ParamInfoBuffer::new(), [0; 64]);
            let info = params.get_info(&plugin, index, &mut info).unwrap();
            let value = params.get_value(&plugin, info.id).unwrap();
            let value = params
                .value_to_text(&plugin, info.id, value, &mut buffer)
                .unwrap();
            (info.id, text(info.name), text(value))
        };
        (0..params.count(&plugin)).map(parameter).collect()
    }

    /// The event that sets a parameter to a value, both as the user sees them.
    pub fn change(&mut self, name: &str, text: &str) -> Event {
        let (id, ..) = *self
            .parameters()
            .iter()
            .find(|(_, other, _)| other == name)
            .unwrap();
        let params: PluginParams = self.extension();
        let text = CString::new(text).unwrap();
        let value = params.text_to_value(&self.instance.plugin_handle(), id, &text);
        Event::Parameter(id, value.unwrap())
    }

    /// Sets a parameter between blocks.
    pub fn set(&mut self, name: &str, text: &str) {
        let event = self.change(name, text);
        self.queue(0, event);
        let params: PluginParams = self.extension();
        let (input, output) = (&self.events.as_input(), &mut OutputEvents::void());
        match &mut self.processor {
            Some(processor) => params.flush_active(&mut processor.plugin_handle(), input, output),
            None => params.flush(
                &mut self.instance.inactive_plugin_handle().unwrap(),
                input,
                output,
            ),
        }
        self.events.clear();
    }

    /// The state, without the length that precedes it.
    pub fn save(&mut self) -> Vec<u8> {
        let (state, mut bytes) = (self.extension::<PluginState>(), Vec::new());
        state
            .save(&self.instance.plugin_handle(), &mut bytes)
            .unwrap();
        bytes.split_off(size_of::<u64>())
    }

    /// Returns whether the plugin accepted the state.
    pub fn load(&mut self, json: &[u8]) -> bool {
        let bytes = [&(json.len() as u64).to_le_bytes(), json].concat();
        let state: PluginState = self.extension();
        state
            .load(&self.instance.plugin_handle(), &mut &bytes[..])
            .is_ok()
    }

    /// Sends an event this far into the next block. Events must be queued in order.
    pub fn queue(&mut self, offset: usize, event: Event) {
        let time = offset as u32;
        let note = |key: u16| Pckn::new(0u16, 0u16, key, clack_host::events::Match::All);
        match event {
            Event::Parameter(id, value) => {
                self.events
                    .push(&ParamValueEvent::new(time, id, Pckn::match_all(), value))
            }
            Event::NoteOn(key) => self.events.push(&NoteOnEvent::new(time, note(key), 1.0)),
            Event::NoteOff(key) => self.events.push(&NoteOffEvent::new(time, note(key), 0.0)),
        }
    }

    /// Replaces one block of every channel by the plugin's output.
    pub fn process(&mut self, audio: &mut [Vec<f32>], block: Range<usize>) {
        self.process_within(audio, block, |callback| callback());
    }

    /// The same, but `run` makes the call to the plugin, and so can time it.
    pub fn process_within<T>(
        &mut self,
        audio: &mut [Vec<f32>],
        block: Range<usize>,
        run: impl FnOnce(&mut dyn FnMut()) -> T,
    ) -> T {
        let length = block.len();
        for (input, samples) in self.inputs.iter_mut().zip(&*audio) {
            input[..length].copy_from_slice(&samples[block.clone()]);
        }
        let transport = self
            .transport
            .as_ref()
            .map(|now| transport_event(now, self.rate_hz));
        let [input_ports, output_ports] = &mut self.ports;
        let inputs = self
            .inputs
            .iter_mut()
            .map(|input| InputChannel::variable(&mut input[..length]));
        let channels = AudioPortBufferType::f32_input_only(inputs);
        let inputs = input_ports.with_input_buffers([AudioPortBuffer {
            latency: 0,
            channels,
        }]);
        let outputs = self.outputs.iter_mut().map(|output| &mut output[..length]);
        let channels = AudioPortBufferType::f32_output_only(outputs);
        let mut outputs = output_ports.with_output_buffers([AudioPortBuffer {
            latency: 0,
            channels,
        }]);
        let (events, sent) = (&self.events.as_input(), &mut OutputEvents::void());
        let processor = self.processor.as_mut().unwrap();
        let result = run(&mut || {
            let transport = transport.as_ref();
            let status = processor.process(&inputs, &mut outputs, events, sent, None, transport);
            status.unwrap();
        });

        self.events.clear();
        for (output, samples) in self.outputs.iter().zip(audio) {
            samples[block.clone()].copy_from_slice(&output[..length]);
        }
        if let Some(transport) = self.transport.as_mut().filter(|now| now.playing) {
            transport.position += length as i64;
        }
        result
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.deactivate();
    }
}

fn transport_event(transport: &Transport, rate_hz: u32) -> TransportEvent {
    let seconds = |position: i64| SecondsTime::from_float(position as f64 / f64::from(rate_hz));
    let mut flags = TransportFlags::HAS_SECONDS_TIMELINE;
    flags.set(TransportFlags::IS_PLAYING, transport.playing);
    flags.set(TransportFlags::IS_LOOP_ACTIVE, transport.looped.is_some());
    let looped = transport.looped.clone().unwrap_or_default();
    let no_beats = BeatTime::from_int(0);
    TransportEvent {
        header: EventHeader::new_core(0, EventFlags::empty()),
        flags,
        song_pos_seconds: seconds(transport.position),
        loop_start_seconds: seconds(looped.start),
        loop_end_seconds: seconds(looped.end),
        song_pos_beats: no_beats,
        loop_start_beats: no_beats,
        loop_end_beats: no_beats,
        bar_start: no_beats,
        bar_number: 0,
        tempo: 0.0,
        tempo_inc: 0.0,
        time_signature_numerator: 0,
        time_signature_denominator: 0,
    }
}
