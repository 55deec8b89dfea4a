//! Lower bounds on the distances of LRC and CVA in one block, from binned images.
//!
//! Summing each square of s×s pixels makes no vector more than s times as long. So the distance
//! from a binned probe to a person's binned images is at most s times the true distance, and it
//! takes s² times fewer products.
//!
//! The binned images may be dependent where the whole ones are not, and to cut their rank could
//! raise a distance. They get a ridge λ instead. If a are the weights of the true fit, that adds at
//! most λ‖a‖² ≤ λ‖T‖²‖y‖² to the squared distance, and it is taken off again as slack.

use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};

use super::span::{self, Span};
use super::spans::Spans;
use crate::faces::Block;
use crate::kernel::Simd;
use crate::kernel::products::{BinRows, PixelRows};

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Bounds {
    images: BinRows,
    people: Vec<Span>,
}

impl Bounds {
    /// Whether bounds would save much, for blocks of this size.
    pub fn pay(people: &[Vec<usize>], block: Block) -> bool {
        let most_images = people.iter().map(Vec::len).max().unwrap_or(0);
        // With nearly as many images as bins, a person's span would hold every probe.
        let bins = block.pixels() / side(block).pow(2);
        people.len() >= 8 && bins >= 32.max(4 * most_images)
    }

    /// Bounds on the distances of `exact`, which was fitted to the same `people`.
    pub fn fit(people: &[PixelRows], block: Block, affine: bool, exact: &Spans) -> Self {
        let side = side(block);
        // No squared norm of a binned image, or of a difference of two, is larger.
        let largest = (block.pixels() * (255 * side).pow(2)) as f64;
        let binned: Vec<_> = people.iter().map(|own| bin(own, block)).collect();
        let spans = zip(&binned, exact.spans()).map(|(rows, exact)| {
            let count = exact.images as f64;
            // Several times what either decomposition's rounding can add to its Gram matrix.
            let ridge = 8.0 * count * f64::EPSILON * (count * largest);
            // Of the squared norm: the ridge and both roundings, then the error of applying T.
            let share = 4.0 * ridge * exact.squared_gain() / side.pow(2) as f64
                + count * f64::EPSILON.sqrt();
            Span::with_ridge(rows.gram(Simd::active()), affine, ridge, share * largest)
        });
        Self {
            people: spans.collect(),
            images: BinRows::concatenate(&binned),
        }
    }

    /// Writes each probe's bound for each person into its row of `out`.
    pub fn distances(&self, probes: &PixelRows, block: Block, out: &mut [&mut [f64]]) {
        let (simd, probes) = (Simd::active(), bin(probes, block));
        let tiles = self.images.tiled_products(simd, &probes);
        span::distances(&self.people, tiles, &probes.squared_norms(simd), out);
        let scale = (side(block) as f64).recip();
        for row in out {
            row.iter_mut().for_each(|distance| *distance *= scale);
        }
    }
}

/// Smaller bins give tighter bounds, and larger ones a smaller and faster model.
fn side(block: Block) -> usize {
    if block.pixels() < 1024 { 3 } else { 4 }
}

fn bin(images: &PixelRows, block: Block) -> BinRows {
    let shape = (block.height, block.width);
    match side(block) {
        3 => BinRows::new::<3>(Simd::active(), images, shape),
        _ => BinRows::new::<4>(Simd::active(), images, shape),
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Array3};

    use super::*;
    use crate::bindings::link_lapack_for_tests;
    use crate::faces::Faces;
    use crate::threads::Cancel;

    /// Images that are flat within each bin lose nothing to binning, so their bounds are as tight
    /// as can be. Those that differ in a pixel or two are as ill-conditioned as can be.
    #[test]
    fn bounds_are_tight_but_never_above_the_distances() {
        link_lapack_for_tests();
        let mut rng = fastrand::Rng::with_seed(8);
        for round in 0..400 {
            let (size, affine, nearly_equal) = ([24, 36][round % 2], round & 2 > 0, round & 4 > 0);
            let block = Block {
                top: 0,
                left: 0,
                height: size,
                width: size,
            };
            let mut bins = Array3::from_shape_simple_fn((24, size, size), || match nearly_equal {
                true => 255 - u8::from(rng.u8(..) < 2),
                false => rng.u8(..),
            });
            bins.slice_mut(ndarray::s![..;7, .., ..]).fill(0);
            let mut images = Array3::from_shape_fn(bins.dim(), |(image, y, x)| {
                bins[[image, y / side(block), x / side(block)]]
            });
            if nearly_equal {
                (0..12).for_each(|image| images[[image, 0, rng.usize(..4)]] ^= 1);
            }
            let faces = Faces::new(images.view()).unwrap();
            let people = [1, 2, 3, 4, 5, 6, 7, 8].map(|count| {
                faces.gather(&Vec::from_iter((0..count).map(|_| rng.usize(..16))), block)
            });
            let exact = Spans::fit(&people, affine, &Cancel::default()).unwrap();
            let probes = faces.gather(&Vec::from_iter(0..faces.count), block);
            let table = |fill: &dyn Fn(&mut [&mut [f64]])| {
                let mut table = Array2::zeros((faces.count, people.len()));
                let rows = table.as_slice_mut().unwrap().chunks_mut(people.len());
                fill(&mut rows.collect::<Vec<_>>());
                table
            };
            let distances = table(&|out| exact.distances(&probes, out));
            let bounds = Bounds::fit(&people, block, affine, &exact);
            let bounds = table(&|out| bounds.distances(&probes, block, out));
            for (&bound, &distance) in zip(&bounds, &distances) {
                assert!(bound <= distance, "round {round}: {bound} > {distance}");
                assert!(nearly_equal || bound > 0.999 * distance - 0.05);
            }
        }
    }
}
