//! From tile products to one number.

use super::field::Layers;
use super::template::{FULL_TILE, Template};
use super::{BLOCKS, COLUMNS, TILE_ROWS, TILES, Tiles, block_of, copies};
use crate::kernel::Simd;

/// The weight of a tile's neighbours: a Gaussian with σ = 0.7 tiles.
const SIDE: f32 = 0.36;
/// No tile counts for more, so that a match needs a good part of the face.
const CEILING: f32 = 0.5;

/// How well each tile and its neighbours agree, from 0 for not at all to [`CEILING`].
#[derive(Clone, Copy)]
pub struct Agreement(Tiles<f32>);

impl Agreement {
    pub const NONE: Self = Self([0.0; TILES]);

    /// A probe's `gathered` cells, and its `smoothness`, against a template.
    #[inline(always)]
    pub fn new(simd: Simd, gathered: &Layers<u8>, smoothness: f32, template: &Template) -> Self {
        let unit = 1.0 / (FULL_TILE * blur_divisor(smoothness, template.smoothness()));
        let products = template.products(simd, gathered);
        let products = products.as_flattened();
        let limits = copies::limits(simd, template, products);
        let mut tiles = [0.0; TILES];
        for tile in 0..TILES {
            let limit = f32::from(limits[tile]) * (1.0 / 255.0);
            tiles[tile] = lesser(f32::from(products[tile]) * unit, limit);
        }
        smooth(&mut tiles);
        for tile in &mut tiles {
            *tile = lesser(greater(*tile, 0.0), CEILING);
        }
        Self(tiles)
    }

    /// Keeps the better of two agreements in each tile.
    #[inline(always)]
    pub fn merge(&mut self, other: &Self) {
        for tile in 0..TILES {
            self.0[tile] = greater(self.0[tile], other.0[tile]);
        }
    }

    /// The fourth-power mean. The tiles that agree decide it, and a covered tile, which agrees
    /// with nobody, costs little.
    #[inline(always)]
    pub fn score(&self) -> f32 {
        let mut sums = [0.0; COLUMNS];
        for row in self.0.as_chunks::<COLUMNS>().0 {
            for column in 0..COLUMNS {
                sums[column] += evidence(row[column]);
            }
        }
        (sums.iter().sum::<f32>() / TILES as f32).sqrt().sqrt()
    }

    /// Each block's share of the score. They sum to one, or are all zero if no tile agrees.
    pub fn shares(&self) -> [f32; BLOCKS] {
        let mut shares = [0.0; BLOCKS];
        for (tile, &agreement) in self.0.iter().enumerate() {
            shares[block_of(tile)] += evidence(agreement);
        }
        let total = shares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        shares.map(|share| share / total)
    }
}

/// Two blurred faces agree whoever they are, since blur leaves only what faces share. This follows
/// how strangers' agreement grows with both smoothnesses, from that of a sharp face on.
#[inline(always)]
fn blur_divisor(probe: f32, enrolled: f32) -> f32 {
    let [probe, enrolled] = [probe, enrolled].map(|smoothness| greater(smoothness - 0.05, 0.0));
    1.0 + 1.3 * lesser(probe, enrolled) + 13.0 * probe * enrolled
}

/// Averages each tile with its neighbours: chance likenesses are scattered, and a face is not.
#[inline(always)]
fn smooth(tiles: &mut Tiles<f32>) {
    let mut rows = [0.0; TILES + 2 * COLUMNS];
    rows[COLUMNS..][..TILES].copy_from_slice(tiles);
    let mut down = [0.0; TILES + 2];
    for tile in 0..TILES {
        down[1 + tile] = rows[tile + COLUMNS] + SIDE * (rows[tile] + rows[tile + 2 * COLUMNS]);
    }
    // At an edge the sum has fewer terms, and is scaled to keep about the same noise.
    let inner = 1.0 / (1.0 + 2.0 * SIDE);
    let edge = (inner / (1.0 + SIDE)).sqrt();
    let left = [0.0, SIDE, SIDE, SIDE, SIDE, SIDE, SIDE, SIDE];
    let right = [SIDE, SIDE, SIDE, SIDE, SIDE, SIDE, SIDE, 0.0];
    let across = [edge, inner, inner, inner, inner, inner, inner, edge];
    for row in 0..TILE_ROWS {
        let gain = if row % (TILE_ROWS - 1) == 0 {
            edge
        } else {
            inner
        };
        for column in 0..COLUMNS {
            let at = row * COLUMNS + column;
            let sum = down[at + 1] + left[column] * down[at] + right[column] * down[at + 2];
            tiles[at] = sum * across[column] * gain;
        }
    }
}

#[inline(always)]
fn evidence(agreement: f32) -> f32 {
    (agreement * agreement) * (agreement * agreement)
}

// Unlike `f32::min` and `f32::max`, these are one instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
