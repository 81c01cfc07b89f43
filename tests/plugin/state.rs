//! Saving and loading.

use super::*;

/// As the first release wrote it. Every later one must read it.
const VERSION_1: &[u8] = include_bytes!("state-1.json");

fn parsed(state: &[u8]) -> Value {
    serde_json::from_slice(state).unwrap()
}

#[test]
fn version_1_loads_while_active_and_asks_for_its_lookahead() {
    let (mut host, input) = (bouncing(&[]), damaged([9001..9321]));
    assert!(host.load(VERSION_1));
    let values: Vec<_> = host
        .parameters()
        .into_iter()
        .map(|(.., text)| text)
        .collect();
    let expected = "Off|2|Input|35.0 ms|Off|70%|a-spain-mod|250 ms|0.0 ms|10%|Output|Off";
    assert_eq!(values.join("|"), expected);

    let output = host.render(&input, &[]);
    assert_eq!(changes(&input[0], &output[0]), []);
    assert_eq!(changes(&input[1], &output[1]), [(9001, 9321)]);
    assert!(host.restart_requested());
    host.activate(RATE_HZ, 2);
    assert_eq!(host.latency(), 4000);
}

#[test]
fn state_round_trips_through_another_instance_at_another_rate() {
    let (mut first, mut second) = (bouncing(&[]), Host::new(&host::load_bundle()));
    assert!(first.load(VERSION_1));
    first.activate(44_100, 2);
    assert!(second.load(&first.save()));
    assert_eq!(second.parameters(), first.parameters());
    for part in ["params", "fields"] {
        assert_eq!(parsed(&second.save())[part], parsed(VERSION_1)[part]);
    }
}

#[test]
fn the_ends_of_every_range_load_again() {
    let mut host = bouncing(&[]);
    for end in [0.0, 1.0] {
        for (id, ..) in host.parameters() {
            host.queue(0, Event::Parameter(id, end));
        }
        host.process(&mut tones(2, 1), 0..1);
        let state = host.save();
        assert!(host.load(&state), "{}", String::from_utf8_lossy(&state));
    }
}

#[test]
fn damaged_or_newer_state_is_refused_whole() {
    let mut host = bouncing(&[("Sensitivity", "33")]);
    host.list(100..200, "ignore");
    let before = host.save();
    let stored = String::from_utf8(VERSION_1.to_vec()).unwrap();
    for (good, bad) in [
        (r#""version": "1""#, r#""version": "2""#),
        (r#""version": "1","#, ""),
        (r#""bypass": {"bool": false},"#, ""),
        (r#"{"bool": false}"#, r#"{"f32": 1.0}"#),
        ("250.0", "4001.0"),
        ("35.0", "1e39"),
        (r#"{"i32": 2}"#, r#"{"i32": -1}"#),
        (r#"{"string": "output"}"#, r#"{"i32": 7}"#),
        ("a-spain-mod", "unheard-of"),
        ("27963", "27003"),
        ("27963", "9223372036854775807"),
        ("48000", "0"),
        (r#"\"channel\":2"#, r#"\"channel\":17"#),
        ("repair", "polish"),
        ("1200.0", "-5"),
    ] {
        assert!(stored.contains(good));
        assert!(
            !host.load(stored.replace(good, bad).as_bytes()),
            "{bad:?} for {good}"
        );
    }
    for length in 0..stored.trim_end().len() {
        assert!(!host.load(&VERSION_1[..length]));
    }
    assert_eq!(host.save(), before);
}

#[test]
fn mutated_state_loads_whole_or_not_at_all() {
    let (mut host, mut random) = (bouncing(&[]), fastrand::Rng::with_seed(3));
    let defaults = host.save();
    for _ in 0..2000 {
        let mut state = VERSION_1.to_vec();
        let [from, to] = [(); 2].map(|()| random.usize(..state.len()));
        state[to] = state[from];
        assert!(host.load(&defaults));
        if host.load(&state) {
            let loaded = parsed(&host.save());
            assert_eq!(loaded["params"]["detect"]["bool"], false);
            assert_ne!(loaded["fields"]["gaps"], "[]");
        } else {
            assert_eq!(host.save(), defaults);
        }
    }
}
