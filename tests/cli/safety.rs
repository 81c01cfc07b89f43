//! Nothing is lost, and nothing half-written is left.

use crate::sandbox::{MARKED, Sandbox};

#[test]
fn an_input_is_never_replaced() {
    let sandbox = Sandbox::new();
    let before = [sandbox.read("in.wav"), sandbox.read("gap.csv")];
    for output in [
        "in.wav",
        "./in.wav",
        ".",
        "gap.csv",
        "out.wav --report gap.csv",
    ] {
        sandbox.refuses(
            &format!("repair in.wav --force {MARKED} -o {output}"),
            "is an input",
        );
    }
    sandbox.refuses("detect in.wav -o in.wav --force", "names an audio file");
    sandbox.refuses(
        "detect in.wav -o list.csv --report ./list.csv --force",
        "both an output and the report",
    );
    assert!([sandbox.read("in.wav"), sandbox.read("gap.csv")] == before);
}

#[test]
fn another_file_is_replaced_only_with_force_and_only_by_a_whole_result() {
    let sandbox = Sandbox::new();
    sandbox.write("old.wav", "precious");
    sandbox.refuses("repair in.wav -o old.wav", "--force");
    sandbox.refuses("repair in.wav -o new.wav --report gap.csv", "--force");
    sandbox.refuses("repair gap.csv -o old.wav --force", "no WAV");
    assert_eq!(sandbox.text("old.wav"), "precious");
    sandbox.run("repair in.wav -o old.wav --force");
    assert_eq!(sandbox.read("old.wav").len(), sandbox.read("in.wav").len());
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;
    use std::time::Duration;

    use crate::samples::Pcm;
    use crate::sandbox::Sandbox;

    #[test]
    fn a_link_to_the_input_is_the_input() {
        let sandbox = Sandbox::new();
        symlink("in.wav", sandbox.path("link.wav")).unwrap();
        sandbox.refuses("repair in.wav -o link.wav --force", "is an input");
        sandbox.refuses("repair link.wav -o in.wav --force", "is an input");
    }

    #[test]
    fn a_result_is_as_private_as_its_input_or_as_the_file_it_replaces() {
        let sandbox = Sandbox::new();
        let mode = |name| {
            fs::metadata(sandbox.path(name))
                .unwrap()
                .permissions()
                .mode()
                & 0o777
        };
        sandbox.write("old.wav", "");
        for (name, mode) in [("in.wav", 0o400), ("old.wav", 0o640)] {
            fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
        }
        sandbox.run("repair in.wav -o new.wav");
        sandbox.run("repair in.wav -o old.wav --force");
        assert_eq!((mode("new.wav"), mode("old.wav")), (0o600, 0o640));
    }

    /// A limit on the size of files makes writes fail as a full disk does.
    #[test]
    fn a_full_disk_leaves_no_file() {
        let sandbox = Sandbox::new();
        for output in ["out.wav", "out.flac"] {
            let mut shell = Command::new("sh");
            let script = r#"trap '' XFSZ; ulimit -f 20; exec "$0" repair in.wav -o "$1""#;
            shell.current_dir(sandbox.path("")).args([
                "-c",
                script,
                env!("CARGO_BIN_EXE_lacuna"),
                output,
            ]);
            sandbox.expect_refusal(shell, &format!("cannot write {output}"));
        }
    }

    #[test]
    fn ctrl_c_leaves_no_file() {
        let sandbox = Sandbox::new();
        // Hours of silence in a sparse file, so that the run is still going when the signal comes.
        sandbox.write("long.wav", Pcm::INT_16.wav(&[]));
        File::options()
            .write(true)
            .open(sandbox.path("long.wav"))
            .unwrap()
            .set_len(1 << 31)
            .unwrap();
        let before = sandbox.names("");
        let mut child = sandbox
            .command("repair long.wav -o out.flac --quiet")
            .spawn()
            .unwrap();
        while sandbox.names("") == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(sandbox.names(""), before);
    }
}
