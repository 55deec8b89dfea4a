//! A probe's cells at every position, laid out for the kernels.

use super::plane::HalfRow;
use super::{BLOCKS, CHANNELS, COLUMNS, FIELD_HEIGHT, FIELD_WIDTH, PAIRS, TILE_CELLS, TILES};
use crate::kernel::Simd;
use crate::kernel::lanes::LANES;

/// The longest cell. Sixteen products of two such cells, rounding included, fit 16 bits.
pub const CELL_LENGTH: f32 = 43.0;
/// Added to a field's values, since the kernels take one operand unsigned.
pub const OFFSET: u8 = 64;
/// The furthest that a block may be shifted either way, in positions.
pub const MAX_SHIFT: i32 = 20;

/// Blank cells surround the face, so that no shift needs a check.
const MARGIN: usize = MAX_SHIFT as usize;
pub const PITCH: usize = FIELD_WIDTH + 2 * MARGIN + LANES;
const PLANE: usize = (FIELD_HEIGHT + 2 * MARGIN) * PITCH;

/// The vectors that hold one value for each tile.
pub const VECTORS: usize = TILES / LANES;
/// One pair of one cell of every tile.
pub type Layer<T> = [[[T; 2]; LANES]; VECTORS];
/// The cells of all tiles, ordered by pair, then cell, then tile.
pub type Layers<T> = [Layer<T>; PAIRS * TILE_CELLS];

/// Down and to the right, in positions.
pub type Shift = [i32; 2];

/// A plane of positions for each pair of channels.
pub struct Field(Vec<[u8; 2]>);

impl Field {
    pub(super) fn blank() -> Self {
        Self(vec![[OFFSET; 2]; PAIRS * PLANE])
    }

    /// Rounds and stores a row of cells, none longer than [`CELL_LENGTH`].
    #[inline(always)]
    pub(super) fn set_row(&mut self, y: usize, cells: &[HalfRow; CHANNELS]) {
        // Adding 2²³ leaves the rounded value in the lowest bits; `as` would not vectorise.
        let byte = |value: f32| (value + (8_388_608.0 + f32::from(OFFSET))).to_bits() & 0xff;
        for pair in 0..PAIRS {
            let row = &mut self.0[row_start(pair, y)..][..FIELD_WIDTH];
            for x in 0..FIELD_WIDTH {
                let both = byte(cells[2 * pair][x]) | byte(cells[2 * pair + 1][x]) << 8;
                row[x] = (both as u16).to_le_bytes();
            }
        }
    }

    /// The field of the face's mirror image. A direction θ becomes π − θ, which changes the sign
    /// of the odd harmonics' cosines and of the even one's sine.
    pub(super) fn mirrored(&self, simd: Simd) -> Self {
        let mut mirror = Self::blank();
        simd.vectorize(
            #[inline(always)]
            || {
                for pair in 0..PAIRS {
                    for y in 0..FIELD_HEIGHT {
                        let start = row_start(pair, y);
                        let row = self.row(pair, y);
                        for (cell, &[a, b]) in mirror.0[start..].iter_mut().zip(row.iter().rev()) {
                            *cell = match pair % 2 {
                                0 => [2 * OFFSET - a, b],
                                _ => [a, 2 * OFFSET - b],
                            };
                        }
                    }
                }
            },
        );
        mirror
    }

    /// One pair of a row of the face's cells.
    #[inline(always)]
    pub(super) fn row(&self, pair: usize, y: usize) -> &[[u8; 2]] {
        &self.0[row_start(pair, y)..][..FIELD_WIDTH]
    }

    /// The plane of `pair` from the first cell of the shifted `block` on.
    #[inline(always)]
    pub(super) fn plane_at(&self, pair: usize, block: usize, shift: Shift) -> &[[u8; 2]] {
        let [y, x] = first_cell(block, shift, MARGIN);
        &self.0[pair * PLANE + y * PITCH + x..]
    }

    /// The cells of each shifted block.
    pub(super) fn layers(&self, shifts: &[Shift; BLOCKS]) -> Layers<u8> {
        let mut layers = [[[[0; 2]; LANES]; VECTORS]; PAIRS * TILE_CELLS];
        for (pair, layers) in layers
            .as_chunks_mut::<TILE_CELLS>()
            .0
            .iter_mut()
            .enumerate()
        {
            for (block, &shift) in shifts.iter().enumerate() {
                let plane = &self.plane_at(pair, block, shift)[..6 * PITCH + 7];
                for cell in 0..2 * TILE_CELLS {
                    let (layer, vector, lane) = place(block, cell);
                    layers[layer][vector][lane] = plane[cell / 4 * 2 * PITCH + cell % 4 * 2];
                }
            }
        }
        layers
    }
}

#[inline(always)]
fn row_start(pair: usize, y: usize) -> usize {
    pair * PLANE + (y + MARGIN) * PITCH + MARGIN
}

/// The row and column of a shifted block's first cell, in a plane that has this margin.
#[inline(always)]
pub fn first_cell(block: usize, [down, right]: Shift, margin: usize) -> [usize; 2] {
    [
        (margin + 1 + block / COLUMNS * 8).strict_add_signed(down as isize),
        (margin + 1 + block % COLUMNS * 8).strict_add_signed(right as isize),
    ]
}

/// The layer (of the first pair), vector and lane of one of a block's sixteen cells.
#[inline(always)]
pub const fn place(block: usize, cell: usize) -> (usize, usize, usize) {
    let lane = cell / TILE_CELLS * COLUMNS + block % COLUMNS;
    (cell % TILE_CELLS, block / COLUMNS, lane)
}
