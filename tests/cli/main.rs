//! The command line, tested through the real binary.

#![cfg(feature = "cli")]

mod batches;
mod commands;
mod foreign;
mod formats;
mod lengths;
mod lists;
mod lossy;
mod marks;
mod metadata;
mod references;
mod reports;
mod safety;
mod samples;
mod sandbox;
mod tags;
mod video;
