//! The default method: block evidence. `docs/default-method.md` explains it as a whole.
//!
//! The geometry, stated once. A *face* is 160×128 pixels. Its *field* has a *cell*, a vector of
//! six small integers, at every second pixel: 80×64 *positions*. A *template* keeps every second
//! cell of that. A *block* is 4×4 of those cells (16×16 pixels) and moves as one in alignment; its
//! upper and lower halves are *tiles*, the unit of scoring. Both are numbered row by row.

mod alignment;
mod average;
mod copies;
mod covering;
mod descriptor;
mod face;
mod field;
mod index;
mod person;
mod plane;
mod poll;
mod pose;
mod probe;
mod quality;
mod registration;
mod score;
mod search;
mod sketch;
mod template;

pub use average::{FRAMINGS, locate_eyes};

pub use descriptor::{Scale, describe, directions};
pub use face::Face;
pub use index::{Crowd, Index};
pub use person::Person;
pub use quality::Problem;
pub use search::{Options, Ranking, search};
pub use template::Template;

pub const HEIGHT: usize = 160;
pub const WIDTH: usize = 128;
pub const FIELD_HEIGHT: usize = HEIGHT / 2;
pub const FIELD_WIDTH: usize = WIDTH / 2;
/// The values of a cell, which the kernels take in pairs.
pub const CHANNELS: usize = 6;
const PAIRS: usize = CHANNELS / 2;
pub const BLOCK_ROWS: usize = 10;
pub const COLUMNS: usize = 8;
pub const BLOCKS: usize = BLOCK_ROWS * COLUMNS;
const TILE_ROWS: usize = 2 * BLOCK_ROWS;
const TILES: usize = 2 * BLOCKS;
const TILE_CELLS: usize = 8;

/// A value for each tile.
type Tiles<T> = [T; TILES];

/// The block that a tile is half of.
const fn block_of(tile: usize) -> usize {
    tile / (2 * COLUMNS) * COLUMNS + tile % COLUMNS
}
