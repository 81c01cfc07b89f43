//! The plugin as hosts see it: identity, layouts and life cycle.

use std::sync::Arc;

use nice_plug::prelude::*;

use super::params::LacunaParams;
use super::processor::Processor;

use super::timeline::HostTime;
use super::{SIDECHAIN_CHANNELS, editor, state};
use crate::dsp::SampleRate;
use crate::stream::{Format, Workers};

const fn layout(channels: u32) -> AudioIOLayout {
    AudioIOLayout {
        main_input_channels: NonZeroU32::new(channels),
        main_output_channels: NonZeroU32::new(channels),
        aux_input_ports: &[const { new_nonzero_u32(SIDECHAIN_CHANNELS as u32) }],
        names: PortNames {
            aux_inputs: &["Reference"],
            ..PortNames::const_default()
        },
        ..AudioIOLayout::const_default()
    }
}

/// The plugin.
#[derive(Default)]
pub struct Lacuna {
    params: Arc<LacunaParams>,

    /// The layout and set-up, while the plugin is active.
    setup: Option<(AudioIOLayout, BufferConfig)>,
    /// Missing at a sample rate that cannot be repaired, where the audio passes unchanged. It
    /// outlasts a deactivation, because Ardour restarts plugins on its audio thread to flush them.
    processor: Option<Processor>,
    /// The Lookahead that is in use, or for which a restart has been requested.
    lookahead_ms: f32,
}

impl Lacuna {
    /// Whether an activation repeats the current one in another mode. The bundles announce a
    /// bounce in this way, on the audio thread, if the host does so without a restart.
    fn changes_only_the_mode(&self, layout: &AudioIOLayout, config: &BufferConfig) -> bool {
        self.setup.is_some_and(|(active_layout, active)| {
            let process_mode = config.process_mode;
            active_layout == *layout
                && active.process_mode != process_mode
                && *config
                    == BufferConfig {
                        process_mode,
                        ..active
                    }
        })
    }
}

impl Plugin for Lacuna {
    const NAME: &'static str = "Lacuna";
    const VENDOR: &'static str = "Lacuna";
    const URL: &'static str = env!("CARGO_PKG_HOMEPAGE");
    const EMAIL: &'static str = "";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    /// Stereo comes first, because some hosts use only the first layout. CLAP hosts store a
    /// layout's place in the list, so new ones go at the end.
    const AUDIO_IO_LAYOUTS: &'static [AudioIOLayout] = &[
        layout(2),
        layout(1),
        layout(3),
        layout(4),
        layout(5),
        layout(6),
        layout(7),
        layout(8),
        layout(10),
        layout(12),
        layout(16),
        layout(9),
        layout(11),
        layout(13),
        layout(14),
        layout(15),
    ];
    const MIDI_INPUT: MidiConfig = MidiConfig::Basic;
    const SAMPLE_ACCURATE_AUTOMATION: bool = true;

    type Editor = editor::Editor;
    type SysExMessage = ();
    type BackgroundTask = ();

    fn params(&self) -> Arc<dyn Params> {
        self.params.clone()
    }

    fn editor(&mut self, _: AsyncExecutor<Self>) -> Option<Self::Editor> {
        editor::create(self.params.clone())
    }

    fn filter_state(state: &mut PluginState) {
        state::filter(state);
    }

    fn activate(
        &mut self,
        layout: &AudioIOLayout,
        config: &BufferConfig,
        context: &mut impl ActivateContext<Self>,
    ) -> bool {
        if self.changes_only_the_mode(layout, config) {
            self.setup = Some((*layout, *config));
            return true;
        }
        self.lookahead_ms = self.params.lookahead.value();
        match SampleRate::new(config.sample_rate.round() as u32) {
            Ok(rate) => {
                let channels = layout.main_output_channels.map_or(0, NonZeroU32::get);
                let Ok(format) = Format::new(rate, channels as usize, self.lookahead_ms) else {
                    return false;
                };
                // Threads that were started anew on an audio thread would inherit its priority.
                let _workers = Workers::shared();
                let shape = |format: Format| (format.rate(), format.channels());
                self.processor
                    .take_if(|processor| shape(processor.format()) != shape(format));
                let new = || Processor::new(format, &self.params);
                let processor = self.processor.get_or_insert_with(new);
                processor.set_lookahead(self.lookahead_ms);
                processor.start(config.max_buffer_size as usize);
                context.set_latency_samples(format.latency() as u32);
            }
            Err(error) => {
                nice_error!("Lacuna passes the audio unchanged: {error}");
                self.processor = None;
                self.params.shared.refuse(error);
                context.set_latency_samples(0);
            }
        }
        self.setup = Some((*layout, *config));
        true
    }

    fn reset(&mut self) {
        if let Some(processor) = &mut self.processor {
            processor.reset();
        }
    }

    fn process(
        &mut self,
        buffer: &mut Buffer,
        aux: &mut AuxiliaryBuffers,
        context: &mut impl ProcessContext<Self>,
    ) -> ProcessStatus {
        let (Some(processor), Some((_, config))) = (&mut self.processor, &self.setup) else {
            return ProcessStatus::Normal;
        };
        let lookahead_ms = self.params.lookahead.value();
        if std::mem::replace(&mut self.lookahead_ms, lookahead_ms) != lookahead_ms {
            // CLAP lets the latency change only in an activation. VST3 hosts may answer the same
            // request by merely reading the latency again.
            if context.plugin_api() == PluginApi::Clap {
                context.request_restart();
            } else {
                processor.set_lookahead(lookahead_ms);
                context.set_latency_samples(processor.format().latency() as u32);
            }
        }

        let host = HostTime::new(context.transport(), config.process_mode, processor.lead());
        let notes = std::iter::from_fn(|| context.next_event());
        let sidechain = aux
            .inputs
            .first_mut()
            .map(Buffer::as_slice)
            .unwrap_or_default();
        processor.process(buffer.as_slice(), sidechain, host, notes);
        ProcessStatus::Tail(processor.format().latency() as u32)
    }

    fn deactivate(&mut self) {
        self.setup = None;
        self.reset();
    }
}

impl ClapPlugin for Lacuna {
    const CLAP_ID: &'static str = "lacuna.dropout-repair";
    const CLAP_DESCRIPTION: Option<&'static str> = Some("Finds audio dropouts and rebuilds them");
    const CLAP_MANUAL_URL: Option<&'static str> = None;
    const CLAP_SUPPORT_URL: Option<&'static str> = None;
    const CLAP_FEATURES: &'static [ClapFeature] = &[
        ClapFeature::AudioEffect,
        ClapFeature::Restoration,
        ClapFeature::Mono,
        ClapFeature::Stereo,
        ClapFeature::Surround,
    ];

    fn remote_controls(&self, context: &mut impl RemoteControlsContext) {
        let params = &self.params;
        context.add_section("Lacuna", |section| {
            section.add_page("Repair", |page| {
                page.add_param(&params.detect);
                page.add_param(&params.sensitivity);
                page.add_param(&params.method);
                page.add_param(&params.crossfade);
                page.add_param(&params.texture);
                page.add_param(&params.listen);
                page.add_param(&params.bypass);
            });
            section.add_page("Marks", |page| {
                page.add_param(&params.mark);
                page.add_param(&params.mark_channel);
                page.add_param(&params.mark_timing);
                page.add_param(&params.mark_length);
            });
        });
    }
}

impl Vst3Plugin for Lacuna {
    const VST3_CLASS_ID: [u8; 16] = *b"LacunaGapRepair1";
    const VST3_SUBCATEGORIES: &'static [Vst3SubCategory] =
        &[Vst3SubCategory::Fx, Vst3SubCategory::Restoration];
}

nice_export_clap!(Lacuna);
nice_export_vst3!(Lacuna);
