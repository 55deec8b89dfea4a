//! The span, or the affine hull, of one person's images (Koc 2021, eq. 5 and 11).
//!
//! With a person's images as the rows of W, the squared distance from y to their span is
//! yᵀy − ‖T·Wy‖², where T whitens WWᵀ. The products of pixels are exact, so the model is the
//! images themselves and a small T. CVA's distance, to the affine hull, is the same once the first
//! image is subtracted from y and from the others; that is done on the products, and is exact too.

use std::array;
use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{Array2, s};

use crate::error::Result;
use crate::kernel::Simd;
use crate::kernel::products::TILE;
use crate::linalg::triangular::{inverse_cholesky, triangularize};
use crate::linalg::{Eigen, full_rank_whitening};

/// How many rows of T are applied together.
const BAND: usize = 4;
/// With more images than this, the eigen-decomposition would be most of a fit.
const MANY_IMAGES: usize = 24;

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Span {
    pub images: usize,
    /// T, rotated to be upper triangular: a band of rows at a time, and each band column by column
    /// from its first entry on the diagonal. The stored images are in the order of these columns.
    whitening: Vec<[f64; BAND]>,
    /// For an affine hull, the first image's product with each image. Otherwise empty.
    origin: Vec<f64>,
    /// Taken off each squared distance, if those are to be lower bounds.
    slack: f64,
}

impl Span {
    /// From the images' products with each other. Also gives the order in which to store them.
    pub fn new(gram: Array2<f64>, affine: bool) -> Result<(Self, Vec<usize>)> {
        let spanning = spanning(&gram, affine);
        if gram.nrows() > MANY_IMAGES
            && let Some(t) = full_rank_whitening(spanning.view())
        {
            return Ok((
                Self::in_order(&gram, affine, &t, 0.0),
                (0..gram.nrows()).collect(),
            ));
        }
        let t = Eigen::new(spanning)?.above_noise(0.0).whitening();
        let columns = triangularize(t.slice(s![..;-1, ..]));
        let whitening = bands(t.dim(), |row, column| columns[column].values[row]);

        let origins = usize::from(affine);
        let order: Vec<_> = (0..origins)
            .chain(columns.iter().map(|column| origins + column.source))
            .collect();
        let origin = order
            .iter()
            .filter(|_| affine)
            .map(|&image| gram[[0, image]])
            .collect();
        Ok((
            Self {
                images: order.len(),
                whitening,
                origin,
                slack: 0.0,
            },
            order,
        ))
    }

    /// For one image, from its product with itself. There is nothing to decompose.
    pub fn of_one(norm: f64, affine: bool) -> Self {
        let (whitening, origin) = match affine {
            true => (vec![], vec![norm]),
            false if norm == 0.0 => (vec![], vec![]),
            false => (vec![[norm.sqrt().recip(), 0.0, 0.0, 0.0]], vec![]),
        };
        Self {
            images: 1,
            whitening,
            origin,
            slack: 0.0,
        }
    }

    /// As [`Span::new`], but the images keep their order, and `ridge` stands in for a rank.
    pub fn with_ridge(gram: Array2<f64>, affine: bool, ridge: f64, slack: f64) -> Self {
        let mut spanning = spanning(&gram, affine);
        spanning.diag_mut().mapv_inplace(|norm| norm + ridge);
        Self::in_order(&gram, affine, &inverse_cholesky(spanning.view()), slack)
    }

    /// From a T that is upper triangular with the images as they are.
    fn in_order(gram: &Array2<f64>, affine: bool, t: &Array2<f64>, slack: f64) -> Self {
        Self {
            images: gram.nrows(),
            whitening: bands(t.dim(), |row, column| t[[row, column]]),
            origin: gram.row(0).iter().filter(|_| affine).copied().collect(),
            slack,
        }
    }

    /// ‖T‖², in Frobenius's norm.
    pub fn squared_gain(&self) -> f64 {
        let weights = self.whitening.as_flattened();
        weights.iter().map(|weight| weight * weight).sum()
    }

    /// The distances of `N` probes, from their products with the images and with themselves.
    #[inline(always)]
    fn distances<const N: usize>(
        &self,
        mut products: &mut [[f64; N]],
        mut norms: [f64; N],
    ) -> [f64; N] {
        if let [origin_norm, origin_products @ ..] = self.origin.as_slice() {
            let with_origin = *products.split_off_first_mut().expect("at least one image");
            norms = array::from_fn(|probe| norms[probe] - 2.0 * with_origin[probe] + origin_norm);
            for (products, origin_product) in zip(&mut *products, origin_products) {
                let shift = origin_norm - origin_product;
                *products = array::from_fn(|probe| products[probe] - with_origin[probe] + shift);
            }
        }
        let mut bands = self.whitening.as_slice();
        let mut first = 0;
        while !bands.is_empty() {
            let products = &products[first..];
            let band = bands
                .split_off(..products.len())
                .expect("a column an image");
            first += BAND;
            let mut coordinates = [[0.0; N]; BAND];
            for (column, products) in zip(band, products) {
                for (coordinates, weight) in zip(&mut coordinates, column) {
                    zip(coordinates, products).for_each(|(sum, product)| *sum += weight * product);
                }
            }
            for coordinates in coordinates {
                zip(&mut norms, coordinates).for_each(|(norm, along)| *norm -= along * along);
            }
        }
        array::from_fn(|probe| (norms[probe] - self.slack).max(0.0).sqrt())
    }
}

/// The Gram matrix of the images or, if `affine`, of their differences from the first.
fn spanning(gram: &Array2<f64>, affine: bool) -> Array2<f64> {
    match affine {
        true => {
            &gram.slice(s![1.., 1..]) - &gram.slice(s![1.., ..1]) - gram.slice(s![..1, 1..])
                + gram[[0, 0]]
        }
        false => gram.clone(),
    }
}

/// The layout of [`Span::whitening`], for the T that has `entry(row, column)` above its diagonal.
fn bands(shape: (usize, usize), entry: impl Fn(usize, usize) -> f64) -> Vec<[f64; BAND]> {
    let (rows, columns) = shape;
    let mut bands = Vec::new();
    for first in (0..rows).step_by(BAND) {
        bands.extend((first..columns).map(|column| {
            array::from_fn(|row| match first + row {
                row if row < rows && row <= column => entry(row, column),
                _ => 0.0,
            })
        }));
    }
    bands.shrink_to_fit();
    bands
}

/// Writes each probe's distance to each of `spans` into its row of `out`. Each of `tiles` has the
/// products of all their images with [`TILE`] probes, and `norms` those of the probes themselves.
pub fn distances(
    spans: &[Span],
    tiles: impl IntoIterator<Item = Array2<f64>>,
    norms: &[f64],
    out: &mut [&mut [f64]],
) {
    for ((mut products, norms), out) in zip(tiles, norms.chunks(TILE)).zip(out.chunks_mut(TILE)) {
        let products = products.as_slice_mut().expect("a new array");
        tile_distances(spans, products, norms, out);
    }
}

/// [`distances`] for one tile.
pub fn tile_distances(spans: &[Span], products: &mut [f64], norms: &[f64], out: &mut [&mut [f64]]) {
    match norms.len() {
        1 => residuals::<1>(spans, products, norms, out),
        2 => residuals::<2>(spans, products, norms, out),
        3 => residuals::<3>(spans, products, norms, out),
        4 => residuals::<4>(spans, products, norms, out),
        5 => residuals::<5>(spans, products, norms, out),
        6 => residuals::<6>(spans, products, norms, out),
        7 => residuals::<7>(spans, products, norms, out),
        _ => residuals::<TILE>(spans, products, norms, out),
    }
}

/// The distances of `N` probes. Each has a lane of its own, so its result does not depend on `N`.
fn residuals<const N: usize>(
    spans: &[Span],
    products: &mut [f64],
    norms: &[f64],
    out: &mut [&mut [f64]],
) {
    let mut products = products.as_chunks_mut::<N>().0;
    let norms = norms.try_into().expect("a norm a probe");
    Simd::active().vectorize(
        #[inline(always)]
        || {
            for (person, span) in spans.iter().enumerate() {
                let own = products
                    .split_off_mut(..span.images)
                    .expect("a row an image");
                for (out, distance) in zip(&mut *out, span.distances(own, norms)) {
                    out[person] = distance;
                }
            }
        },
    );
}
