//! What is kept of an enrolled face.

use std::array::from_fn;

use super::covering::limits;
use super::descriptor::{Scale, describe};
use super::face::Face;
use super::field::{CELL_LENGTH, Field, Layer, Layers, OFFSET, VECTORS, place};
use super::{BLOCKS, PAIRS, TILE_CELLS, TILES, Tiles};
use crate::kernel::Simd;
use crate::kernel::lanes::{LANES, Lanes, dot};

const CELL_BYTES: usize = size_of::<Layers<i8>>();
/// The product of a tile of full-length cells with itself.
pub const FULL_TILE: f32 = TILE_CELLS as f32 * CELL_LENGTH * CELL_LENGTH;

#[derive(Clone, PartialEq, Eq, Hash)]
#[repr(C, align(32))]
pub struct Template {
    /// For each pair, what cancels the field's [`OFFSET`] in each tile's product.
    corrections: [[Lanes; VECTORS]; PAIRS],
    /// The most that each tile's agreement may count, in 255ths: low where it may be covered.
    limits: Tiles<u8>,
    cells: Layers<i8>,
    /// In 255ths.
    smoothness: u8,
}

impl Template {
    pub const BYTES: usize = CELL_BYTES + TILES + 1;

    /// The template of a face that is being enrolled.
    pub fn new(simd: Simd, face: &Face) -> Self {
        let limits = limits(simd, face);
        let mut template = Self::of_field(simd, &describe(simd, face, Scale::Fine));
        template.limits = limits.map(|limit| (255.0 * limit).round() as u8);
        template
    }

    /// A field's cells, unshifted and with no limits.
    pub fn of_field(simd: Simd, field: &Field) -> Self {
        let layers = field.layers(&[[0, 0]; BLOCKS]);
        let mut template = Self::blank();
        for (cell, value) in template.values_mut().iter_mut().zip(flat(&layers)) {
            *cell = value.wrapping_sub(OFFSET).cast_signed();
        }
        template = template.corrected(simd);
        let product = |gathered: &Layers<u8>| -> f32 {
            let products = template.products(simd, gathered);
            products
                .as_flattened()
                .iter()
                .map(|&product| i32::from(product))
                .sum::<i32>() as f32
        };
        let [below, beside] =
            [[2, 0], [0, 2]].map(|shift| product(&field.layers(&[shift; BLOCKS])));
        template.smoothness = (255.0 * (below + beside) / (2.0 * product(&layers))) as u8;
        template
    }

    /// Any bytes give a template, so a damaged one can score badly but cannot crash.
    pub fn from_bytes(simd: Simd, bytes: &[u8; Self::BYTES]) -> Self {
        let mut template = Self::blank();
        for (cell, byte) in template.values_mut().iter_mut().zip(bytes) {
            *cell = byte.cast_signed();
        }
        template
            .limits
            .copy_from_slice(&bytes[CELL_BYTES..][..TILES]);
        template.smoothness = bytes[Self::BYTES - 1];
        template.corrected(simd)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let cells = flat(&self.cells).iter().map(|cell| cell.cast_unsigned());
        cells.chain(self.limits).chain([self.smoothness]).collect()
    }

    /// What several aligned templates have in common, with their doubtful tiles faded.
    pub(super) fn blend(simd: Simd, members: &[&Self]) -> Self {
        let mut blend = Self::blank();
        blend.smoothness = members
            .iter()
            .map(|member| member.smoothness)
            .min()
            .unwrap_or(0);
        simd.vectorize(
            #[inline(always)]
            || {
                let mut sums = [[0.0_f32; 2 * TILES]; PAIRS * TILE_CELLS];
                let mut most_trust = [0.0_f32; TILES];
                for member in members {
                    let mut trust = [0.0; 2 * TILES];
                    for tile in 0..TILES {
                        let weight = (f32::from(member.limits[tile]) / 170.0).min(1.0);
                        most_trust[tile] = most_trust[tile].max(weight);
                        trust[2 * tile..][..2].fill(weight);
                    }
                    for (sums, layer) in sums.iter_mut().zip(&member.cells) {
                        let values = layer.as_flattened().as_flattened();
                        for index in 0..2 * TILES {
                            sums[index] += trust[index] * f32::from(values[index]);
                        }
                    }
                }
                let mut squares = [0.0; 2 * TILES];
                for sums in &sums {
                    for index in 0..2 * TILES {
                        squares[index] += sums[index] * sums[index];
                    }
                }
                let mut gains = [0.0; 2 * TILES];
                for tile in 0..TILES {
                    // The constant keeps a flat tile short, as it does a flat cell.
                    let square = squares[2 * tile] + squares[2 * tile + 1] + 0.1 * FULL_TILE;
                    gains[2 * tile..][..2].fill(most_trust[tile] * (FULL_TILE / square).sqrt());
                }
                for (layer, sums) in blend.cells.iter_mut().zip(&sums) {
                    let values = layer.as_flattened_mut().as_flattened_mut();
                    for index in 0..2 * TILES {
                        // Adding 1.5 × 2²³ leaves the rounded value in the lowest bits.
                        values[index] = (sums[index] * gains[index] + 12_582_912.0).to_bits() as i8;
                    }
                }
            },
        );
        blend.corrected(simd)
    }

    /// Each tile's product with gathered cells.
    #[inline(always)]
    pub(super) fn products(&self, simd: Simd, gathered: &Layers<u8>) -> [Lanes; VECTORS] {
        let mut start = self.corrections[0];
        for corrections in &self.corrections[1..] {
            for (sum, &term) in start
                .as_flattened_mut()
                .iter_mut()
                .zip(corrections.as_flattened())
            {
                *sum = sum.wrapping_add(term);
            }
        }
        dot(simd, &start, gathered, &self.cells)
    }

    /// One pair of a block's sixteen cells, and what cancels the field's offset in their product.
    #[inline(always)]
    pub(super) fn taps(&self, pair: usize, block: usize) -> ([[i8; 2]; 16], i16) {
        let layers = &self.cells[pair * TILE_CELLS..][..TILE_CELLS];
        let mut taps = [[0; 2]; 16];
        for (cell, tap) in taps.iter_mut().enumerate() {
            let (layer, vector, lane) = place(block, cell);
            *tap = layers[layer][vector][lane];
        }
        let ((_, vector, upper), (_, _, lower)) = (place(block, 0), place(block, TILE_CELLS));
        let corrections = &self.corrections[pair][vector];
        (taps, corrections[upper].wrapping_add(corrections[lower]))
    }

    /// The cells as a field would give them, so that one template can be compared with another.
    pub(super) fn as_gathered(&self) -> Layers<u8> {
        let mut layers = [[[[0; 2]; LANES]; VECTORS]; PAIRS * TILE_CELLS];
        let values = layers
            .as_flattened_mut()
            .as_flattened_mut()
            .as_flattened_mut();
        for (value, cell) in values.iter_mut().zip(flat(&self.cells)) {
            *value = cell.cast_unsigned().wrapping_add(OFFSET);
        }
        layers
    }

    /// One pair of one cell of every tile.
    #[inline(always)]
    pub(super) fn layer(&self, pair: usize, cell: usize) -> &Layer<i8> {
        &self.cells[pair * TILE_CELLS + cell]
    }

    pub(super) fn limits(&self) -> &Tiles<u8> {
        &self.limits
    }

    /// The correlation of neighbouring cells: under 0.1 for a sharp face, and more with blur.
    pub(super) fn smoothness(&self) -> f32 {
        f32::from(self.smoothness) / 255.0
    }

    fn blank() -> Self {
        Self {
            corrections: [[[0; LANES]; VECTORS]; PAIRS],
            limits: [u8::MAX; TILES],
            smoothness: 0,
            cells: [[[[0; 2]; LANES]; VECTORS]; PAIRS * TILE_CELLS],
        }
    }

    fn values_mut(&mut self) -> &mut [i8] {
        let pairs = self.cells.as_flattened_mut().as_flattened_mut();
        pairs.as_flattened_mut()
    }

    fn corrected(mut self, simd: Simd) -> Self {
        static BLANK: [Layer<u8>; TILE_CELLS] = [[[[OFFSET; 2]; LANES]; VECTORS]; TILE_CELLS];
        self.corrections = from_fn(|pair| {
            let cells = &self.cells[pair * TILE_CELLS..];
            let sums = dot(simd, &[[0; LANES]; VECTORS], &BLANK, cells);
            sums.map(|lanes| lanes.map(i16::wrapping_neg))
        });
        self
    }
}

fn flat<T>(layers: &Layers<T>) -> &[T] {
    layers.as_flattened().as_flattened().as_flattened()
}
