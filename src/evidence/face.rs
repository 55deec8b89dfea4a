//! A grey picture brought to the method's size.

use super::{HEIGHT, WIDTH};
use crate::resize::resize;

/// 160×128 grey pixels, row by row.
pub struct Face(Vec<u8>);

impl Face {
    /// Stretches a picture to the method's size. `None` if `pixels` is not whole rows of `width`.
    pub fn new(pixels: &[u8], width: usize) -> Option<Self> {
        let mut face = vec![0; HEIGHT * WIDTH];
        resize(pixels, width, &mut face, WIDTH)?;
        Some(Self(face))
    }

    pub fn pixels(&self) -> &[u8] {
        &self.0
    }
}
