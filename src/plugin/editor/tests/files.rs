use std::fs;
use std::path::Path;

use egui::Key;

use super::*;
use crate::plugin::Action;

impl Rig {
    fn await_disk(&mut self) {
        self.window.step();
        while self.window.state().exchange.is_busy() {
            std::thread::sleep(std::time::Duration::from_millis(2));
            self.window.step();
        }
        self.window.run_steps(3);
    }

    fn choose(&mut self, label: &str) {
        self.window.get_by_label(label).click();
        self.await_disk();
    }

    /// Opens the dialog in the folder of `path` and enters the file's name.
    fn transfer(&mut self, direction: &str, path: &Path) {
        self.window.state_mut().exchange.folder = path.parent().map(Path::to_owned);
        self.choose(direction);
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.window
            .event(Event::Text(path.file_name().unwrap().display().to_string()));
        self.window.key_press(Key::Enter);
        self.await_disk();
    }
}

#[test]
fn exported_gaps_come_back_exactly_and_only_once() {
    let folder = tempfile::tempdir().unwrap();
    let mut source = Rig::with_gap();
    source.report(1..2, 60_000..60_100, Outcome::Repaired);
    source.report(0..1, 70_000..70_100, Outcome::Repaired);
    source.click("Ignore");
    source.transfer("Export", &folder.path().join("take"));

    let mut rig = Rig::new(2);
    let expected = [
        region(Channels::All, GAP),
        region(Channels::One(1), 60_000..60_100),
    ];
    for message in ["Imported 2 marks", "skipped 2 already listed"] {
        rig.transfer("Import", &folder.path().join("take.csv"));
        assert!(rig.shows(message));
        assert_eq!(
            rig.listed(),
            expected.map(|region| region.listed(Action::Repair))
        );
    }
    rig.click("Undo");
    assert_eq!(rig.listed(), []);
}

#[test]
fn labels_are_picked_from_a_folder_and_will_snap_to_the_damage() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("takes")).unwrap();
    fs::write(
        folder.path().join("takes/labels.txt"),
        "1.0\t1.5\trange\n2.0\t2.0\tpoint\n",
    )
    .unwrap();
    let mut rig = Rig::new(2);
    rig.window.state_mut().exchange.folder = Some(folder.path().to_owned());
    for label in ["Import", "takes", "labels.txt", "Open"] {
        rig.choose(label);
        rig.window.run_steps(20);
    }
    let range = region(Channels::All, 48_000..72_000).listed(Action::Rough);
    let point = region(Channels::All, 96_000..96_960).listed(Action::Point);
    assert_eq!(rig.listed(), [range, point]);
}

#[test]
fn a_file_is_replaced_only_after_asking() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.csv");
    fs::write(&path, "precious").unwrap();
    let mut rig = Rig::with_gap();
    rig.transfer("Export", &folder.path().join("notes"));
    assert!(rig.shows("notes.csv already exists"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
    rig.choose("Replace");
    assert!(fs::read_to_string(&path).unwrap().contains("48000,48960,"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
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
        rig.transfer("Import", &folder.path().join(name));
        assert!(rig.shows(error), "{name}");
        rig.choose("Cancel");
    }
    assert_eq!(rig.listed(), []);
}

#[test]
fn the_name_picks_the_layout_and_never_that_of_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    fs::write(folder.path().join("take.wav"), "audio").unwrap();
    let mut rig = Rig::with_gap();
    rig.transfer("Export", &folder.path().join("take.wav"));
    rig.transfer("Export", &folder.path().join("take.txt"));
    assert_eq!(read("take.wav"), "audio");
    assert!(read("take.wav.csv").starts_with("start_sample,"));
    assert!(read("take.txt").starts_with("1.000000\t1.020000\t"));
}
