//! Copies the bundles to the folders in which hosts look for the user's plugins.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::bundle::{self, BUNDLES};
use crate::project::{self, Project};

pub fn install(project: &Project) -> Result<()> {
    let folders = folders()?;
    let bundled = bundle::bundle(project, &["--release"], &[])?;
    for (name, folder) in BUNDLES.into_iter().zip(folders) {
        let installed = folder.join(name);
        project::copy(&bundled.join(name), &installed)?;
        eprintln!("Installed {}", installed.display());
    }
    Ok(())
}

/// The per-user folders that the VST3 and CLAP specifications name, in the order of [`BUNDLES`].
fn folders() -> Result<[PathBuf; 2]> {
    let home = || env::home_dir().context("cannot find your home folder");
    let (parent, names) = match env::consts::OS {
        "windows" => {
            let local = env::var_os("LOCALAPPDATA").context("LOCALAPPDATA is not set")?;
            (
                PathBuf::from(local).join(r"Programs\Common"),
                ["VST3", "CLAP"],
            )
        }
        "macos" => (home()?.join("Library/Audio/Plug-Ins"), ["VST3", "CLAP"]),
        _ => (home()?, [".vst3", ".clap"]),
    };
    Ok(names.map(|name| parent.join(name)))
}
