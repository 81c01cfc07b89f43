//! Marks by automation and by MIDI.

use lacuna::stream::Channels;

use super::*;

const GAP: Range<usize> = 9001..9321;
const REPAIRED: [(usize, usize); 1] = [(GAP.start, GAP.end)];

fn a_sample_accurate_mark_is_exact_even_beside_the_edge_of_damage(api: Api) {
    let (mut host, input) = (marks_only(api), damaged([GAP, 15_350..15_700]));
    // The second starts with a block, and the host is known to be accurate by then.
    let events = host.automation([9011..9300, 60 * BLOCK..15_690]);
    let output = host.render(&input, &events);
    assert_changes(&input, &output, &[(9011, 9300), (15_360, 15_690)]);
    let marks = [9011..9300, 15_360..15_690].map(|span| Mark::exact(Channels::All, span));
    let settings = Settings {
        detect: false,
        crossfade_ms: 0.0,
        ..Settings::default()
    };
    assert_changes(
        &library_repair(&input, settings, marks.to_vec()),
        &output,
        &[],
    );
}

fn automation_that_is_read_once_a_block_snaps_to_the_damage(api: Api) {
    let input = damaged([GAP]);
    for blocks in [36..37, 35..36, 35..37] {
        let mut host = marks_only(api);
        let events = host.automation([blocks.start * BLOCK..blocks.end * BLOCK]);
        assert_changes(&input, &host.render(&input, &events), &REPAIRED);
    }
}

fn mark_channel_can_change_while_mark_is_on(api: Api) {
    let (mut host, input) = (marks_only(api), damaged([GAP]));
    host.set("Mark Channel", "2");
    let mut events = host.automation([GAP]);
    events.insert(1, (9100, host.change("Mark Channel", "1")));
    let output = host.render(&input, &events);
    assert_eq!(changes(&input[0], &output[0]), [(9100, GAP.end)]);
    assert_eq!(changes(&input[1], &output[1]), [(GAP.start, 9100)]);
}

fn a_note_marks_its_length_in_the_channel_of_its_key(api: Api) {
    use Event::{NoteOff, NoteOn};
    let input = damaged([GAP, 15_000..15_200, 20_000..20_100]);
    let events = [
        (GAP.start, NoteOn(0)),
        (GAP.end, NoteOff(0)),
        (15_000, NoteOn(1)),
        (15_050, NoteOn(2)),
        (15_100, NoteOff(1)),
        (15_200, NoteOff(2)),
        (20_000, NoteOn(60)),
        (20_000, NoteOn(3)),
        (20_100, NoteOff(60)),
        (20_100, NoteOff(3)),
    ];
    let output = marks_only(api).render(&input, &events);
    assert_eq!(
        changes(&input[0], &output[0]),
        [REPAIRED[0], (15_000, 15_100)]
    );
    assert_eq!(
        changes(&input[1], &output[1]),
        [REPAIRED[0], (15_050, 15_200)]
    );
}

fn a_note_without_length_takes_the_damage_near_it(api: Api) {
    let input = damaged([GAP]);
    let events = [(9050, Event::NoteOn(0)), (9050, Event::NoteOff(0))];
    assert_changes(&input, &marks_only(api).render(&input, &events), &REPAIRED);
}

fn mark_held_on_for_long_changes_nothing_after_its_release(api: Api) {
    let (mut host, input) = (marks_only(api), tones(2, 10 * LENGTH));
    let events = host.automation([5001..9 * LENGTH]);
    let output = host.render(&input, &events);
    assert!(output.concat().iter().all(|sample| sample.abs() < 1.0));
    let changed = changes(&input[0], &output[0]);
    assert!(changed[0].0 >= 5001 && changed[changed.len() - 1].1 <= 9 * LENGTH);
    assert!(
        changed
            .iter()
            .map(|(start, end)| end - start)
            .sum::<usize>()
            > 8 * LENGTH
    );
}

/// One pass in a host that aligns its position and its automation with the output.
fn output_aligned_pass(host: &mut Host, input: &Audio, mark: Option<Range<usize>>) -> Audio {
    let events = mark.map(|span| host.automation([span.start + LATENCY..span.end + LATENCY]));
    host.seek(-(LATENCY as i64));
    host.render(input, &events.unwrap_or_default())
}

fn with_output_timing_a_bounce_takes_the_end_from_the_damage_or_from_mark_length(api: Api) {
    let mut host = bouncing(
        api,
        &[
            ("Detect", "Off"),
            ("Mark Timing", "Output"),
            ("Mark Length", "10"),
        ],
    );
    let input = damaged([GAP]);
    let output = output_aligned_pass(&mut host, &input, Some(GAP.start..9020));
    assert_restored(&output);
    let changed = changes(&input[0], &output[0]);
    assert!(matches!(changed[..], [(9001, 9321..=9337)]), "{changed:?}");

    // No damage that the detector can see.
    let input = tones(2, LENGTH);
    let output = output_aligned_pass(&mut host, &input, Some(GAP));
    for (input, output) in input.iter().zip(&output) {
        let changed = changes(input, output);
        // Near its edges, the fill of a pure tone can be right to the last bit.
        assert!(
            matches!(changed[..], [(9001..=9009, 9153..=9177)]),
            "{changed:?}"
        );
    }
}

#[test]
fn with_output_timing_playback_remembers_a_mark_for_one_pass_and_a_bounce_does_not() {
    let (mut host, input) = (marks_only(Api::Clap), damaged([GAP]));
    host.set("Mark Timing", "Output");
    let bounce = output_aligned_pass(&mut host, &input, Some(GAP));
    assert_changes(&input, &bounce, &REPAIRED);
    host.set_offline(false);
    output_aligned_pass(&mut host, &input, Some(GAP));
    host.seek(-(LATENCY as i64));
    // The mark is sent as its gap comes in. A bounce from there on gives its repair time to finish.
    let second = host.render_with(&input, BLOCK, |host, span| {
        host.set_offline(span.start > GAP.end)
    });
    assert_changes(&bounce, &second, &[]);
    host.set_offline(false);
    assert_changes(&input, &output_aligned_pass(&mut host, &input, None), &[]);
    output_aligned_pass(&mut host, &input, Some(GAP));
    host.set_offline(true);
    assert_changes(&input, &output_aligned_pass(&mut host, &input, None), &[]);
}

fn a_note_counts_on_the_sample_of_a_parameter_change(api: Api) {
    let (mut host, input) = (marks_only(api), damaged([GAP]));
    let change = host.change("Mark Length", "30");
    let events = [
        (GAP.start, Event::NoteOn(0)),
        (GAP.start, change),
        (GAP.end, Event::NoteOff(0)),
        (GAP.end, change),
    ];
    assert_changes(&input, &host.render(&input, &events), &REPAIRED);
}

in_both_formats!(
    a_sample_accurate_mark_is_exact_even_beside_the_edge_of_damage,
    automation_that_is_read_once_a_block_snaps_to_the_damage,
    mark_channel_can_change_while_mark_is_on,
    a_note_marks_its_length_in_the_channel_of_its_key,
    a_note_without_length_takes_the_damage_near_it,
    mark_held_on_for_long_changes_nothing_after_its_release,
    with_output_timing_a_bounce_takes_the_end_from_the_damage_or_from_mark_length,
    a_note_counts_on_the_sample_of_a_parameter_change,
);
