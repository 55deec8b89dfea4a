//! Which vector instructions the kernels use.

use std::sync::OnceLock;

/// A family of vector instructions, from the least to the most capable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Portable,
    /// Arm's 8-bit dot product.
    DotProd,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512 with VNNI. It implies [`Level::Avx2`].
    Vnni,
}

impl Level {
    const ALL: [Self; 4] = [Self::Portable, Self::DotProd, Self::Avx2, Self::Vnni];

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::DotProd => "dotprod",
            Self::Avx2 => "avx2",
            Self::Vnni => "vnni",
        }
    }

    fn is_supported(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(target_arch = "aarch64")]
            Self::DotProd => std::arch::is_aarch64_feature_detected!("dotprod"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            #[cfg(target_arch = "x86_64")]
            Self::Vnni => {
                Self::Avx2.is_supported()
                    && is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("avx512dq")
                    && is_x86_feature_detected!("avx512vl")
                    && is_x86_feature_detected!("avx512vnni")
            }
            _ => false,
        }
    }
}

/// Proof that this CPU supports a [`Level`]: there is no other way to construct one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(Level);

impl Simd {
    /// Every level that this CPU can run, the most capable last.
    pub fn supported() -> impl Iterator<Item = Self> {
        let levels = Level::ALL.into_iter();
        levels.filter(|level| level.is_supported()).map(Self)
    }

    /// The level that `OCCLUFACE_SIMD` names if this CPU has it, or else the most capable.
    pub fn active() -> Self {
        static ACTIVE: OnceLock<Simd> = OnceLock::new();
        *ACTIVE.get_or_init(|| {
            let wanted = std::env::var("OCCLUFACE_SIMD").unwrap_or_default();
            Self::supported()
                .find(|simd| simd.0.name() == wanted)
                .or_else(|| Self::supported().last())
                .unwrap_or(Self(Level::Portable))
        })
    }

    pub fn level(self) -> Level {
        self.0
    }

    /// Whether the level includes AVX2 and FMA.
    pub fn has_avx2(self) -> bool {
        matches!(self.0, Level::Avx2 | Level::Vnni)
    }

    /// Whether `mul_add` is an instruction inside [`Simd::vectorize`], not a slow library call.
    pub fn has_fma(self) -> bool {
        self.has_avx2() || cfg!(target_arch = "aarch64")
    }

    /// Runs plain Rust with the compiler free to use this level's vectors. That reaches only the
    /// code inlined into `work`, so mark it and what it calls `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2() {
            #[target_feature(enable = "avx2,fma")]
            fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `self` proves that the CPU has AVX2 and FMA.
            return unsafe { with_avx2(work) };
        }
        work()
    }
}
