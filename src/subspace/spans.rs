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
use crate::kernel::products::{Kernel, PixelRows, StoredRows, TILE};
use crate::linalg::Eigen;
use crate::linalg::triangular::triangularize;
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
    /// T, rotated to be upper triangular: a band of rows at a time, and each band column by column
    /// from its first entry on the diagonal. The stored images are in the order of these columns.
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
        let (mut spans, mut order) = (Vec::with_capacity(people.len()), Vec::new());
        for images in people {
            cancel.check()?;
            let rows = faces.gather(images, block);
            let (span, places) = match images.len() {
                1 => (
                    Span::of_one(rows.squared_norms(Simd::active())[0], affine),
                    vec![0],
                ),
                // So few rows would not repay the library's packing.
                _ => Span::new(
                    StoredRows::new(Kernel::Own(Simd::active()), &rows).gram(&rows),
                    affine,
                )?,
            };
            spans.push(span);
            order.extend(places.into_iter().map(|place| images[place]));
        }
        Ok(Self {
            images: StoredRows::new(Kernel::active(), &faces.gather(&order, block)),
            people: spans,
        })
    }

    pub fn people(&self) -> usize {
        self.people.len()
    }

    /// Writes each probe's distance to each person into its row of `out`.
    pub fn distances(&self, probes: &PixelRows, out: &mut [&mut [f64]]) {
        let simd = Simd::active();
        let norms = probes.squared_norms(simd);
        let tiles = zip(self.images.tiled_products(probes), norms.chunks(TILE));
        for ((mut products, norms), out) in zip(tiles, out.chunks_mut(TILE)) {
            if let Ok(norms) = <[f64; TILE]>::try_from(norms) {
                let products = products.as_slice_mut().expect("a new array");
                self.residuals(simd, products.as_chunks_mut().0, norms, out);
                continue;
            }
            for ((products, &norm), out) in zip(products.columns(), norms).zip(out.chunks_mut(1)) {
                self.residuals(simd, products.to_vec().as_chunks_mut().0, [norm], out);
            }
        }
    }

    /// The distances of `N` probes. Each has a lane of its own, so its result does not depend on `N`.
    fn residuals<const N: usize>(
        &self,
        simd: Simd,
        mut products: &mut [[f64; N]],
        norms: [f64; N],
        out: &mut [&mut [f64]],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                for (person, span) in self.people.iter().enumerate() {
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
}

impl Span {
    /// From the images' products with each other. Also gives the order in which to store them.
    fn new(gram: Array2<f64>, affine: bool) -> Result<(Self, Vec<usize>)> {
        let spanning = match affine {
            true => {
                &gram.slice(s![1.., 1..]) - &gram.slice(s![1.., ..1]) - gram.slice(s![..1, 1..])
                    + gram[[0, 0]]
            }
            false => gram.clone(),
        };
        let t = Eigen::new(spanning)?.above_noise(0.0).whitening();
        let columns = triangularize(t.slice(s![..;-1, ..]));
        let band = |first: usize| {
            columns[first..].iter().map(move |column| {
                array::from_fn(|row| column.values.get(first + row).copied().unwrap_or(0.0))
            })
        };
        let whitening = (0..t.nrows()).step_by(BAND).flat_map(band).collect();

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
            },
            order,
        ))
    }

    /// For one image, from its product with itself. There is nothing to decompose.
    fn of_one(norm: f64, affine: bool) -> Self {
        let (whitening, origin) = match affine {
            true => (vec![], vec![norm]),
            false if norm == 0.0 => (vec![], vec![]),
            false => (vec![[norm.sqrt().recip(), 0.0, 0.0, 0.0]], vec![]),
        };
        Self {
            images: 1,
            whitening,
            origin,
        }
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
        array::from_fn(|probe| norms[probe].max(0.0).sqrt())
    }
}
