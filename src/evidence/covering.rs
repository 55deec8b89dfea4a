//! Finds what covers an enrolled face.
//!
//! A covering on a probe needs no finding, since it agrees with no template. One on an enrolled
//! face would agree with everyone who wears the like, so its tiles get a limit.

use std::array::from_fn;

use super::average::Overlay;
use super::field::Field;
use super::{COLUMNS, HEIGHT, TILE_ROWS, TILES, Tiles, WIDTH, tune};
use crate::kernel::Simd;

/// A point of the average's frame in eye distances: down from the eyes, and out from the nose.
fn anatomy(overlay: &Overlay, [y, x]: [f32; 2]) -> [f32; 2] {
    let framing = overlay.average.framing;
    let down = (y + HEIGHT as f32 / 2.0 - framing.eye_row) / framing.stretch;
    [down / framing.eye_distance, x.abs() / framing.eye_distance]
}

fn part_fit(overlay: &Overlay, from: f32, to: f32) -> f32 {
    overlay.fit(|tile| {
        let [down, out] = anatomy(overlay, middle(tile));
        (from..to).contains(&down) && out < 1.0
    })
}

fn patch(overlay: &Overlay) -> (Patch, f32) {
    worst_patch(overlay, |tile| {
        let [down, out] = anatomy(overlay, middle(tile));
        out < tune!("OUT", 1.1) && (-1.0..1.8).contains(&down)
    })
}

pub fn shows_a_face(simd: Simd, face: &super::Face) -> [f32; 5] {
    let overlay = Overlay::best(simd, &super::describe(simd, face, super::Scale::Coarse));
    [
        overlay.fit(|_| true),
        part_fit(&overlay, -0.25, 0.25),
        part_fit(&overlay, 0.55, 9.0),
        overlay.fit(|t| anatomy(&overlay, middle(t))[0] < 0.25), overlay.fit(|t| anatomy(&overlay, middle(t))[0] >= 0.25),
    ]
}

/// The most that each tile's agreement may count, from the face's coarse field.
pub fn limits(simd: Simd, field: &Field) -> Tiles<f32> {
    let overlay = Overlay::best(simd, field);
    let eyes = limit(part_fit(&overlay, -0.25, 0.25));
    let mouth = limit(part_fit(&overlay, 0.55, f32::INFINITY));
    let patch = patch(&overlay);
    from_fn(|tile| {
        // Where the picture's tile lies on the average face.
        let [y, x] = middle(tile);
        let motion = overlay.pose.motion([y / 2.0, x / 2.0]);
        let point = [y - 2.0 * motion[0], x - 2.0 * motion[1]];
        let [down, _] = anatomy(&overlay, point);
        let mut limit = 1.0_f32;
        if down.abs() < tune!("EYEH", 0.5) {
            limit = limit.min(eyes);
        }
        if down > tune!("LOWH", 0.15) {
            limit = limit.min(mouth);
        }
        if patch.1 > tune!("RECT", 3.0) && patch.0.contains(point) {
            limit = limit.min(tune!("LO", 0.08));
        }
        limit
    })
}

/// The limit for a part that fits the average face so well.
fn limit(fit: f32) -> f32 {
    let (covered, bare) = (tune!("COV", 0.6), tune!("BARE", 0.78));
    if fit >= bare {
        1.0
    } else {
        tune!("LO", 0.08) + tune!("HI", 0.3) * ((fit - covered) / (bare - covered)).max(0.0)
    }
}

/// The middle of a tile, `[y, x]` in pixels from the middle of the face.
fn middle(tile: usize) -> [f32; 2] {
    let (row, column) = ((tile / COLUMNS) as f32, (tile % COLUMNS) as f32);
    [
        8.0 * row + 4.0 - HEIGHT as f32 / 2.0,
        16.0 * column + 8.0 - WIDTH as f32 / 2.0,
    ]
}

/// A rectangle of tiles, by its first and last.
struct Patch(usize, usize);

impl Patch {
    /// Whether a point is within the patch, or so near that the covering's edge could reach it.
    fn contains(&self, point: [f32; 2]) -> bool {
        let (first, last) = (middle(self.0), middle(self.1));
        let reach = tune!("REACH", 20.0);
        (0..2).all(|axis| (first[axis] - reach..=last[axis] + reach).contains(&point[axis]))
    }
}

/// The rectangle that falls furthest short of half a bare face's agreement, and by how much.
fn worst_patch(overlay: &Overlay, is_face: impl Fn(usize) -> bool) -> (Patch, f32) {
    let shortfall: [f32; TILES] = from_fn(|tile| match is_face(tile) {
        true => tune!("RK", 0.5) * overlay.average.usual[tile] - overlay.found[tile],
        false => -0.001,
    });
    let mut worst = (Patch(0, 0), 0.0);
    for top in 0..TILE_ROWS {
        let mut columns = [0.0; COLUMNS];
        for bottom in top..TILE_ROWS {
            // Kadane's maximum run, over the columns' sums from `top` to `bottom`.
            let (mut left, mut run) = (0, 0.0);
            for right in 0..COLUMNS {
                columns[right] += shortfall[bottom * COLUMNS + right];
                if run <= 0.0 {
                    (left, run) = (right, 0.0);
                }
                run += columns[right];
                if run > worst.1 {
                    worst = (Patch(top * COLUMNS + left, bottom * COLUMNS + right), run);
                }
            }
        }
    }
    worst
}
