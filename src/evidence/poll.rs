//! The votes of sketches for a probe: `registration`'s search, rougher and for 32 at once.

use std::array::from_fn;

use super::BLOCKS;
use super::field::Shift;
use super::pose::{Group, Pose};
use super::sketch::{PITCH, Sheet, Sketches, Tables};
use crate::kernel::Simd;
use crate::kernel::lookups::{CODES, Table, look_up, slide};
use crate::threads::Threads;

/// A block's vote for each quarter of its agreement: about the square, up to a ceiling at which
/// twelve blocks still fit a byte.
const VOTE: Table = [0, 0, 1, 1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 21];

type Votes = [u8; CODES];

/// Which poses to try. Shifts are tried `RUN` at a time, which must divide `columns`.
pub struct Poll<const GROUPS: usize, const RUN: usize> {
    groups: [Group; GROUPS],
    /// Each block's first shift.
    corners: [Shift; BLOCKS],
    rows: usize,
    columns: usize,
    trials: Vec<Trial<GROUPS>>,
}

/// One zoom and turn, at every shift that keeps all groups inside the window.
struct Trial<const GROUPS: usize> {
    /// Where each group's votes start.
    starts: [usize; GROUPS],
    rows: usize,
    columns: usize,
}

impl<const RUN: usize> Poll<20, RUN> {
    /// The whole face, at `RUN` × `RUN` shifts around `pose`.
    pub fn glance(pose: Pose) -> Self {
        Self::new(Group::all(), pose, [RUN, RUN], &Pose::trials(0))
    }
}

impl Poll<12, 8> {
    /// About the poses that registration tries, or the nearer ones if there are thousands of
    /// `people`: all of them take 10 ms for each thousand.
    pub fn survey(people: usize) -> Self {
        let (window, steps) = match people {
            ..=2000 => ([23, 32], 2),
            2001..=4000 => ([17, 24], 2),
            _ => ([11, 16], 1),
        };
        Self::new(
            Group::inner(),
            Pose::default(),
            window,
            &Pose::trials(steps),
        )
    }
}

impl<const GROUPS: usize, const RUN: usize> Poll<GROUPS, RUN> {
    /// Tries each zoom and turn of `trials` in a window of `rows` × `columns` shifts around `pose`.
    fn new(
        groups: [Group; GROUPS],
        pose: Pose,
        [rows, columns]: [usize; 2],
        trials: &[Pose],
    ) -> Self {
        let trial = |trial: &Pose| {
            let shifts = groups.map(|group| group.shift(trial));
            let along = |axis: usize| shifts.iter().map(move |shift| shift[axis]);
            let least = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
            let spread = [0, 1].map(|axis| (along(axis).max().unwrap_or(0) - least[axis]) as usize);
            let start = |group: usize| {
                let [y, x] = shifts[group];
                (group * rows + (y - least[0]) as usize) * columns + (x - least[1]) as usize
            };
            Trial {
                starts: from_fn(start),
                rows: rows.saturating_sub(spread[0]),
                columns: columns.saturating_sub(spread[1]),
            }
        };
        Self {
            trials: trials.iter().map(trial).collect(),
            corners: pose
                .shifts()
                .map(|[y, x]| [y - rows as i32 / 2, x - columns as i32 / 2]),
            groups,
            rows,
            columns,
        }
    }

    /// For each slot, the votes of its best pose.
    pub fn run(
        &self,
        simd: Simd,
        tables: &Tables,
        sketches: &Sketches,
        threads: Threads,
    ) -> Vec<u16> {
        let ballots = GROUPS * self.rows * self.columns;
        let tasks = sketches.sheets().chunks(1 + 16_000 / ballots);
        let parts = threads.map(tasks, |sheets| {
            simd.vectorize(
                #[inline(always)]
                || {
                    let (mut votes, mut best) = (vec![[0; _]; ballots], Vec::new());
                    for sheet in sheets {
                        self.vote(simd, tables, sheet, &mut votes);
                        best.extend(self.count(&votes));
                    }
                    best
                },
            )
        });
        parts.concat()
    }

    /// Fills in each group's votes for each shift.
    #[inline(always)]
    fn vote(&self, simd: Simd, tables: &Tables, sheet: &Sheet, votes: &mut [Votes]) {
        let windows = votes.chunks_exact_mut(self.rows * self.columns);
        for (group, window) in self.groups.iter().zip(windows) {
            window.fill([0; _]);
            for block in group.blocks() {
                let plane = tables.plane_at(block, self.corners[block]);
                for (y, row) in window.chunks_exact_mut(self.columns).enumerate() {
                    for (run, votes) in row.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
                        let plane = &plane[y * PITCH + run * RUN..];
                        let sums = slide::<RUN, PITCH>(simd, plane, &sheet.0[block]);
                        for at in 0..RUN {
                            let mut quarters = [0; CODES];
                            for lane in 0..CODES {
                                quarters[lane] = sums[at][lane].clamp(0, 63) as u8 / 4;
                            }
                            let cast = look_up(simd, &VOTE, &quarters);
                            for lane in 0..CODES {
                                votes[at][lane] += cast[lane] as u8;
                            }
                        }
                    }
                }
            }
        }
    }

    /// The most votes that any trial has at any shift.
    #[inline(always)]
    fn count(&self, votes: &[Votes]) -> [u16; CODES] {
        let mut best = [0; CODES];
        for y in 0..self.rows {
            for trial in self.trials.iter().filter(|trial| y < trial.rows) {
                let mut rows = [votes; GROUPS];
                for group in 0..GROUPS {
                    rows[group] = &votes[trial.starts[group] + y * self.columns..][..trial.columns];
                }
                for x in 0..trial.columns {
                    let (mut totals, mut three) = ([0_u16; CODES], [0_u8; CODES]);
                    for (group, row) in rows.iter().enumerate() {
                        for lane in 0..CODES {
                            three[lane] += row[x][lane];
                        }
                        if group % 3 == 2 || group == GROUPS - 1 {
                            for lane in 0..CODES {
                                totals[lane] += u16::from(three[lane]);
                            }
                            three = [0; CODES];
                        }
                    }
                    for lane in 0..CODES {
                        best[lane] = best[lane].max(totals[lane]);
                    }
                }
            }
        }
        best
    }
}
