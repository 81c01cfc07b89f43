//! The plugin as a VST3 host sees it. Like Ardour and JUCE, this one does not restart it on request.
//!
//! SAFETY, throughout: the calls follow VST3's order, and what they point to outlives them.

mod objects;

use std::cell::RefCell;
use std::io::Cursor;
use std::mem::zeroed;
use std::ptr;
use std::sync::LazyLock;

use libloading::Library;
use objects::{Events, Stream};
use vst3::Steinberg::Vst::ProcessContext_::StatesAndFlags_::*;
use vst3::Steinberg::Vst::*;
use vst3::Steinberg::*;
use vst3::{ComPtr, ComWrapper, Interface};

use super::{Block, Instance, MAX_BLOCK, Mode, Requests, Run};

/// In beats a minute. VST3 gives loops only in beats.
const TEMPO: f64 = 60.0;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let contents = super::bundled().join("Lacuna.vst3/Contents");
    let first_in = |folder: std::path::PathBuf| folder.read_dir().ok()?.next()?.ok();
    let mut folders = contents
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let library = folders.find_map(|folder| {
        first_in(folder).filter(|file| file.file_name().to_string_lossy().starts_with("Lacuna"))
    });
    unsafe { Library::new(library.unwrap().path()) }.unwrap()
});

pub struct Vst3 {
    component: ComPtr<IComponent>,
    processor: ComPtr<IAudioProcessor>,
    controller: ComPtr<IEditController>,
    requests: ComWrapper<Requests>,
    events: ComWrapper<Events>,
    mode: i32,
    is_active: bool,
}

#[track_caller]
fn succeed(result: tresult) {
    assert_eq!(result, kResultOk);
}

fn text(units: &[TChar]) -> String {
    String::from_utf16(units.split(|unit| *unit == 0).next().unwrap()).unwrap()
}

impl Vst3 {
    pub fn new() -> Self {
        type GetFactory = unsafe extern "system" fn() -> *mut IPluginFactory;
        unsafe {
            let get_factory = LIBRARY.get::<GetFactory>("GetPluginFactory").unwrap();
            let factory = ComPtr::from_raw(get_factory()).unwrap();
            let (mut class, mut object) = (zeroed(), ptr::null_mut());
            succeed(factory.getClassInfo(0, &mut class));
            succeed(factory.createInstance(
                class.cid.as_ptr(),
                IComponent::IID.as_ptr().cast(),
                &mut object,
            ));
            let component = ComPtr::<IComponent>::from_raw(object.cast()).unwrap();
            succeed(component.initialize(ptr::null_mut()));
            let controller: ComPtr<IEditController> = component.cast().unwrap();
            let requests = ComWrapper::new(Requests::default());
            succeed(controller.setComponentHandler(requests.as_com_ref().unwrap().as_ptr()));
            Self {
                processor: component.cast().unwrap(),
                component,
                controller,
                requests,
                events: ComWrapper::new(Events::new()),
                mode: ProcessModes_::kRealtime as i32,
                is_active: false,
            }
        }
    }
}

impl Instance for Vst3 {
    fn activate(&mut self, rate_hz: u32, channels: usize) {
        let mut setup = ProcessSetup {
            processMode: self.mode,
            symbolicSampleSize: SymbolicSampleSizes_::kSample32 as i32,
            maxSamplesPerBlock: MAX_BLOCK as i32,
            sampleRate: rate_hz.into(),
        };
        let speakers = (1 << channels) - 1;
        let (mut inputs, mut output) = ([speakers, SpeakerArr::kStereo], speakers);
        unsafe {
            succeed(self.processor.setBusArrangements(
                inputs.as_mut_ptr(),
                inputs.len() as i32,
                &mut output,
                1,
            ));
            succeed(self.processor.getBusArrangement(
                BusDirections_::kOutput as i32,
                0,
                &mut output,
            ));
            assert_eq!(output, speakers);
            succeed(self.processor.setupProcessing(&mut setup));
            succeed(self.component.setActive(1));
            succeed(self.processor.setProcessing(1));
        }
        self.is_active = true;
    }

    fn deactivate(&mut self) {
        if std::mem::take(&mut self.is_active) {
            unsafe { succeed(self.processor.setProcessing(0) | self.component.setActive(0)) };
        }
    }

    fn reset(&mut self) {
        unsafe { succeed(self.processor.setProcessing(0) | self.processor.setProcessing(1)) };
    }

    fn requests(&self) -> &Requests {
        &self.requests
    }

    fn set_mode(&mut self, mode: Mode) {
        self.mode = match mode {
            Mode::Realtime => ProcessModes_::kRealtime,
            Mode::Prefetch => ProcessModes_::kPrefetch,
            Mode::Offline => ProcessModes_::kOffline,
        } as i32;
    }

    fn latency(&mut self) -> usize {
        unsafe { self.processor.getLatencySamples() as usize }
    }

    fn tail(&mut self) -> usize {
        unsafe { self.processor.getTailSamples() as usize }
    }

    fn parameters(&mut self) -> Vec<(u32, String, String)> {
        let controller = &self.controller;
        let parameter = |index| unsafe {
            let (mut info, mut shown) = (zeroed(), [0; 128]);
            succeed(controller.getParameterInfo(index, &mut info));
            let value = controller.getParamNormalized(info.id);
            succeed(controller.getParamStringByValue(info.id, value, &mut shown));
            (
                info.id,
                text(&info.title),
                text(&shown) + &text(&info.units),
            )
        };
        (0..unsafe { controller.getParameterCount() })
            .map(parameter)
            .collect()
    }

    fn parse(&mut self, id: u32, text: &str) -> f64 {
        let (mut units, mut value) = (Vec::from_iter(text.encode_utf16().chain([0])), 0.0);
        succeed(unsafe {
            self.controller
                .getParamValueByString(id, units.as_mut_ptr(), &mut value)
        });
        value
    }

    fn announce(&mut self, id: u32, value: f64) {
        succeed(unsafe { self.controller.setParamNormalized(id, value) });
    }

    fn save(&mut self) -> Vec<u8> {
        let stream = ComWrapper::new(Stream(RefCell::default()));
        succeed(unsafe {
            self.component
                .getState(stream.as_com_ref().unwrap().as_ptr())
        });
        stream.0.take().into_inner()
    }

    fn restore(&mut self, json: &[u8]) -> bool {
        let stream = ComWrapper::new(Stream(RefCell::new(Cursor::new(json.to_vec()))));
        unsafe {
            self.component
                .setState(stream.as_com_ref().unwrap().as_ptr())
                == kResultOk
        }
    }

    fn run(&mut self, block: Block, run: Run) {
        self.events.fill(block.events);
        let mut pointers = [[ptr::null_mut(); 16]; 3];
        let bus = |channels: &mut [Vec<f32>], pointers: &mut [*mut f32]| {
            for (pointer, samples) in pointers.iter_mut().zip(&mut *channels) {
                *pointer = samples.as_mut_ptr();
            }
            AudioBusBuffers {
                numChannels: channels.len() as i32,
                silenceFlags: 0,
                __field0: AudioBusBuffers__type0 {
                    channelBuffers32: pointers.as_mut_ptr(),
                },
            }
        };
        let [input_pointers, sidechain_pointers, output_pointers] = &mut pointers;
        let (mut inputs, mut output) = (
            [
                bus(block.inputs, input_pointers),
                bus(block.sidechain, sidechain_pointers),
            ],
            bus(block.outputs, output_pointers),
        );
        let mut context = block.transport.map(|transport| {
            let beats = |position: i64| position as f64 / f64::from(block.rate_hz) * TEMPO / 60.0;
            let looped = transport.looped.clone().unwrap_or_default();
            let playing = if transport.playing { kPlaying } else { 0 };
            let looping = if transport.looped.is_some() {
                kCycleActive | kCycleValid
            } else {
                0
            };
            ProcessContext {
                state: (kTempoValid | kProjectTimeMusicValid | playing | looping) as _,
                sampleRate: block.rate_hz.into(),
                projectTimeSamples: transport.position,
                projectTimeMusic: beats(transport.position),
                cycleStartMusic: beats(looped.start),
                cycleEndMusic: beats(looped.end),
                tempo: TEMPO,
                ..unsafe { zeroed() }
            }
        });
        let mut data = ProcessData {
            processMode: self.mode,
            numSamples: block.length as i32,
            numInputs: 1 + i32::from(block.has_sidechain),
            numOutputs: 1,
            inputs: inputs.as_mut_ptr(),
            outputs: &mut output,
            inputParameterChanges: self.events.as_com_ref().unwrap().as_ptr(),
            inputEvents: self.events.as_com_ref().unwrap().as_ptr(),
            processContext: context.as_mut().map_or(ptr::null_mut(), ptr::from_mut),
            ..unsafe { zeroed() }
        };
        run(&mut || succeed(unsafe { self.processor.process(&mut data) }));
    }
}
