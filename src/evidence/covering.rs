//! Finds what covers an enrolled face.
//!
//! A covering on a probe needs no finding, since it agrees with no template. One on an enrolled
//! face would agree with everyone who wears the like, so its tiles get a limit.

use std::array::from_fn;

use super::average::{Overlay, middle};
use super::face::Face;
use super::{COLUMNS, TILE_ROWS, TILES, Tiles};
use crate::kernel::Simd;

/// The limit of a covered tile: what a stranger's face would give.
const COVERED: f32 = 0.08;
/// A part that fits the average face less than the first is covered, and more than the second bare.
const DOUBT: [f32; 2] = [0.6, 0.78];
/// The limit of a part that falls just short of bare.
const NEARLY_BARE: f32 = 0.38;
/// The shortfall from which a patch is a covering. Few bare faces reach it.
const LEAST_SHORTFALL: f32 = 3.0;
/// The limit of a patch. It is mild, since hair over the forehead is one too.
const PATCH: f32 = 0.22;
/// How far a covering's edge may lie outside its patch, in pixels.
const REACH: f32 = 20.0;

/// The most that each tile's agreement may count.
///
/// The eyes and the mouth are judged each as a whole, which is far surer than a search, and is
/// where masks, scarves and sunglasses go. Anything else is looked for as a rectangle.
pub fn limits(simd: Simd, face: &Face) -> Tiles<f32> {
    let overlay = Overlay::best(simd, face);
    let eye_fit = overlay.fit(|spot| spot.down.abs() < 0.25 && spot.out < 1.0);
    let eyes = limit(eye_fit);
    let mouth = limit(overlay.fit(|spot| spot.down >= 0.55 && spot.out < 1.0));
    let patch = Patch::worst(&overlay);
    from_fn(|tile| {
        let point = overlay.on_average(middle(tile));
        let down = overlay.spot(point).down;
        // A fringe is a patch too, but it must not take the eyes below it.
        let spared = down.abs() < 0.35 && eye_fit > 0.9;
        let covered = !spared && patch.as_ref().is_some_and(|patch| patch.reaches(point));
        let parts = [
            (down.abs() < 0.5, eyes),
            (down > 0.15, mouth),
            (covered, PATCH),
        ];
        let limits = parts
            .into_iter()
            .filter_map(|(within, limit)| within.then_some(limit));
        limits.fold(1.0, f32::min)
    })
}

/// The limit for a part that fits the average face so well.
fn limit(fit: f32) -> f32 {
    let bareness = (fit - DOUBT[0]) / (DOUBT[1] - DOUBT[0]);
    if bareness >= 1.0 {
        1.0
    } else {
        COVERED + (NEARLY_BARE - COVERED) * bareness.max(0.0)
    }
}

/// A rectangle of the average face's tiles, by its first and last.
struct Patch(usize, usize);

impl Patch {
    /// The rectangle that falls furthest short of half a bare face's agreement, if far enough.
    fn worst(overlay: &Overlay) -> Option<Self> {
        let shortfall: [f32; TILES] = from_fn(|tile| {
            let spot = overlay.spot(middle(tile));
            if spot.out < 1.1 && (-1.0..1.8).contains(&spot.down) {
                0.5 * overlay.usual()[tile] - overlay.found[tile]
            } else {
                // Hair and background tell nothing, and must not widen the patch for free.
                -0.001
            }
        });
        let (mut worst, mut most) = (None, LEAST_SHORTFALL);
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
                    if run > most {
                        worst = Some(Self(top * COLUMNS + left, bottom * COLUMNS + right));
                        most = run;
                    }
                }
            }
        }
        worst
    }

    fn reaches(&self, point: [f32; 2]) -> bool {
        let (first, last) = (middle(self.0), middle(self.1));
        (0..2).all(|axis| (first[axis] - REACH..=last[axis] + REACH).contains(&point[axis]))
    }
}
