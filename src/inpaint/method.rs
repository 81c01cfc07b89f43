//! The list of repair methods, and what each of them runs.

use std::{fmt, str::FromStr};

/// How a gap is rebuilt. The order is stored in hosts' projects and never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Method {
    /// A blend of several fills, weighted by how well each predicts the audio nearby.
    #[default]
    Auto,
    /// Analysis-sparse inpainting over a learned dictionary.
    ASpainLearned,
    /// Synthesis-sparse inpainting over a learned dictionary.
    SSpainLearned,
    /// Analysis-sparse inpainting over the Gabor frame.
    ASpainMod,
    /// Synthesis-sparse inpainting over the Gabor frame.
    SSpainMod,
    /// Gap-wise autoregressive interpolation.
    Janssen,
    /// Trace-norm tensor completion.
    Halrtc,
    /// Weighted CP tensor factorisation.
    CpWopt,
    /// Bayesian CP tensor factorisation.
    Bcpf,
    /// Sparse coding of 3D patches.
    PatchTensor,
    /// A statistical model of all channels together.
    Spatial,
}

/// What the user chose for a repair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// How to rebuild.
    pub method: Method,
    /// How much unpredictable energy to restore, from 0 to 1.
    pub texture: f32,
    /// The most work that a gap may get.
    pub effort: Effort,
}

/// How much work a gap gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For a near deadline: Auto blends a few cheap fills.
    Brief,
    /// Auto blends fills of every kind, where the gap has recorded audio on both sides.
    Thorough,
}

/// How a channel is rebuilt from itself.
#[derive(Clone, Copy, Debug)]
pub enum Single {
    Auto,
    Janssen,
    Spain(Spain),
}

/// Which of the four SPAIN algorithms to run.
#[derive(Clone, Copy, Debug)]
pub struct Spain {
    /// The synthesis model in place of the analysis model.
    pub synthesis: bool,
    /// Whether to learn a basis from the audio around the gap.
    pub learned: bool,
}

/// How a channel is rebuilt from others.
#[derive(Clone, Copy, Debug)]
pub enum Multichannel {
    Spatial,
    Tensor(Completion),
}

/// How a tensor is completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    Halrtc,
    CpWopt,
    Bcpf,
    Patches,
}

/// A name that no [`Method`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no method `{0}`; the methods are {names}", names = Method::ALL.map(Method::name).join(", "))]
pub struct UnknownMethod(pub String);

impl Method {
    /// Every method, in the order that users see.
    pub const ALL: [Self; 11] = [
        Self::Auto,
        Self::ASpainLearned,
        Self::SSpainLearned,
        Self::ASpainMod,
        Self::SSpainMod,
        Self::Janssen,
        Self::Halrtc,
        Self::CpWopt,
        Self::Bcpf,
        Self::PatchTensor,
        Self::Spatial,
    ];

    /// What runs on a channel alone, and what is tried first with the others.
    pub(super) fn algorithms(self) -> (Single, Option<Multichannel>) {
        let spain = |synthesis, learned| (Single::Spain(Spain { synthesis, learned }), None);
        let tensor = |kind| (Single::Auto, Some(Multichannel::Tensor(kind)));
        match self {
            Self::Auto | Self::Spatial => (Single::Auto, Some(Multichannel::Spatial)),
            Self::ASpainLearned => spain(false, true),
            Self::SSpainLearned => spain(true, true),
            Self::ASpainMod => spain(false, false),
            Self::SSpainMod => spain(true, false),
            Self::Janssen => (Single::Janssen, None),
            Self::Halrtc => tensor(Completion::Halrtc),
            Self::CpWopt => tensor(Completion::CpWopt),
            Self::Bcpf => tensor(Completion::Bcpf),
            Self::PatchTensor => tensor(Completion::Patches),
        }
    }

    /// The name on the command line, in the plugin and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::ASpainLearned => "a-spain-learned",
            Self::SSpainLearned => "s-spain-learned",
            Self::ASpainMod => "a-spain-mod",
            Self::SSpainMod => "s-spain-mod",
            Self::Janssen => "janssen",
            Self::Halrtc => "halrtc",
            Self::CpWopt => "cp-wopt",
            Self::Bcpf => "bcpf",
            Self::PatchTensor => "3dpb-tc",
            Self::Spatial => "spatial",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        Self::ALL
            .into_iter()
            .find(|method| method.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownMethod(name.to_owned()))
    }
}
