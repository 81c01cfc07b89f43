//! Messages. Results go to standard output, and all else to standard error.

use std::io::{self, Write};

/// Prints a message on one line, whatever the file names in it hold.
pub fn say(message: &str) {
    let printable = message.replace(char::is_control, "\u{fffd}");
    // With nobody listening, the work should still finish.
    let _ = writeln!(io::stderr(), "{printable}");
}

/// Prints an error with its causes.
pub fn error(error: &anyhow::Error) {
    say(&format!("error: {error:#}"));
}

/// Writes a result. A reader that stops early, such as `head`, is no error.
pub fn print(write: impl FnOnce(&mut io::StdoutLock) -> io::Result<()>) -> io::Result<()> {
    match write(&mut io::stdout().lock()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
