//! Repairs that have only a channel's own past and future to go by, on synthesised audio.

mod any_mask;
mod hard_cases;
mod holes;
mod outages;
mod signals;
mod texture;
