//! Packs a release: both bundles, the tool, the manual and the licence notices.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::bundle::{self, BUNDLES};
use crate::notices;
use crate::project::{self, PACKAGE, Project};

const MACOS_TARGETS: [&str; 2] = ["x86_64-apple-darwin", "aarch64-apple-darwin"];
const OPTIONS: [&str; 2] = ["--release", "--locked"];

pub fn dist(project: &Project) -> Result<()> {
    let (universal, architecture) = match OS {
        "macos" => (&MACOS_TARGETS[..], "universal"),
        _ => (&[][..], ARCH),
    };
    let version = &project.package(PACKAGE)?.version;
    let name = format!("{PACKAGE}-{version}-{OS}-{architecture}");
    let folder = project.target().join("dist").join(&name);
    project::empty_folder(&folder)?;

    fs::write(
        folder.join("THIRD-PARTY-NOTICES.txt"),
        notices::notices(project)?,
    )?;
    let bundled = bundle::bundle(project, &OPTIONS, universal)?;
    for name in BUNDLES {
        project::copy(&bundled.join(name), &folder.join(name))?;
    }
    build_tool(&folder.join(format!("{PACKAGE}{EXE_SUFFIX}")), universal)?;
    if OS == "macos" {
        for name in BUNDLES.into_iter().chain([PACKAGE]) {
            let mut sign = Command::new("codesign");
            project::run(sign.args(["--force", "--sign", "-"]).arg(folder.join(name)))?;
        }
    }
    for name in ["README.md", "LICENSE", "assets", "docs"] {
        project::copy(Path::new(name), &folder.join(name))?;
    }

    let archive = folder.with_added_extension("zip");
    pack(&folder, &name, &archive)?;
    eprintln!("Wrote {}", archive.display());
    Ok(())
}

fn build_tool(destination: &Path, universal: &[&str]) -> Result<()> {
    let build = |target: Option<String>| {
        let arguments = ["--bin", PACKAGE]
            .into_iter()
            .chain(OPTIONS)
            .chain(target.as_deref());
        project::build("build", &Vec::from_iter(arguments))
    };
    let tools = bundle::target_options(universal).into_iter().map(build);
    match &tools.collect::<Result<Vec<_>>>()?[..] {
        [tool] => project::copy(tool, destination),
        tools => {
            let mut lipo = Command::new("lipo");
            project::run(
                lipo.args(["-create", "-output"])
                    .arg(destination)
                    .args(tools),
            )
        }
    }
}

fn pack(folder: &Path, name: &str, archive: &Path) -> Result<()> {
    let mut zip = ZipWriter::new(File::create(archive)?);
    for (path, relative) in project::files(folder)? {
        let is_code = relative == Path::new(PACKAGE)
            || BUNDLES.iter().any(|bundle| relative.starts_with(bundle));
        let options =
            SimpleFileOptions::default().unix_permissions(if is_code { 0o755 } else { 0o644 });
        zip.start_file_from_path(Path::new(name).join(relative), options)?;
        std::io::copy(&mut File::open(path)?, &mut zip)?;
    }
    zip.finish()?;
    Ok(())
}
