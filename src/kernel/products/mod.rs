//! Exact inner products of rows of 8-bit pixels.
//!
//! A row is cut into slabs short enough for 32-bit sums, and those are added in `f64`, which holds
//! every integer below 2⁵³. So every kernel gives the same bits, whatever the batch.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod library;
mod portable;
mod rows;

use std::borrow::Cow;
use std::io;
use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{Array2, Axis};

pub use rows::PixelRows;

use super::{Level, Simd};
use crate::threads::Threads;

/// How many probes share each load of a stored row.
pub const TILE: usize = 8;

/// Which code multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// The loops in this crate: AVX2 where the level has it, or else the portable one.
    Own(Simd),
    /// `rten-gemm`, for 8-bit dot-product instructions.
    Library,
}

impl Kernel {
    /// The fastest exact kernel of the active level.
    pub fn active() -> Self {
        let simd = Simd::active();
        match simd.level() {
            Level::Vnni | Level::DotProd if library::is_exact() => Self::Library,
            _ => Self::Own(simd),
        }
    }

    /// Runs `work`, which multiplies many times on `threads`. The library has to run in a pool,
    /// and entering one here spares each product the hand-over.
    pub fn scope<R: Send>(self, threads: Threads, work: impl FnOnce() -> R + Send) -> R {
        match self {
            Self::Own(_) => work(),
            Self::Library => threads.confine(work),
        }
    }
}

/// One stretch of every stored row, laid out for a kernel.
enum Slab {
    Portable(Vec<u8>),
    #[cfg(target_arch = "x86_64")]
    Avx2 {
        rows: Vec<u8>,
        pair_sums: Vec<i32>,
    },
    Library(library::Packed),
}

impl Slab {
    fn new(kernel: Kernel, rows: Vec<u8>, width: usize) -> Self {
        match kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::Own(simd) if simd.has_avx2() => {
                // SAFETY: `simd` proves that the CPU has AVX2.
                let pair_sums = rows
                    .chunks(width)
                    .map(|row| unsafe { avx2::pair_sum(row) })
                    .collect();
                Self::Avx2 { rows, pair_sums }
            }
            Kernel::Own(_) => Self::Portable(rows),
            Kernel::Library => Self::Library(library::Packed::new(&rows, width)),
        }
    }

    fn rows(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Portable(rows) => rows.into(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 { rows, .. } => rows.into(),
            Self::Library(packed) => packed.unpack().into(),
        }
    }
}

/// Rows of pixels, laid out once to be multiplied many times. They take about a byte a pixel.
pub struct StoredRows {
    slabs: Vec<Slab>,
    count: usize,
    stride: usize,
}

impl StoredRows {
    pub fn new(kernel: Kernel, rows: &PixelRows) -> Self {
        // The library cannot pack an empty matrix.
        let slabs = rows.slabs().filter(|_| rows.count() > 0).map(|slab| {
            let pixels = rows.slab(slab.clone()).collect::<Vec<_>>().concat();
            Slab::new(kernel, pixels, slab.len())
        });
        Self {
            slabs: slabs.collect(),
            count: rows.count(),
            stride: rows.stride,
        }
    }

    /// The product of each stored row with each probe, of shape (stored rows, probes).
    pub fn products(&self, probes: &PixelRows) -> Array2<f64> {
        let mut products = Array2::zeros((self.count, probes.count()));
        for (mut columns, tile) in zip(
            products.axis_chunks_iter_mut(Axis(1), TILE),
            self.tiled_products(probes),
        ) {
            columns.assign(&tile);
        }
        products
    }

    /// [`StoredRows::products`] as the kernels make them: one array for every [`TILE`] probes.
    pub fn tiled_products(&self, probes: &PixelRows) -> Vec<Array2<f64>> {
        self.tiles(probes, |_| self.count)
    }

    /// The products of `rows`, which are the stored rows, with each other. The result is
    /// symmetric, so only half is multiplied.
    pub fn gram(&self, rows: &PixelRows) -> Array2<f64> {
        let tiles = self.tiles(rows, |end| end);
        Array2::from_shape_fn((self.count, self.count), |(i, j)| {
            let (row, probe) = (i.min(j), i.max(j));
            tiles[probe / TILE][[row, probe % TILE]]
        })
    }

    /// The tile whose probes stop before `end` is multiplied with the first `height(end)` rows.
    fn tiles(&self, probes: &PixelRows, height: impl Fn(usize) -> usize) -> Vec<Array2<f64>> {
        assert_eq!(probes.stride, self.stride, "rows differ in length");
        let tile = |first: usize| {
            let end = probes.count().min(first + TILE);
            Array2::zeros((height(end), end - first))
        };
        let mut tiles: Vec<_> = (0..probes.count()).step_by(TILE).map(tile).collect();
        for (slab, range) in zip(&self.slabs, probes.slabs()) {
            let views: Vec<&[u8]> = probes.slab(range.clone()).collect();
            let outs = tiles
                .iter_mut()
                .map(|tile| tile.as_slice_mut().expect("a new array"));
            let by_tile = zip(views.chunks(TILE), outs);
            match slab {
                Slab::Portable(rows) => {
                    by_tile.for_each(|(probes, out)| portable::add_products(rows, probes, out))
                }
                #[cfg(target_arch = "x86_64")]
                Slab::Avx2 { rows, pair_sums } => by_tile.for_each(|(probes, out)| {
                    // SAFETY: only `Slab::new` makes this variant, and only if the CPU has AVX2.
                    unsafe { avx2::add_products(rows, pair_sums, probes, out) }
                }),
                Slab::Library(_) if views.is_empty() => {}
                Slab::Library(packed) => {
                    packed.add_products(&probes.data[range.start..], self.stride, &mut tiles)
                }
            }
        }
        tiles
    }

    fn unpack(&self) -> PixelRows {
        let mut rows = PixelRows::zeros(self.count, self.stride);
        for (slab, range) in zip(&self.slabs, rows.slabs()) {
            for (pixels, row) in zip(slab.rows().chunks(range.len()), rows.iter_mut()) {
                row[range.clone()].copy_from_slice(pixels);
            }
        }
        rows
    }
}

/// Serialised as plain rows, so that another CPU can lay them out for its own kernel.
impl BorshSerialize for StoredRows {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        self.unpack().serialize(writer)
    }
}

impl BorshDeserialize for StoredRows {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        Ok(Self::new(
            Kernel::active(),
            &PixelRows::deserialize_reader(reader)?,
        ))
    }
}

#[cfg(test)]
mod tests {
    use std::ops::RangeInclusive;

    use super::rows::SLAB;
    use super::*;

    /// Each kernel, and the stored pixels for which it is exact. Where the library saturates, it
    /// still runs, on 7-bit pixels.
    fn kernels() -> impl Iterator<Item = (Kernel, RangeInclusive<u8>)> {
        let library = if library::is_exact() {
            0..=255
        } else {
            64..=191
        };
        let own = Simd::supported().map(|simd| (Kernel::Own(simd), 0..=255));
        own.chain([(Kernel::Library, library)])
    }

    fn filled(count: usize, pixels: usize, mut pixel: impl FnMut() -> u8) -> PixelRows {
        let mut rows = PixelRows::zeros(count, pixels);
        rows.iter_mut()
            .for_each(|row| row[..pixels].fill_with(&mut pixel));
        rows
    }

    fn assert_exact(kernel: Kernel, stored: &PixelRows, probes: &PixelRows) {
        let found = StoredRows::new(kernel, stored).products(probes);
        assert_eq!(found.dim(), (stored.count(), probes.count()));
        for (i, row) in stored.iter().enumerate() {
            for (j, probe) in probes.iter().enumerate() {
                let sum: u64 = zip(row, probe)
                    .map(|(&a, &b)| u64::from(a) * u64::from(b))
                    .sum();
                assert_eq!(
                    found[[i, j]],
                    sum as f64,
                    "{kernel:?}, {} pixels",
                    row.len()
                );
            }
        }
    }

    #[test]
    fn products_are_exact_around_every_tile_edge() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (kernel, range) in kernels() {
            let small = (0..=17).flat_map(|probes| [(1, probes, 1), (33, probes, 33)]);
            let long = [31, 32, SLAB, SLAB + 1, 2 * SLAB + 40].map(|pixels| (3, 9, pixels));
            for (count, probes, pixels) in small.chain(long).chain([(0, 2, 5), (130, 70, 8)]) {
                let stored = filled(count, pixels, || rng.u8(range.clone()));
                assert_exact(kernel, &stored, &filled(probes, pixels, || rng.u8(..)));
            }
        }
    }

    #[test]
    fn half_the_products_give_the_whole_gram_matrix() {
        let mut rng = fastrand::Rng::with_seed(6);
        for (kernel, range) in kernels() {
            let rows = filled(2 * TILE + 3, 40, || rng.u8(range.clone()));
            let stored = StoredRows::new(kernel, &rows);
            assert_eq!(stored.gram(&rows), stored.products(&rows), "{kernel:?}");
        }
    }

    #[test]
    fn sums_past_32_bits_are_exact() {
        let pixels = 299 * 222;
        for (kernel, range) in kernels() {
            for extreme in [*range.start(), *range.end()] {
                assert_exact(
                    kernel,
                    &filled(2, pixels, || extreme),
                    &filled(2, pixels, || 255),
                );
            }
        }
    }

    #[test]
    fn every_layout_gives_its_rows_back() {
        let mut rng = fastrand::Rng::with_seed(2);
        let rows = filled(5, SLAB + 7, || rng.u8(..));
        for (kernel, _) in kernels() {
            assert_eq!(StoredRows::new(kernel, &rows).unpack(), rows, "{kernel:?}");
        }
    }
}
