//! The layout that the product kernels read.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::kernel::Simd;
use crate::kernel::statistics::sum_of_squares;

/// The kernels take this many pixels at a time.
pub(super) const STEP: usize = 32;

/// The longest stretch of a row that a kernel is given. Eight such stretches, widened to 16 bits,
/// fit a 32 KiB first-level cache, and no sum over one comes near overflowing an `i32`.
pub(super) const SLAB: usize = 52 * STEP;

/// A matrix of pixels whose rows are padded with zeros to a multiple of [`STEP`].
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct PixelRows {
    pub(super) data: Vec<u8>,
    pub(super) stride: usize,
}

impl PixelRows {
    pub fn zeros(rows: usize, pixels: usize) -> Self {
        let stride = pixels.max(1).next_multiple_of(STEP);
        Self {
            data: vec![0; rows * stride],
            stride,
        }
    }

    pub fn count(&self) -> usize {
        self.data.len() / self.stride
    }

    /// The rows, with their padding.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.data.chunks_exact(self.stride)
    }

    /// The rows, with their padding, which has to stay zero.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.data.chunks_exact_mut(self.stride)
    }

    /// Each row's product with itself.
    pub fn squared_norms(&self, simd: Simd) -> Vec<f64> {
        self.iter().map(|row| sum_of_squares(simd, row)).collect()
    }

    /// The stretch `slab` of every row.
    pub(super) fn slab(&self, slab: Range<usize>) -> impl Iterator<Item = &[u8]> + Clone {
        self.data
            .chunks_exact(self.stride)
            .map(move |row| &row[slab.clone()])
    }
}

/// Equal stretches of at most [`SLAB`] pixels that make up a row of `stride`.
pub(super) fn slabs(stride: usize) -> impl Iterator<Item = Range<usize>> {
    let width = stride
        .div_ceil(stride.div_ceil(SLAB))
        .next_multiple_of(STEP);
    (0..stride)
        .step_by(width)
        .map(move |start| start..stride.min(start + width))
}
