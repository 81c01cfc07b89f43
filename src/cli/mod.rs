//! The command line: arguments, batches and messages. Finding and repairing are the library's.

mod args;
mod batch;
mod console;
mod demo;
mod destination;
mod detect;
mod evaluate;
mod lists;
mod output;
mod plan;
mod references;
mod render;
mod repair;
mod sdr;
mod timing;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use args::{Arguments, Command, WrongOptions};

/// The status with which the parser refuses options, too.
const WRONG_OPTIONS: u8 = 2;

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    run(Arguments::read().command).unwrap_or_else(|error| {
        console::error(&error);
        if error.is::<WrongOptions>() {
            ExitCode::from(WRONG_OPTIONS)
        } else {
            ExitCode::FAILURE
        }
    })
}

fn run(command: Command) -> Result<ExitCode> {
    output::discard_on_interrupt()?;
    if let Command::Repair(args::RepairArgs { common, .. })
    | Command::Detect(args::DetectArgs { common, .. }) = &command
    {
        rayon::ThreadPoolBuilder::new()
            .num_threads(common.threads())
            .build_global()?;
    }
    match command {
        Command::Repair(arguments) => repair::run(&arguments),
        Command::Detect(arguments) => detect::run(&arguments),
        Command::Evaluate(arguments) => evaluate::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Demo(arguments) => demo::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "lacuna", &mut script);
            console::print(|out| out.write_all(&script))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
