//! A grey picture brought to the method's size.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};

use super::{HEIGHT, WIDTH};

/// 160×128 grey pixels, row by row.
pub struct Face(Vec<u8>);

impl Face {
    /// Stretches a picture to the method's size. `None` if `pixels` is not whole rows of `width`.
    pub fn new(pixels: &[u8], width: usize) -> Option<Self> {
        let height = pixels.len().checked_div(width).filter(|&rows| rows > 0)?;
        let (width, height) = (width.try_into().ok()?, height.try_into().ok()?);
        let source = TypedImageRef::<U8>::from_buffer(width, height, pixels).ok()?;
        let mut face = vec![0; HEIGHT * WIDTH];
        let mut target = TypedImage::from_buffer(WIDTH as u32, HEIGHT as u32, &mut face).ok()?;
        let bilinear =
            ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
        Resizer::new()
            .resize_typed(&source, &mut target, &bilinear)
            .ok()?;
        Some(Self(face))
    }

    pub fn pixels(&self) -> &[u8] {
        &self.0
    }
}
