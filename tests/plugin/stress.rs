//! Hosts that do everything, in any order and many times over.

use std::collections::VecDeque;

use super::*;

const LOOKAHEADS: [&str; 4] = ["5", "20", "100", "300"];

/// A host that acts at random, and the output that it expects.
struct Session {
    api: Api,
    host: Host,
    random: fastrand::Rng,
    /// The first channel's samples in the delay line.
    delayed: VecDeque<f32>,
    states: Vec<Vec<u8>>,
}

impl Session {
    fn new(api: Api, seed: u64) -> Self {
        // Only the second channel is ever marked, so the first must come through untouched.
        let mut host = bouncing(
            api,
            &[
                ("Detect", "Off"),
                ("Mark Channel", "2"),
                ("Lookahead", "100"),
            ],
        );
        host.set("Method", "a-spain-mod");
        let (random, states) = (fastrand::Rng::with_seed(seed), vec![host.save()]);
        let mut session = Self {
            api,
            host,
            random,
            delayed: VecDeque::new(),
            states,
        };
        session.restart();
        session
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn restart(&mut self) {
        let (rate_hz, channels) = (self.pick(&[8000, 22_050, 48_000]), self.pick(&[1, 2, 2, 4]));
        self.host.activate(rate_hz, channels);
        self.expect_silence();
    }

    fn expect_silence(&mut self) {
        self.delayed = vec![0.0; self.host.latency()].into();
    }

    fn act(&mut self) {
        match self.random.u32(..40) {
            0 => self.restart(),
            1 => {
                self.host.reset();
                self.expect_silence();
            }
            2..=4 => {
                let position = self.pick(&[0, -5000, 12_345, 1 << 40]);
                let looped = self
                    .random
                    .bool()
                    .then(|| 0..self.random.i64(..20_000) % 20_000);
                let playing = self.random.u32(..4) > 0;
                self.host.transport = Some(host::Transport {
                    position,
                    playing,
                    looped,
                });
            }
            5 => self.host.transport = None,
            6 => self.host.set_offline(self.random.bool()),
            7 => self.states.push(self.host.save()),
            8 => assert!(
                self.host
                    .load(&self.states[self.random.usize(..self.states.len())])
            ),
            9 => {
                let lookahead = self.pick(&LOOKAHEADS);
                self.host.set("Lookahead", lookahead);
            }
            _ => self.play_block(),
        }
        if self.host.requests().take_restart() && self.random.bool() {
            self.restart();
        }
    }

    fn random_event(&mut self) -> Event {
        let (name, text) = self.pick(&[
            ("Mark", "On"),
            ("Mark", "Off"),
            ("Mark", "Off"),
            ("Mark", "Off"),
            ("Mark Timing", "Input"),
            ("Mark Timing", "Output"),
            ("Mark Length", "1"),
            ("Mark Length", "50"),
            ("Crossfade", "0"),
            ("Crossfade", "10"),
            ("Texture", "100"),
            ("Bypass", "On"),
            ("Bypass", "Off"),
        ]);
        let change = self.host.change(name, text);
        self.pick(&[
            change,
            change,
            change,
            Event::NoteOn(2),
            Event::NoteOff(2),
            Event::NoteOff(2),
        ])
    }

    fn play_block(&mut self) {
        let any = self.random.usize(..600);
        let length = self.pick(&[0, 1, 64, any, any, any, host::MAX_BLOCK + 1]);
        let mut audio = tones(self.host.channels(), length);
        for samples in &mut audio {
            match self.random.u32(..20) {
                0 => samples.fill(self.pick(&[0.0, 1e-41, 0.5, f32::NAN, f32::INFINITY])),
                1 => samples.iter_mut().for_each(|sample| *sample *= 100.0),
                _ => {}
            }
        }
        if length > 0 && self.random.u32(..3) == 0 {
            let event = self.random_event();
            self.host.queue(self.random.usize(..length), event);
        }
        let finite = |sample: &f32| if sample.is_finite() { *sample } else { 0.0 };
        let (input, latency) = (audio[0].clone(), self.host.latency());
        self.host.process(&mut audio, 0..length);
        if self.host.latency() != latency {
            assert_eq!(
                self.api,
                Api::Vst3,
                "only VST3 lets the latency change while active"
            );
            self.expect_silence();
        }
        self.delayed.extend(input.iter().map(finite));
        assert!(audio.iter().flatten().all(|sample| sample.is_finite()));
        let expected: Vec<_> = self.delayed.drain(..length).collect();
        assert_eq!(changes(&expected, &audio[0]), []);
    }
}

fn any_sequence_of_host_actions_gives_finite_aligned_audio_that_is_untouched_outside_repairs(
    api: Api,
) {
    for seed in 0..3 {
        println!("seed {seed}");
        let mut session = Session::new(api, seed);
        (0..300).for_each(|_| session.act());

        // Whatever went before, the next dropout is repaired.
        let mut host = session.host;
        assert!(host.load(&bouncing(api, &[]).save()));
        host.set_offline(true);
        host.transport = None;
        host.activate(RATE_HZ, 2);
        assert_restored(&host.render(&damaged([9001..9321]), &[]));
    }
}

/// A number from the kernel's account of this process, where there is one.
fn status(name: &str) -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(name))?;
    line.split_whitespace().next()?.parse().ok()
}

#[test]
fn a_thousand_instances_with_repairs_in_flight_leave_nothing_behind() {
    // Other tests keep the library and its threads alive, so this one runs in its own process.
    const ALONE: &str = "LACUNA_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let name = "stress::a_thousand_instances_with_repairs_in_flight_leave_nothing_behind";
        let output = alone
            .args(["--exact", name])
            .env(ALONE, "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(
            output.status.success() && report.contains("1 passed"),
            "{report}"
        );
    }

    let threads = status("Threads:");
    let input = tones(2, 1400);
    let cycles = |count: usize| {
        for cycle in 0..count {
            let mut host = Host::new([Api::Clap, Api::Vst3][cycle % 2]);
            host.set("Lookahead", "100");
            host.activate(RATE_HZ, 2);
            // The job is planned 1,017 samples after the gap's start, and is not due by the end.
            let notes = [(300, Event::NoteOn(0)), (600, Event::NoteOff(0))];
            host.feed_with(&input, 1400, sending(&notes));
            (0..cycle % 10).for_each(|_| std::thread::yield_now());
        }
        status("VmRSS:").unwrap_or(0)
    };
    let (early_kb, late_kb) =
        std::thread::scope(|scope| scope.spawn(|| (cycles(200), cycles(800))).join().unwrap());
    assert!(
        late_kb < early_kb + 16_000,
        "memory grew from {early_kb} to {late_kb} kB"
    );

    // The kernel counts a thread for a moment after it has been joined.
    until(|| status("Threads:") == threads);
    // A host's thread that ends later still runs the library's clean-up.
    if let Ok(mapped) = std::fs::read_to_string("/proc/self/maps") {
        assert!(mapped.contains("Lacuna.clap"));
    }
}

in_both_formats!(
    any_sequence_of_host_actions_gives_finite_aligned_audio_that_is_untouched_outside_repairs,
);
