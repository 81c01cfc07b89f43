//! What the plugin declares, and what it does with its default settings.

use clack_extensions::remote_controls::{PluginRemoteControls, RemoteControlsPageBuffer};
use clack_extensions::tail::TailLength;

use super::*;

const GAPS: [Range<usize>; 2] = [9001..9321, 15_000..15_100];

#[test]
fn the_parameters_keep_their_order_and_defaults() {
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
    let parameters = bouncing(&[]).parameters().into_iter();
    let shown: Vec<_> = parameters
        .map(|(_, name, text)| format!("{name} {text}"))
        .collect();
    assert_eq!(shown, expected);
}

#[test]
fn remote_controls_reach_every_parameter_but_lookahead() {
    let mut host = bouncing(&[]);
    let (pages, mut unreached) = (host.extension::<PluginRemoteControls>(), host.parameters());
    let plugin = host.instance.plugin_handle();
    for index in 0..pages.count(&plugin) {
        let mut buffer = RemoteControlsPageBuffer::new();
        let page = pages.get(&plugin, index, &mut buffer).unwrap();
        unreached.retain(|(id, ..)| !page.param_ids.contains(&Some(*id)));
    }
    assert!(matches!(&unreached[..], [(_, name, _)] if name == "Lookahead"));
}

#[test]
fn every_layout_delays_clean_audio_by_the_reported_latency_and_changes_no_bit() {
    let mut host = bouncing(&[]);
    let layouts: Vec<_> = host
        .layouts()
        .iter()
        .map(|(_, channels)| *channels)
        .collect();
    assert_eq!(layouts, [2, 1, 3, 4, 5, 6, 7, 8, 10, 12, 16]);
    for channels in layouts {
        host.activate(RATE_HZ, channels);
        let input = tones(channels, 5000);
        assert_changes(&input, &host.render(&input, &[]), &[]);
        assert_eq!(host.latency(), LATENCY);
        assert_eq!(host.tail(), TailLength::Finite(LATENCY as u32));
    }
    assert!(!host.restart_requested());
}

#[test]
fn a_bounce_equals_the_library_at_any_block_size() {
    let input = damaged(GAPS);
    let expected = library_repair(&input, Settings::default(), Vec::new());
    assert_restored(&expected);
    for block in [1, 61, 4096, 10_000] {
        let output = bouncing(&[]).render_at(&input, block, &[], Duration::ZERO);
        assert_changes(&expected, &output, &[]);
    }
}

#[test]
fn playback_equals_a_bounce() {
    // The longest reserve for computing, so that a busy machine is in time too.
    let (mut host, input) = (bouncing(&[("Lookahead", "1800")]), damaged(GAPS));
    let bounce = host.render(&input, &[]);
    assert_restored(&bounce);
    host.set_offline(false);
    for pause in [Duration::from_secs(BLOCK as u64) / RATE_HZ, Duration::ZERO] {
        host.activate(RATE_HZ, 2);
        assert_changes(&bounce, &host.render_at(&input, BLOCK, &[], pause), &[]);
    }
}

#[test]
fn a_bounce_that_is_announced_without_a_restart_waits_for_repairs() {
    let mut host = Host::new(&host::load_bundle());
    host.set("Lookahead", "100");
    host.activate(RATE_HZ, 2);
    host.set_offline(true);
    // One block is too short to show that the host is rendering ahead.
    let input: Audio = damaged([2000..2100])
        .iter()
        .map(|samples| samples[..2400].to_vec())
        .collect();
    let note = [(2000, Event::NoteOn(0)), (2100, Event::NoteOff(0))];
    assert_restored(&host.render_at(&input, 4096, &note, Duration::ZERO));
    assert!(!host.restart_requested());
}

#[test]
fn bypass_keeps_the_latency_and_difference_plays_only_the_repair() {
    let input = damaged(GAPS);
    assert_changes(
        &input,
        &bouncing(&[("Bypass", "On")]).render(&input, &[]),
        &[],
    );
    let mut difference = bouncing(&[("Listen", "Difference")]).render(&input, &[]);
    assert!(difference[0][..8900].iter().all(|sample| *sample == 0.0));
    for (sample, input) in difference.iter_mut().flatten().zip(input.concat()) {
        *sample += input;
    }
    assert_restored(&difference);
}

#[test]
fn a_new_lookahead_asks_once_for_a_restart_and_holds_until_then() {
    let (mut host, input) = (bouncing(&[]), tones(2, 3000));
    host.set("Lookahead", "20");
    for asks in [true, false] {
        assert_changes(&input, &host.render(&input, &[]), &[]);
        assert_eq!((host.latency(), host.restart_requested()), (LATENCY, asks));
    }
    host.activate(RATE_HZ, 2);
    assert_changes(&input, &host.render(&input, &[]), &[]);
    assert_eq!((host.latency(), host.restart_requested()), (320, false));
}

#[test]
fn the_latency_follows_the_rate_and_an_unsupported_rate_passes_the_audio() {
    let (mut host, input) = (bouncing(&[]), tones(2, 3000));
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
