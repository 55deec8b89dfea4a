//! A scale, turn and shift of the whole face.

use std::array::from_fn;

use super::field::{MAX_SHIFT, Shift};
use super::{BLOCKS, COLUMNS};

/// How far a block may stray from the pose, in positions.
pub const PLAY: usize = 2;

/// Where the template lies in the probe: a point `z` from the middle, as a complex number with
/// y downwards, moves by `shift + (zoom + i·turn)·z`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub shift: Shift,
    pub zoom: f32,
    pub turn: f32,
}

impl Pose {
    /// How far the point `[y, x]` positions from the middle moves.
    pub fn motion(&self, [y, x]: [f32; 2]) -> [f32; 2] {
        [
            self.shift[0] as f32 + self.zoom * y + self.turn * x,
            self.shift[1] as f32 + self.zoom * x - self.turn * y,
        ]
    }

    /// Each block's shift, kept so far inside the field's margin that it can still stray.
    pub fn shifts(&self) -> [Shift; BLOCKS] {
        let reach = MAX_SHIFT - PLAY as i32;
        from_fn(|block| {
            self.shift_at(centre(block))
                .map(|way| way.clamp(-reach, reach))
        })
    }

    pub fn shift_at(&self, point: [f32; 2]) -> Shift {
        self.motion(point).map(|way| (way + 64.5) as i32 - 64)
    }
}

/// The middle of a block, in positions from the middle of the face.
pub fn centre(block: usize) -> [f32; 2] {
    let (row, column) = (block / COLUMNS, block % COLUMNS);
    [8.0 * row as f32 - 36.0, 8.0 * column as f32 - 28.0]
}
