//! Tells a usable face from a flat, blurred or noisy frame.

use super::WIDTH;
use super::face::Face;
use crate::kernel::Simd;

/// Why a picture cannot identify anyone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Flat,
    Blurred,
    Noise,
    Faceless,
}

impl Problem {
    pub fn of_enrolment(simd: Simd, face: &Face) -> Option<Self> {
        let probe = super::probe::Probe::new(simd, super::describe(simd, face, super::Scale::Fine));
        Self::of_probe(simd, face, probe.smoothness)
            .or_else(|| (super::shows_a_face(simd, face)[0] < 0.2).then_some(Self::Faceless))
    }

    pub fn of_probe(simd: Simd, face: &Face, smoothness: f32) -> Option<Self> {
        let (near, far) = simd.vectorize(
            #[inline(always)]
            || (curvature(face, 2), curvature(face, 6)),
        );
        if far < 1.0 {
            Some(Self::Flat)
        } else if near > 0.85 * far {
            Some(Self::Noise)
        } else if smoothness > 0.34 {
            Some(Self::Blurred)
        } else {
            None
        }
    }
}

/// The mean size of the second difference down the picture, over `step` pixels.
#[inline(always)]
fn curvature(face: &Face, step: usize) -> f32 {
    let pixels = face.pixels();
    let (middle, below) = (&pixels[step * WIDTH..], &pixels[2 * step * WIDTH..]);
    let mut total = 0;
    for ((&a, &b), &c) in pixels.iter().zip(middle).zip(below) {
        total += u32::from((u16::from(a) + u16::from(c)).abs_diff(2 * u16::from(b)));
    }
    total as f32 / below.len() as f32
}
