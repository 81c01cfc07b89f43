//! Any saved state is refused whole, or gives a sound gap list that can be saved and loaded again.

#![no_main]

use lacuna::dsp::SampleRate;
use lacuna::plugin::{Lacuna, LacunaParams};
use nice_plug::prelude::{Params, Plugin, PluginState};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut state) = serde_json::from_slice::<PluginState>(bytes) else {
        return;
    };
    Lacuna::filter_state(&mut state);
    if state.params.is_empty() {
        return assert_eq!(state.fields.len(), 1);
    }

    let params = LacunaParams::default();
    params.deserialize_fields(&state.fields);
    for hz in [8_000, 384_000] {
        let gaps = params.marks.all(SampleRate::new(hz).unwrap());
        assert!(gaps.iter().all(|mark| mark.gap.start < mark.gap.end));
    }
    state.fields = params.serialize_fields();
    Lacuna::filter_state(&mut state);
    assert!(!state.params.is_empty());
});
