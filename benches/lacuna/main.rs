//! Times the bundled plugin, the command line and the library: `cargo xtask bench [PART...]`.
//!
//! Run it on an idle machine. `--short` cuts the longest runs to a tenth.
//! An audio file in place of a part is played through the plugin, and its late gaps are counted.

mod audio;
mod command_line;
mod editor;
#[path = "../../tests/host/mod.rs"]
#[allow(dead_code, reason = "the host also serves the tests")]
mod host;
mod library;
mod live;
mod meter;
mod plugin;
mod references;
mod video;

use std::path::Path;

/// How long the longest runs are.
#[derive(Clone, Copy)]
struct Scale {
    divisor: usize,
}

type Part = (&'static str, fn(Scale));

const PARTS: &[Part] = &[
    ("callback", plugin::callback),
    ("instances", plugin::instances),
    ("array", plugin::array),
    ("methods", library::methods),
    ("scaling", library::scaling),
    ("dense", library::dense),
    ("marks", library::marks),
    ("editor", editor::frame),
    ("files", command_line::files),
    ("video", video::hour),
    ("archive", command_line::archive),
    ("holes", command_line::holes),
    ("references", references::align),
    ("soak", plugin::soak),
    ("call", live::call),
];

fn main() {
    let (flags, chosen): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with("--"));
    let names = Vec::from_iter(PARTS.iter().map(|&(name, _)| name));
    let files = Vec::from_iter(
        chosen
            .iter()
            .filter(|word| !names.contains(&word.as_str()))
            .map(Path::new),
    );
    if let Some(unknown) = files.iter().find(|file| !file.is_file()) {
        eprintln!(
            "there is no part or file `{}`; the parts are {}",
            unknown.display(),
            names.join(", ")
        );
        std::process::exit(2);
    }
    let divisor = if flags.iter().any(|flag| flag == "--short") {
        10
    } else {
        1
    };
    for &(name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("\n{name}");
            let took = meter::cost(|| run(Scale { divisor })).wall;
            println!("  ({took:.0?} in all; load {})", meter::load());
        }
    }
    for file in files {
        println!("\n{}", file.display());
        if let Err(error) = plugin::recording(file) {
            eprintln!("{}: {error}", file.display());
            std::process::exit(1);
        }
    }
}
