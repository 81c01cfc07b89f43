//! Nothing is lost, and nothing half-written is left.

use crate::sandbox::{MARKED, Sandbox};

#[test]
fn an_input_is_never_replaced() {
    let sandbox = Sandbox::new();
    let before = [sandbox.read("in.wav"), sandbox.read("gap.csv")];
    for output in ["in.wav", "./in.wav", ".", "out.wav --report gap.csv"] {
        sandbox.refuses(
            &format!("repair in.wav --force {MARKED} -o {output}"),
            "is an input",
        );
    }
    sandbox.rejects(
        "repair in.wav --force --marks gap.csv -o gap.csv",
        "no format",
    );
    sandbox.rejects("detect in.wav -o in.wav --force", "names an audio file");
    sandbox.rejects(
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
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};
    use std::time::Duration;

    use crate::samples::Pcm;
    use crate::sandbox::Sandbox;

    #[test]
    fn a_link_to_the_input_is_the_input() {
        let sandbox = Sandbox::new();
        symlink("in.wav", sandbox.path("link.wav")).unwrap();
        sandbox.refuses("repair in.wav -o link.wav --force", "is an input");
        sandbox.refuses("repair link.wav -o in.wav --force", "is an input");
        // Two names for one file, as a file system that ignores case has.
        fs::hard_link(sandbox.path("in.wav"), sandbox.path("other.wav")).unwrap();
        sandbox.refuses("repair in.wav -o other.wav --force", "is an input");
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
            let script = r#"ulimit -f 20; exec "$0" repair in.wav -o "$1""#;
            shell.current_dir(sandbox.path("")).args([
                "-c",
                script,
                env!("CARGO_BIN_EXE_lacuna"),
                output,
            ]);
            sandbox.expect_refusal(shell, &format!("cannot write {output}"));
        }
    }

    /// Starts a long repair that inherits `action` for `signal`, and sends it that signal.
    fn signalled(sandbox: &Sandbox, signal: i32, action: libc::sighandler_t) -> Child {
        // Hours of silence in a sparse file, so that the run is still going when the signal comes.
        sandbox.write("long.wav", Pcm::INT_16.wav(&[]));
        File::options()
            .write(true)
            .open(sandbox.path("long.wav"))
            .unwrap()
            .set_len(1 << 31)
            .unwrap();
        let before = sandbox.names("");
        let mut command = sandbox.command("repair long.wav -o out.flac --quiet");
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, action);
                Ok(())
            });
        }
        let mut child = command.spawn().unwrap();
        while sandbox.names("") == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        send(&child, signal);
        child
    }

    fn send(child: &Child, signal: i32) {
        // SAFETY: the call touches no memory.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
    }

    #[test]
    fn ctrl_c_or_a_hang_up_leaves_no_file() {
        for signal in [libc::SIGINT, libc::SIGHUP] {
            let sandbox = Sandbox::new();
            let mut child = signalled(&sandbox, signal, libc::SIG_DFL);
            assert_eq!(child.wait().unwrap().code(), Some(130));
            assert_eq!(sandbox.names(""), ["gap.csv", "in.wav", "long.wav"]);
        }
    }

    #[test]
    fn under_nohup_a_hang_up_is_ignored() {
        let sandbox = Sandbox::new();
        let mut child = signalled(&sandbox, libc::SIGHUP, libc::SIG_IGN);
        std::thread::sleep(Duration::from_millis(300));
        assert_eq!(child.try_wait().unwrap(), None);
        send(&child, libc::SIGTERM);
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(sandbox.names(""), ["gap.csv", "in.wav", "long.wav"]);
    }
}
