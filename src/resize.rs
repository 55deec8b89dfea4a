//! Bilinear resampling of grey images, smoothed when they shrink.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};

/// Stretches `source` over `target`. Each is whole rows of its width, or the result is `None`.
pub fn resize(
    source: &[u8],
    source_width: usize,
    target: &mut [u8],
    target_width: usize,
) -> Option<()> {
    let size = |pixels: usize, width: usize| {
        let height = pixels.checked_div(width).filter(|&rows| rows > 0)?;
        Some((u32::try_from(width).ok()?, u32::try_from(height).ok()?))
    };
    let (width, height) = size(source.len(), source_width)?;
    let source = TypedImageRef::<U8>::from_buffer(width, height, source).ok()?;
    let (width, height) = size(target.len(), target_width)?;
    let mut target = TypedImage::from_buffer(width, height, target).ok()?;
    let bilinear = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
    Resizer::new()
        .resize_typed(&source, &mut target, &bilinear)
        .ok()
}
