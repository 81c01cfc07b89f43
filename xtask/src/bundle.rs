//! Builds the VST3 and CLAP bundles.

use std::path::PathBuf;

use anyhow::Result;

use crate::framework;
use crate::project::{self, PACKAGE, Project};

/// The bundles' names, as `bundler.toml` sets them.
pub const BUNDLES: [&str; 2] = ["Lacuna.vst3", "Lacuna.clap"];
/// Rust leaves a clean-up function on each host thread that calls the plugin. If Linux unmapped
/// the library, the host would crash when such a thread ends.
const STAY_LOADED: &str = "-Clink-arg=-Wl,-z,nodelete";

/// Builds both bundles with these cargo options and returns their folder. With `universal`
/// targets, each holds the code of all of them.
pub fn bundle(project: &Project, options: &[&str], universal: &[&str]) -> Result<PathBuf> {
    let override_path = format!("paths=[{:?}]", framework::patched(project)?);
    // The bundler would also pack the tool if it found it beside the library.
    let staging = project.target().join("staging");
    project::empty_folder(&staging)?;
    let named_target = options
        .iter()
        .skip_while(|option| !option.starts_with("--target"));
    let is_linux = match &named_target.take(2).copied().collect::<String>()[..] {
        "" => cfg!(target_os = "linux"),
        named => named.contains("-linux"),
    };
    for target in target_options(universal) {
        // The manifest lists no shared library, so this build and a plain one share no output file
        // and neither makes the other stale.
        let mut arguments = vec!["--lib", "--crate-type=cdylib", "--config", &override_path];
        arguments.extend(options.iter().copied().chain(target.as_deref()));
        if is_linux {
            arguments.extend(["--", STAY_LOADED]);
        }
        let library = project::build("rustc", &arguments)?;
        project::copy(
            &library,
            &staging.join(library.strip_prefix(project.target())?),
        )?;
    }
    let options: Vec<_> = options.iter().map(ToString::to_string).collect();
    nice_plug_xtask::bundle(&staging, PACKAGE, &options, !universal.is_empty())?;
    let bundled = project.target().join("bundled");
    project::copy(&staging.join("bundled"), &bundled)?;
    eprintln!("The bundles are in {}", bundled.display());
    Ok(bundled)
}

/// For each build of a universal binary its `--target` option, or one build without.
pub fn target_options(universal: &[&str]) -> Vec<Option<String>> {
    if universal.is_empty() {
        return vec![None];
    }
    let options = universal.iter().map(|name| format!("--target={name}"));
    options.map(Some).collect()
}
