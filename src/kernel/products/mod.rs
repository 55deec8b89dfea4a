//! Exact inner products of rows of 8-bit pixels.
//!
//! A row is cut into slabs short enough for 32-bit sums, and those are added in `f64`, which holds
//! every integer below 2⁵³. So every kernel gives the same bits, whatever the batch.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod bins;
mod library;
mod portable;
mod rows;

use std::borrow::Cow;
use std::io;
use std::iter::zip;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{Array2, Axis};

pub use bins::BinRows;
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

    /// Adds the product of the `i`th of `some` rows and probe `j` to `out[i * probes.len() + j]`.
    fn add_products(&self, some: Range<usize>, probes: &[&[u8]], out: &mut [f64]) {
        let pixels = some.start * probes[0].len()..some.end * probes[0].len();
        match self {
            // SAFETY: only `Slab::new` makes this variant, and only if the CPU has AVX2.
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 { rows, pair_sums } => unsafe {
                avx2::add_products(&rows[pixels], &pair_sums[some], probes, out)
            },
            _ => portable::add_products(&self.rows()[pixels], probes, out),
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
        Self::from_rows(kernel, &Vec::from_iter(rows.iter()), rows.stride)
    }

    /// From rows of any [`PixelRows`] that are `stride` long with their padding.
    pub fn from_rows(kernel: Kernel, rows: &[&[u8]], stride: usize) -> Self {
        // The library cannot pack an empty matrix.
        let slabs = rows::slabs(stride)
            .filter(|_| !rows.is_empty())
            .map(|slab| {
                let stretches: Vec<_> = rows.iter().map(|row| &row[slab.clone()]).collect();
                Slab::new(kernel, stretches.concat(), slab.len())
            });
        Self {
            slabs: slabs.collect(),
            count: rows.len(),
            stride,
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
        symmetric(self.count, &self.tiles(rows, |end| end))
    }

    /// Adds to `out`, of shape (rows, probes), the products of some stored rows with at most [`TILE`]
    /// rows of a [`PixelRows`]. The library's layout has to be unpacked for this, which is slow.
    pub fn add_some_products(&self, rows: Range<usize>, probes: &[&[u8]], out: &mut [f64]) {
        for (slab, range) in zip(&self.slabs, rows::slabs(self.stride)) {
            let mut views = [&[][..]; TILE];
            zip(&mut views, probes).for_each(|(view, probe)| *view = &probe[range.clone()]);
            slab.add_products(rows.clone(), &views[..probes.len()], out);
        }
    }

    /// The tile whose probes stop before `end` is multiplied with the first `height(end)` rows.
    fn tiles(&self, probes: &PixelRows, height: impl Fn(usize) -> usize) -> Vec<Array2<f64>> {
        assert_eq!(probes.stride, self.stride, "rows differ in length");
        let tile = |first: usize| {
            let end = probes.count().min(first + TILE);
            Array2::zeros((height(end), end - first))
        };
        let mut tiles: Vec<_> = (0..probes.count()).step_by(TILE).map(tile).collect();
        for (slab, range) in zip(&self.slabs, rows::slabs(self.stride)) {
            let views: Vec<&[u8]> = probes.slab(range.clone()).collect();
            match slab {
                Slab::Library(_) if views.is_empty() => {}
                Slab::Library(packed) => {
                    packed.add_products(&probes.data[range.start..], self.stride, &mut tiles)
                }
                _ => zip(views.chunks(TILE), &mut tiles).for_each(|(probes, tile)| {
                    let (rows, out) = (0..tile.nrows(), tile.as_slice_mut());
                    slab.add_products(rows, probes, out.expect("a new array"))
                }),
            }
        }
        tiles
    }

    fn unpack(&self) -> PixelRows {
        let mut rows = PixelRows::zeros(self.count, self.stride);
        for (slab, range) in zip(&self.slabs, rows::slabs(self.stride)) {
            for (pixels, row) in zip(slab.rows().chunks(range.len()), rows.iter_mut()) {
                row[range.clone()].copy_from_slice(pixels);
            }
        }
        rows
    }
}

/// The symmetric matrix whose upper half is in `tiles`.
fn symmetric(size: usize, tiles: &[Array2<f64>]) -> Array2<f64> {
    Array2::from_shape_fn((size, size), |(i, j)| {
        let (row, probe) = (i.min(j), i.max(j));
        tiles[probe / TILE][[row, probe % TILE]]
    })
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
    fn some_products_are_part_of_the_whole() {
        let mut rng = fastrand::Rng::with_seed(9);
        for (kernel, range) in kernels() {
            let rows = filled(7, SLAB + 7, || rng.u8(range.clone()));
            let stored = StoredRows::new(kernel, &rows);
            let (probes, mut some) = (Vec::from_iter(rows.iter().skip(4)), Array2::zeros((3, 3)));
            stored.add_some_products(2..5, &probes, some.as_slice_mut().unwrap());
            assert_eq!(some, stored.products(&rows).slice(ndarray::s![2..5, 4..]));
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
