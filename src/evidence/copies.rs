//! Finds what was pasted onto both a probe and an enrolled face.
//!
//! Two photographs never have the same pixels. A patch that does would outweigh any face, and its
//! place and look can be anything, so the average face does not always find it.

use super::template::{FULL_TILE, Template};
use super::{COLUMNS, TILE_ROWS, TILES, Tiles};
use crate::kernel::Simd;

/// Unless some tile agrees this well, there is no copy to look for.
const SUSPECT: i16 = (0.8 * FULL_TILE) as i16;
/// A flatter tile than this can equal another by chance.
const STRONG: i16 = (0.6 * FULL_TILE) as i16;
/// With this many strong tiles, about a third, the probe is the enrolled picture or the next frame.
const SAME_PICTURE: usize = 56;
/// The limit on and around a copy, in 255ths: enough to rank by, and too little for a match.
const LIMIT: u8 = 51;

/// The template's limits, lowered around any tiles that its `products` show to be copies.
#[inline(always)]
pub fn limits(simd: Simd, template: &Template, products: &[i16]) -> Tiles<u8> {
    let mut limits = *template.limits();
    if products.iter().fold(0, |most, &product| product.max(most)) > SUSPECT {
        lower(simd, template, products, &mut limits);
    }
    limits
}

#[cold]
fn lower(simd: Simd, template: &Template, products: &[i16], limits: &mut Tiles<u8>) {
    let strong = (0..TILES).filter(|&tile| products[tile] > STRONG);
    if strong.clone().count() >= SAME_PICTURE {
        return;
    }
    let own = template.products(simd, &template.as_gathered());
    let is_copy = |&tile: &usize| {
        let own = own.as_flattened()[tile];
        products[tile].abs_diff(own) < own.unsigned_abs() / 50
    };
    for tile in strong.filter(is_copy) {
        // The patch's edge lies in the tiles around, and agrees in part.
        let (row, column) = (tile / COLUMNS, tile % COLUMNS);
        for row in row.saturating_sub(2)..TILE_ROWS.min(row + 3) {
            for column in column.saturating_sub(1)..COLUMNS.min(column + 2) {
                let limit = &mut limits[row * COLUMNS + column];
                *limit = LIMIT.min(*limit);
            }
        }
    }
}
