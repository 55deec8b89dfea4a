//! Projects rows of pixels on directions held in `f32`.
//!
//! Each product is summed in eight lanes of its own, so it does not depend on the batch.

use std::array;
use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};

use super::Simd;
use super::floats::{Aligned, LANES};
use super::products::PixelRows;

/// Pixels are taken in runs of this many, which limits rounding error. A run of four probes fits
/// the first-level cache, and a run of [`GROUP`] directions the second.
const RUN: usize = 1024;
const GROUP: usize = 16 * TILE;

/// How many directions share each load of a probe.
const TILE: usize = 3;

/// The map from a row of pixels to its products, less a centre, with some directions.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Projection {
    runs: Vec<Run>,
    count: usize,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Run {
    /// Subtracted first, so that `f32` spends its digits on what differs.
    centre: Vec<Aligned>,
    /// Each tile of directions in turn, padded with zeros.
    tiles: Vec<[Aligned; TILE]>,
}

impl Projection {
    /// `directions` has one in each row.
    pub fn new(centre: ArrayView1<f64>, directions: ArrayView2<f64>) -> Self {
        let runs = zip(
            centre.axis_chunks_iter(Axis(0), RUN),
            directions.axis_chunks_iter(Axis(1), RUN),
        );
        let runs = runs.map(|(centre, directions)| {
            let centre: Vec<_> = lanes(&centre.to_vec()).collect();
            let mut tiles =
                vec![[Aligned::default(); TILE]; directions.nrows().div_ceil(TILE) * centre.len()];
            for (index, direction) in directions.outer_iter().enumerate() {
                let tile = &mut tiles[index / TILE * centre.len()..];
                zip(tile, lanes(&direction.to_vec()))
                    .for_each(|(step, lanes)| step[index % TILE] = lanes);
            }
            Run { centre, tiles }
        });
        Self {
            runs: runs.collect(),
            count: directions.nrows(),
        }
    }

    /// The projections of `probes`, of shape (probes, directions).
    pub fn apply(&self, simd: Simd, probes: &PixelRows) -> Array2<f32> {
        let mut results = Array2::zeros((probes.count(), self.count.next_multiple_of(TILE)));
        let mut out: Vec<_> = results
            .outer_iter_mut()
            .map(|row| row.into_slice().expect("a new array"))
            .collect();
        for (index, run) in self.runs.iter().enumerate() {
            let probes: Vec<_> = probes.iter().map(|probe| &probe[index * RUN..]).collect();
            for (group, tiles) in run
                .tiles
                .chunks(GROUP / TILE * run.centre.len())
                .enumerate()
            {
                let ((fours, rest), (out_fours, out_rest)) =
                    (probes.as_chunks::<4>(), out.as_chunks_mut());
                for (probes, out) in zip(fours, out_fours) {
                    add_products(simd, probes, &run.centre, tiles, out, group * GROUP);
                }
                for (probe, out) in zip(rest, out_rest) {
                    add_products(
                        simd,
                        &[probe],
                        &run.centre,
                        tiles,
                        array::from_mut(out),
                        group * GROUP,
                    );
                }
            }
        }
        results.slice_move(s![.., ..self.count])
    }
}

fn lanes(values: &[f64]) -> impl Iterator<Item = Aligned> {
    values.chunks(LANES).map(|values| {
        Aligned(array::from_fn(|lane| {
            values.get(lane).map_or(0.0, |&value| value as f32)
        }))
    })
}

/// Adds the products of `N` probes with the directions in `tiles` to `out`, from column `first`.
fn add_products<const N: usize>(
    simd: Simd,
    probes: &[&[u8]; N],
    centre: &[Aligned],
    tiles: &[[Aligned; TILE]],
    out: &mut [&mut [f32]; N],
    first: usize,
) {
    let fused = simd.has_fma();
    simd.vectorize(
        #[inline(always)]
        || {
            let mut steps = vec![[Aligned::default(); N]; centre.len()];
            for (probe, pixels) in probes.iter().enumerate() {
                for ((step, pixels), centre) in
                    zip(&mut steps, pixels.as_chunks::<LANES>().0).zip(centre)
                {
                    step[probe].0 = array::from_fn(|lane| f32::from(pixels[lane]) - centre.0[lane]);
                }
            }
            for (tile, column) in zip(tiles.chunks_exact(centre.len()), (first..).step_by(TILE)) {
                let sums = match fused {
                    true => tile_products(&steps, tile, |sum, a, b| a.mul_add(b, sum)),
                    false => tile_products(&steps, tile, |sum, a, b| a * b + sum),
                };
                // Opaque, or the compiler would vectorise the loop above across these totals.
                for (out, sums) in zip(&mut *out, std::hint::black_box(&sums)) {
                    zip(&mut out[column..], sums)
                        .for_each(|(out, lanes)| *out += lanes.iter().sum::<f32>());
                }
            }
        },
    );
}

#[inline(always)]
fn tile_products<const N: usize>(
    probes: &[[Aligned; N]],
    tile: &[[Aligned; TILE]],
    step: impl Fn(f32, f32, f32) -> f32,
) -> [[[f32; LANES]; TILE]; N] {
    let mut sums = [[[0.0; LANES]; TILE]; N];
    for (probes, directions) in zip(probes, tile) {
        for probe in 0..N {
            for direction in 0..TILE {
                let (a, b, sums) = (
                    probes[probe].0,
                    directions[direction].0,
                    &mut sums[probe][direction],
                );
                for lane in 0..LANES {
                    sums[lane] = step(sums[lane], a[lane], b[lane]);
                }
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;

    #[test]
    fn projections_match_a_naive_product_around_every_tile_edge() {
        let mut rng = fastrand::Rng::with_seed(5);
        for (count, probes, pixels) in [(0, 2, 3), (1, 1, 1), (3, 4, RUN), (GROUP + 1, 9, RUN + 9)]
        {
            let centre = Array1::from_shape_simple_fn(pixels, || f64::from(rng.u8(..)));
            let directions =
                Array2::from_shape_simple_fn((count, pixels), || f64::from(rng.i8(-9..9)));
            let values = Array2::from_shape_simple_fn((probes, pixels), || rng.u8(..));
            let mut rows = PixelRows::zeros(probes, pixels);
            for (row, values) in zip(rows.iter_mut(), values.outer_iter()) {
                row[..pixels].copy_from_slice(&values.to_vec());
            }
            let expected = (values.mapv(f64::from) - &centre).dot(&directions.t());
            let projection = Projection::new(centre.view(), directions.view());
            for simd in Simd::supported() {
                assert_eq!(projection.apply(simd, &rows).mapv(f64::from), expected);
            }
        }
    }
}
