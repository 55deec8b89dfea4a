//! The two-dimensional Karhunen–Loève transform of face regions, and each person's mean features.
//!
//! With Z a region less its mean, U and V are the leading eigenvectors of ΣZZᵀ and ΣZᵀZ, and the
//! features are UᵀZV.

use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayViewMut3, Axis, aview1, s};

use crate::error::Result;
use crate::faces::{Block, Faces};
use crate::kernel::Simd;
use crate::kernel::floats::{Measure, Vectors};
use crate::kernel::products::{Kernel, PixelRows, StoredRows};
use crate::linalg::Eigen;
use crate::threads::{Cancel, Threads};

/// How many images are transformed together.
const GROUP: usize = 10;

/// A feature that varies less than this holds only rounding error, and is not standardised.
const LEAST_DEVIATION: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Metric {
    Chebyshev,
    Euclidean,
    /// Euclidean, with each feature divided by its standard deviation over the enrolled images.
    StandardEuclidean,
}

/// One transform for each region.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Regions {
    regions: Vec<Region>,
    metric: Metric,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Region {
    transform: Transform,
    /// What each feature is multiplied by.
    weights: Vec<f32>,
    /// Each person's mean weighted features.
    people: Vectors,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Transform {
    block: Block,
    /// The columns of the mean region.
    mean: Vectors,
    /// Uᵀ, row by row.
    u: Vec<f32>,
    v: Vectors,
}

impl Regions {
    /// Keeps `components` × `components` features of each of `blocks`.
    pub fn fit(
        faces: Faces,
        people: &[Vec<usize>],
        blocks: &[Block],
        components: usize,
        metric: Metric,
        threads: Threads,
        cancel: &Cancel,
    ) -> Result<Self> {
        let images: Vec<usize> = (0..faces.count).collect();
        let mean = faces.mean(&images, threads);
        let fit = |&block: &Block| {
            let transform = Transform::fit(faces, block, mean.view(), components, threads, cancel)?;
            let groups = threads.map(images.chunks(GROUP), |images| {
                cancel
                    .check()
                    .map(|()| transform.apply(faces, images).mapv(f64::from))
            });
            let groups = groups.into_iter().collect::<Result<Vec<_>>>()?;
            let views: Vec<_> = groups.iter().map(|group| group.view()).collect();
            let features = ndarray::concatenate(Axis(0), &views).expect("equally many features");
            Ok(Region::new(transform, features, people, metric))
        };
        let regions =
            Kernel::active().scope(threads, || blocks.iter().map(fit).collect::<Result<_>>())?;
        Ok(Self { regions, metric })
    }

    /// The numbers of regions and of people.
    pub fn shape(&self) -> (usize, usize) {
        (self.regions.len(), self.regions[0].people.count())
    }

    /// Fills `out`, of shape (probes, regions, people).
    pub fn distances(&self, probes: Faces, threads: Threads, mut out: ArrayViewMut3<f32>) {
        let numbers: Vec<usize> = (0..probes.count).collect();
        let tasks = zip(
            numbers.chunks(GROUP),
            out.axis_chunks_iter_mut(Axis(0), GROUP),
        );
        threads.map(tasks, |(numbers, mut out)| {
            for (region, mut out) in zip(&self.regions, out.axis_iter_mut(Axis(1))) {
                let features = region.transform.apply(probes, numbers) * aview1(&region.weights);
                let compare = |measure| {
                    region
                        .people
                        .compare(Simd::active(), measure, features.view())
                };
                match self.metric {
                    Metric::Chebyshev => out.assign(&compare(Measure::Chebyshev)),
                    _ => out.assign(&compare(Measure::SquaredDistance).sqrt()),
                }
            }
        });
    }
}

impl Region {
    fn new(
        transform: Transform,
        features: Array2<f64>,
        people: &[Vec<usize>],
        metric: Metric,
    ) -> Self {
        let weights = match metric {
            Metric::StandardEuclidean => {
                let weight = |deviation: f64| {
                    if deviation > LEAST_DEVIATION {
                        deviation.recip()
                    } else {
                        1.0
                    }
                };
                features.std_axis(Axis(0), 0.0).mapv(weight)
            }
            _ => Array1::ones(features.ncols()),
        };
        let mut means = Array2::zeros((people.len(), features.ncols()));
        for (mut mean, images) in zip(means.outer_iter_mut(), people) {
            for &image in images {
                mean.scaled_add(1.0 / images.len() as f64, &features.row(image));
            }
        }
        Self {
            transform,
            people: Vectors::new((means * &weights).view()),
            weights: weights.iter().map(|&weight| weight as f32).collect(),
        }
    }
}

impl Transform {
    fn fit(
        faces: Faces,
        block: Block,
        mean: ArrayView2<f64>,
        components: usize,
        threads: Threads,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mean = mean.slice(s![
            block.top..block.top + block.height,
            block.left..block.left + block.width
        ]);
        // The sums over the raw pixels are exact, so the mean can be taken out afterwards.
        let count = faces.count as f64;
        let mut of_rows = -count * mean.dot(&mean.t());
        let mut of_columns = -count * mean.t().dot(&mean);
        let images: Vec<usize> = (0..faces.count).collect();
        for round in images.chunks(1024) {
            cancel.check()?;
            for (rows, columns) in
                threads.map(round.chunks(32), |images| scatters(faces, images, block))
            {
                of_rows += &rows;
                of_columns += &columns;
            }
        }
        let leading = |scatter| {
            Eigen::new(scatter).map(|eigen| eigen.vectors.slice_move(s![..components, ..]))
        };
        Ok(Self {
            block,
            mean: Vectors::new(mean.t()),
            u: leading(of_rows)?
                .iter()
                .map(|&value| value as f32)
                .collect(),
            v: Vectors::new(leading(of_columns)?.view()),
        })
    }

    /// The features of `images`, an image a row.
    fn apply(&self, faces: Faces, images: &[usize]) -> Array2<f32> {
        let (simd, components) = (Simd::active(), self.v.count());
        let u = ArrayView2::from_shape((components, self.block.height), &self.u)
            .expect("a row a component");
        let mut features = Array3::zeros((images.len(), components, components));
        for (mut features, &image) in zip(features.outer_iter_mut(), images) {
            let rows: Vec<_> = self.block.rows(faces.image(image), faces.width).collect();
            let z = self.mean.subtracted_from_columns(simd, &rows);
            let uz = z.compare(simd, Measure::Product, u);
            features.assign(&self.v.compare(simd, Measure::Product, uz.view()));
        }
        features
            .into_shape_with_order((images.len(), components * components))
            .expect("a new array")
    }
}

/// ΣXXᵀ and ΣXᵀX over `block` of `images`. The images, and their transposes, are laid side by side.
fn scatters(faces: Faces, images: &[usize], block: Block) -> (Array2<f64>, Array2<f64>) {
    let Block { height, width, .. } = block;
    let mut rows = PixelRows::zeros(height, images.len() * width);
    let mut columns = PixelRows::zeros(width, images.len() * height);
    for (place, &image) in images.iter().enumerate() {
        let source: Vec<&[u8]> = block.rows(faces.image(image), faces.width).collect();
        for (row, source) in zip(rows.iter_mut(), &source) {
            row[place * width..][..width].copy_from_slice(source);
        }
        for (x, column) in columns.iter_mut().enumerate() {
            zip(&mut column[place * height..], &source).for_each(|(pixel, row)| *pixel = row[x]);
        }
    }
    let gram = |rows| StoredRows::new(Kernel::active(), rows).gram(rows);
    (gram(&rows), gram(&columns))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::bindings::link_lapack_for_tests;

    #[test]
    fn with_every_component_euclidean_distances_are_those_of_the_pixels() {
        link_lapack_for_tests();
        let images = array![[[0, 0], [0, 0]], [[2, 4], [0, 8]], [[9, 0], [3, 1]]];
        let (faces, people) = (Faces::new(images.view()).unwrap(), [vec![0, 1], vec![2]]);
        let block = Block {
            top: 0,
            left: 0,
            height: 2,
            width: 2,
        };
        let model = Regions::fit(
            faces,
            &people,
            &[block],
            2,
            Metric::Euclidean,
            Threads::ONE,
            &Cancel::default(),
        );
        let mut out = Array3::zeros((3, 1, 2));
        model
            .unwrap()
            .distances(faces, Threads::ONE, out.view_mut());
        let squares = array![[[21.0, 91.0]], [[21.0, 123.0]], [[86.0, 0.0]]];
        assert!((out.pow2() - squares).abs().sum() < 1e-3);
    }
}
