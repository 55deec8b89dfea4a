//! Finds the pose in which a template lies in a probe, by trying them all.

use std::array::from_fn;
use std::sync::LazyLock;

use super::field::{Field, PITCH, Shift};
use super::pose::{Group, Pose};
use super::template::Template;
use crate::kernel::Simd;
use crate::kernel::lanes::{LANES, correlate, high_product};

/// The shifts that the search covers: 22 rows of 32, which is about 22 pixels up and down and 32
/// to either side.
const ROWS: usize = 22;
const SPAN: usize = 2 * LANES;
const FIRST: Shift = [-11, -16];
/// The inner groups vote.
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
    let trial = |pose: Pose| {
        let start = |group: Group| {
            let [y, x] = group.shift(&pose).map(|way| (SLACK as i32 + way) as usize);
            y * VOTE_PITCH + x
        };
        let prior = |at: usize| {
            if at / VOTE_PITCH >= ROWS || at % VOTE_PITCH >= SPAN {
                return 0;
            }
            let [y, x] = shift_of(at);
            // A zoom or turn moves a typical block by 30 times itself.
            let square = (y * y + x * x) as f32 + 900.0 * (pose.zoom.powi(2) + pose.turn.powi(2));
            (65535.0 / (1.0 + 0.0005 * square)) as u16
        };
        Trial {
            pose,
            starts: Group::inner().map(start),
            prior: from_fn(prior),
        }
    };
    Pose::trials(2).into_iter().map(trial).collect()
});

/// The pose that most blocks agree on, judged by the first `pairs` pairs.
pub fn find_pose(simd: Simd, field: &Field, template: &Template, pairs: usize) -> Pose {
    simd.vectorize(
        #[inline(always)]
        || {
            let mut votes: [Votes; GROUPS] = [[0; _]; GROUPS];
            for (group, votes) in Group::inner().into_iter().zip(&mut votes) {
                for block in group.blocks() {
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
fn best_trial(votes: &[Votes; GROUPS]) -> Pose {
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
    best.0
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
