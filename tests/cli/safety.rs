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
    use std::fs::{self, Permissions};
    use std::io::Write;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::process::CommandExt;
    use std::process::{Child, ChildStdin, Command, Stdio};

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

    /// Starts a repair that inherits `action` for `signal`, and sends it that signal while it waits
    /// for the rest of its input, which it keeps in an unfinished file.
    fn signalled(
        sandbox: &Sandbox,
        signal: i32,
        action: libc::sighandler_t,
    ) -> (Child, ChildStdin) {
        let mut command = sandbox.command("repair - -o out.wav");
        command.env("TMPDIR", sandbox.path(""));
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, action);
                Ok(())
            });
        }
        let piped = command.stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        // No pipe holds this much, so the program has begun to read when this returns.
        let silence = [Pcm::INT_16.wav(&[]), vec![0; 2 << 20]].concat();
        input.write_all(&silence).unwrap();
        assert!(sandbox.names("")[0].ends_with(".part"));
        // SAFETY: the call touches no memory.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
        (child, input)
    }

    #[test]
    fn ctrl_c_a_hang_up_or_a_request_to_end_leaves_no_file() {
        for signal in [libc::SIGINT, libc::SIGHUP, libc::SIGTERM] {
            let sandbox = Sandbox::new();
            let (mut child, _unfinished_input) = signalled(&sandbox, signal, libc::SIG_DFL);
            assert_eq!(child.wait().unwrap().code(), Some(130));
            assert_eq!(sandbox.names(""), ["gap.csv", "in.wav"]);
        }
    }

    #[test]
    fn under_nohup_a_hang_up_is_ignored() {
        let sandbox = Sandbox::new();
        let (child, input) = signalled(&sandbox, libc::SIGHUP, libc::SIG_IGN);
        drop(input);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.stderr, b"- -> out.wav: no gaps\n");
        assert_eq!(sandbox.names(""), ["gap.csv", "in.wav", "out.wav"]);
    }
}
