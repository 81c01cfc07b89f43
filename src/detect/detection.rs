//! What the detector reports.

/// What a dropout looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Digital zeros.
    Zeros,
    /// Zeros under dither or hiss.
    Dither,
    /// The last good sample, held.
    Hold,
    /// A constant value unrelated to the signal.
    Stuck,
    /// NaN or infinity.
    NonFinite,
    /// Zeros with wrong samples at their edges.
    Flanked,
    /// A mute with ramps.
    Mute,
    /// An earlier block played again.
    Replay,
    /// A burst of noise.
    Burst,
    /// A gap blurred by later coding, resampling or filtering.
    Blurred,
    /// Silence or a repeat after which the audio resumes where it stopped.
    Inserted,
    /// A few wrong samples.
    Click,
    /// Wrong samples among good ones.
    Scattered,
    /// Audio from another place, between two breaks.
    WrongBlock,
    /// A block that plays five times or more.
    Loop,
    /// A join where samples are missing.
    Splice,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 16] = [
        Self::Zeros,
        Self::Dither,
        Self::Hold,
        Self::Stuck,
        Self::NonFinite,
        Self::Flanked,
        Self::Mute,
        Self::Replay,
        Self::Burst,
        Self::Blurred,
        Self::Inserted,
        Self::Click,
        Self::Scattered,
        Self::WrongBlock,
        Self::Loop,
        Self::Splice,
    ];

    /// The name in reports, marks files and saved projects.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zeros => "zeros",
            Self::Dither => "dither",
            Self::Hold => "hold",
            Self::Stuck => "stuck",
            Self::NonFinite => "non-finite",
            Self::Flanked => "flanked",
            Self::Mute => "mute",
            Self::Replay => "replay",
            Self::Burst => "burst",
            Self::Blurred => "blurred",
            Self::Inserted => "inserted",
            Self::Click => "click",
            Self::Scattered => "scattered",
            Self::WrongBlock => "wrong-block",
            Self::Loop => "loop",
            Self::Splice => "splice",
        }
    }
}

/// Damage in one channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    /// The channel, from 0.
    pub channel: usize,
    /// The first damaged sample.
    pub start: i64,
    /// The first good sample after it, or `None` while the damage goes on.
    pub end: Option<i64>,
    /// What the damage looks like.
    pub kind: Kind,
    /// How sure the detector is, from 0 to 1.
    pub confidence: f32,
}
