use std::fs;
use std::path::Path;

use super::*;
use crate::files::marks::Layout;
use crate::plugin::editor::exchange::Direction::{self, Export, Import};
use crate::plugin::saved::Action;

impl Rig {
    /// As if the user had chosen `path` in the system's dialog.
    fn transfer(&mut self, direction: Direction, path: &Path) {
        let choice = std::future::ready(Some(path.to_owned()));
        self.window
            .state_mut()
            .exchange
            .await_choice(direction, choice);
        self.wait_while(|app| app.exchange.is_busy());
    }
}

#[test]
fn exported_gaps_come_back_exactly_and_only_once() {
    let folder = tempfile::tempdir().unwrap();
    let mut source = Rig::with_gap();
    source.report(1..2, 60_000..60_100, Outcome::Repaired);
    source.report(0..1, 70_000..70_100, Outcome::Repaired);
    source.click("Ignore");
    source.transfer(Export(Layout::Native), &folder.path().join("take"));

    let mut rig = Rig::new(2);
    let expected = [
        Gap::marked(Channels::All, GAP),
        Gap::marked(Channels::One(1), 60_000..60_100),
    ];
    for message in ["Imported 2 marks", "skipped 2 already listed"] {
        rig.transfer(Import, &folder.path().join("take.csv"));
        assert!(rig.shows(message));
        assert_eq!(
            rig.listed(),
            expected.map(|gap| Mark::new(gap, Intent::Exact))
        );
    }
    rig.click("Undo");
    assert_eq!(rig.listed(), []);
}

#[test]
fn imported_labels_will_snap_to_the_damage() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("labels.txt");
    fs::write(&path, "1.0\t1.5\trange\n2.0\t2.0\tpoint\n").unwrap();
    let mut rig = Rig::new(2);
    rig.transfer(Import, &path);
    let label =
        |span, action: Action| Mark::new(Gap::marked(Channels::All, span), action.intent(rate()));
    assert_eq!(
        rig.listed(),
        [
            label(48_000..72_000, Action::Rough),
            label(96_000..96_960, Action::Point)
        ]
    );
}

#[test]
fn the_window_goes_on_while_a_dialog_is_open() {
    let mut rig = Rig::with_gap();
    rig.window
        .state_mut()
        .exchange
        .await_choice(Import, std::future::pending());
    rig.click("Ignore");
    assert_eq!(rig.listed().len(), 1);
}

#[test]
fn a_bad_or_missing_file_is_explained_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("bad.csv"),
        "start_sample,end_sample,channel\n1,9,\n5,x,\n",
    )
    .unwrap();
    let mut rig = Rig::new(2);
    for (name, error) in [
        ("bad.csv", "bad.csv: line 3"),
        ("absent.csv", "absent.csv: "),
    ] {
        rig.transfer(Import, &folder.path().join(name));
        assert!(rig.shows(error), "{name}");
    }
    assert_eq!(rig.listed(), []);
}

#[test]
fn an_export_replaces_only_the_list_that_was_chosen() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let read = |name| fs::read_to_string(path(name)).unwrap();
    for name in ["take.wav", "take.txt", "notes.csv"] {
        fs::write(path(name), "precious").unwrap();
    }
    let mut rig = Rig::with_gap();
    rig.transfer(Export(Layout::Native), &path("take.wav"));
    rig.transfer(Export(Layout::Audacity), &path("take.txt"));
    rig.transfer(Export(Layout::Native), &path("notes"));
    assert!(rig.shows("notes.csv already exists"));
    assert_eq!([read("take.wav"), read("notes.csv")], ["precious"; 2]);
    assert!(read("take.wav.csv").starts_with("start_sample,"));
    assert!(read("take.txt").starts_with("1.000000\t1.020000\t"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
}
