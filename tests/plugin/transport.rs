//! The gap list on the host's timeline, through loops, seeks and stops.

use super::*;

const GAP: Range<usize> = 9001..9321;
const REPAIRED: [(usize, usize); 1] = [(GAP.start, GAP.end)];

fn part(audio: &Audio, span: Range<usize>) -> Audio {
    audio
        .iter()
        .map(|samples| samples[span.clone()].to_vec())
        .collect()
}

fn join(parts: &[Audio]) -> Audio {
    let channel = |channel: usize| {
        parts
            .iter()
            .flat_map(|part| part[channel].clone())
            .collect()
    };
    (0..parts[0].len()).map(channel).collect()
}

fn a_listed_gap_is_repaired_in_every_pass_of_a_loop_and_after_a_seek_into_it(api: Api) {
    let (mut host, timeline) = (marks_only(api), damaged([GAP]));
    host.list(GAP, "repair");
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for span in [6000..12_000, 6000..12_000, 9101..12_000, 12_500..LENGTH] {
        host.seek(span.start as i64);
        let input = part(&timeline, span);
        outputs.push(host.feed(&input));
        inputs.push(input);
    }
    let (input, output) = (join(&inputs), join(&outputs));
    let output = part(&output, LATENCY..output[0].len());
    let input = part(&input, 0..output[0].len());
    assert_changes(
        &input,
        &output,
        &[(3001, 3321), (9001, 9321), (12_000, 12_220)],
    );
    assert_changes(&part(&output, 0..6000), &part(&output, 6000..12_000), &[]);
}

fn with_output_timing_the_input_wraps_at_the_end_of_a_loop_before_the_position_does(api: Api) {
    let (mut host, timeline) = (marks_only(api), damaged([GAP]));
    host.set("Mark Timing", "Output");
    host.list(GAP, "repair");
    host.transport.as_mut().unwrap().looped = Some(6000..18_000);
    let ahead = join(&[
        part(&timeline, 14_000..18_000),
        part(&timeline, 6000..14_000),
    ]);
    let mut pass = || {
        host.seek(6000);
        host.feed(&ahead)
    };
    pass();
    assert_changes(&part(&timeline, 6000..18_000), &pass(), &[(3001, 3321)]);
}

fn an_ignored_gap_is_left_alone(api: Api) {
    let (mut host, input) = (
        bouncing(api, &[("Crossfade", "0")]),
        damaged([GAP, 15_000..15_200]),
    );
    host.list(15_000..15_200, "ignore");
    assert_changes(&input, &host.render(&input, &[]), &REPAIRED);
}

fn a_listed_label_snaps_to_the_damage(api: Api) {
    let input = damaged([GAP]);
    for (drawn, action) in [(8900..9400, "rough"), (9100..9120, "point")] {
        let mut host = marks_only(api);
        host.list(drawn, action);
        assert_changes(&input, &host.render(&input, &[]), &REPAIRED);
    }
}

fn input_to_a_stopped_host_is_repaired_but_not_by_the_list(api: Api) {
    let (mut host, input) = (bouncing(api, &[("Crossfade", "0")]), damaged([GAP]));
    host.list(4000..4500, "repair");
    host.set_offline(false);
    host.activate(RATE_HZ, 2);
    host.transport.as_mut().unwrap().playing = false;
    assert_changes(&input, &host.play(&input, &[GAP]), &REPAIRED);
}

/// Ardour sends the fade of its playback after it has stopped.
fn the_fade_of_a_host_that_stops_is_no_dropout(api: Api) {
    let mut host = bouncing(api, &[]);
    host.feed(&damaged([GAP]));
    host.transport.as_mut().unwrap().playing = false;
    let mut fade = tones(2, LENGTH);
    fade.iter_mut()
        .for_each(|samples| samples[1000..].fill(0.0));
    assert_changes(&fade, &host.render(&fade, &[]), &[]);
    assert_eq!(host.detections().len(), 2);
}

fn without_a_moving_position_the_timeline_counts_from_each_reset(api: Api) {
    let input = damaged([GAP]);
    let stuck = host::Transport {
        position: 0,
        playing: false,
        looped: None,
    };
    for transport in [None, Some(stuck)] {
        let mut host = marks_only(api);
        host.list(GAP, "repair");
        host.transport = transport;
        for _ in 0..2 {
            host.reset();
            assert_changes(&input, &host.render(&input, &[]), &REPAIRED);
        }
    }
}

fn a_listed_gap_keeps_its_time_at_another_rate(api: Api) {
    let mut host = marks_only(api);
    host.list(GAP, "repair");
    host.activate(2 * RATE_HZ, 2);
    let input = damaged([2 * GAP.start..2 * GAP.end]);
    assert_changes(
        &input,
        &host.render(&input, &[]),
        &[(2 * GAP.start, 2 * GAP.end)],
    );
}

fn a_gap_that_leaves_the_list_while_it_plays_ends_there(api: Api) {
    let (mut host, input) = (marks_only(api), damaged([4000..5000]));
    host.list(4000..20_000, "repair");
    let first = host.feed(&part(&input, 0..5000));
    host.list(40_000..40_001, "repair");
    let rest = host.feed(&part(&input, 5000..LENGTH));
    let output = part(&join(&[first, rest]), LATENCY..LENGTH);
    assert_changes(&part(&input, 0..LENGTH - LATENCY), &output, &[(4000, 5000)]);
}

#[test]
fn a_full_list_of_overlapping_marks_is_one_gap() {
    let (mut host, input) = (marks_only(Api::Clap), damaged([GAP]));
    let mark = |index: usize| {
        let start = GAP.start + index % 300;
        json!({"start": start, "end": start + 21, "rate": RATE_HZ, "channel": 0, "action": "repair"})
    };
    let marks = Value::from_iter((0..100_000).map(mark)).to_string();
    let state = host.edited_state(|state| state["fields"]["gaps"] = marks.into());
    assert!(host.load(&state));
    assert_changes(&input, &host.render(&input, &[]), &REPAIRED);
}

in_both_formats!(
    a_listed_gap_is_repaired_in_every_pass_of_a_loop_and_after_a_seek_into_it,
    with_output_timing_the_input_wraps_at_the_end_of_a_loop_before_the_position_does,
    an_ignored_gap_is_left_alone,
    a_listed_label_snaps_to_the_damage,
    input_to_a_stopped_host_is_repaired_but_not_by_the_list,
    the_fade_of_a_host_that_stops_is_no_dropout,
    without_a_moving_position_the_timeline_counts_from_each_reset,
    a_listed_gap_keeps_its_time_at_another_rate,
    a_gap_that_leaves_the_list_while_it_plays_ends_there,
);
