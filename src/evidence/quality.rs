//! Tells a usable face from a flat, noisy or blurred frame, or one with no face.

use super::average::Overlay;
use super::descriptor::{Scale, describe};
use super::face::Face;
use super::template::Template;
use super::{HEIGHT, WIDTH};
use crate::kernel::Simd;

/// Why a picture cannot identify anyone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Flat,
    Noise,
    Blurred,
    Faceless,
}

/// A picture is flat or noise only if each band across it is, since a covering may be either.
const BANDS: usize = 5;
/// The least curvature of a face, in grey levels. Even one lit only from the side has more.
const LEAST_CURVATURE: f32 = 1.0;
/// Noise curves as much over two pixels as over six. A face curves about a third as much.
const MOST_ROUGHNESS: f32 = 0.85;
/// Between a face of 48×40 pixels and one blurred by σ = 3.
const MOST_SMOOTHNESS: f32 = 0.34;
/// The least fit to the average face, of whichever half fits better.
const LEAST_FIT: f32 = 0.7;

impl Problem {
    /// What the pixels and their smoothness show at little cost. A probe with no face needs no
    /// more, since it agrees with nobody.
    pub(super) fn of_probe(simd: Simd, face: &Face, smoothness: f32) -> Option<Self> {
        let mut bands = [[0.0; 2]; BANDS];
        simd.vectorize(
            #[inline(always)]
            || {
                for (band, pixels) in bands
                    .iter_mut()
                    .zip(face.pixels().chunks(HEIGHT / BANDS * WIDTH))
                {
                    *band = [curvature(pixels, 2), curvature(pixels, 6)];
                }
            },
        );
        if bands.iter().all(|&[_, far]| far < LEAST_CURVATURE) {
            Some(Self::Flat)
        } else if bands
            .iter()
            .all(|&[near, far]| near >= MOST_ROUGHNESS * far)
        {
            Some(Self::Noise)
        } else {
            (smoothness > MOST_SMOOTHNESS).then_some(Self::Blurred)
        }
    }

    /// As for a probe, and also whether the picture shows at least half a face.
    pub fn of_enrolment(simd: Simd, face: &Face) -> Option<Self> {
        let smoothness = Template::of_field(simd, &describe(simd, face, Scale::Fine)).smoothness();
        Self::of_probe(simd, face, smoothness).or_else(|| {
            let overlay = Overlay::best(simd, face);
            let upper = overlay.fit(|spot| spot.down < 0.25);
            let lower = overlay.fit(|spot| spot.down >= 0.25);
            (upper.max(lower) < LEAST_FIT).then_some(Self::Faceless)
        })
    }
}

/// The mean size of the second difference down the picture, over `step` pixels.
#[inline(always)]
fn curvature(pixels: &[u8], step: usize) -> f32 {
    let (middle, below) = (&pixels[step * WIDTH..], &pixels[2 * step * WIDTH..]);
    let mut total = 0;
    for ((&a, &b), &c) in pixels.iter().zip(middle).zip(below) {
        total += u32::from((u16::from(a) + u16::from(c)).abs_diff(2 * u16::from(b)));
    }
    total as f32 / below.len() as f32
}
