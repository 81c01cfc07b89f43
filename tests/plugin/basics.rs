//! What the plugin declares, and what it does with its default settings.

use clack_extensions::remote_controls::{PluginRemoteControls, RemoteControlsPageBuffer};

use clack_host::utils::ClapId;

use super::*;
use crate::host::{Instance, Mode, clap::Clap};

const GAPS: [Range<usize>; 2] = [9001..9321, 15_000..15_100];

fn the_parameters_keep_their_order_and_defaults(api: Api) {
    let texture = format!("Texture {}%", (Settings::default().texture * 100.0).round());
    let expected = [
        "Mark Off",
        "Mark Channel All",
        "Mark Timing Auto",
        "Mark Length 20.0 ms",
        "Detect On",
        "Sensitivity 50%",
        "Method auto",
        "Lookahead 500 ms",
        "Crossfade 1.0 ms",
        &texture,
        "Listen Output",
        "Bypass Off",
    ];
    let parameters = bouncing(api, &[]).parameters().into_iter();
    let shown: Vec<_> = parameters
        .map(|(_, name, text)| format!("{name} {text}"))
        .collect();
    assert_eq!(shown, expected);
}

#[test]
fn remote_controls_reach_every_parameter_but_lookahead() {
    let mut host = Clap::new();
    let (pages, mut unreached) = (host.extension::<PluginRemoteControls>(), host.parameters());
    let plugin = host.instance.plugin_handle();
    for index in 0..pages.count(&plugin) {
        let mut buffer = RemoteControlsPageBuffer::new();
        let page = pages.get(&plugin, index, &mut buffer).unwrap();
        unreached.retain(|(id, ..)| !page.param_ids.contains(&Some(ClapId::new(*id))));
    }
    assert!(matches!(&unreached[..], [(_, name, _)] if name == "Lookahead"));
}

fn a_bounce_equals_the_library_at_any_block_size(api: Api) {
    let input = damaged(GAPS);
    let expected = library_repair(&input, Settings::default(), Vec::new());
    assert_restored(&expected);
    for block in [1, 61, 4096, 10_000] {
        let output = bouncing(api, &[]).render_with(&input, block, sending(&[]));
        assert_changes(&expected, &output, &[]);
    }
}

fn playback_equals_a_bounce(api: Api) {
    let (mut host, input) = (Host::new(api), damaged(GAPS));
    host.set_mode(Mode::Prefetch);
    host.activate(RATE_HZ, 2);
    let bounce = bouncing(api, &[]).render(&input, &[]);
    assert_changes(&bounce, &host.play(&input, &GAPS), &[]);
}

fn a_bounce_that_is_announced_without_a_restart_waits_for_repairs(api: Api) {
    let mut host = Host::new(api);
    host.set("Lookahead", "100");
    host.activate(RATE_HZ, 2);
    host.set_offline(true);

    let input: Audio = damaged([2000..2100])
        .iter()
        .map(|samples| samples[..2400].to_vec())
        .collect();
    let note = [(2000, Event::NoteOn(0)), (2100, Event::NoteOff(0))];
    assert_restored(&host.render_with(&input, 4096, sending(&note)));
    assert!(!host.requests().take_restart());
}

fn bypass_keeps_the_latency_and_difference_plays_only_the_repair(api: Api) {
    let input = damaged(GAPS);
    assert_changes(
        &input,
        &bouncing(api, &[("Bypass", "On")]).render(&input, &[]),
        &[],
    );
    let mut difference = bouncing(api, &[("Listen", "Difference")]).render(&input, &[]);
    assert!(difference[0][..8900].iter().all(|sample| *sample == 0.0));
    for (sample, input) in difference.iter_mut().flatten().zip(input.concat()) {
        *sample += input;
    }
    assert_restored(&difference);
}

fn the_latency_follows_the_rate_and_an_unsupported_rate_passes_the_audio(api: Api) {
    let (mut host, input) = (bouncing(api, &[]), tones(2, 3000));
    for (rate_hz, latency) in [
        (44_100, 22_050),
        (768_000, 0),
        (192_000, 96_000),
        (8000, 4000),
    ] {
        host.activate(rate_hz, 2);
        assert_eq!(host.latency(), latency);
        assert_changes(&input, &host.render(&input, &[]), &[]);
    }
}

in_both_formats!(
    the_parameters_keep_their_order_and_defaults,
    a_bounce_equals_the_library_at_any_block_size,
    playback_equals_a_bounce,
    a_bounce_that_is_announced_without_a_restart_waits_for_repairs,
    bypass_keeps_the_latency_and_difference_plays_only_the_repair,
    the_latency_follows_the_rate_and_an_unsupported_rate_passes_the_audio,
);
