//! LRC and CVA in one block (Koc 2021, eq. 5 and 11).

use std::slice;

use borsh::{BorshDeserialize, BorshSerialize};

use super::span::{self, Span};
use crate::error::Result;
use crate::kernel::Simd;
use crate::kernel::products::{Kernel, PixelRows, StoredRows, TILE};
use crate::threads::Cancel;

/// The spans, or the affine hulls, of some people's images.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Spans {
    images: StoredRows,
    people: Vec<Span>,
}

/// One person's part of [`Spans`].
pub struct Person<'a> {
    images: &'a StoredRows,
    first: usize,
    span: &'a Span,
}

impl Spans {
    /// `people` has each person's images.
    pub fn fit(people: &[PixelRows], affine: bool, cancel: &Cancel) -> Result<Self> {
        let (mut spans, mut order) = (Vec::with_capacity(people.len()), Vec::new());
        for rows in people {
            cancel.check()?;
            let images: Vec<_> = rows.iter().collect();
            let (span, places) = match images.len() {
                1 => (
                    Span::of_one(rows.squared_norms(Simd::active())[0], affine),
                    vec![0],
                ),
                // So few rows would not repay the library's packing.
                _ => Span::new(
                    StoredRows::new(Kernel::Own(Simd::active()), rows).gram(rows),
                    affine,
                )?,
            };
            spans.push(span);
            order.extend(places.into_iter().map(|place| images[place]));
        }
        Ok(Self {
            images: StoredRows::from_rows(Kernel::active(), &order, order[0].len()),
            people: spans,
        })
    }

    pub fn people(&self) -> usize {
        self.people.len()
    }

    pub fn spans(&self) -> &[Span] {
        &self.people
    }

    pub fn each_person(&self) -> impl Iterator<Item = Person<'_>> {
        self.people.iter().scan(0, |end, span| {
            let (images, first) = (&self.images, *end);
            *end += span.images;
            Some(Person {
                images,
                first,
                span,
            })
        })
    }

    /// Writes each probe's distance to each person into its row of `out`.
    pub fn distances(&self, probes: &PixelRows, out: &mut [&mut [f64]]) {
        let norms = probes.squared_norms(Simd::active());
        span::distances(
            &self.people,
            self.images.tiled_products(probes),
            &norms,
            out,
        );
    }
}

impl Person<'_> {
    /// As [`Spans::distances`], and to the same bits, for at most [`TILE`] probes, each with its
    /// squared norm. `products` is only room to work in.
    pub fn distances<'a>(
        &self,
        probes: impl ExactSizeIterator<Item = (&'a [u8], f64)>,
        products: &mut Vec<f64>,
    ) -> [f64; TILE] {
        let (count, mut rows, mut norms) = (probes.len(), [&[][..]; TILE], [0.0; TILE]);
        for (place, probe) in probes.enumerate() {
            (rows[place], norms[place]) = probe;
        }
        products.clear();
        products.resize(self.span.images * count, 0.0);
        let own = self.first..self.first + self.span.images;
        self.images.add_some_products(own, &rows[..count], products);

        let mut distances = [0.0; TILE];
        let (spans, mut out) = (
            slice::from_ref(self.span),
            distances.each_mut().map(slice::from_mut),
        );
        span::tile_distances(spans, products, &norms[..count], &mut out);
        distances
    }
}
