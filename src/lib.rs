//! Lacuna finds audio dropouts and rebuilds them.
//!
//! ```
//! use lacuna::dsp::SampleRate;
//! use lacuna::stream::{self, Format, Settings};
//!
//! let chord = |n: usize| 0.3 * (n as f32 * 0.031).sin() + 0.2 * (n as f32 * 0.047).sin();
//! let mut audio = vec![(0..96_000).map(chord).collect::<Vec<f32>>()];
//! audio[0][50_000..50_960].fill(0.0);
//!
//! let format = Format::whole(SampleRate::new(48_000)?, 1)?;
//! let gaps = stream::repair(&mut audio, format, Settings::default(), Vec::new())?;
//!
//! assert_eq!((gaps[0].gap.start.0, gaps[0].gap.end.0), (50_000, 50_960));
//! assert!((audio[0][50_480] - chord(50_480)).abs() < 0.01);
//! assert_eq!(audio[0][49_000], chord(49_000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start with [`stream`], which serves clips, files and real time. With `default-features = false`
//! the crate holds only that, and [`dsp::SampleRate`].

#[cfg(feature = "marks")]
pub mod files;

pub mod dsp;
pub mod stream;

// For the project's own programs, tests and training tools. They can change in any release.
#[doc(hidden)]
pub mod detect;
#[doc(hidden)]
pub mod inpaint;
#[cfg(feature = "plugin")]
#[doc(hidden)]
pub mod plugin;
