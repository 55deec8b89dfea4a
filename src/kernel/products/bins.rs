//! Exact products of binned pixels: sums of up to 16, which need 12 bits.

use std::array;
use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::Array2;

use super::{PixelRows, TILE};
use crate::kernel::Simd;

/// The kernels take this many bins at a time.
const STEP: usize = 16;

/// A `u32` holds the sum of the products of this many steps.
pub(super) const SLAB: usize = 16;

pub(super) type Step = [u16; STEP];

/// A matrix of bins, each at most 16 × 255, whose rows are padded with zeros to whole steps.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct BinRows {
    steps: Vec<Step>,
    stride: usize,
}

impl BinRows {
    /// Sums each square of `SIDE` × `SIDE` in `images`, which have this `shape`. The squares at the
    /// bottom and on the right may be cut short.
    pub fn new<const SIDE: usize>(simd: Simd, images: &PixelRows, shape: (usize, usize)) -> Self {
        const { assert!(SIDE * SIDE <= 16) };
        let (height, width) = shape;
        let (down, across) = (height.div_ceil(SIDE), width.div_ceil(SIDE));
        let stride = (down * across).div_ceil(STEP);
        let mut steps = vec![[0; STEP]; images.count() * stride];
        // Each band of rows is summed down first. All bands are then summed across in one loop.
        let (mut columns, black) = (vec![0; down * across * SIDE], vec![0; width]);
        simd.vectorize(
            #[inline(always)]
            || {
                for (image, bins) in zip(images.iter(), steps.chunks_exact_mut(stride)) {
                    let mut rows = image[..height * width].chunks_exact(width);
                    for columns in columns.chunks_exact_mut(across * SIDE) {
                        let band = array::from_fn(|_| rows.next().unwrap_or(&black));
                        match width {
                            ..STEP => sum_down::<1, SIDE>(band, &mut columns[..width]),
                            _ => sum_down::<STEP, SIDE>(band, &mut columns[..width]),
                        }
                    }
                    for (bin, columns) in
                        zip(bins.as_flattened_mut(), columns.as_chunks::<SIDE>().0)
                    {
                        *bin = columns.iter().sum();
                    }
                }
            },
        );
        Self { steps, stride }
    }

    /// The rows of all of `parts`, of which there is at least one.
    pub fn concatenate(parts: &[Self]) -> Self {
        let steps: Vec<_> = parts.iter().map(|part| part.steps.as_slice()).collect();
        Self {
            steps: steps.concat(),
            stride: parts[0].stride,
        }
    }

    /// Each row's product with itself.
    pub fn squared_norms(&self, simd: Simd) -> Vec<f64> {
        let mut norms = vec![0.0; self.steps.len() / self.stride];
        for (row, norm) in zip(self.steps.chunks(self.stride), norms.chunks_mut(1)) {
            add_products(simd, row, &[row], norm);
        }
        norms
    }

    /// The products of these rows with every [`TILE`] probes, each of shape (rows, those probes).
    pub fn tiled_products(&self, simd: Simd, probes: &Self) -> impl Iterator<Item = Array2<f64>> {
        assert_eq!(probes.stride, self.stride, "rows differ in length");
        probes.steps.chunks(TILE * self.stride).map(move |probes| {
            let probes: Vec<_> = probes.chunks(self.stride).collect();
            let mut tile = Array2::zeros((self.steps.len() / self.stride, probes.len()));
            let out = tile.as_slice_mut().expect("a new array");
            add_products(simd, &self.steps, &probes, out);
            tile
        })
    }

    /// The products of the rows with each other.
    pub fn gram(&self, simd: Simd) -> Array2<f64> {
        let tiles: Vec<_> = self.tiled_products(simd, self).collect();
        super::symmetric(self.steps.len() / self.stride, &tiles)
    }
}

/// Sums `rows` into `out`, `RUN` columns at a time. The last run overlaps the one before it.
#[inline(always)]
fn sum_down<const RUN: usize, const SIDE: usize>(rows: [&[u8]; SIDE], out: &mut [u16]) {
    for run in 0..out.len().div_ceil(RUN) {
        let start = (run * RUN).min(out.len() - RUN);
        let mut sums = [0; RUN];
        for row in rows {
            let pixels = &row[start..][..RUN];
            sums = array::from_fn(|lane| sums[lane] + u16::from(pixels[lane]));
        }
        out[start..][..RUN].copy_from_slice(&sums);
    }
}

/// Adds the product of stored row `i` and probe `j` to `out[i * probes.len() + j]`.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn add_products(simd: Simd, stored: &[Step], probes: &[&[Step]], out: &mut [f64]) {
    let stride = probes[0].len();
    for start in (0..stride).step_by(SLAB) {
        let slab = start..stride.min(start + SLAB);
        let rows = stored.chunks_exact(stride).map(|row| &row[slab.clone()]);
        #[cfg(target_arch = "x86_64")]
        if simd.has_avx2() {
            // SAFETY: `simd` proves that the CPU has AVX2.
            unsafe { super::avx2::add_bin_products(rows, probes, slab.clone(), out) };
            continue;
        }
        for (row, out) in zip(rows, out.chunks_exact_mut(probes.len())) {
            for (probe, out) in zip(probes, out) {
                let pairs = zip(row.as_flattened(), probe[start..].as_flattened());
                let terms = pairs.map(|(&a, &b)| u32::from(a) * u32::from(b));
                *out += f64::from(terms.sum::<u32>());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_exact_around_every_tile_edge() {
        let mut rng = fastrand::Rng::with_seed(7);
        let sizes = (1..=17).map(|count| (count, count, 2 * count));
        for (count, height, width) in sizes.chain([(9, 64, 64), (9, 131, 99)]) {
            let mut images = PixelRows::zeros(count, height * width);
            let mut bins = Array2::<f64>::zeros((count, height * width));
            for (image, pixels) in images.iter_mut().enumerate() {
                for (place, pixel) in pixels[..height * width].iter_mut().enumerate() {
                    *pixel = if image == 0 { 255 } else { rng.u8(..) };
                    let (y, x) = (place / width, place % width);
                    bins[[image, y / 4 * width + x / 4]] += f64::from(*pixel);
                }
            }
            let expected = bins.dot(&bins.t());
            for simd in Simd::supported() {
                let rows = BinRows::new::<4>(simd, &images, (height, width));
                assert_eq!(rows.gram(simd), expected, "{simd:?}");
                assert_eq!(rows.squared_norms(simd), expected.diag().to_vec());
            }
        }
    }
}
