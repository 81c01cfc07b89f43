//! The detector on synthetic audio: every kind of damage is found, and clean audio is left alone.

mod clean;
mod damage;
mod listen;
mod signals;
mod streaming;
mod timing;
