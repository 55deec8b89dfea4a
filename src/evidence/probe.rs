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
