//! Gives each block a small shift of its own, which follows expression and the turn of the head.

use std::array::from_fn;
use std::sync::LazyLock;

use super::field::{Field, PITCH, Shift};
use super::pose::{PLAY, Pose};
use super::template::{FULL_TILE, Template};
use super::{BLOCK_ROWS, BLOCKS, COLUMNS, PAIRS};
use crate::kernel::Simd;
use crate::kernel::lanes::{LANES, Lanes, correlate};

const NEAR: usize = 2 * PLAY + 1;

/// Each block's shift: that near the pose's where it and its four neighbours agree best.
///
/// A block that chose alone would find a chance likeness in anyone.
pub fn fit_blocks(simd: Simd, field: &Field, template: &Template, pose: Pose) -> [Shift; BLOCKS] {
    let corners = pose
        .shifts()
        .map(|shift| shift.map(|way| way - PLAY as i32));
    simd.vectorize(
        #[inline(always)]
        || {
            let mut agreements = [[[0_i32; 8]; NEAR]; BLOCKS];
            for (block, agreements) in agreements.iter_mut().enumerate() {
                let mut sums: [Lanes; NEAR] = [[0; LANES]; NEAR];
                let mut correction = 0_i16;
                for pair in 0..PAIRS {
                    let (taps, term) = template.taps(pair, block);
                    correction = correction.wrapping_add(term);
                    let plane = field.plane_at(pair, block, corners[block]);
                    correlate::<NEAR, PITCH>(simd, plane, &taps, &mut sums);
                }
                for y in 0..NEAR {
                    for x in 0..8 {
                        agreements[y][x] = i32::from(sums[y][x].wrapping_add(correction));
                    }
                }
            }
            let mut shifts = corners;
            let marks = &*MARKS;
            for (block, shift) in shifts.iter_mut().enumerate() {
                let (row, column) = (block / COLUMNS, block % COLUMNS);
                let [own, a, b, c, d] = [
                    block,
                    row.saturating_sub(1) * COLUMNS + column,
                    (row + 1).min(BLOCK_ROWS - 1) * COLUMNS + column,
                    row * COLUMNS + column.saturating_sub(1),
                    row * COLUMNS + (column + 1).min(COLUMNS - 1),
                ]
                .map(|block| agreements[block].as_flattened());
                let mut best = i32::MIN;
                for at in 0..8 * NEAR {
                    best = best.max((own[at] + a[at] + b[at] + c[at] + d[at]) * 64 + marks[at]);
                }
                shift[0] += (best & 63) / 8;
                shift[1] += best & 7;
            }
            shifts
        },
    )
}

/// For each shift in a block's play, 64 × minus the cost of straying there, plus its number, so
/// that one maximum gives both the best shift and where it is.
static MARKS: LazyLock<[i32; 8 * NEAR]> = LazyLock::new(|| {
    from_fn(|at| {
        let square = (at / 8).abs_diff(PLAY).pow(2) + (at % 8).abs_diff(PLAY).pow(2);
        // A step of one position must gain 0.002 in each of the five blocks' ten tiles.
        let cost = (0.002 * 10.0 * FULL_TILE) as i32 * square as i32;
        if at % 8 < NEAR {
            at as i32 - 64 * cost
        } else {
            i32::MIN / 2
        }
    })
});

#[cfg(test)]
mod tests {
    use super::super::field::MAX_SHIFT;
    use super::super::registration::find_pose;
    use super::super::{Face, HEIGHT, Scale, WIDTH, describe};
    use super::*;

    /// The field of a texture of random waves, seen in this pose.
    fn field_in(pose: Pose, simd: Simd) -> Field {
        let mut rng = fastrand::Rng::with_seed(3);
        let waves: [[f32; 3]; 60] =
            from_fn(|_| [1.6, 1.6, 12.0].map(|size| size * (rng.f32() - 0.5)));
        let pixel = |at: usize| {
            let seen = [(at / WIDTH) as f32 - 79.5, (at % WIDTH) as f32 - 63.5];
            // The point that the pose moves here, by fixed-point iteration.
            let [y, x] = (0..5).fold(seen, |[y, x], _| {
                let [down, right] = pose.motion([y / 2.0, x / 2.0]);
                [seen[0] - 2.0 * down, seen[1] - 2.0 * right]
            });
            let sum: f32 = waves
                .iter()
                .map(|[a, b, c]| (a * y + b * x + c).sin())
                .sum();
            (128.0 + 6.0 * sum) as u8
        };
        let pixels: Vec<u8> = (0..HEIGHT * WIDTH).map(pixel).collect();
        describe(simd, &Face::new(&pixels, WIDTH).unwrap(), Scale::Fine)
    }

    #[test]
    fn a_known_pose_is_found_by_every_kernel() {
        let pose = |shift, zoom, turn| Pose { shift, zoom, turn };
        for simd in Simd::supported() {
            let template = Template::of_field(simd, &field_in(Pose::default(), simd));
            for truth in [pose([-11, 15], 0.0, 0.0), pose([4, -6], 0.1, -0.05)] {
                let field = field_in(truth, simd);
                for pairs in 1..=3 {
                    assert_eq!(find_pose(simd, &field, &template, pairs), truth);
                }
            }
        }
    }

    #[test]
    fn blocks_follow_a_shift_that_the_pose_missed() {
        let (simd, shift) = (Simd::active(), [1, -2]);
        let template = Template::of_field(simd, &field_in(Pose::default(), simd));
        let field = field_in(
            Pose {
                shift,
                ..Pose::default()
            },
            simd,
        );
        assert_eq!(
            fit_blocks(simd, &field, &template, Pose::default()),
            [shift; BLOCKS]
        );
    }

    #[test]
    fn the_furthest_pose_stays_inside_the_field() {
        let (simd, field) = (Simd::active(), Field::blank());
        let template = Template::of_field(simd, &field);
        for way in [-MAX_SHIFT, MAX_SHIFT] {
            let pose = Pose {
                shift: [way; 2],
                zoom: 0.1,
                turn: 0.1,
            };
            let shifts = fit_blocks(simd, &field, &template, pose);
            assert!(
                shifts
                    .as_flattened()
                    .iter()
                    .all(|way| way.abs() <= MAX_SHIFT)
            );
        }
    }
}
