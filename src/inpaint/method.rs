//! The list of repair methods.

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
