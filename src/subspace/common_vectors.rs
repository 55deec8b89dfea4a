//! DCVA in one block (Koc 2021, eq. 12 to 19).
//!
//! The differences between images of one person span the range of the within-class scatter. What
//! is left of a person's image outside that range is their common vector, and probes are compared
//! in the span of the common vectors' differences. That has only people − 1 dimensions, so a probe
//! is projected directly, in `f32`.

use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, aview1};

use crate::error::Result;
use crate::faces::{Block, Faces};
use crate::kernel::Simd;
use crate::kernel::floats::{Measure, Vectors};
use crate::kernel::products::{Kernel, PixelRows, StoredRows};
use crate::kernel::projection::Projection;
use crate::linalg::{Eigen, gram, solve};
use crate::threads::Cancel;

#[derive(BorshSerialize, BorshDeserialize)]
pub struct CommonVectors {
    /// On the orthonormal W of eq. 18.
    projection: Projection,
    /// Each person's Ω.
    people: Vectors,
}

impl CommonVectors {
    pub fn fit(faces: Faces, people: &[Vec<usize>], block: Block, cancel: &Cancel) -> Result<Self> {
        let firsts: Vec<usize> = people.iter().map(|images| images[0]).collect();
        let firsts = faces.gather(&firsts, block);
        let mut common = Array2::zeros((people.len(), block.pixels()));
        for (mut common, first) in zip(common.outer_iter_mut(), firsts.iter()) {
            common.zip_mut_with(&aview1(&first[..block.pixels()]), |common, &pixel| {
                *common = pixel.into()
            });
        }
        let centre = common.mean_axis(Axis(0)).expect("at least one person");
        common -= &centre;
        let scale = common
            .outer_iter()
            .map(|row| row.dot(&row))
            .fold(0.0, f64::max);
        remove_within_class_part(faces, people, block, &firsts, &mut common, cancel)?;

        cancel.check()?;
        // Decompose whichever product is the smaller.
        let (directions, features) = if common.nrows() <= common.ncols() {
            let eigen = Eigen::new(gram(common.view()))?.above_noise(scale);
            let features = &eigen.vectors.t() * &eigen.values.sqrt();
            (eigen.whitening().dot(&common), features)
        } else {
            let directions = Eigen::new(gram(common.t()))?.above_noise(scale).vectors;
            match directions.is_square() {
                // They span the whole block, and turning it would change no distance.
                true => (Array2::eye(block.pixels()), common),
                false => {
                    let features = common.dot(&directions.t());
                    (directions, features)
                }
            }
        };
        Ok(Self {
            projection: Projection::new(centre.view(), directions.view()),
            people: Vectors::new(features.view()),
        })
    }

    pub fn people(&self) -> usize {
        self.people.count()
    }

    /// Writes each probe's distance to each person into its row of `out`.
    pub fn distances(&self, probes: &PixelRows, out: &mut [&mut [f64]]) {
        let simd = Simd::active();
        let features = self.projection.apply(simd, probes);
        let squares = self
            .people
            .compare(simd, Measure::SquaredDistance, features.view());
        for (out, squares) in zip(out, squares.outer_iter()) {
            let squares = squares.to_slice().expect("a contiguous row");
            simd.vectorize(
                #[inline(always)]
                || zip(&mut **out, squares).for_each(|(out, square)| *out = square.sqrt().into()),
            );
        }
    }
}

/// Takes from each row x of `centred`, which is `firsts` less their mean, its part in the range of
/// the within-class scatter: Dᵀ(DDᵀ)⁺Dx, where the rows of D are the differences.
fn remove_within_class_part(
    faces: Faces,
    people: &[Vec<usize>],
    block: Block,
    firsts: &PixelRows,
    centred: &mut Array2<f64>,
    cancel: &Cancel,
) -> Result<()> {
    // Each difference is a pair of places in `images`: a later image, and that person's first.
    let (mut images, mut pairs) = (Vec::new(), Vec::new());
    for own in people.iter().filter(|own| own.len() > 1) {
        let first = images.len();
        pairs.extend((first + 1..first + own.len()).map(|later| (later, first)));
        images.extend(own);
    }

    let rows = faces.gather(&images, block);
    let stored = StoredRows::new(Kernel::active(), &rows);
    let (gram, products) = (stored.gram(&rows), stored.products(firsts));
    let scatter = Array2::from_shape_fn((pairs.len(), pairs.len()), |(i, j)| {
        let ((a, b), (c, d)) = (pairs[i], pairs[j]);
        gram[[a, c]] - gram[[a, d]] - gram[[b, c]] + gram[[b, d]]
    });
    let mut with_firsts = Array2::from_shape_fn((pairs.len(), people.len()), |(i, person)| {
        products[[pairs[i].0, person]] - products[[pairs[i].1, person]]
    });
    with_firsts -= &with_firsts
        .mean_axis(Axis(1))
        .expect("at least one person")
        .insert_axis(Axis(1));
    cancel.check()?;
    let weights = solve(scatter, with_firsts.view())?;

    // D in `f64` is eight times the size of the images, so it is formed a few columns at a time.
    const COLUMNS: usize = 256;
    let rows: Vec<&[u8]> = rows.iter().collect();
    for (index, mut centred) in centred.axis_chunks_iter_mut(Axis(1), COLUMNS).enumerate() {
        cancel.check()?;
        let columns = |row: usize| &rows[row][index * COLUMNS..][..centred.ncols()];
        let mut differences = Vec::with_capacity(pairs.len() * centred.ncols());
        for &(later, first) in &pairs {
            differences.extend(
                zip(columns(later), columns(first)).map(|(&a, &b)| f64::from(a) - f64::from(b)),
            );
        }
        let differences = ArrayView2::from_shape((pairs.len(), centred.ncols()), &differences)
            .expect("a row a pair");
        general_mat_mul(-1.0, &weights.t(), &differences, 1.0, &mut centred);
    }
    Ok(())
}
