//! A stack of faces, and the rectangular blocks that the papers' methods cut from it.

use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{Array2, ArrayView3};

use crate::kernel::products::PixelRows;
use crate::threads::Threads;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Block {
    pub top: usize,
    pub left: usize,
    pub height: usize,
    pub width: usize,
}

impl Block {
    pub fn pixels(self) -> usize {
        self.height * self.width
    }

    /// The block's rows in a row-major image that is `stride` pixels wide.
    #[inline]
    pub fn rows<T>(self, image: &[T], stride: usize) -> impl Iterator<Item = &[T]> {
        let starts = (self.top..self.top + self.height).map(move |row| row * stride + self.left);
        starts.map(move |start| &image[start..start + self.width])
    }
}

/// 8-bit grey images of one size, one after another, each row by row.
#[derive(Clone, Copy)]
pub struct Faces<'a> {
    pixels: &'a [u8],
    pub count: usize,
    pub height: usize,
    pub width: usize,
}

impl<'a> Faces<'a> {
    /// `None` unless `stack`, of shape (count, height, width), is in C order.
    pub fn new(stack: ArrayView3<'a, u8>) -> Option<Self> {
        let (count, height, width) = stack.dim();
        Some(Self {
            pixels: stack.to_slice()?,
            count,
            height,
            width,
        })
    }

    pub fn image(self, index: usize) -> &'a [u8] {
        let size = self.height * self.width;
        &self.pixels[index * size..][..size]
    }

    /// Copies `block` of one image into the start of `out`.
    pub fn copy_block(self, index: usize, block: Block, out: &mut [u8]) {
        let rows = block.rows(self.image(index), self.width);
        for (row, out) in rows.zip(out.chunks_mut(block.width)) {
            out[..block.width].copy_from_slice(row);
        }
    }

    /// `block` of each of `images`, as one row an image.
    pub fn gather(self, images: &[usize], block: Block) -> PixelRows {
        let mut rows = PixelRows::zeros(images.len(), block.pixels());
        for (&image, row) in images.iter().zip(rows.iter_mut()) {
            self.copy_block(image, block, row);
        }
        rows
    }

    /// The mean of `images`.
    pub fn mean(self, images: &[usize], threads: Threads) -> Array2<f64> {
        let size = self.height * self.width;
        let band_size = size.div_ceil(threads.for_work(images.len() * size / 16).count());
        let mut mean = Array2::zeros((self.height, self.width));
        let bands = mean
            .as_slice_mut()
            .expect("a new array")
            .chunks_mut(band_size);
        threads.map(bands.enumerate(), |(band, means)| {
            let start = band * band_size;
            // A u16 holds the sum of 256 pixels, and is the fastest to add.
            for group in images.chunks(256) {
                let mut sums = vec![0_u16; means.len()];
                for &image in group {
                    let pixels = &self.image(image)[start..];
                    zip(&mut sums, pixels).for_each(|(sum, &pixel)| *sum += u16::from(pixel));
                }
                zip(&mut *means, sums).for_each(|(mean, sum)| *mean += f64::from(sum));
            }
        });
        mean / images.len() as f64
    }
}
