//! Measures time and memory.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

pub struct Cost {
    /// Of all threads in this process.
    pub cpu: Duration,
    pub wall: Duration,
}

pub fn cost(work: impl FnOnce()) -> Cost {
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    work();
    Cost {
        cpu: cpu.elapsed(),
        wall: wall.elapsed(),
    }
}

pub fn ms(duration: Duration) -> f64 {
    1000.0 * duration.as_secs_f64()
}

/// A memory figure of a running process, such as `VmRSS`, in MB. Only Linux has it.
pub fn memory_mb(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    let kilobytes: f64 = line.split_whitespace().nth(1)?.parse().ok()?;
    Some(kilobytes * 1024.0 / 1e6)
}

/// The system's load over the last 1, 5 and 15 minutes. Only Linux has it here.
pub fn load() -> String {
    let figures = std::fs::read_to_string("/proc/loadavg").unwrap_or("unknown".into());
    Vec::from_iter(figures.split(' ').take(3)).join(", ")
}
