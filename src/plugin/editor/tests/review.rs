//! The window with the audio thread's real work behind it.

use egui::Key;

use super::*;
use crate::plugin::processor::Processor;
use crate::plugin::timeline::HostTime;

const LENGTH: usize = 3 * HZ as usize;
const LATENCY: usize = HZ as usize / 2;
/// The samples of an audition of `GAP`, which starts with the recording.
const HEARD: usize = GAP.end as usize + HZ as usize;
/// Where the fades at its ends have no effect.
const MIDDLE: Range<usize> = 1_000..HEARD - 1_000;

struct Studio {
    rig: Rig,
    processor: Processor,
    input: Vec<f32>,
}

impl Studio {
    /// A mono take has been played once with Detect off, and `GAP` is then marked.
    fn new() -> Self {
        let mut rig = Rig::new(1);
        Host::of(&rig.window.ctx)
            .lock()
            .set(&rig.params.detect, false);
        let mut random = fastrand::Rng::with_seed(1);
        let noisy = tone(0..LENGTH as i64)
            .into_iter()
            .map(|sample| sample + 0.01 * random.f32());
        let mut input: Vec<_> = noisy.collect();
        input[GAP.start as usize..GAP.end as usize].fill(0.0);
        let processor = Processor::new(format(1), &rig.params);
        rig.window.run();
        let mut studio = Self {
            rig,
            processor,
            input,
        };
        studio.bounce();
        let gaps = &mut studio.rig.window.state_mut().gaps;
        gaps.run(Command::Add(Gap::marked(Channels::All, GAP)))
            .unwrap();
        studio.settle();
        studio
    }

    fn settle(&mut self) {
        self.rig.wait_while(|app| app.review.is_busy());
    }

    fn process(&mut self, mut audio: Vec<f32>, playing: bool, offline: bool) -> Vec<f32> {
        for (index, block) in audio.chunks_mut(500).enumerate() {
            let position = Some(if playing { 500 * index as i64 } else { 0 });
            let host = HostTime {
                position,
                playing,
                offline,
                ..HostTime::default()
            };
            self.processor
                .process(&mut [block], &mut [], host, std::iter::empty());
        }
        audio
    }

    /// Returns the output without its latency, and stops the transport.
    fn bounce(&mut self) -> Vec<f32> {
        let output = self
            .process(self.input.clone(), true, true)
            .split_off(LATENCY);
        self.processor.reset();
        output
    }

    fn listen(&mut self, samples: usize) -> Vec<f32> {
        self.process(vec![0.0; samples], false, false)
    }

    fn press(&mut self, key: Key) {
        self.rig.press(Modifiers::NONE, key);
    }
}

#[test]
fn a_new_mark_is_repaired_at_once_and_heard_as_the_next_pass_will_have_it() {
    let mut studio = Studio::new();
    assert_eq!(studio.rig.rows()[0].1, State::Repaired);
    assert!(studio.rig.shows("Close-up waveform"));
    let [repaired, difference, original] = ["Repaired", "Difference", "Original"].map(|version| {
        studio
            .rig
            .window
            .get_by_role_and_label(egui::Role::RadioButton, version)
            .click();
        studio.rig.click("Play");
        let heard = studio.listen(HEARD + 1_000);
        assert!(
            heard[HEARD..].iter().all(|sample| *sample == 0.0),
            "it plays once"
        );
        studio.rig.window.run();
        heard
    });
    let bounce = studio.bounce();
    assert_ne!(bounce[MIDDLE], studio.input[MIDDLE]);
    assert!(repaired[MIDDLE] == bounce[MIDDLE] && original[MIDDLE] == studio.input[MIDDLE]);
    assert!(
        MIDDLE
            .into_iter()
            .all(|index| difference[index] == bounce[index] - studio.input[index])
    );
}

#[test]
fn keys_switch_a_loop_while_it_plays_and_step_to_the_next_gap() {
    let mut studio = Studio::new();
    let next = Mark::exact(Channels::All, 72_000..72_100);
    studio
        .rig
        .window
        .state_mut()
        .gaps
        .import(vec![next])
        .unwrap();
    studio.press(Key::ArrowUp);
    studio.press(Key::ArrowUp);
    studio.settle();
    studio.rig.click("Loop");
    studio.press(Key::Enter);
    assert_ne!(studio.listen(HEARD + 40_000)[48_500], 0.0);
    studio.press(Key::ArrowLeft);
    assert!(studio.listen(10_000)[1_000..] == studio.input[41_000..50_000]);
    studio.press(Key::ArrowDown);
    studio.settle();
    assert!(studio.listen(5_000)[1_000..] == studio.input[25_000..29_000]);
    studio.press(Key::Enter);
    assert_eq!(studio.listen(5_000)[1_000..], [0.0; 4_000]);
}

#[test]
fn an_audition_ends_with_the_first_sample_of_playback_or_a_bounce() {
    let mut studio = Studio::new();
    for (playing, offline) in [(true, false), (false, true)] {
        studio.rig.click("Play");
        assert_ne!(studio.listen(2_000)[1_999], 0.0);
        assert_eq!(
            studio.process(vec![0.0; 1_000], playing, offline),
            [0.0; 1_000]
        );
        assert_eq!(studio.listen(1_000), [0.0; 1_000]);
        studio.settle();
    }
}

#[test]
fn a_gaps_own_method_and_texture_redraw_its_close_up_and_reach_the_bounce() {
    let mut studio = Studio::new();
    let closeup = |studio: &Studio| studio.rig.window.state().review.closeup(0).unwrap();
    for (menu, entry) in [("Gap method", "janssen"), ("Gap texture", "Texture 100%")] {
        let before = closeup(&studio);
        studio.rig.click(menu);
        studio.rig.click(entry);
        studio.settle();
        assert!(closeup(&studio).after != before.after, "{entry}");
    }
    let Closeup { start, after, .. } = &*closeup(&studio);
    assert!(studio.bounce()[start.0 as usize..][..after.len()] == *after);
}

#[test]
fn the_spectrogram_is_made_once_and_again_where_the_audio_changes() {
    let mut studio = Studio::new();
    let textures = |studio: &Studio| {
        let manager = studio.rig.window.ctx.tex_manager();
        let manager = manager.read();
        let tiles = manager
            .allocated()
            .filter(|(_, texture)| texture.name == "timeline");
        tiles
            .map(|(id, _)| *id)
            .collect::<std::collections::BTreeSet<_>>()
    };
    studio.rig.click("Spectrogram");
    let first = textures(&studio);
    studio.input[110_000] = 0.9;
    studio.bounce();
    studio.settle();
    assert_eq!(
        (first.len(), textures(&studio).difference(&first).count()),
        (5, 1)
    );
    studio.rig.click("Spectrogram");
    assert!(textures(&studio).is_empty());
}
