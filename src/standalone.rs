//! The plugin and its editor as an application, on a sound card or JACK.

use std::process::ExitCode;

fn main() -> ExitCode {
    match nice_plug::nice_export_standalone::<lacuna::plugin::Lacuna>() {
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    }
}
