//! Builds the VST3 and CLAP bundles.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use nice_plug_xtask::CompilationTarget;

use crate::framework;
use crate::project::{self, PACKAGE, Project};

/// The bundles' names, as `bundler.toml` sets them.
pub const BUNDLES: [&str; 2] = ["Lacuna.vst3", "Lacuna.clap"];
/// Rust leaves a clean-up function on each host thread that calls the plugin. If Linux unmapped
/// the library, the host would crash when such a thread ends.
const STAY_LOADED: &str = "-Clink-arg=-Wl,-z,nodelete";
const PLIST: &str = "Contents/Info.plist";

/// Builds both bundles with these cargo options and returns their folder. With `universal`
/// targets, each holds the code of all of them.
pub fn bundle(project: &Project, options: &[&str], universal: &[&str]) -> Result<PathBuf> {
    let override_path = format!("paths={:?}", framework::patched(project)?);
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
    let version = project.package(PACKAGE)?.version.to_string();
    for name in BUNDLES {
        let bundle = staging.join("bundled").join(name);
        if bundle.join(PLIST).exists() {
            name_for_macos(&bundle, &version)?;
            nice_plug_xtask::maybe_codesign(&bundle, CompilationTarget::MacOSUniversal);
        }
    }
    let bundled = project.target().join("bundled");
    project::copy(&staging.join("bundled"), &bundled)?;
    eprintln!("The bundles are in {}", bundled.display());
    Ok(bundled)
}

/// Replaces the bundler's own identifier and version.
fn name_for_macos(bundle: &Path, version: &str) -> Result<()> {
    let format = bundle.extension().unwrap_or_default().display();
    let mut plist = fs::read_to_string(bundle.join(PLIST))?;
    for (old, new) in [
        ("<string>1.0.0<", format!("<string>{version}<")),
        (
            "com.nice-plug.lacuna",
            format!("lacuna.dropout-repair.{format}"),
        ),
    ] {
        ensure!(
            plist.contains(old),
            "the bundler's Info.plist has no `{old}`"
        );
        plist = plist.replace(old, &new);
    }
    Ok(fs::write(bundle.join(PLIST), plist)?)
}

/// For each build of a universal binary its `--target` option, or one build without.
pub fn target_options(universal: &[&str]) -> Vec<Option<String>> {
    if universal.is_empty() {
        return vec![None];
    }
    let options = universal.iter().map(|name| format!("--target={name}"));
    options.map(Some).collect()
}

#[cfg(test)]
mod tests {
    use nice_plug_xtask::{BundleType, maybe_create_macos_bundle_metadata};

    use super::*;

    #[test]
    fn a_macos_bundle_has_lacunas_name_and_version() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let (bundle, target) = (
            folder.path().join(BUNDLES[0]),
            CompilationTarget::MacOSUniversal,
        );
        fs::create_dir_all(bundle.join("Contents"))?;
        maybe_create_macos_bundle_metadata(PACKAGE, "Lacuna", &bundle, target, BundleType::Plugin)?;
        name_for_macos(&bundle, "0.7.3")?;
        let plist = fs::read_to_string(bundle.join(PLIST))?;
        assert!(plist.contains("<string>lacuna.dropout-repair.vst3</string>"));
        assert_eq!(plist.matches("<string>0.7.3</string>").count(), 2);
        assert!(!plist.contains("nice-plug"));
        Ok(())
    }
}
