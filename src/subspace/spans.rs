//! LRC and CVA in one block (Koc 2021, eq. 5 and 11).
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
use crate::faces::{Block, Faces};
use crate::kernel::Simd;
use crate::kernel::products::{Kernel, PixelRows, StoredRows};
use crate::linalg::Eigen;
use crate::threads::Cancel;

/// How many rows of T are applied together.
const BAND: usize = 4;

/// The spans, or the affine hulls, of some people's images.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Spans {
    images: StoredRows,
    people: Vec<Span>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Span {
    images: usize,
    /// T, a band of rows at a time and each band column by column, padded with rows of zeros.
    whitening: Vec<[f64; BAND]>,
    /// For an affine hull, the first image's product with each image. Otherwise empty.
    origin: Vec<f64>,
}

impl Spans {
    pub fn fit(
        faces: Faces,
        people: &[Vec<usize>],
        block: Block,
        affine: bool,
        cancel: &Cancel,
    ) -> Result<Self> {
        let spans = people.iter().map(|images| {
            cancel.check()?;
            let rows = faces.gather(images, block);
            // So few rows would not repay the library's packing.
            let gram = StoredRows::new(Kernel::Own(Simd::active()), &rows).products(&rows);
            Span::new(gram, affine)
        });
        Ok(Self {
            people: spans.collect::<Result<_>>()?,
            images: StoredRows::new(Kernel::active(), &faces.gather(&people.concat(), block)),
        })
    }

    pub fn people(&self) -> usize {
        self.people.len()
    }

    /// Writes each probe's distance to each person into its row of `out`.
    pub fn distances(&self, probes: &PixelRows, out: &mut [&mut [f64]]) {
        let simd = Simd::active();
        let (products, norms) = (self.images.products(probes), probes.squared_norms(simd));
        let products = products.as_slice().expect("a new array");
        simd.vectorize(
            #[inline(always)]
            || {
                let grouped = norms.len() / 8 * 8;
                for first in (0..grouped).step_by(8) {
                    self.residuals::<8>(products, &norms, first, out);
                }
                for first in grouped..norms.len() {
                    self.residuals::<1>(products, &norms, first, out);
                }
            },
        );
    }

    /// The distances of `N` probes from `first` on. Each has a lane of its own, so its result does
    /// not depend on `N`.
    #[inline(always)]
    fn residuals<const N: usize>(
        &self,
        products: &[f64],
        norms: &[f64],
        first: usize,
        out: &mut [&mut [f64]],
    ) {
        let lanes = |row: &[f64]| -> [f64; N] { *row[first..].first_chunk().expect("N probes") };
        let products: Vec<_> = products.chunks_exact(norms.len()).map(lanes).collect();
        let (mut products, norms) = (products, lanes(norms));
        let mut rest = products.as_mut_slice();
        for (person, span) in self.people.iter().enumerate() {
            let own = rest.split_off_mut(..span.images).expect("a row an image");
            for (out, distance) in zip(&mut out[first..], span.distances(own, norms)) {
                out[person] = distance;
            }
        }
    }
}

impl Span {
    fn new(gram: Array2<f64>, affine: bool) -> Result<Self> {
        let images = gram.nrows();
        let (origin, gram) = if affine {
            let centred =
                &gram.slice(s![1.., 1..]) - &gram.slice(s![1.., ..1]) - gram.slice(s![..1, 1..])
                    + gram[[0, 0]];
            (gram.row(0).to_vec(), centred)
        } else {
            (Vec::new(), gram)
        };
        let t = Eigen::new(gram)?.above_noise(0.0).whitening();
        let mut whitening = vec![[0.0; BAND]; t.nrows().div_ceil(BAND) * t.ncols()];
        for ((row, column), &value) in t.indexed_iter() {
            whitening[row / BAND * t.ncols() + column][row % BAND] = value;
        }
        Ok(Self {
            images,
            whitening,
            origin,
        })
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
        while !bands.is_empty() {
            let band = bands
                .split_off(..products.len())
                .expect("a column an image");
            let mut coordinates = [[0.0; N]; BAND];
            for (column, products) in zip(band, &*products) {
                for (coordinates, weight) in zip(&mut coordinates, column) {
                    zip(coordinates, products).for_each(|(sum, product)| *sum += weight * product);
                }
            }
            for coordinates in coordinates {
                zip(&mut norms, coordinates).for_each(|(norm, along)| *norm -= along * along);
            }
        }
        array::from_fn(|probe| norms[probe].max(0.0).sqrt())
    }
}
