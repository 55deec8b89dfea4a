//! The average face: where it lies in a picture, and how well each part of it fits.

use std::array::from_fn;
use std::sync::LazyLock;

use super::alignment::fit_blocks;
use super::descriptor::{Scale, describe};
use super::face::Face;
use super::field::{Field, Layers, Shift};
use super::pose::{Pose, centre};
use super::registration::find_pose;
use super::template::{FULL_TILE, Template};
use super::{BLOCKS, COLUMNS, HEIGHT, PAIRS, TILES, Tiles, WIDTH, block_of};
use crate::kernel::Simd;

/// How a picture frames a face, in pixels.
#[derive(Clone, Copy)]
pub struct Framing {
    pub eye_distance: f32,
    pub eye_row: f32,
    /// Height over width, against a face's own.
    pub stretch: f32,
}

/// From a whole head to a tight crop. The search for a pose bridges the gaps between them.
pub const FRAMINGS: [Framing; 4] = [
    Framing {
        eye_distance: 46.0,
        eye_row: 74.0,
        stretch: 1.0,
    },
    Framing {
        eye_distance: 56.0,
        eye_row: 64.0,
        stretch: 1.0,
    },
    Framing {
        eye_distance: 64.0,
        eye_row: 52.0,
        stretch: 1.0,
    },
    Framing {
        eye_distance: 72.0,
        eye_row: 40.0,
        stretch: 1.08,
    },
];
/// The framing of a face that was cut from a photo.
const STANDARD: usize = 1;

/// The mean of many faces' coarse cells, which `scripts/face_statistics.py` computes.
struct Average {
    framing: Framing,
    template: Template,
    /// Each tile's agreement with a typical bare face. It is low where faces differ.
    usual: Tiles<f32>,
}

static AVERAGES: LazyLock<[Average; FRAMINGS.len()]> = LazyLock::new(|| {
    let simd = Simd::active();
    let (templates, _) = include_bytes!("statistics/average_faces.i8").as_chunks();
    from_fn(|index| {
        let template = Template::from_bytes(simd, &templates[index]);
        let usual = agreements(simd, &template, &template.as_gathered());
        Average {
            framing: FRAMINGS[index],
            template,
            usual,
        }
    })
});

/// The average face laid over a picture.
pub struct Overlay {
    average: &'static Average,
    pose: Pose,
    shifts: [Shift; BLOCKS],
    /// The agreement of each of the average's tiles.
    pub found: Tiles<f32>,
}

impl Overlay {
    /// The framing and pose that fit a face best.
    pub fn best(simd: Simd, face: &Face) -> Self {
        let field = &describe(simd, face, Scale::Coarse);
        let overlays = AVERAGES
            .iter()
            .map(|average| Self::of(simd, field, average));
        let significance = |overlay: &Self| {
            overlay.found.iter().sum::<f32>() / overlay.average.usual.iter().sum::<f32>().sqrt()
        };
        overlays
            .max_by(|a, b| significance(a).total_cmp(&significance(b)))
            .expect("there are framings")
    }

    fn of(simd: Simd, field: &Field, average: &'static Average) -> Self {
        let pose = find_pose(simd, field, &average.template, PAIRS);
        let shifts = fit_blocks(simd, field, &average.template, pose);
        let found = agreements(simd, &average.template, &field.layers(&shifts));
        Self {
            average,
            pose,
            shifts,
            found,
        }
    }

    /// The agreement over the chosen tiles, as a share of a typical bare face's.
    pub fn fit(&self, is_chosen: impl Fn(Spot) -> bool) -> f32 {
        let sum = |tiles: &Tiles<f32>| -> f32 {
            (0..TILES)
                .filter(|&tile| is_chosen(self.spot(middle(tile))))
                .map(|tile| tiles[tile])
                .sum()
        };
        sum(&self.found) / sum(self.usual())
    }

    pub fn usual(&self) -> &Tiles<f32> {
        &self.average.usual
    }

    /// Where a point of the picture lies on the average face.
    pub fn on_average(&self, [y, x]: [f32; 2]) -> [f32; 2] {
        let [down, right] = self.pose.motion([y / 2.0, x / 2.0]);
        [y - 2.0 * down, x - 2.0 * right]
    }

    /// What a point of the average face shows.
    pub fn spot(&self, [y, x]: [f32; 2]) -> Spot {
        let framing = self.average.framing;
        let down = (y + HEIGHT as f32 / 2.0 - framing.eye_row) / framing.stretch;
        Spot {
            down: down / framing.eye_distance,
            out: x.abs() / framing.eye_distance,
        }
    }
}

/// A place on any face, in eye distances: down from the eyes, and out from the nose.
pub struct Spot {
    pub down: f32,
    pub out: f32,
}

/// The middle of a tile as a point: `[y, x]` in pixels from the middle of the picture.
pub fn middle(tile: usize) -> [f32; 2] {
    let (row, column) = ((tile / COLUMNS) as f32, (tile % COLUMNS) as f32);
    [
        8.0 * row + 4.0 - HEIGHT as f32 / 2.0,
        16.0 * column + 8.0 - WIDTH as f32 / 2.0,
    ]
}

fn agreements(simd: Simd, template: &Template, gathered: &Layers<u8>) -> Tiles<f32> {
    let products = template.products(simd, gathered);
    from_fn(|tile| f32::from(products.as_flattened()[tile]) / FULL_TILE)
}

/// The eyes, as `[x, y]` in pixels, of a face in about the standard framing. They are inferred
/// from all the blocks that fit the average face, so they need not be in sight.
pub fn locate_eyes(simd: Simd, face: &Face) -> [[f32; 2]; 2] {
    let overlay = Overlay::of(
        simd,
        &describe(simd, face, Scale::Coarse),
        &AVERAGES[STANDARD],
    );
    let mut weights = [1e-6_f32; BLOCKS];
    for (tile, found) in overlay.found.iter().enumerate() {
        weights[block_of(tile)] += found.max(0.0).powi(2);
    }
    // Weighted least squares for the one zoom, turn and shift nearest to the blocks' own shifts.
    let total: f32 = weights.iter().sum();
    let mean = |value: &dyn Fn(usize) -> f32| -> f32 {
        (0..BLOCKS)
            .map(|block| weights[block] * value(block))
            .sum::<f32>()
            / total
    };
    let pivot = [0, 1].map(|axis| mean(&|block| centre(block)[axis]));
    let arm = |block: usize, axis: usize| centre(block)[axis] - pivot[axis];
    let moved = |block: usize, axis: usize| overlay.shifts[block][axis] as f32;
    let spread = mean(&|b| arm(b, 0).powi(2) + arm(b, 1).powi(2));
    let zoom = mean(&|b| arm(b, 0) * moved(b, 0) + arm(b, 1) * moved(b, 1)) / spread;
    let turn = mean(&|b| arm(b, 1) * moved(b, 0) - arm(b, 0) * moved(b, 1)) / spread;
    let shift = [0, 1].map(|axis| mean(&|block| moved(block, axis)));

    let Framing {
        eye_distance,
        eye_row,
        ..
    } = overlay.average.framing;
    [-0.5, 0.5].map(|side| {
        let eye = [eye_row - HEIGHT as f32 / 2.0, side * eye_distance];
        let from_pivot = [0, 1].map(|axis| eye[axis] / 2.0 - pivot[axis]);
        let motion = Pose {
            shift: [0, 0],
            zoom,
            turn,
        }
        .motion(from_pivot);
        let [y, x] = [0, 1].map(|axis| eye[axis] + 2.0 * (shift[axis] + motion[axis]));
        [x + WIDTH as f32 / 2.0, y + HEIGHT as f32 / 2.0]
    })
}
