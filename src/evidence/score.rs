//! From tile products to one number.

use super::field::{Layers, VECTORS};
use super::template::{FULL_TILE, Template};
use super::{BLOCKS, COLUMNS, TILE_ROWS, TILES, Tiles, block_of, tune};
use crate::kernel::Simd;
use crate::kernel::lanes::{LANES, Lanes};

/// How well each tile and its neighbours agree: about 0 by chance, and 1 for the same pixels.
#[derive(Clone, Copy)]
pub struct Agreement(Tiles<f32>);

impl Agreement {
    pub const NONE: Self = Self([0.0; TILES]);

    #[inline(always)]
    pub fn new(simd: Simd, gathered: &Layers<u8>, smoothness: f32, template: &Template) -> Self {
        // Two blurred faces agree whoever they are, since blur leaves only what faces share.
        let blur = greater(
            lesser(smoothness, template.smoothness()) - tune!("R0", 0.1),
            0.0,
        );
        let unit = 1.0 / (FULL_TILE * (1.0 + tune!("RK2", 3.0) * blur));
        let products = template.products(simd, gathered);
        let (products, limits) = (products.as_flattened(), template.limits());
        // A blank row above and below, and one more value at either end.
        const START: usize = COLUMNS + 1;
        let mut padded = [0.0; TILES + 2 * START];
        let lowered;
        let limits = match products.iter().fold(0, |most, &product| product.max(most))
            > (0.8 * FULL_TILE) as i16
        {
            true => {
                lowered = without_copies(simd, products, template);
                &lowered
            }
            false => limits,
        };
        for tile in 0..TILES {
            let limit = f32::from(limits[tile]) * (1.0 / 255.0);
            padded[START + tile] = lesser(f32::from(products[tile]) * unit, limit);
        }
        let side = tune!("SIDE", 0.36);
        let mut down = [0.0; TILES + 2];
        for tile in 0..TILES {
            let at = START + tile;
            down[1 + tile] = padded[at] + side * (padded[at - COLUMNS] + padded[at + COLUMNS]);
        }
        // At an edge the sum has fewer terms, and is scaled to keep the same noise.
        let inner = 1.0 / (1.0 + 2.0 * side);
        let edge = inner * ((1.0 + 2.0 * side) / (1.0 + side)).sqrt();
        let left = [0.0, side, side, side, side, side, side, side];
        let right = [side, side, side, side, side, side, side, 0.0];
        let across = [edge, inner, inner, inner, inner, inner, inner, edge];
        let ceiling = tune!("CAP", 0.5);
        let mut tiles = [0.0; TILES];
        for row in 0..TILE_ROWS {
            let gain = if row == 0 || row == TILE_ROWS - 1 {
                edge
            } else {
                inner
            };
            for column in 0..COLUMNS {
                let at = row * COLUMNS + column;
                let sum = down[at + 1] + left[column] * down[at] + right[column] * down[at + 2];
                tiles[at] = lesser(greater(sum * across[column] * gain, 0.0), ceiling);
            }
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

/// A tile that agrees less than this is not worth testing for a copy.
const MAYBE_COPIED: i16 = (0.6 * FULL_TILE) as i16;
/// With this many copied tiles, the probe is the enrolled picture itself, covered or not.
const SAME_PICTURE: usize = 56;

/// The template's limits, lowered on and around tiles that have the probe's very pixels. Two
/// photographs never do, so that is something pasted onto both faces.
#[cold]
fn without_copies(simd: Simd, products: &[i16], template: &Template) -> Tiles<u8> {
    let own = template.products(simd, &template.as_gathered());
    let is_copied = |&tile: &usize| {
        let (product, own) = (products[tile], own.as_flattened()[tile]);
        product > MAYBE_COPIED && f32::from(product.abs_diff(own)) < 0.02 * f32::from(own)
    };
    let copied: Vec<usize> = (0..TILES).filter(is_copied).collect();
    let mut limits = *template.limits();
    for tile in if copied.len() < SAME_PICTURE {
        &copied[..]
    } else {
        &[]
    } {
        let (row, column) = (tile / COLUMNS, tile % COLUMNS);
        for row in row.saturating_sub(2)..TILE_ROWS.min(row + 3) {
            for column in column.saturating_sub(1)..COLUMNS.min(column + 2) {
                let limit = &mut limits[row * COLUMNS + column];
                *limit = (*limit).min((255.0 * tune!("CL", 0.2)) as u8);
            }
        }
    }
    limits
}

/// A quick stand-in for a score, good only for ranking: the sum of squared positive products.
#[inline(always)]
pub fn rough(products: &[Lanes; VECTORS]) -> u32 {
    let mut sums = [0_u16; LANES];
    let ceiling = tune!("RC", 3000.0) as i16;
    for products in products {
        for lane in 0..LANES {
            let product = u32::from(products[lane].max(0).min(ceiling) as u16 * 4);
            sums[lane] += ((product * product) >> 16) as u16;
        }
    }
    sums.iter().map(|&sum| u32::from(sum)).sum()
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
