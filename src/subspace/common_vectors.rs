//! DCVA in one block (Koc 2021, eq. 12 to 19).
//!
//! The differences between images of one person span the range of the within-class scatter. What
//! is left of a person's image outside that range is their common vector, and probes are compared
//! in the span of the common vectors' differences. That has only people − 1 dimensions, so a probe
//! is projected directly, in `f32`.

use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Axis};

use crate::error::Result;
use crate::faces::{Block, Faces};
use crate::kernel::Simd;
use crate::kernel::floats::{Measure, Vectors};
use crate::kernel::products::{Kernel, PixelRows, StoredRows};
use crate::linalg::Eigen;
use crate::threads::Cancel;

#[derive(BorshSerialize, BorshDeserialize)]
pub struct CommonVectors {
    /// Subtracted from each probe first, so that `f32` spends its digits on what differs.
    centre: Vec<f32>,
    /// The orthonormal W of eq. 18.
    directions: Vectors,
    /// Each person's Ω.
    people: Vectors,
}

impl CommonVectors {
    pub fn fit(faces: Faces, people: &[Vec<usize>], block: Block, cancel: &Cancel) -> Result<Self> {
        let firsts: Vec<usize> = people.iter().map(|images| images[0]).collect();
        let firsts = faces.gather(&firsts, block);
        let mut centred = to_floats(&firsts, block);
        let centre = centred.mean_axis(Axis(0)).expect("at least one person");
        centred -= &centre;
        let scale = centred
            .pow2()
            .sum_axis(Axis(1))
            .fold(0.0, |most: f64, &norm| most.max(norm));

        let common = &centred - within_class_part(faces, people, block, &firsts, cancel)?;
        cancel.check()?;
        let directions = if common.nrows() <= common.ncols() {
            Eigen::new(common.dot(&common.t()))?
                .above_noise(scale)
                .whitening()
                .dot(&common)
        } else {
            Eigen::new(common.t().dot(&common))?
                .above_noise(scale)
                .vectors
        };
        Ok(Self {
            centre: centre.iter().map(|&value| value as f32).collect(),
            people: Vectors::new(centred.dot(&directions.t()).view()),
            directions: Vectors::new(directions.view()),
        })
    }

    pub fn people(&self) -> usize {
        self.people.count()
    }

    /// Writes each probe's distance to each person into its row of `out`.
    pub fn distances(&self, probes: &PixelRows, out: &mut [&mut [f64]]) {
        let simd = Simd::active();
        let centred = probes.minus(simd, &self.centre);
        let features = self
            .directions
            .compare(simd, Measure::Product, centred.view());
        let squares = self
            .people
            .compare(simd, Measure::SquaredDistance, features.view());
        for (out, squares) in zip(out, squares.outer_iter()) {
            let squares = squares.to_slice().expect("a contiguous row");
            zip(&mut **out, squares).for_each(|(out, square)| *out = square.sqrt().into());
        }
    }
}

/// The projection of each x, a row of `firsts` less their mean, on the range of the within-class
/// scatter. It is DᵀTᵀT·Dx, where the rows of D are the differences and T whitens DDᵀ.
fn within_class_part(
    faces: Faces,
    people: &[Vec<usize>],
    block: Block,
    firsts: &PixelRows,
    cancel: &Cancel,
) -> Result<Array2<f64>> {
    // Each difference is a pair of places in `images`: a later image, and that person's first.
    let (mut images, mut pairs) = (Vec::new(), Vec::new());
    for own in people.iter().filter(|own| own.len() > 1) {
        let first = images.len();
        pairs.extend((first + 1..first + own.len()).map(|later| (later, first)));
        images.extend(own);
    }
    let (later, first): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let subtract = |rows: Array2<f64>| rows.select(Axis(0), &later) - rows.select(Axis(0), &first);

    let rows = faces.gather(&images, block);
    let stored = StoredRows::new(Kernel::active(), &rows);
    let gram = subtract(subtract(stored.products(&rows)).reversed_axes());
    let mut with_firsts = subtract(stored.products(firsts));
    with_firsts -= &with_firsts
        .mean_axis(Axis(1))
        .expect("at least one person")
        .insert_axis(Axis(1));
    cancel.check()?;
    let whitening = Eigen::new(gram)?.above_noise(0.0).whitening();
    let weights = whitening.t().dot(&whitening.dot(&with_firsts));

    // D in `f64` is eight times the size of the images, so it is formed a few rows at a time.
    const ROWS: usize = 64;
    let rows: Vec<&[u8]> = rows.iter().collect();
    let mut part = Array2::zeros((firsts.count(), block.pixels()));
    for (pairs, weights) in zip(pairs.chunks(ROWS), weights.axis_chunks_iter(Axis(0), ROWS)) {
        cancel.check()?;
        let mut differences = Array2::zeros((pairs.len(), block.pixels()));
        for (mut out, &(later, first)) in zip(differences.outer_iter_mut(), pairs) {
            let pixels = zip(rows[later], rows[first]);
            let out = out.as_slice_mut().expect("a new array");
            zip(out, pixels).for_each(|(out, (&a, &b))| *out = f64::from(a) - f64::from(b));
        }
        general_mat_mul(1.0, &weights.t(), &differences, 1.0, &mut part);
    }
    Ok(part)
}

fn to_floats(rows: &PixelRows, block: Block) -> Array2<f64> {
    let rows: Vec<&[u8]> = rows.iter().collect();
    Array2::from_shape_fn((rows.len(), block.pixels()), |(row, pixel)| {
        rows[row][pixel].into()
    })
}
