//! A steady offset and drift.

/// How much later the reference is than the take, in ticks, while two steady clocks run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Line {
    /// The tick of the take at which the lag is `lag`.
    pub at: f64,
    pub lag: f64,
    /// What the lag gains with each tick.
    pub drift: f64,
}

impl Line {
    pub fn level(at: f64, lag: f64) -> Self {
        Self {
            at,
            lag,
            drift: 0.0,
        }
    }

    pub fn lag_at(self, tick: f64) -> f64 {
        self.lag + self.drift * (tick - self.at)
    }

    /// The tick of the reference for one of the take.
    pub fn follow(self, tick: f64) -> f64 {
        tick + self.lag_at(tick)
    }

    /// The line with the same drift through another point.
    pub fn through(self, at: f64, lag: f64) -> Self {
        Self { at, lag, ..self }
    }

    /// The line moved to meet an `earlier` one at a tick, if that takes less than `most`.
    pub fn meeting(self, earlier: Self, at: f64, most: f64) -> Self {
        let is_near = (self.lag_at(at) - earlier.lag_at(at)).abs() < most;
        if is_near {
            self.through(at, earlier.lag_at(at))
        } else {
            self
        }
    }
}
