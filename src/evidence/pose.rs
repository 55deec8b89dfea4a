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
    /// Each zoom and turn up to `steps` steps from none, with no shift. A step is 5%, or 3°: each
    /// block's own play takes up what lies between, and a little beyond.
    pub fn trials(steps: usize) -> Vec<Self> {
        let steps = &[0.0, -0.05, 0.05, -0.1, 0.1][..1 + 2 * steps];
        let with_zoom = |&zoom| {
            steps.iter().map(move |&turn| Self {
                shift: [0, 0],
                zoom,
                turn,
            })
        };
        steps.iter().flat_map(with_zoom).collect()
    }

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

/// 2×2 blocks, known by the first. They vote as one, since a zoom or turn moves them much alike.
#[derive(Clone, Copy)]
pub struct Group(usize);

impl Group {
    /// The groups that leave out the blocks at the edges.
    pub fn inner() -> [Self; 12] {
        from_fn(|group| Self((1 + group / 3 * 2) * COLUMNS + 1 + group % 3 * 2))
    }

    /// The groups that cover the face.
    pub fn all() -> [Self; 20] {
        from_fn(|group| Self(group / 4 * 2 * COLUMNS + group % 4 * 2))
    }

    pub fn blocks(self) -> [usize; 4] {
        [0, 1, COLUMNS, COLUMNS + 1].map(|step| self.0 + step)
    }

    /// How far `pose` moves its middle.
    pub fn shift(self, pose: &Pose) -> Shift {
        pose.shift_at(centre(self.0).map(|way| way + 4.0))
    }
}

/// The middle of a block, in positions from the middle of the face.
pub fn centre(block: usize) -> [f32; 2] {
    let (row, column) = (block / COLUMNS, block % COLUMNS);
    [8.0 * row as f32 - 36.0, 8.0 * column as f32 - 28.0]
}
