//! Lacuna finds audio dropouts and rebuilds them.

#[cfg(feature = "marks")]
pub mod files;
#[cfg(feature = "plugin")]
pub mod plugin;

pub mod detect;
pub mod dsp;
pub mod inpaint;
pub mod stream;
