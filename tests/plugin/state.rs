//! Saving and loading.

use super::*;

/// As the first release wrote it. Every later one must read it.
const VERSION_1: &[u8] = include_bytes!("state-1.json");
const VERSION_2: &[u8] = include_bytes!("state-2.json");

fn parsed(state: &[u8]) -> Value {
    serde_json::from_slice(state).unwrap()
}

fn version_1_loads_whole_while_active(api: Api) {
    let (mut host, input) = (bouncing(api, &[]), damaged([9001..9321]));
    assert!(host.load(VERSION_1));
    let values: Vec<_> = host
        .parameters()
        .into_iter()
        .map(|(.., text)| text)
        .collect();
    let expected = "Off|2|Input|35.0 ms|Off|70%|a-spain-mod|250 ms|0.0 ms|10%|Output|Off";
    assert_eq!(values.join("|"), expected);

    host.activate(RATE_HZ, 2);
    assert_eq!(host.latency(), 4000);
    let output = host.render(&input, &[]);
    assert_eq!(changes(&input[0], &output[0]), []);
    assert_eq!(changes(&input[1], &output[1]), [(9001, 9321)]);
}

fn state_round_trips_through_another_instance_at_another_rate(api: Api) {
    let (mut first, mut second) = (bouncing(api, &[]), Host::new(api));
    assert!(first.load(VERSION_1));
    first.activate(44_100, 2);
    assert!(second.load(&first.save()));
    assert_eq!(second.parameters(), first.parameters());
    let mut expected = parsed(VERSION_1);
    expected["fields"]["version"] = "2".into();
    expected["fields"]["detections"] = "[]".into();
    for part in ["params", "fields"] {
        assert_eq!(parsed(&second.save())[part], expected[part]);
    }
}

fn version_2_loads_whole(api: Api) {
    let mut host = Host::new(api);
    assert!(host.load(VERSION_2));
    host.activate(48_000, 2);
    for part in ["params", "fields"] {
        assert_eq!(parsed(&host.save())[part], parsed(VERSION_2)[part]);
    }
}

fn a_missing_parameter_gets_its_default_and_an_unknown_one_is_passed_over(api: Api) {
    let mut host = bouncing(api, &[]);
    let defaults = host.parameters();
    assert!(host.load(VERSION_1));
    let state = host.edited_state(|state| state["params"] = json!({"unheard-of": {"bool": true}}));
    assert!(host.load(&state));
    assert_eq!(host.parameters(), defaults);
}

fn detections_come_back_with_the_project(api: Api) {
    let (mut host, mut reopened) = (bouncing(api, &[]), Host::new(api));
    host.render(&damaged([9001..9321]), &[]);
    assert!(reopened.load(&host.save()));
    reopened.activate(RATE_HZ, 2);
    let mut found = reopened.detections();
    // The cut at the end may be listed too.
    found.retain(|gap| gap["start"].as_u64() < Some(20_000));
    assert_eq!(found.len(), 2);
    let [start, end, kind, outcome] =
        ["start", "end", "kind", "outcome"].map(|name| &found[1][name]);
    assert_eq!(
        json!([start, end, kind, outcome]),
        json!([9001, 9321, "zeros", "repaired"])
    );
    assert!(found[1]["confidence"].as_f64() > Some(0.5));
}

fn the_ends_of_every_range_load_again(api: Api) {
    let mut host = bouncing(api, &[]);
    for end in [0.0, 1.0] {
        for (id, ..) in host.parameters() {
            host.queue(0, Event::Parameter(id, end));
        }
        host.process(&mut tones(2, 1), 0..1);
        let state = host.save();
        assert!(host.load(&state), "{}", String::from_utf8_lossy(&state));
    }
}

fn damaged_or_newer_state_is_refused_whole(api: Api) {
    let mut host = bouncing(api, &[("Sensitivity", "33")]);
    host.list(100..200, "ignore");
    let before = host.save();
    let stored = String::from_utf8(VERSION_1.to_vec()).unwrap();
    for (good, bad) in [
        (r#""version": "1""#, r#""version": "3""#),
        (r#""version": "1","#, ""),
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

fn mutated_state_loads_whole_or_not_at_all(api: Api) {
    let (mut host, mut random) = (bouncing(api, &[]), fastrand::Rng::with_seed(3));
    let defaults = host.save();
    for _ in 0..2000 {
        let mut state = VERSION_1.to_vec();
        let [from, to] = [(); 2].map(|()| random.usize(..state.len()));
        state[to] = state[from];
        assert!(host.load(&defaults));
        if host.load(&state) {
            let loaded = parsed(&host.save());
            assert_ne!(loaded["params"], parsed(&defaults)["params"]);
            assert_ne!(loaded["fields"]["gaps"], "[]");
        } else {
            assert_eq!(host.save(), defaults);
        }
    }
}

in_both_formats!(
    version_1_loads_whole_while_active,
    state_round_trips_through_another_instance_at_another_rate,
    version_2_loads_whole,
    a_missing_parameter_gets_its_default_and_an_unknown_one_is_passed_over,
    detections_come_back_with_the_project,
    the_ends_of_every_range_load_again,
    damaged_or_newer_state_is_refused_whole,
    mutated_state_loads_whole_or_not_at_all,
);
