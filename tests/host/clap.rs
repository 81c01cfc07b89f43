//! The plugin as a CLAP host sees it.

use std::ffi::CString;
use std::sync::atomic::Ordering;

use clack_extensions::audio_ports_config::{AudioPortsConfigBuffer, PluginAudioPortsConfig};
use clack_extensions::latency::{HostLatency, HostLatencyImpl, PluginLatency};
use clack_extensions::params::*;
use clack_extensions::render::{PluginRender, RenderMode};
use clack_extensions::state::PluginState;
use clack_extensions::tail::{PluginTail, TailLength};
use clack_host::events::EventFlags;
use clack_host::events::event_types::*;
use clack_host::extensions::{Extension, PluginExtensionSide};
use clack_host::prelude::*;
use clack_host::utils::{BeatTime, SecondsTime};

use super::{Block, Event, Instance, MAX_BLOCK, Mode, Requests, Run, Transport};

pub struct Handlers;

pub struct MainThread<'a>(&'a Requests);

impl HostHandlers for Handlers {
    type Shared<'a> = Requests;
    type MainThread<'a> = MainThread<'a>;
    type AudioProcessor<'a> = ();

    fn declare_extensions(builder: &mut HostExtensions<Self>, _: &Requests) {
        builder.register::<HostLatency>().register::<HostParams>();
    }
}

impl SharedHandler<'_> for Requests {
    fn request_restart(&self) {
        self.restart.store(true, Ordering::Relaxed);
    }
    fn request_process(&self) {}
    fn request_callback(&self) {}
}

impl<'a> MainThreadHandler<'a> for MainThread<'a> {}

impl HostLatencyImpl for MainThread<'_> {
    fn changed(&self) {}
}

impl HostParamsImplShared for Requests {
    fn request_flush(&self) {}
}

impl HostParamsImplMainThread for MainThread<'_> {
    fn rescan(&self, _: ParamRescanFlags) {
        self.0.rescan.store(true, Ordering::Relaxed);
    }
    fn clear(&self, _: ClapId, _: ParamClearFlags) {}
}

pub struct Clap {
    pub instance: PluginInstance<Handlers>,
    processor: Option<StartedPluginAudioProcessor<Handlers>>,
    events: EventBuffer,
    ports: [AudioPorts; 2],
}

impl Clap {
    pub fn new() -> Self {
        let bundle = super::bundled().join("Lacuna.clap");
        let library = match bundle.is_dir() {
            true => bundle.join("Contents/MacOS/Lacuna"),
            false => bundle,
        };
        // SAFETY: The library is this project's own plugin.
        let entry = unsafe { PluginEntry::load(library) }.unwrap();
        let info = HostInfo::new("Test host", "Lacuna", "", "1").unwrap();
        let id = c"lacuna.dropout-repair";
        let instance = PluginInstance::new(
            |_| Requests::default(),
            |requests| MainThread(requests),
            &entry,
            id,
            &info,
        );
        Self {
            instance: instance.unwrap(),
            processor: None,
            events: EventBuffer::with_capacity(256),
            ports: [(); 2].map(|()| AudioPorts::with_capacity(32, 2)),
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

    fn queue(&mut self, events: &[(usize, Event)]) {
        self.events.clear();
        let note = |key: u16| Pckn::new(0u16, 0u16, key, clack_host::events::Match::All);
        for &(offset, event) in events {
            let time = offset as u32;
            match event {
                Event::Parameter(id, value) => self.events.push(&ParamValueEvent::new(
                    time,
                    ClapId::new(id),
                    Pckn::match_all(),
                    value,
                )),
                Event::NoteOn(key) => self.events.push(&NoteOnEvent::new(time, note(key), 1.0)),
                Event::NoteOff(key) => self.events.push(&NoteOffEvent::new(time, note(key), 0.0)),
            }
        }
    }
}

impl Instance for Clap {
    fn activate(&mut self, rate_hz: u32, channels: usize) {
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
    }

    fn deactivate(&mut self) {
        if let Some(processor) = self.processor.take() {
            self.instance.deactivate(processor.stop_processing());
        }
    }

    fn reset(&mut self) {
        self.processor.as_mut().unwrap().reset();
    }

    fn requests(&self) -> &Requests {
        self.instance.access_shared_handler(|requests| requests)
    }

    fn set_mode(&mut self, mode: Mode) {
        let mode = match mode {
            Mode::Offline => RenderMode::Offline,
            Mode::Realtime | Mode::Prefetch => RenderMode::Realtime,
        };
        let render: PluginRender = self.extension();
        render.set(&self.instance.plugin_handle(), mode).unwrap();
    }

    fn latency(&mut self) -> usize {
        let latency: PluginLatency = self.extension();
        latency.get(&self.instance.plugin_handle()) as usize
    }

    fn tail(&mut self) -> usize {
        let tail: PluginTail = self.extension();
        match tail.get(&self.processor.as_mut().unwrap().plugin_handle()) {
            TailLength::Finite(samples) => samples as usize,
            TailLength::Infinite => usize::MAX,
        }
    }

    fn parameters(&mut self) -> Vec<(u32, String, String)> {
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
            (info.id.get(), text(info.name), text(value))
        };
        (0..params.count(&plugin)).map(parameter).collect()
    }

    fn parse(&mut self, id: u32, text: &str) -> f64 {
        let (params, text) = (
            self.extension::<PluginParams>(),
            CString::new(text).unwrap(),
        );
        params
            .text_to_value(&self.instance.plugin_handle(), ClapId::new(id), &text)
            .unwrap()
    }

    fn announce(&mut self, id: u32, value: f64) {
        self.queue(&[(0, Event::Parameter(id, value))]);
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
    }

    /// Without the length that precedes it.
    fn save(&mut self) -> Vec<u8> {
        let (state, mut bytes) = (self.extension::<PluginState>(), Vec::new());
        state
            .save(&self.instance.plugin_handle(), &mut bytes)
            .unwrap();
        bytes.split_off(size_of::<u64>())
    }

    fn restore(&mut self, json: &[u8]) -> bool {
        let bytes = [&(json.len() as u64).to_le_bytes(), json].concat();
        let state: PluginState = self.extension();
        state
            .load(&self.instance.plugin_handle(), &mut &bytes[..])
            .is_ok()
    }

    fn run(&mut self, block: Block, run: Run) {
        self.queue(block.events);
        let length = block.length;
        let transport = block
            .transport
            .map(|now| transport_event(now, block.rate_hz));
        let [input_ports, output_ports] = &mut self.ports;
        let inputs = input_ports.with_input_buffers([block.inputs, block.sidechain].map(|port| {
            let channels = port
                .iter_mut()
                .map(|input| InputChannel::variable(&mut input[..length]));
            AudioPortBuffer {
                latency: 0,
                channels: AudioPortBufferType::f32_input_only(channels),
            }
        }));
        let outputs = block.outputs.iter_mut().map(|output| &mut output[..length]);
        let channels = AudioPortBufferType::f32_output_only(outputs);
        let mut outputs = output_ports.with_output_buffers([AudioPortBuffer {
            latency: 0,
            channels,
        }]);
        let (events, sent) = (&self.events.as_input(), &mut OutputEvents::void());
        let processor = self.processor.as_mut().unwrap();
        run(&mut || {
            let status = processor.process(
                &inputs,
                &mut outputs,
                events,
                sent,
                None,
                transport.as_ref(),
            );
            status.unwrap();
        });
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
