//! A face, ready to be compared with many people.

use super::BLOCKS;
use super::field::{Field, Layers};
use super::template::Template;
use crate::kernel::Simd;

pub struct Probe {
    pub field: Field,
    /// The cells of the blocks where they are.
    pub unmoved: Layers<u8>,
    /// See [`Template::smoothness`].
    pub smoothness: f32,
}

impl Probe {
    pub fn new(simd: Simd, field: Field) -> Self {
        Self {
            unmoved: field.layers(&[[0, 0]; BLOCKS]),
            smoothness: Template::of_field(simd, &field).smoothness(),
            field,
        }
    }

    /// The same face, left for right.
    pub fn mirrored(&self, simd: Simd) -> Self {
        let field = self.field.mirrored(simd);
        Self {
            unmoved: field.layers(&[[0, 0]; BLOCKS]),
            smoothness: self.smoothness,
            field,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Face, HEIGHT, Scale, WIDTH, describe};
    use super::*;

    #[test]
    fn mirroring_a_probe_equals_describing_the_mirrored_face() {
        let (simd, mut rng) = (Simd::active(), fastrand::Rng::with_seed(4));
        let probe = |pixels: &[u8]| {
            Probe::new(
                simd,
                describe(simd, &Face::new(pixels, WIDTH).unwrap(), Scale::Fine),
            )
        };
        let mut pixels: Vec<u8> = (0..HEIGHT * WIDTH).map(|_| rng.u8(..)).collect();
        let mirrored = probe(&pixels).mirrored(simd).unmoved;
        pixels.chunks_mut(WIDTH).for_each(<[u8]>::reverse);
        let values = |layers: Layers<u8>| layers.into_iter().flatten().flatten().flatten();
        let pairs = values(mirrored).zip(values(probe(&pixels).unmoved));
        let errors: Vec<usize> = pairs.map(|(a, b)| a.abs_diff(b).into()).collect();
        // The whitening filter is an estimate, and so only nearly symmetric. Values run to ±43.
        assert!(errors.iter().sum::<usize>() < errors.len() / 2);
    }
}
