//! The project's build tasks, run as `cargo xtask`.

mod bundle;
mod dist;
mod framework;
mod install;
mod notices;
mod project;

use anyhow::{Result, bail};

use project::Project;

const USAGE: &str = "Usage: cargo xtask COMMAND

  bundle lacuna [--release] [OPTIONS]  write Lacuna.vst3 and Lacuna.clap to target/bundled;
                                       the options go to cargo
  install                              bundle, then copy both to your plugin folders
  dist                                 write an archive of the bundles and the tool to target/dist
  bench [PART...] [FILE...]            bundle, then run the benchmark, or play audio files
                                       through the plugin and count its late gaps";

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["bundle", project::PACKAGE, ref options @ ..] => {
            bundle::bundle(&Project::open()?, options, &[])?;
        }
        ["install"] => install::install(&Project::open()?)?,
        ["dist"] => dist::dist(&Project::open()?)?,
        ["bench", ref options @ ..] => {
            bundle::bundle(&Project::open()?, &["--release"], &[])?;
            let mut bench = project::cargo();
            project::run(
                bench
                    .args(["bench", "--bench", "lacuna", "--"])
                    .args(options),
            )?;
        }
        ["help" | "--help" | "-h"] => println!("{USAGE}"),
        _ => bail!("unknown command `{}`\n\n{USAGE}", arguments.join(" ")),
    }
    Ok(())
}
