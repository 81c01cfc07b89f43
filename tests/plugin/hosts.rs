//! The habits of real hosts, each of which once showed a fault.

use clack_extensions::surround::{PluginSurround, SurroundChannel, SurroundChannels};

use super::*;
use crate::host::Instance;
use crate::host::clap::Clap;

/// Plays one block, and then does what the plugin asks, as little of it as the format allows.
fn settle(host: &mut Host, api: Api) {
    host.process(&mut tones(2, BLOCK), 0..BLOCK);
    assert!(host.requests().take_restart());
    if api == Api::Clap {
        host.activate(RATE_HZ, 2);
    }
    host.seek(0);
}

fn lookahead_changes_while_running_and_when_state_is_loaded(api: Api) {
    let (mut host, input) = (bouncing(api, &[]), damaged([9001..9321]));
    let usual = host.save();
    host.render(&input, &[]);
    // Ardour never sends a parameter without automation with the audio.
    let Event::Parameter(lookahead, value) = host.change("Lookahead", "1000") else {
        unreachable!()
    };
    host.announce(lookahead, value);
    settle(&mut host, api);
    assert_eq!((host.latency(), host.tail()), (16_000, 16_000));
    assert_restored(&host.render(&input, &[]));

    assert!(host.load(&usual));
    settle(&mut host, api);
    assert_eq!(host.latency(), LATENCY);
    assert_restored(&host.render(&input, &[]));
    assert!(!host.requests().take_restart());
}

fn every_count_of_channels_is_delayed_by_the_reported_latency_and_tail(api: Api) {
    let mut host = bouncing(api, &[]);
    for channels in 1..=16 {
        host.activate(RATE_HZ, channels);
        assert_eq!((host.latency(), host.tail()), (LATENCY, LATENCY));
        let input = tones(channels, 5000);
        assert_changes(&input, &host.render(&input, &[]), &[]);
    }
    assert!(!host.requests().take_restart());
}

#[test]
fn clap_layouts_keep_their_places_and_name_their_speakers() {
    use SurroundChannel::*;
    let mut clap = Clap::new();
    let counts: Vec<_> = clap.layouts().iter().map(|(_, count)| *count).collect();
    assert_eq!(counts[..11], [2, 1, 3, 4, 5, 6, 7, 8, 10, 12, 16]);
    let surround: PluginSurround = clap.extension();
    for channels in 3..=16 {
        clap.activate(RATE_HZ, channels);
        clap.deactivate();
        let (plugin, mut buffer) = (clap.instance.plugin_handle(), [0; 32]);
        let map = surround.get_channel_map(&plugin, false, 0, &mut buffer);
        let map: Vec<_> = (0..map.channel_count())
            .map(|index| map.get(index).unwrap())
            .collect();
        let mask: SurroundChannels = map.iter().copied().collect();
        assert_eq!(mask.bits().count_ones() as usize, channels);
        assert!(surround.is_channel_mask_supported(&plugin, mask));
        assert!(
            channels != 6
                || map
                    == [
                        FrontLeft,
                        FrontRight,
                        FrontCenter,
                        LowFrequency,
                        BackLeft,
                        BackRight
                    ]
        );
    }
}

fn automation_acts_on_the_audio_that_it_was_drawn_over(api: Api) {
    let input = damaged([3001..3200, 9001..9321, 15_000..15_100]);
    for (name, on, off) in [("Bypass", "On", "Off"), ("Detect", "Off", "On")] {
        let mut host = bouncing(api, &[("Crossfade", "0")]);
        let events = [
            (8000, host.change(name, on)),
            (10_000, host.change(name, off)),
        ];
        assert_changes(
            &input,
            &host.render(&input, &events),
            &[(3001, 3200), (15_000, 15_100)],
        );
    }

    let mut host = bouncing(api, &[]);
    let events = [(12_000, host.change("Listen", "Difference"))];
    let output = host.render(&input, &events);
    assert_eq!(output[0][11_000..12_000], input[0][11_000..12_000]);
    assert_eq!(output[0][12_200..13_000], [0.0; 800]);

    let usual = bouncing(api, &[]).render(&input, &[]);
    let mut host = bouncing(api, &[]);
    let events = [(9500, host.change("Method", "a-spain-mod"))];
    let changed = changes(&usual[0], &host.render(&input, &events)[0]);
    assert!(
        matches!(changed[..], [(14_900..=15_010, _), ..]),
        "{changed:?}"
    );
}

fn with_output_timing_bypass_acts_at_once(api: Api) {
    let input = damaged([3001..3200, 9001..9321]);
    let mut host = bouncing(api, &[("Crossfade", "0"), ("Mark Timing", "Output")]);
    let events = [(8000 + LATENCY, host.change("Bypass", "On"))];
    assert_changes(&input, &host.render(&input, &events), &[(3001, 3200)]);
}

/// Ardour starts one latency before the playhead, with the input already there.
fn a_listed_mark_within_the_first_latency_of_playback_is_repaired(api: Api) {
    let (mut host, timeline) = (marks_only(api), damaged([9001..9321]));
    host.set("Mark Timing", "Output");
    host.list(9001..9321, "repair");
    host.seek(3667);
    host.transport.as_mut().unwrap().playing = false;
    host.feed(&vec![vec![0.0; 1000]; 2]);
    host.seek(3667 - LATENCY as i64);
    host.transport.as_mut().unwrap().playing = true;
    let input: Audio = timeline
        .iter()
        .map(|samples| samples[3667..].to_vec())
        .collect();
    assert_changes(
        &input,
        &host.render(&input, &[]),
        &[(9001 - 3667, 9321 - 3667)],
    );
}

fn a_value_that_is_set_before_any_audio_is_saved(api: Api) {
    let (mut host, mut other) = (bouncing(api, &[]), Host::new(api));
    host.set("Sensitivity", "80");
    assert!(other.load(&host.save()));
    assert_eq!(other.parameters()[5].2, "80%");
    assert!(
        other.requests().take_rescan(),
        "the host would show the old values"
    );
}

/// VST3 hosts also tell a plugin of automation for display, at other times than it is heard.
#[test]
fn a_value_that_is_only_shown_marks_nothing() {
    let (mut host, input) = (marks_only(Api::Vst3), damaged([9001..9321]));
    let Event::Parameter(mark, on) = host.change("Mark", "On") else {
        unreachable!()
    };
    host.announce(mark, on);
    assert_changes(&input, &host.render(&input, &[]), &[]);
    host.save();
    assert_eq!(host.parameters()[0].2, "Off");
}

in_both_formats!(
    lookahead_changes_while_running_and_when_state_is_loaded,
    every_count_of_channels_is_delayed_by_the_reported_latency_and_tail,
    automation_acts_on_the_audio_that_it_was_drawn_over,
    with_output_timing_bypass_acts_at_once,
    a_listed_mark_within_the_first_latency_of_playback_is_repaired,
    a_value_that_is_set_before_any_audio_is_saved,
);
