//! Compares each of some `f32` vectors with each of many stored ones.
//!
//! Each result is accumulated coordinate by coordinate in a lane of its own, so it does not depend
//! on what else is in the batch.

use std::array;
use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{Array2, ArrayView2, s};

use super::Simd;

pub(super) const LANES: usize = 8;

/// Coordinates are taken in runs of this many, which stay in cache and limit rounding error.
const RUN: usize = 512;

type Lanes = [f32; LANES];

/// Lanes that never straddle two cache lines.
#[derive(Clone, Copy, Default, BorshSerialize, BorshDeserialize)]
#[repr(align(32))]
pub(super) struct Aligned(pub Lanes);

/// A way to compare two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Measure {
    Product,
    SquaredDistance,
    /// The largest difference in any coordinate.
    Chebyshev,
}

/// Stored vectors, interleaved eight at a time.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Vectors {
    /// Panels, end to end. Each holds, for each coordinate, that coordinate of eight vectors.
    panels: Vec<Aligned>,
    count: usize,
    dimensions: usize,
}

impl Vectors {
    /// Stores the rows of `vectors`.
    pub fn new(vectors: ArrayView2<f64>) -> Self {
        let (count, dimensions) = vectors.dim();
        let mut panels = vec![Aligned::default(); count.div_ceil(LANES) * dimensions];
        for (index, vector) in vectors.outer_iter().enumerate() {
            for (lanes, &value) in zip(&mut panels[index / LANES * dimensions..], vector) {
                lanes.0[index % LANES] = value as f32;
            }
        }
        Self {
            panels,
            count,
            dimensions,
        }
    }

    /// The columns of the image that has these `rows`, each less the stored vector in its place.
    pub fn subtracted_from_columns(&self, simd: Simd, rows: &[&[u8]]) -> Self {
        let mut panels = self.panels.clone();
        simd.vectorize(
            #[inline(always)]
            || {
                for (coordinate, row) in rows.iter().enumerate() {
                    let mut places = panels[coordinate..].iter_mut().step_by(self.dimensions);
                    let subtract = |pixels: &[u8; LANES], Aligned(lanes): &mut Aligned| {
                        *lanes = array::from_fn(|lane| f32::from(pixels[lane]) - lanes[lane]);
                    };
                    let (whole, rest) = row.as_chunks();
                    zip(whole, &mut places).for_each(|(pixels, place)| subtract(pixels, place));
                    if let Some(place) = places.next() {
                        subtract(
                            &array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0)),
                            place,
                        );
                    }
                }
            },
        );
        Self { panels, ..*self }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// `measure` of each row of `probes` with each stored vector, of shape (probes, stored).
    pub fn compare(&self, simd: Simd, measure: Measure, probes: ArrayView2<f32>) -> Array2<f32> {
        assert_eq!(probes.ncols(), self.dimensions, "vectors differ in length");
        let rows: Vec<&[f32]> = probes
            .into_outer_iter()
            .map(|row| row.to_slice().expect("a contiguous row"))
            .collect();
        let (add, larger) = (
            |a: f32, b: f32| a + b,
            |a: f32, b: f32| if a > b { a } else { b },
        );
        match (measure, simd.has_fma()) {
            (Measure::Product, true) => self.fold(simd, &rows, |sum, a, b| a.mul_add(b, sum), add),
            (Measure::Product, false) => self.fold(simd, &rows, |sum, a, b| a * b + sum, add),
            (Measure::SquaredDistance, true) => {
                self.fold(simd, &rows, |sum, a, b| (a - b).mul_add(a - b, sum), add)
            }
            (Measure::SquaredDistance, false) => {
                self.fold(simd, &rows, |sum, a, b| (a - b) * (a - b) + sum, add)
            }
            (Measure::Chebyshev, _) => self.fold(
                simd,
                &rows,
                |most, a, b| larger(most, (a - b).abs()),
                larger,
            ),
        }
    }

    /// Folds `step` over the coordinates of each run, and `merge` over the runs.
    fn fold(
        &self,
        simd: Simd,
        probes: &[&[f32]],
        step: impl Fn(f32, f32, f32) -> f32 + Copy,
        merge: impl Fn(f32, f32) -> f32 + Copy,
    ) -> Array2<f32> {
        let width = self.count.div_ceil(LANES);
        let mut results = vec![[0.0; LANES]; probes.len() * width];
        for start in (0..self.dimensions).step_by(RUN) {
            let run = start..self.dimensions.min(start + RUN);
            let probes: Vec<_> = probes.iter().map(|probe| &probe[run.clone()]).collect();
            let panels = self.panels.chunks_exact(self.dimensions);
            let panels: Vec<_> = panels.map(|panel| &panel[run.clone()]).collect();
            // It takes eight sums or more at a time to keep both multipliers busy.
            let (fives, rest) = probes.as_chunks::<5>();
            let (pairs, last) = rest.as_chunks::<2>();
            let (for_fives, rest) = results.split_at_mut(5 * fives.len() * width);
            let (for_pairs, for_last) = rest.split_at_mut(2 * pairs.len() * width);
            sweep::<5, 2>(simd, fives, &panels, for_fives, step, merge);
            sweep::<2, 4>(simd, pairs, &panels, for_pairs, step, merge);
            sweep::<1, 4>(simd, last.as_chunks().0, &panels, for_last, step, merge);
        }
        let padded =
            Array2::from_shape_vec((probes.len(), width * LANES), results.into_flattened());
        padded
            .expect("a row a probe")
            .slice_move(s![.., ..self.count])
    }
}

/// Merges into `results` each group of `R` probes against the panels, `P` at a time.
fn sweep<const R: usize, const P: usize>(
    simd: Simd,
    groups: &[[&[f32]; R]],
    panels: &[&[Aligned]],
    results: &mut [Lanes],
    step: impl Fn(f32, f32, f32) -> f32 + Copy,
    merge: impl Fn(f32, f32) -> f32 + Copy,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for first in (0..panels.len()).step_by(P) {
                // The last tile repeats its last panel rather than needing code of its own.
                let used = P.min(panels.len() - first);
                let tile: [_; P] = array::from_fn(|index| panels[first + index.min(used - 1)]);
                for (group, results) in zip(groups, results.chunks_exact_mut(R * panels.len())) {
                    let sums = fold_tile(*group, tile, step);
                    for (sums, results) in zip(&sums, results.chunks_exact_mut(panels.len())) {
                        for (sums, results) in zip(&sums[..used], &mut results[first..]) {
                            *results = array::from_fn(|lane| merge(results[lane], sums[lane]));
                        }
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn fold_tile<const R: usize, const P: usize>(
    probes: [&[f32]; R],
    panels: [&[Aligned]; P],
    step: impl Fn(f32, f32, f32) -> f32,
) -> [[Lanes; P]; R] {
    // Cutting every slice to one length lets the compiler drop the bounds checks.
    let length = probes[0].len();
    let probes: [_; R] = array::from_fn(|probe| &probes[probe][..length]);
    let panels: [_; P] = array::from_fn(|panel| &panels[panel][..length]);
    let mut sums = [[[0.0; LANES]; P]; R];
    // Plain counted loops are what the compiler unrolls into vectors held in registers.
    for coordinate in 0..length {
        for probe in 0..R {
            for panel in 0..P {
                let (value, stored) = (probes[probe][coordinate], panels[panel][coordinate].0);
                let sums = &mut sums[probe][panel];
                for lane in 0..LANES {
                    sums[lane] = step(sums[lane], value, stored[lane]);
                }
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measures_match_naive_loops_around_every_tile_edge() {
        let mut rng = fastrand::Rng::with_seed(4);
        let sizes = [
            (0, 2, 3),
            (3, 2, 0),
            (1, 1, 1),
            (8, 4, 5),
            (17, 13, RUN),
            (41, 7, RUN + 1),
        ];
        for (count, probes, dimensions) in sizes {
            let stored =
                Array2::from_shape_simple_fn((count, dimensions), || f64::from(rng.i8(..) / 4));
            let probes =
                Array2::from_shape_simple_fn((probes, dimensions), || f32::from(rng.i8(..) / 4));
            let vectors = Vectors::new(stored.view());
            for simd in Simd::supported() {
                for measure in [
                    Measure::Product,
                    Measure::SquaredDistance,
                    Measure::Chebyshev,
                ] {
                    let expected = Array2::from_shape_fn((probes.nrows(), count), |(i, j)| {
                        let pairs = zip(probes.row(i), stored.row(j)).map(|(&a, &b)| (a, b as f32));
                        match measure {
                            Measure::Product => pairs.map(|(a, b)| a * b).sum(),
                            Measure::SquaredDistance => pairs.map(|(a, b)| (a - b).powi(2)).sum(),
                            Measure::Chebyshev => {
                                pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
                            }
                        }
                    });
                    assert_eq!(
                        vectors.compare(simd, measure, probes.view()),
                        expected,
                        "{measure:?}"
                    );
                }
            }
        }
    }
}
