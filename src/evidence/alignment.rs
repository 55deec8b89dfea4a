//! Finds where each block of a template lies in a probe.
//!
//! First one scale, turn and shift for the whole face, by trying them all; then a small shift for
//! each block, which follows expression and the turn of the head.

use std::array::from_fn;
use std::sync::LazyLock;

use super::field::{Field, MAX_SHIFT, PITCH, Shift};
use super::template::{FULL_TILE, Template};
use super::{BLOCK_ROWS, BLOCKS, COLUMNS, PAIRS};
use crate::kernel::Simd;
use crate::kernel::lanes::{LANES, Lanes, correlate, high_product};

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

    fn shift_at(&self, point: [f32; 2]) -> Shift {
        self.motion(point).map(|way| (way + 64.5) as i32 - 64)
    }
}

/// The middle of a block, in positions from the middle of the face.
pub fn centre(block: usize) -> [f32; 2] {
    let (row, column) = (block / COLUMNS, block % COLUMNS);
    [8.0 * row as f32 - 36.0, 8.0 * column as f32 - 28.0]
}

/// The shifts that the search covers: 22 rows of 32, which is about 22 pixels up and down and 32
/// to either side.
const ROWS: usize = 22;
const SPAN: usize = 2 * LANES;
const FIRST: Shift = [-11, -16];
/// The inner blocks vote in groups of 2×2, across which a zoom or turn moves little.
const GROUPS: usize = 12;
/// The furthest that a zoom and turn move a group.
const SLACK: usize = 4;
/// The rows that one call of the kernel keeps in registers.
const PASS: usize = ROWS / 2;

/// One zoom and turn, at every shift.
struct Trial {
    pose: Pose,
    /// Where each group's votes start.
    starts: [usize; GROUPS],
    /// In 65,536ths: a far pose needs more votes than a near one.
    prior: [u16; SHIFTS],
}

/// A group's votes lie row after row with blank margins, so a trial sums them as flat runs.
const VOTE_PITCH: usize = SPAN + 2 * SLACK;
const RUN: usize = 8 * LANES;
const SHIFTS: usize = (ROWS * VOTE_PITCH).next_multiple_of(RUN);
type Votes = [u16; SHIFTS + (2 * SLACK + 1) * VOTE_PITCH];

fn shift_of(at: usize) -> Shift {
    [
        FIRST[0] + (at / VOTE_PITCH) as i32,
        FIRST[1] + (at % VOTE_PITCH) as i32,
    ]
}

static TRIALS: LazyLock<Vec<Trial>> = LazyLock::new(|| {
    // Up to 10% and 6°. Each block's own play takes up what lies between, and a little beyond.
    let steps = [0.0, -0.05, 0.05, -0.1, 0.1];
    let trial = |zoom: f32, turn: f32| {
        let pose = Pose {
            shift: [0, 0],
            zoom,
            turn,
        };
        let start = |group: usize| {
            let middle = centre(first_block(group)).map(|way| way + 4.0);
            let [y, x] = pose
                .shift_at(middle)
                .map(|way| (SLACK as i32 + way) as usize);
            y * VOTE_PITCH + x
        };
        let prior = |at: usize| {
            if at / VOTE_PITCH >= ROWS || at % VOTE_PITCH >= SPAN {
                return 0;
            }
            let [y, x] = shift_of(at);
            // A zoom or turn moves a typical block by 30 times itself.
            let square = (y * y + x * x) as f32 + 900.0 * (zoom * zoom + turn * turn);
            (65535.0 / (1.0 + 0.0005 * square)) as u16
        };
        Trial {
            pose,
            starts: from_fn(start),
            prior: from_fn(prior),
        }
    };
    steps
        .iter()
        .flat_map(|&zoom| steps.map(|turn| trial(zoom, turn)))
        .collect()
});

fn first_block(group: usize) -> usize {
    (1 + group / 3 * 2) * COLUMNS + 1 + group % 3 * 2
}

/// The pose that most blocks agree on, judged by the first `pairs` pairs, and its votes.
pub fn find_pose(simd: Simd, field: &Field, template: &Template, pairs: usize) -> (Pose, u16) {
    simd.vectorize(
        #[inline(always)]
        || {
            let mut votes: [Votes; GROUPS] = [[0; _]; GROUPS];
            for (group, votes) in votes.iter_mut().enumerate() {
                for block in [0, 1, COLUMNS, COLUMNS + 1].map(|step| first_block(group) + step) {
                    add_votes(simd, field, template, pairs, block, votes);
                }
            }
            best_trial(&votes)
        },
    )
}

/// A block votes for each shift with the square of its agreement there.
#[inline(always)]
fn add_votes(
    simd: Simd,
    field: &Field,
    template: &Template,
    pairs: usize,
    block: usize,
    votes: &mut Votes,
) {
    let mut sums = [[[0; LANES]; PASS]; 4];
    // With the ceiling, a few perfect blocks cannot outvote the face, and all votes fit 16 bits.
    let gain = (6 / pairs) as u16;
    let ceiling = 5400 * pairs as i16;
    let mut correction = 0_i16;
    for pair in 0..pairs {
        let (taps, term) = template.taps(pair, block);
        correction = correction.wrapping_add(term);
        for (quarter, sums) in sums.iter_mut().enumerate() {
            let shift = [
                FIRST[0] + (quarter / 2 * PASS) as i32,
                FIRST[1] + (quarter % 2 * LANES) as i32,
            ];
            correlate::<PASS, PITCH>(simd, field.plane_at(pair, block, shift), &taps, sums);
        }
    }
    for (quarter, sums) in sums.iter().enumerate() {
        for (row, sums) in sums.iter().enumerate() {
            let y = SLACK + quarter / 2 * PASS + row;
            let votes = &mut votes[y * VOTE_PITCH + SLACK + quarter % 2 * LANES..][..LANES];
            for lane in 0..LANES {
                let agreement = sums[lane].wrapping_add(correction).max(0).min(ceiling) as u16;
                votes[lane] += high_product(agreement * gain, agreement * gain) >> 4;
            }
        }
    }
}

#[inline(always)]
fn best_trial(votes: &[Votes; GROUPS]) -> (Pose, u16) {
    let mut best = (Pose::default(), 0);
    let mut totals = [0; SHIFTS];
    for trial in TRIALS.iter() {
        for start in (0..SHIFTS).step_by(RUN) {
            let mut sums = [0; RUN];
            for (votes, offset) in votes.iter().zip(&trial.starts) {
                let votes = &votes[start + offset..][..RUN];
                for at in 0..RUN {
                    sums[at] += votes[at];
                }
            }
            totals[start..][..RUN].copy_from_slice(&sums);
        }
        let mut most = 0;
        for (total, &prior) in totals.iter_mut().zip(&trial.prior) {
            *total = high_product(*total, prior);
            most = most.max(*total);
        }
        if most > best.1 {
            let at = first_of(&totals, most);
            best = (
                Pose {
                    shift: shift_of(at),
                    ..trial.pose
                },
                most,
            );
        }
    }
    best
}

/// Where `value` first is. Unlike `position`, this vectorises.
#[inline(always)]
fn first_of(totals: &[u16; SHIFTS], value: u16) -> usize {
    let mut first = u16::MAX;
    for (at, &total) in (0..SHIFTS as u16).zip(totals) {
        first = first.min(if total == value { at } else { u16::MAX });
    }
    first.into()
}

/// How far a block may stray from the pose, in positions.
const PLAY: usize = 2;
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
                assert_eq!(
                    find_pose(simd, &field_in(truth, simd), &template, 1).0,
                    truth
                );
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
